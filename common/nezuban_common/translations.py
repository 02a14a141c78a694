"""Loads translations. A folder that has texts holds one file for each language: en.toml, ja.toml.

A text under a [table] has the key `table.key`. `{name}` in a text is a placeholder.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "ja")


@cache
def load_texts(language: str, *folders: Path) -> Mapping[str, str]:
    """The texts of all the folders in one language, in the order of their files."""
    texts: dict[str, str] = {}
    for folder in folders:
        file = folder / f"{language}.toml"
        for name, entry in tomllib.loads(file.read_text("utf-8")).items():
            if isinstance(entry, dict):
                texts |= {f"{name}.{key}": text for key, text in entry.items()}
            else:
                texts[name] = entry
    return texts
