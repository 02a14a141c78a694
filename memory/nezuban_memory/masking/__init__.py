"""Hide secrets in text.

Each finder starts from a literal, which is found quickly, and no attempt that fails reads more
than a bounded stretch: the time is linear in the text.
"""

from nezuban_memory.masking.arguments import find_arguments
from nezuban_memory.masking.assignments import find_assigned
from nezuban_memory.masking.tokens import find_tokens
from nezuban_memory.masking.values import MASK

__all__ = ["MASK", "mask"]

_MOST_PASSES = 8


def mask(text: str) -> str:
    """Replace API keys, tokens, private keys and passwords with `MASK`."""
    # A mask changes how the words beside it read, so repeat until masking again does nothing.
    for _ in range(_MOST_PASSES):
        lower = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
        spans = [*find_tokens(text), *find_assigned(text, lower), *find_arguments(text, lower)]
        if not spans:
            break
        text = _replaced(text, spans)
    return text


def _replaced(text: str, spans: list[tuple[int, int]]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
