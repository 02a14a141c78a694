"""Find the ids that a bullet under Closed closes. Where that is not clear, the line stays open."""

import re
import unicodedata

_ID = r"(?<![a-z\d])c(\d{1,9})(?![\da-z])[*_`~\])】]*+"
_LEADING = re.compile(rf"(?i)[\W_]*+(?:(?:closed?|done|resolved|line|id|完了|解決)\W*+)?{_ID}")
_FURTHER = re.compile(
    rf"(?i)(?:([-–~〜]|\.\.| to |から)| ?(?:, ?and|[,、・/&+と]|and|) ?)[*_`\[]*+{_ID}"
)
_ANOTHER = re.compile(rf"(?i)[;、。] ?[*_`]*+{_ID} ?:")
_BRACKETED = re.compile(r"(?i)([^:→]{1,200}?)[(\[]\**c(\d{1,9})\**[)\]](?= ?[:.。–—はが-]|$)")
_NAMES_A_SUCCESSOR = re.compile(
    r"(?i)\b(?:by|with|into|for|favou?r|see|now)\b|代わり|かわり|やめて"
)
_NAMES_AN_ID = re.compile(rf"(?i)[\W_]*+{_ID} ?[:–—→-]")
_BEFORE_WHY = " *_`:-–—→。.|"
_MOST_IN_RANGES = 1000


def closed_ids(text: str) -> tuple[tuple[str, ...], str]:
    """The ids, and the reason. An id within the reason is not closed."""
    plain = unicodedata.normalize("NFKC", text)
    if not (found := _LEADING.match(plain)):
        found = _BRACKETED.match(plain)
        if not found or _NAMES_A_SUCCESSOR.search(found[1]):
            return (), ""
        return (f"c{int(found[2])}",), _why(text, plain[found.end() :])
    numbers, end = [int(found[1])], found.end()
    while found := _FURTHER.match(plain, end):
        number, end = int(found[2]), found.end()
        spans = found[1] and 0 < number - numbers[-1] <= _MOST_IN_RANGES - len(numbers)
        numbers += range(numbers[-1] + 1, number + 1) if spans else [number]
    numbers += map(int, _ANOTHER.findall(plain, end))
    return tuple(dict.fromkeys(f"c{number}" for number in numbers)), _why(text, plain[end:])


def starts_a_closing(text: str) -> bool:
    """Whether a row beneath a closing is another (`c3: done`), and no part of its reason."""
    return _NAMES_AN_ID.match(unicodedata.normalize("NFKC", text)) is not None


def _why(text: str, rest: str) -> str:
    """`rest` is the end of the text at plain width. The reason keeps its own, where it can."""
    rest = rest.lstrip(_BEFORE_WHY)
    own = text[len(text) - len(rest) :]
    return (own if unicodedata.normalize("NFKC", own) == rest else rest).rstrip(" |")
