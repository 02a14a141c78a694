"""Stores the photos and files that go with messages.

A file waits in uploads/ until its message is typed, and is then moved to where the agent may read.
Its name begins with a hash of its content, so the same file always gets the same name.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nezuban_memory.errors import BadInputError
from nezuban_memory.files import make_folder, staged, sync
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.limits import MB
from nezuban_memory.transcripts.attached import ID_DIGITS, attached_names

LARGEST = 50 * MB
MOST_IN_A_MESSAGE = 10
UNSENT_DAYS = 3
IMAGE_TYPES = {".jpg": "image/jpeg", ".png": "image/png"}  # every image is stored as one of these
_IMAGE_SUFFIXES = (*IMAGE_TYPES, ".jpeg", ".heic", ".heif", ".avif", ".webp")
_STEM_LENGTH = 40
_UNSAFE = re.compile(r"(?:[^\w-]|[\u115f\u1160])+")  # those two letters are invisible


def store_upload(folder: MemoryFolder, name: str, chunks: Iterable[bytes]) -> Path:
    """Write a file that is to go with a message. An image is converted for a model."""
    from nezuban_memory.archive.photos import convert_photo

    stem, suffix = _safe_name(name)
    name = stem + suffix
    with staged(folder.uploads / name) as temporary:
        content = hashlib.sha256()
        with temporary.open("wb") as file:
            for chunk in chunks:
                check_size(name, file.tell() + len(chunk))
                content.update(chunk)
                file.write(chunk)
        if not temporary.stat().st_size:
            raise BadInputError(f"cannot attach {name}: it is empty. Choose another file.").coded(
                "attachment_empty", name=name
            )
        suffix = convert_photo(temporary, name, expected=name.endswith(_IMAGE_SUFFIXES)) or suffix
        sync(temporary)
        identity = content.hexdigest()[:ID_DIGITS]
        return temporary.replace(folder.uploads / f"{identity}-{stem}{suffix}")


def check_size(name: str, size: int) -> None:
    if size > LARGEST:
        raise BadInputError(
            f"cannot attach {name}: it is over the limit of {LARGEST // MB} MB. "
            "Send a smaller file, or a link to it."
        ).coded("attachment_too_large", name=name, most=LARGEST // MB)


def check_count(count: int) -> None:
    if count > MOST_IN_A_MESSAGE:
        raise BadInputError(
            f"cannot send {count} files in one message: the limit is {MOST_IN_A_MESSAGE}. "
            "Send the rest in another."
        ).coded("attachments_too_many", most=MOST_IN_A_MESSAGE)


def check_references(folder: MemoryFolder, text: str) -> None:
    names = attached_names(text)
    check_count(len(names))
    for name in names:
        if folder.find_attachment(name) is None:
            raise BadInputError(
                f"cannot send {shown_name(name)}: the file is no longer stored. "
                "Take it out of the message, and attach it again."
            ).coded("attachment_gone", name=shown_name(name))


def _safe_name(name: str) -> tuple[str, str]:
    """A stem and a suffix in which no shell, agent or browser finds any syntax."""
    stem, suffix = os.path.splitext(unicodedata.normalize("NFKC", name).rpartition("/")[2])  # noqa: PTH122
    if not re.fullmatch(r"\.[A-Za-z0-9]{1,10}", suffix):
        stem, suffix = stem + suffix, ""
    if stem.endswith(".tar"):
        stem, suffix = stem.removesuffix(".tar"), f".tar{suffix}"
    return _UNSAFE.sub("_", stem).strip("_")[:_STEM_LENGTH] or "file", suffix.lower()


def shown_name(name: str) -> str:
    return name.partition("-")[2]


def is_image(name: str) -> bool:
    return name.endswith(tuple(IMAGE_TYPES))


def hand_over(folder: MemoryFolder, text: str) -> list[str]:
    """Move a message's files to where the agent may read. Returns those that are new there."""
    new = []
    for name in attached_names(text):
        if (folder.uploads / name).is_file():
            new += [] if (folder.attachments / name).exists() else [name]
            make_folder(folder.attachments)
            (folder.uploads / name).replace(folder.attachments / name)
    return new


def take_back(folder: MemoryFolder, names: Iterable[str]) -> None:
    """Undo `hand_over` for a message that did not go after all."""
    for name in names:
        (folder.attachments / name).replace(folder.uploads / name)


def discard_unsent(folder: MemoryFolder, queued: Iterable[str], now: float) -> None:
    """Delete the old uploads, other than those that the queued texts refer to."""
    wanted = {name for text in queued for name in attached_names(text)}
    for path in folder.uploads.glob("*"):
        with suppress(OSError):  # it is tried again the next time
            if path.name not in wanted and now - path.stat().st_mtime > UNSENT_DAYS * 86400:
                path.unlink()
