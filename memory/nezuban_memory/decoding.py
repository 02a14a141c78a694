"""Finds the encoding in which a person's file was saved.

charset-normalizer cannot take its place: it reads the UTF-8 "20°C" as Japanese, a Shift_JIS config
with a short comment as Windows-1252, and refuses a note that was cut inside a character.
"""

import codecs
import re
from contextlib import suppress

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode(data: bytes) -> str:
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return data.decode(encoding, "replace")
    even, odd = data[::2].count(0), data[1::2].count(0)
    if abs(even - odd) > len(data) / 20:  # UTF-16 without a BOM: ASCII has one zero byte
        return data.decode("utf-16-be" if even > odd else "utf-16-le", "replace")
    with suppress(UnicodeDecodeError):
        return data.decode()
    return _guess(data)


def _guess(data: bytes) -> str:
    """For bytes that are damaged UTF-8, or in an older encoding."""
    text = data.decode(errors="replace")
    whole, damaged = len(re.findall(r"[^\x00-\x7f\ufffd]", text)), text.count("\ufffd")
    if whole > damaged * 2 or (whole and "\ufffd" not in text[:-1]):
        return text
    for encoding in ("cp932", "euc_jp"):
        japanese = data.decode(encoding, "replace")
        if len(re.findall("[ぁ-んァ-ン]", japanese)) > japanese.count("\ufffd") * 2:
            return japanese
    if whole >= damaged:
        return text
    if re.search(rb"[\x81-\xff]{2}", data):  # kanji alone; accented letters mostly stand apart
        with suppress(UnicodeDecodeError):
            kanji = data.decode("cp932")
            if not re.search(r"[a-z][^\x00-\x7f][a-z]", kanji):  # the "çã" of "ação" is one too
                return kanji
    return data.decode("cp1252", "replace")
