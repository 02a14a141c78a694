"""The account of who did what in an agent's pane. Nothing here does I/O or reads a clock."""
