"""Turns a file's patch, or a new file, into the lines that `diff.html` draws."""

import io
import os
import re
import stat
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from unidiff.patch import PatchSet

from nezuban_memory.decoding import decode

LARGEST = 512 * 1024  # bytes of a patch, or of a new file
_KINDS = {"+": "added", "-": "removed", " ": "same"}
# Controls, and the marks that would show a line in another order than a compiler reads it.
_HIDDEN = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WORD = re.compile(r"[0-9A-Za-z_]+|.", re.DOTALL)
_HEADER = re.compile(rb"^diff --git .*\n(?:(?!@@ |diff --git ).*\n)*", re.MULTILINE)
_REMARKS = {b"\nBinary files ": "binary", b" 120000\n": "link", b"\nnew mode ": "mode"}
_LONGEST_COMPARED = 4000  # characters of a line in which the changed words are marked


class DiffLine(NamedTuple):
    """`number` is in the new file, or for a removed line in the old one."""

    kind: str
    text: str
    number: int | None = None
    pieces: tuple[str, str, str] | None = None


class Diff(NamedTuple):
    """`remark` names what the lines do not show, or why there are none."""

    lines: list[DiffLine]
    remark: str = ""


def parse_patch(patch: bytes) -> Diff:
    """A file that became a link has two patches, one after the other."""
    if len(patch) > LARGEST:
        return Diff([], "too_large")
    headers = b"".join(_HEADER.findall(patch))
    remark = next((remark for sign, remark in _REMARKS.items() if sign in headers), "")
    # The headers are replaced, since unidiff fails on some file names.
    hunks = _HEADER.sub(b"--- a\n+++ b\n", patch)
    if b"\0" in hunks:
        return Diff([], "binary")
    lines = list(_lines(PatchSet(io.StringIO(decode(hunks)))))
    return Diff(lines, remark or ("" if lines else "no_lines"))


def read_new_file(path: Path) -> Diff:
    """A link is never followed: its one line is where it points, as in git."""
    facts = path.lstat()
    if stat.S_ISLNK(facts.st_mode):
        return Diff([DiffLine("added", str(path.readlink()), 1)], "link")
    if not stat.S_ISREG(facts.st_mode):
        return Diff([], "repository")  # git lists no other folder, and no pipe or device
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        content = file.read(LARGEST + 1)
    if b"\0" in content:
        return Diff([], "binary")
    if len(content) > LARGEST:
        return Diff([], "too_large")
    if not content:
        return Diff([], "no_lines")
    rows = decode(content).removesuffix("\n").split("\n")
    return Diff([DiffLine("added", row, number) for number, row in enumerate(rows, 1)])


def readable(lines: list[DiffLine]) -> list[DiffLine]:
    """With hidden characters shown, and with the changed words of each reworded line marked."""
    if all(line.text.endswith("\r") for line in lines if line.kind != "gap"):
        lines = [line._replace(text=line.text.removesuffix("\r")) for line in lines]
    shown = [line._replace(text=visible(line.text)) for line in lines]
    runs = [list(run) for _, run in groupby(range(len(shown)), lambda place: shown[place].kind)]
    for olds, news in pairwise(runs):
        kinds = shown[olds[0]].kind, shown[news[0]].kind
        if kinds == ("removed", "added") and len(olds) == len(news):
            for old, new in zip(olds, news, strict=True):
                shown[old], shown[new] = _marked(shown[old], shown[new])
    return shown


def visible(text: str) -> str:
    return _HIDDEN.sub(lambda found: _picture(ord(found[0])), text)


def _picture(code: int) -> str:
    return chr(0x2400 + code) if code < ord(" ") else f"<U+{code:04X}>"


def _lines(patch: PatchSet) -> Iterator[DiffLine]:
    for hunk in (hunk for file in patch for hunk in file):
        if hunk.source_start > 1:
            yield DiffLine("gap", hunk.section_header)
        for line in hunk:
            if kind := _KINDS.get(line.line_type):
                number = line.target_line_no or line.source_line_no
                yield DiffLine(kind, line.value.removesuffix("\n"), number)


def _marked(old: DiffLine, new: DiffLine) -> tuple[DiffLine, DiffLine]:
    """Marks what lies between the words that both begin and end with, unless those are few."""
    if max(len(old.text), len(new.text)) > _LONGEST_COMPARED:
        return old, new
    before, after = _WORD.findall(old.text), _WORD.findall(new.text)
    head = _shared(before, after)
    tail = _shared(before[len(head) :][::-1], after[len(head) :][::-1])
    start, end = "".join(head), "".join(reversed(tail))
    if len((start + end).strip()) * 4 < min(len(old.text.strip()), len(new.text.strip())):
        return old, new

    def split(line: DiffLine) -> DiffLine:
        middle = line.text[len(start) : len(line.text) - len(end)]
        return line._replace(pieces=(start, middle, end))

    return split(old), split(new)


def _shared(one: list[str], other: list[str]) -> list[str]:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    return [word for word, _ in pairs]
