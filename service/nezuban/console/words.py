"""The console's words. In each words.toml, a key holds the English and then the Japanese."""

import tomllib
from pathlib import Path

from nezuban.wording import JAPANESE_REASONS, REASONS

LANGUAGES = ("en", "ja")


def load_words(language: str) -> dict[str, str]:
    """By `table.key`, from the shared file and every area's. Reasons are worded as in a notice."""
    reasons = JAPANESE_REASONS if language == "ja" else REASONS
    words = {f"reason.{code}": text[0].upper() + text[1:] for code, text in reasons.items()}
    for path in sorted(Path(__file__).parent.rglob("words.toml")):
        for table, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for key, texts in entries.items():
                words[f"{table}.{key}"] = texts[LANGUAGES.index(language)]
    return words
