"""Keeps agents in tmux: panes, screens, drivers, processes, the schedule and the rollover."""

from nezuban_common.old_paths import keep_old_paths
from nezuban_supervisor.moved import MOVED

keep_old_paths(MOVED)
