"""The errors that the memory library raises on purpose."""

from nezuban_common.errors import NezubanError, RefusedError, UsageError


class MemoryFaultError(NezubanError):
    """Memory could not be read or written. The message says why, and what to do next."""


class BadInputError(MemoryFaultError, UsageError):
    """What the caller asked for is wrong, and nothing was changed."""


class LedgerRefusedError(MemoryFaultError, RefusedError):
    """It was not safe to change the ledger, and nothing was changed."""
