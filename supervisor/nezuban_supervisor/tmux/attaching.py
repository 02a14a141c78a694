"""Has tmux say when somebody attaches, who may then begin a turn that no hook reports."""

from pathlib import Path

from nezuban_supervisor.tmux.server import TmuxServer

# The path is an option's value, so that tmux itself quotes it for the shell.
_RING = "run-shell -b '[ ! -p #{q:@bell} ] || echo 1<>#{q:@bell}'"


def ring_on_attach(server: TmuxServer, pane: str, fifo: Path) -> None:
    server.run(
        "set", "-t", pane, "@bell", str(fifo),
        ";", "set-hook", "-t", pane, "client-session-changed", _RING,
    )  # fmt: skip
