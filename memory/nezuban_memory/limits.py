"""How large an input may be. docs/limits.md says what happens past each limit."""

from typing import BinaryIO, NamedTuple

from nezuban_memory.errors import BadInputError

MB = 1 << 20
YAML_DEPTH = 20
YAML_ALIASES = 50
YAML_CHARACTERS = 20_000
_PIECE = MB // 16  # one large read would reserve the whole limit


class LimitError(BadInputError):
    """An input is past a limit. It was left as it is."""


class Limit(NamedTuple):
    """The most bytes that `what` may have, and the next step for one that has more."""

    most: int
    what: str
    advice: str

    def __str__(self) -> str:
        return f"the limit of {self.most // MB} MB for {self.what}"

    def check(self, size: int, action: str) -> None:
        if size > self.most:
            raise LimitError(f"cannot {action}: it is over {self}. {self.advice}").coded(
                "over_megabytes", most=self.most // MB
            )

    def read(self, stream: BinaryIO, name: object) -> bytes:
        """All of a stream, of which an endless one is refused as quickly as any."""
        pieces = []
        size = 0
        while True:
            pieces.append(stream.read(_PIECE))
            size += len(pieces[-1])
            self.check(size, f"read {name}")
            if len(pieces[-1]) < _PIECE:  # a terminal would wait for a second Ctrl-D
                return b"".join(pieces)


NOTE = Limit(2 * MB, "a note", "It is left where it is. Split it into smaller files.")
# A note can triple on its way to UTF-8, and must still be readable as a stratum.
STRATUM = Limit(8 * MB, "a stratum", "Split it into smaller files.")
LEDGER_FILE = Limit(8 * MB, "a file of the ledger", "Move some of its text to another file.")
CONVERSATION = Limit(4 * MB, "a conversation", "Give only the part that you may want to keep.")
MESSAGE = Limit(4 * MB, "a message", "Put the text in a file, and send its path.")
SCREEN = Limit(1 * MB, "a saved screen", "Save one screen, with `nezuban screen --raw`.")
TRANSCRIPT_LINE = Limit(32 * MB, "a transcript's line", "The transcript itself still has it.")
HOOK_PAYLOAD = Limit(8 * MB, "a hook's payload", "The next hook archives that turn.")
ANY_FILE = Limit(64 * MB, "a text file", "Check that it is the right file, or split it.")
