"""The base of every error that a user is shown. Each class carries its exit status."""

from typing import Self

# A code, and the values that its words name.
Coded = tuple[str, dict[str, str | int | float]]


class NezubanError(Exception):
    """Something failed. The message names the cause and the next step."""

    status = 1
    code: Coded | None = None

    def coded(self, code: str, /, **values: str | float) -> Self:
        """Say which fault this is, so that the console can put it in its own words."""
        self.code = (code, values)
        return self


class UsageError(NezubanError):
    """The command, the input or a setting is wrong, and nothing was changed."""

    status = 2


class RefusedError(NezubanError):
    """It was not safe to go on, and nothing was changed."""

    status = 3


def code_of(error: BaseException | None) -> Coded | None:
    """The error's code, or else that of the nearest error that it was raised from."""
    while error is not None:
        if isinstance(error, NezubanError) and error.code:
            return error.code
        error = error.__cause__
    return None
