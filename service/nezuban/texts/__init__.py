"""The service's translated texts: notices, and the words for reasons, failures and steps."""

from pathlib import Path

from nezuban_common.translations import load_texts

_FOLDER = Path(__file__).parent


def translate(key: str, language: str) -> str:
    """The text with the key `table.key`. Its placeholders are left to fill."""
    return load_texts(language, _FOLDER)[key]
