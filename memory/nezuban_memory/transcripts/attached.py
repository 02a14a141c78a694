"""The lines by which a message refers to its attachments.

A message that waits has `[attached: NAME]`. The agent is given the file's whole path in that
place, in its own syntax, and the archive keeps the plain path, so that a later session finds it.
"""

import re
from collections.abc import Callable

ID_DIGITS = 10
_NAME = rf"[0-9a-f]{{{ID_DIGITS}}}-[\w.-]{{1,80}}"
_LINE = re.compile(
    rf'^\[attached: (?P<place>(?:[^\n]{{0,1024}}/)?(?P<name>{_NAME})"?)\] *$',
    re.MULTILINE,
)
_ADDED_LINE = re.compile(r"\n(?:\[(?:Image #\d+|Look at each attached image with \w+\.)\] ?)+\Z")


def reference(place: object) -> str:
    return f"[attached: {place}]"


def with_references(text: str, names: list[str]) -> str:
    return "\n".join(filter(None, [text.rstrip("\n") if names else text, *map(reference, names)]))


def attached_names(text: str) -> list[str]:
    return list(dict.fromkeys(line["name"] for line in _LINE.finditer(text)))


def replace_references(text: str, line_for: Callable[[str], str]) -> str:
    """`line_for` is given each stored name."""
    return _LINE.sub(lambda line: line_for(line["name"]), text)


def without_references(text: str) -> str:
    words = replace_references(text, lambda _: "")
    return text if words == text else words.strip("\n")


def request_to_look(tool: str) -> str:
    return f"[Look at each attached image with {tool}.]"


def with_plain_paths(prompt: str) -> str:
    """Take off what was added so that the model would see an image."""
    if not _LINE.search(prompt):
        return prompt
    return _LINE.sub(
        lambda line: reference(line["place"].removeprefix('@"').removesuffix('"')),
        _ADDED_LINE.sub("", prompt),
    )
