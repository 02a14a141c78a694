"""The source also runs on Python 3.11.2, which Debian 12 has."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5 `(?:...)*+` keeps what a failed repeat read. Write `(?>(?:...)*)`."""
    sources = [path for package in ROOT.glob("*/nezuban*") for path in package.rglob("*.py")]
    assert len(sources) > 100
    assert [path for path in sources if POSSESSIVE_GROUP.search(path.read_text())] == []
