"""One resident's memory: strata, the briefing and the archive."""

from nezuban_common.old_paths import keep_old_paths
from nezuban_memory.moved import MOVED

keep_old_paths(MOVED)
