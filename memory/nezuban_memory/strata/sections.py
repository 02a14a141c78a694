"""The headings of a stratum, in both languages, and the section that each line stands in."""

import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

# The template that a person fills in.
HEADINGS = {
    "standing": {"en": "Where things stand", "ja": "地層（この日の置き所）"},
    "questions": {"en": "Open questions", "ja": "未決の問い"},
    "ruts": {"en": "Rut forecast", "ja": "轍の予報"},
    "notes": {"en": "Notes", "ja": "経緯メモ"},
}
ALL_HEADINGS = {
    "rules": {"en": "Rules", "ja": "守ること"},
    "decisions": {"en": "Decisions", "ja": "決めたこと"},
    "todos": {"en": "To do", "ja": "やること"},
    "closed": {"en": "Closed", "ja": "済んだこと"},
    **HEADINGS,
}
# The letters of each heading, in the forms that models write.
_NAMES = {
    "rules": r"(?:standing|working)?rules?(?:tofollow)?"
    r"|守る(?:べき)?(?:こと|事)|(?:守る|作業)?ルール",
    "decisions": r"(?:key)?decisions?(?:made)?|決めた(?:こと|事)|決定(?:事項)?",
    "todos": r"(?:still|open)?todos?|やる(?:べき)?(?:こと|事)|残?タスク",
    "questions": r"(?:open|unresolved)?questions?(?:stillopen)?"
    r"|未解?決(?:の(?:問い?|こと|質問)|事項)?",
    "closed": r"closed(?:carried)?|済んだ(?:こと|事)",
    "standing": r"wherethingsstand|地層|現在地|現状",
    "ruts": r"rutforecasts?|轍の予報",
    "notes": r"notes|経緯メモ",
}
_NAMED = re.compile(
    r"(?:new|新しい|新しく|新たな|新規)?(?:"
    + "|".join(f"(?P<{key}>{letters})" for key, letters in _NAMES.items())
    + r")(?:and|items|lines|list|facts|ideas|deadends|promises|と|事実|アイデア|約束|リスト)*"
)
PLAIN_LEVEL = 7  # of a heading without a #

_CAVEAT = re.compile(r"[ \t\u3000]*+(?:(?:[-*+・]|\d+[.)])[ \t\u3000]*+)?※(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000]+|(?=[^\x00-\x7f]))(.+)")
_PLAIN_HEADING = re.compile(r"(?:\*\*[^*]+\*\*[:：]?|__[^_]+__[:：]?|【.+】|■.+|\w[\w -]*[:：])\s*")
_FENCE = re.compile(r"^\s*```|```\w*\s*(?:<!--.*)?$")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*")
_NONE = re.compile(
    r"(?:none|nothing|nil|n a|no(?: new| open| clear| obvious)? "
    r"(?:ruts?|rules?|decisions?|questions?|to ?dos?|items?|changes?))"
    r"(?: (?:new|so far|yet|today|for now|now|right now|this (?:session|time)|noticed|observed|seen"
    r"|at (?:present|the moment|this time)|detected|identified|apparent|open|outstanding|pending"
    r"|remaining|left|added|notable|to (?:report|add)|in particular|of note))*"
    r"|(?:今のところ|いまのところ|現時点で|現在|今回|今日|本日|まだ|特に|とくに|該当|新規|新たな|新しい"
    r"|目立った|変更|追加|問い|轍|もの|[のはも ])*"
    r"(?:なし|無し|ない|無い|ないです|ありません|見当たらない|見当たりません)"
)
_ASIDE = re.compile(r"(?:[—–]| - ).*|(?<=\w) ?\(.*\)\W*$")


class Row(NamedTuple):
    """A line of a body. Only a heading has a `level`; one that names its `section` `opens` it."""

    text: str
    level: int = 0
    title: str = ""
    section: str | None = None
    opens: bool = False
    code: bool = False


def rows_of(body: str) -> Iterator[Row]:
    """Each line with its section, which ends at the next heading that is not beneath its own."""
    lines = body.split("\n")
    code = _code_in(lines)
    section, depth = None, 0
    for place, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if place in code:
            yield Row(line, section=section, code=True)
            continue
        level, title = _heading(line, following)
        named = section_of(title) if level else None
        if named or 0 < level <= depth:
            section, depth = named, level if named else 0
        yield Row(line, level, title, section, opens=named is not None)


def without_hints(body: str, hints: Collection[str] = (), *, foreign: bool = False) -> str:
    """The body without a template's hints. Any other line that starts with ※ is a caveat.

    `hints` are a resident's own wordings. A `foreign` file may come from Sumitsugi's template.
    """
    if "※" not in body:
        return body
    rows = list(rows_of(body))
    known = {*hints, *_built_in_hints()}
    hidden = _opening_caveats(rows) if foreign else set()
    for place, row in enumerate(rows):
        found = None if row.code else _CAVEAT.match(row.text)
        if found and (row.section == "ruts" or found[1].strip() in known):
            hidden.add(place)
    return "\n".join(row.text for place, row in enumerate(rows) if place not in hidden)


def has_words(body: str, hints: Collection[str] = ()) -> bool:
    """Whether it holds more than hints, empty bullets and the format's own headings."""
    rows = rows_of(without_hints(body, hints))
    return any(row.text.strip(" \t\u3000-*") and not row.opens for row in rows)


def first_heading(body: str) -> str:
    """The first heading that is not one of the format's own."""
    rows = (row for row in rows_of(body) if 0 < row.level < PLAIN_LEVEL and not row.opens)
    return next((row.title for row in rows), "")


def split_ruts(body: str) -> tuple[str, str]:
    """The body without its rut forecast, and that forecast. "None so far" is no forecast."""
    rows = list(rows_of(body))
    rest = [row.text for row in rows if row.section != "ruts"]
    ruts = [row.text for row in rows if row.section == "ruts" and not row.opens]
    forecast = "" if all(map(says_none, ruts)) else "\n".join(ruts).strip()
    return "\n".join(rest).strip(), forecast


def says_none(text: str) -> bool:
    """Whether the text has no words, or only says that there is nothing: "None yet", 特になし."""
    if len(text) > 200:
        return False
    plain = unicodedata.normalize("NFKC", text).casefold()
    if not re.search(r"[^\W_]", plain):
        return True
    words = re.findall(r"[^\W_]+", _ASIDE.sub("", plain.lstrip(" -*")))
    return _NONE.fullmatch(" ".join(words)) is not None


def _code_in(lines: list[str]) -> set[int]:
    """The lines of closed code blocks. A fence around a whole note makes no code of it."""
    fences = [
        place
        for place, line in enumerate(lines)
        if line.lstrip().startswith("~~~") or (line.count("```") == 1 and _FENCE.search(line))
    ]
    code: set[int] = set()
    if fences[1:] and "".join(lines[: fences[0] + 1]).strip() in {"```markdown", "```md"}:
        fences = fences[1:-1]
    for start, end in zip(fences[::2], fences[1::2], strict=False):
        opens_in_text = not lines[start].lstrip().startswith(("```", "~~~"))
        code.update(range(start + opens_in_text, end + 1))
    return code


def _heading(line: str, following: str) -> tuple[int, str]:
    if found := _HEADING.match(line):
        return len(found[1]), found[2].strip(" \t")
    if 0 < len(line) < 60:
        if _PLAIN_HEADING.fullmatch(line):
            return PLAIN_LEVEL, line.strip()
        if line[0].isalnum() and _UNDERLINE.fullmatch(following) and section_of(line):
            return 2, line.strip()
    return 0, ""


def section_of(title: str) -> str | None:
    """The key of the section that a heading names, however it is written."""
    plain = unicodedata.normalize("NFKC", title[:200]).casefold()
    name = re.split(r"[(/,]| [-–—] ", plain, maxsplit=1)[0]
    found = _NAMED.fullmatch("".join(filter(str.isalpha, name)))
    return found.lastgroup if found else None


@cache
def _built_in_hints() -> frozenset[str]:
    from nezuban_memory.prompts.templates import LANGUAGES, built_in

    return frozenset(
        built_in(language)[f"hint_{key}"] for language in LANGUAGES for key in HEADINGS
    )


def _opening_caveats(rows: list[Row]) -> set[int]:
    """Sumitsugi's hints, known by their place: a ※ line opens every one of several sections."""
    worded = [place for place, row in enumerate(rows) if row.text.strip()]
    firsts = [after for place, after in itertools.pairwise(worded) if rows[place].opens]
    templated = len(firsts) > 2 and all(_CAVEAT.match(rows[place].text) for place in firsts)
    return set(firsts) if templated else set()
