"""Find the carried lines that quote a conversation."""

from collections.abc import Iterable, Iterator

from nezuban_memory.carry.folding import Carried
from nezuban_memory.carry.records import Change, wording

# In UTF-8 bytes, without spaces: about four English words, or six Japanese characters.
_RUN = 18
_SHORTEST_LINE = 8


def quoting_changes(carried: Carried, said: Iterable[str]) -> list[Change]:
    """The changes whose text or reason shares a run of words with what was said."""
    talk = [_bytes(text) for text in said]
    texts = {_bytes(text) for change in carried.changes for text in (change.text, change.why)}
    runs = {run for text in texts for run in _runs(text)}
    heard = {run for text in talk for run in _runs(text) if run in runs}

    def quotes(text: bytes) -> bool:
        if len(text) < _RUN:
            return len(text) >= _SHORTEST_LINE and any(text in each for each in talk)
        return not heard.isdisjoint(_runs(text))

    quoting = set(filter(quotes, texts))
    return [c for c in carried.changes if quoting & {_bytes(c.text), _bytes(c.why)}]


def _bytes(text: str) -> bytes:
    return wording(text).encode(errors="replace")


def _runs(text: bytes) -> Iterator[bytes]:
    return (text[start : start + _RUN] for start in range(len(text) - _RUN + 1))
