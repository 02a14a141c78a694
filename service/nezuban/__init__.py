"""The service: config, daemon and command line, wiring the supervisor to the memory."""

from nezuban.moved import MOVED
from nezuban_common.old_paths import keep_old_paths

keep_old_paths(MOVED)
