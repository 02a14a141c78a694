"""Which files a tool call edits. What a shell command changes cannot be told from its text."""

import re
from contextlib import suppress

import msgspec

from nezuban_memory.transcripts.content import first, text_of
from nezuban_memory.transcripts.records import Entry, Row

_EDITORS = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit", "write_file", "replace"})
# A patch is the call's whole text, or a string within its JSON or script.
_PATCHED = re.compile(
    r"(?:^|\\n)\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)(?=\\n|$)", re.MULTILINE
)
_NOT_PATCHED = re.compile(r"apply_patch verification failed|patch rejected|aborted by user")


def edited_files(call: Entry, result: Entry) -> list[str]:
    if result.failed:
        return []
    if call.name not in _EDITORS:
        patched = "*** Begin Patch" in call.text and not _NOT_PATCHED.search(result.text, 0, 500)
        return _PATCHED.findall(call.text) if patched else []
    with suppress(msgspec.DecodeError):
        arguments = msgspec.json.decode(call.text, type=Row)
        if path := text_of(first(arguments, "file_path", "notebook_path")):
            return [path]
    return []
