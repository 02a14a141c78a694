"""The daemon's allocator settings."""

import platform
import subprocess
import sys

import pytest

# As with a table that is rebuilt, each block is made before the one before it is freed.
REPLACE_A_BLOCK = """
from nezuban.daemon.footprint import slim_down
slim_down()
import psutil

def private():
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared

before, kept = private(), []
for _ in range(5):
    block = b"x" * 8_000_000
    kept.append(b"x" * 100_000)
kept.append(b"x" * 4_000_000)
del block
print(private() - before - sum(map(len, kept)))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
def test_large_blocks_that_were_freed_go_back_to_the_system():
    left = subprocess.check_output([sys.executable, "-c", REPLACE_A_BLOCK], env={})

    assert int(left) < 2_000_000
