"""JSON Lines as found on disk: half written, damaged, compressed, or saved again by an editor."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from nezuban_memory.errors import BadInputError
from nezuban_memory.files import read_text
from nezuban_memory.limits import ANY_FILE, MB, TRANSCRIPT_LINE
from nezuban_memory.transcripts.documents import as_lines
from nezuban_memory.transcripts.records import Row

COMPRESSED = ".zst"

_GAP = re.compile("[\ufeff\0 \t\r\n]*")
_INDENTED = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{ *[\r\n]")


class Line(msgspec.Struct, frozen=True):
    """`rows` is None for a bad line, and for one that is `too_long`. `ended` is by a newline."""

    rows: list[Row] | None
    size: int
    ended: bool
    too_long: bool = False


@contextmanager
def open_transcript(path: Path) -> Iterator[BinaryIO]:
    """The transcript as JSON Lines in UTF-8, in whichever form it is kept."""
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise BadInputError(f"cannot read {path}: it is no plain file. Name a transcript.")
        file = path.open("rb")
    except OSError as error:
        raise BadInputError(
            f"cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from error
    with file:
        head = file.read(64)
        file.seek(0)
        if is_compressed(path):
            from nezuban_memory.transcripts.compressed import Decompressed

            yield io.BufferedReader(Decompressed(file))
        elif head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = read_text(path)
            yield io.BytesIO(as_lines(text) or text.encode())
        elif _is_document(path, head) and (lines := as_lines(read_text(path))):
            yield io.BytesIO(lines)
        else:
            yield file


def _is_document(path: Path, head: bytes) -> bool:
    """Whether the file may be one JSON document. JSON Lines are sometimes named `.json` too."""
    small = path.suffix.lower() == ".json" and path.stat().st_size <= ANY_FILE.most
    return small or _INDENTED.match(head) is not None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == COMPRESSED


def uncompressed(path: Path) -> Path:
    """The path that the transcript has when it is not compressed."""
    return path.with_suffix("") if is_compressed(path) else path


def both_forms(path: Path) -> tuple[Path, Path]:
    """Codex compresses an old transcript, and decompresses it again to resume it."""
    return uncompressed(path), Path(f"{uncompressed(path)}{COMPRESSED}")


def met_damage(file: BinaryIO) -> bool:
    """Whether reading a compressed transcript has stopped before its end."""
    return getattr(getattr(file, "raw", None), "damaged", False)


def read_lines(file: BinaryIO) -> Iterator[Line]:
    """The lines from the file's position on. No more than the limit of one is ever held."""
    while data := file.readline(TRANSCRIPT_LINE.most + 1):
        size = len(data)
        if size <= TRANSCRIPT_LINE.most:
            yield Line(parse_line(data), size, data.endswith(b"\n"))
            continue
        while not data.endswith(b"\n") and (data := file.readline(MB)):
            size += len(data)
        yield Line(None, size, data.endswith(b"\n"), too_long=True)


def parse_line(line: bytes) -> list[Row] | None:
    """The objects on a line: as a rule one, none on a blank line, and None on a bad one."""
    try:
        values = [msgspec.json.decode(line)]
    except (ValueError, msgspec.DecodeError, RecursionError):
        try:
            values = list(_leniently(line))
        except (ValueError, RecursionError):
            return None
    return values if all(isinstance(value, dict) for value in values) else None


def _leniently(line: bytes) -> Iterator[object]:
    """Accept a BOM, bad UTF-8, half an emoji, and rows that have lost the newline between them."""
    decoder = json.JSONDecoder(strict=False)
    text = line.decode(errors="replace")
    end = 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        value, end = decoder.raw_decode(text, gap.end())
        clean = json.dumps(value, ensure_ascii=False).encode(errors="replace")
        yield decoder.decode(clean.decode())
