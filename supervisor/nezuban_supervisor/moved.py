"""Where the public names of 0.1.0 now are. `nezuban_common.old_paths` explains the rows."""

MOVED: dict[str, str] = {}
