"""Turns any error into the words and the exit status that a user gets."""

from nezuban_common.errors import NezubanError, RefusedError, UsageError

__all__ = ["EXPECTED", "NezubanError", "RefusedError", "UsageError", "exit_status", "explain"]

EXPECTED = (NezubanError, OSError)


def exit_status(error: Exception) -> int:
    return error.status if isinstance(error, NezubanError) else NezubanError.status


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        place = f" {error.filename}" if error.filename else " the disk"
        return f"cannot use{place}: {error.strerror or error}. Check permissions and free space."
    if isinstance(error, NezubanError):
        return str(error)
    return f"unexpected {type(error).__name__}: {error}. Please report it, with `nezuban logs`."
