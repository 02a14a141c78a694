"""Tell a note's content from its form: headings, markup, placeholders and binary bytes."""

import re
import unicodedata
from collections.abc import Iterator

from nezuban_memory.strata.front_matter import split_header
from nezuban_memory.strata.sections import PLAIN_LEVEL, Row, rows_of, says_none, section_of

_LONGEST_FORM = 200  # a longer line is content, whatever it looks like
_LONGEST_UNDERLINED = 60
_BINARY_SHARE = 0.05  # of random bytes, about one in eight is a control character

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_WRAPPER = re.compile(r"\s*(`{3,9}|~{3,9})(?:markdown|md|text)?[ \t]*\n(.*)\1\s*", re.DOTALL)
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})[\w+-]*\s*")
_COMMENT = re.compile(r"(?<!`)<!--(?:(?!<!--).)*?-->", re.DOTALL)
_HTML = re.compile(r"<(h[1-6]|summary)>.*</\1>|</?(?:br|hr|p|ul|ol|li|details) ?/?>|&nbsp;")
_SIGNS = re.compile(r"(?:[-*+・•>\s]|\(?\d{1,3}[.)、](?!\d)|\[[ xX]?\])*")
_UNDERLINE = re.compile(r"\s*(?:={2,}|-{2,}|\|[-|: ]{3,})\s*")
_LABEL = re.compile(r"[*_]*[^\W\d](?:[^\W\d]|[ /-]){0,24}[*_]*:[*_ ]*")
_DATE = re.compile(r"\d{4}[-/年]\d\d?[-/月]\d\d?日?(?:[ t]\d\d?:[\d:+z]+)?")
_DAY = re.compile(r"[月火水木金土日](?:曜日?)?|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}")
_DATE_LABEL = re.compile(r"(?:date|saved|created|(?:last )?updated|日付|日時|(?:作成|更新)日時?)?")
_PLACEHOLDER = re.compile(
    r"tb[acd]|to ?do|empty|blank|null|placeholder|to be (?:written|filled in|determined)"
    r"|fill (?:this )?in|未定|未記入|ここに記入|作成中|空欄?|省略|同上|特記事項なし|ー+"
)
_ASIDE = re.compile(r"[—–(]| - ")
_MORE_THAN_A_NAME = re.compile(r"[(/,—–\d]| - ")
_DECORATION = " \t*_`#>|.。!()[]<>{}\"'“”「」"


def is_binary(text: str) -> bool:
    """Whether it was decoded from bytes that are not text. A crash may pad or cut a real note."""
    plain = _COLOUR.sub("", text).rstrip("\0\ufffd")
    odd = [
        character
        for character in re.findall(r"[^\t\n\f -~]", plain)
        if character == "\ufffd" or unicodedata.category(character) in {"Cc", "Cn", "Co"}
    ]
    return len(odd) > len(plain) * _BINARY_SHARE and odd != ["\ufffd"]


def body_of(note: str) -> str:
    """The note without its front matter, its comments, and a code fence around all of it."""
    for _ in range(2):  # the fence may lie outside the front matter, or inside
        wrapped = _WRAPPER.fullmatch(note)
        note = split_header(wrapped[2] if wrapped else note)[1]
    return _COMMENT.sub("", note)


def worded_lines(body: str) -> Iterator[str]:
    """The lines that have words and are not headings, without their bullet signs."""
    rows = list(rows_of(body))
    marked = False  # its sections have ## headings, so a bold line within one is content
    for row, following in zip(rows, [*rows[1:], Row("")], strict=True):
        marked |= row.level > 0 and row.text.lstrip().startswith("##")
        line = unicodedata.normalize("NFKC", row.text).strip()
        if len(line) <= _LONGEST_FORM:
            if _FENCE.fullmatch(line):
                continue
            if not row.code and _is_heading(row, following, marked=marked):
                continue
            line = _without_signs(_HTML.sub("", line))
            if section_of(line) and not _MORE_THAN_A_NAME.search(line):
                continue
        if any(each.isalnum() or unicodedata.category(each) == "Sc" for each in line):
            yield line


def is_placeholder(line: str) -> bool:
    """Whether it only fills a place: "None yet", "Goal: TBD", "Next step:", or a date."""
    if len(line) > _LONGEST_FORM:
        return False
    label = _LABEL.match(line)
    parts = list(map(bare_phrase, _ASIDE.split(line[label.end() :] if label else line)))
    is_dateline = _DATE_LABEL.fullmatch(bare_phrase(label[0]) if label else "")  # not "Deadline:"
    if is_dateline and _DATE.search(line):
        parts = [part for part in parts if not (_DATE.fullmatch(part) or _DAY.fullmatch(part))]
    return all(says_none(part) or _PLACEHOLDER.fullmatch(part) for part in parts)


def bare_phrase(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip(_DECORATION + "※:").casefold()


def _without_signs(line: str) -> str:
    signs = _SIGNS.match(line)
    return line[signs.end() :] if signs else line


def _is_heading(row: Row, following: Row, *, marked: bool) -> bool:
    text = row.text.strip()
    if row.opens or 0 < row.level < PLAIN_LEVEL:
        return True
    underlined = _UNDERLINE.fullmatch(following.text) is not None
    if underlined and following.text.lstrip().startswith(("|", "=")):
        return True
    if marked or text.rstrip("*_").endswith((".", "。")):
        return False
    return bool(row.level) or (
        underlined and text[:1].isalnum() and len(text) < _LONGEST_UNDERLINED
    )
