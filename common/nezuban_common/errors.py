"""The base of every error that a user is shown. Each class carries its exit status."""


class NezubanError(Exception):
    """Something failed. The message names the cause and the next step."""

    status = 1


class UsageError(NezubanError):
    """The command, the input or a setting is wrong, and nothing was changed."""

    status = 2


class RefusedError(NezubanError):
    """It was not safe to go on, and nothing was changed."""

    status = 3
