"""The YAML header of a stratum, read as leniently as people write it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from nezuban_memory.limits import YAML_ALIASES, YAML_CHARACTERS, YAML_DEPTH, LimitError

_HEADER = re.compile(
    r"\s*---[ \t]*\n(?P<header>(?>(?:[ \t]*\n)*(?:#[^\n]*\n)*)"
    r"[ \t]*[\"']?\w+[\"']?[ \t]*[:：].*?)"
    r"^(?:---+|\.\.\.)[ \t]*$\n?",
    re.DOTALL | re.MULTILINE,
)
_UNCLOSED = re.compile(
    r"\s*---[ \t]*\n(?P<header>(?>(?:(?:date|title|tags)[ \t]*[:：].*\n(?:[ \t]+- .*\n)*)+))",
    re.IGNORECASE,
)
# A section, or a paragraph that opens with no key: the "---" after it is a rule in the text.
_MARKDOWN = re.compile(r"\n## |\n\n(?![\s#-]|[^\s:：]{1,40} ?[:：]|\Z)")
_LINE = re.compile(r"^[ \t]*(\w+)[ \t]*[:：](.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_KNOWN = re.compile(
    r"^[ \t]?[\"']?(?:date|title|tags|saved|stated_date|sessions|carry_(?:order|by|from|imported)"
    r"|mark(?=: *(?:partial|late|rescue|carry)$))[\"']?[ \t]*[:：].*\n(?:(?:[ \t]|- ).*\n)*",
    re.IGNORECASE | re.MULTILINE,
)
_CARRY_FIELDS = re.compile(r"^carry_(?:order|by|from|imported) *:.*\n(?:- .*\n)*", re.MULTILINE)

Fields = dict[str, str | list[str]]


def split_header(text: str) -> tuple[str, str]:
    """The header's lines without their fences, and the body."""
    found = _HEADER.match(text)
    if not found or _MARKDOWN.search(found["header"]):
        found = _UNCLOSED.match(text) or found
    return (found["header"], text[found.end() :]) if found else ("", text)


def other_lines(header: str) -> str:
    """What the header holds besides a stratum's own fields, such as a `summary`."""
    return _KNOWN.sub("", header).strip()


def without_carry_fields(header: str) -> str:
    """The header without the fields that nezuban alone may set, which a copied one may hold."""
    return _CARRY_FIELDS.sub("", header)


def parse_header(header: str, source: object = "the text") -> Fields:
    """Fields by lower-case name. Where YAML gives nothing, they are read line by line."""
    fields: Fields = {}
    for key, raw in _LINE.findall(header):
        items = [item.strip(" \t\"'") for item in re.split(r"\n[ \t]*- ", raw)]
        fields.setdefault(key.lower(), items[1:] or items[0])
    for key, value in _as_yaml(header, str(source)).items():
        if isinstance(value, list):
            fields[key.lower()] = [_encodable(item) for item in value if isinstance(item, str)]
        elif isinstance(value, str) and value and not _is_cut(value, fields.get(key.lower())):
            fields[key.lower()] = _encodable(value)
    return fields


@lru_cache(maxsize=16)  # one briefing reads the newest header several times
def _as_yaml(header: str, source: str) -> Mapping[str, object]:
    if not 0 < len(header) <= YAML_CHARACTERS:
        return {}
    import yaml

    # An escape such as "\U99999999" raises the last two.
    with suppress(yaml.YAMLError, ValueError, OverflowError):
        if len(re.findall(r"[-\[{:?*]", header)) > YAML_DEPTH:  # each level and alias needs one
            _check_shape(header, source)
        loaded = yaml.load(header, yaml.BaseLoader)  # noqa: S506 - this loader builds only text
        return loaded if isinstance(loaded, dict) else {}
    return {}


def _check_shape(header: str, source: object) -> None:
    import yaml

    depth = aliases = 0
    for event in yaml.parse(header, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > YAML_DEPTH or aliases > YAML_ALIASES:
            most = f"{YAML_DEPTH} levels" if depth > YAML_DEPTH else f"{YAML_ALIASES} aliases"
            raise LimitError(
                f"cannot read {source}: its front matter is over the limit of {most} of YAML. "
                "Move that part below the second ---."
            )


def _is_cut(value: str, line: object) -> bool:
    """YAML takes the end of `Issue #12` for a comment, which its writer did not mean."""
    return isinstance(line, str) and re.match(r" +#\S", line.removeprefix(value)) is not None


def _encodable(text: str) -> str:
    """JSON, and so some writers of YAML, spell an emoji as two escapes."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def header_lines(fields: Fields) -> str:
    import yaml

    return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=10_000)


def text_field(fields: Fields, key: str) -> str:
    value = fields.get(key, "")
    return " ".join((value if isinstance(value, str) else " ".join(value)).split())


def parse_tags(value: str | list[str]) -> tuple[str, ...]:
    if isinstance(value, str):
        value = re.split("[,、，;]" if re.search("[,、，;]", value) else r"\s", value.strip("[]"))
    return tuple(dict.fromkeys(tag for item in value if (tag := item.strip(" \t\u3000#\"'"))))
