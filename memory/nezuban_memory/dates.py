"""Dates as people write them, in English and Japanese."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?<![a-z])(?P<m>{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|(?:t?em|o)ber)?\.?"
_DATES = (
    r"(?<!\d)(?P<y>[1-9]\d{3}) ?[-/._年] ?(?P<m>\d\d?) ?[-/._月] ?(?P<d>\d\d?)(?!\d)",
    r"(?<!\d)(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)(?:\d{4}|\d{6})?(?!\d)",
    rf"{_MONTH} (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>[1-9]\d{{3}})",
    rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th)?[ -]{_MONTH},?[ -](?P<y>[1-9]\d{{3}})",
)
_BEFORE_REIWA = 2018
_AROUND = r"[\s,日t]*"  # the t of 2026-07-16t14:30
_LONGEST_IN_DIGITS = len("20260716")


def parse_date(text: str) -> date | None:
    """The first date in the text. Of 01/02/2026 nobody can tell the month, so it is none."""
    found = _find(text)
    return found[0] if found else None


def bare_date(text: str) -> date | None:
    """The date, if the text says no more: what follows it may be a time of day."""
    if not (found := _find(text)):
        return None
    day, match = found
    rest = match.string[: match.start()] + match.string[match.end() :]
    has_time = match[0].isdigit() and len(match[0]) > _LONGEST_IN_DIGITS
    return day if re.fullmatch(_AROUND, rest) and not has_time else None


def _find(text: str) -> tuple[date, re.Match[str]] | None:
    text = unicodedata.normalize("NFKC", text).lower()
    if not any(map(str.isdecimal, text)):  # spares most searches the compiling of the patterns
        return None
    text = re.sub(r"令和 ?(\d\d?) ?年", lambda year: f"{_BEFORE_REIWA + int(year[1])}年", text)
    for pattern in _DATES:
        if found := re.search(pattern, text):
            month = int(found["m"]) if found["m"].isdigit() else _MONTHS.index(found["m"]) + 1
            with suppress(ValueError):
                return date(int(found["y"]), month, int(found["d"])), found
    if found := re.search(r"(?<!\d)(\d\d?)[-/.](\d\d?)[-/.]([1-9]\d{3})", text):
        month, day = sorted((int(found[1]), int(found[2])))
        if day > 12 or day == month:
            with suppress(ValueError):
                return date(int(found[3]), month, day), found
    return None
