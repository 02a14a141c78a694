"""The errors that the supervisor raises. Each message reads "cannot X: why. Next step."."""

from nezuban_common.errors import NezubanError, UsageError


class SupervisorError(NezubanError):
    """Something could not be done; the message is fit to show a user."""


class BadSettingError(SupervisorError, UsageError):
    """A setting or a rules file is wrong."""


class TmuxError(SupervisorError):
    """A tmux command failed."""


class NoServerError(TmuxError):
    """No tmux server answers at the socket."""


class TmuxTimeoutError(TmuxError):
    """The tmux server is there, but did not answer in time."""
