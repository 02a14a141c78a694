"""Compile a pattern when it is first used: most commands import masking and need few of them."""

import re
from functools import cache


@cache
def compiled(source: str) -> re.Pattern[str]:
    return re.compile(source, re.ASCII)
