"""Tell made-up and generated strings from words, names and code."""

import re
import unicodedata

from nezuban_memory.masking.names import SECRET_WORDS
from nezuban_memory.masking.patterns import compiled

_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_ESCAPE = r"\\(?:[xuU][0-9a-fA-F]+|.)"
_CAPITALISED = r"[A-Z](?=[a-z]{0,2}[aeiou])[a-z]{3,}|Key"
_LONG_RUN = r"[A-Za-z0-9]{16,}"
_MIXED = r"(?=.*[A-Za-z])(?:.*\d|.*\w[!@#$%^&*+]+\w|.*[a-z][@#$%^&*])"
_LETTERS = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
# A vowel, and no run of consonants or pair of letters that words lack.
_PRONOUNCEABLE = r"(?!.*(?:[^aeiouy]{4}|q[^u]|[jvz][^aeiouy]|[^aeioun][jqxz]))(?=.*[aeiouy]).{3,}"
_NOT_GENERATED = r"\s|\\|A-Z|a-z|0-9|://|\(masked\)|\.\.\.|\*\*\*|^\$\{|^~?/.*/|^\{\{"


def is_mixed(value: str) -> bool:
    """Whether it is one word with digits or signs among its letters, as prose has none."""
    return " " not in value and bool(compiled(_MIXED).match(unicodedata.normalize("NFKC", value)))


def is_random(value: str) -> bool:
    """Whether it is long, and changes case or between letters and digits too often to be words."""
    if len(value) < 16 or " " in value:
        return False
    for run in compiled(_LONG_RUN).findall(value):
        in_words = sum(map(len, compiled(_CAPITALISED).findall(run)))  # Ed25519PrivateKey
        if 3 <= sum(map(str.isdigit, run)) < len(run) and in_words < len(run) * 0.4:
            return True
    if sum(map(len, compiled(_CAPITALISED).findall(value))) > len(value) * 0.7:
        return False
    pieces = compiled(_PIECE).findall(compiled(_ESCAPE).sub("", value))
    changes = len(pieces) - len(re.findall(r"[A-Za-z0-9]+", value))
    return changes >= 4 and sum(map(len, pieces)) < 3 * len(pieces)


def is_jumbled(value: str) -> bool:
    """Whether it is what a password generator writes: both cases, any signs, and no words."""
    if not 10 <= len(value) <= 64 or not value.isascii() or value.islower() or value.isupper():
        return False
    if compiled(_NOT_GENERATED).search(value):
        return False
    pieces = compiled(_LETTERS).findall(value)
    if len(pieces) < 3 or sum(map(str.isupper, value)) < 2:
        return False
    words = [piece.lower() for piece in pieces if len(piece) > 2]
    if not SECRET_WORDS.isdisjoint(words):
        return False
    in_words = sum(len(word) for word in words if compiled(_PRONOUNCEABLE).fullmatch(word))
    return in_words < 0.45 * sum(map(len, pieces))
