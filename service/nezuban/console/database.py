"""Opens console.db. Its tables are defined below the console, because the daemon reads it too."""

from nezuban.console_db import MIGRATIONS, open_console

__all__ = ["MIGRATIONS", "open_console"]
