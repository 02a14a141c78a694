"""`attach` from inside a tmux of the person's own. A third tmux is the terminal."""

import shlex
import subprocess

from nezuban.home import own_command
from tests.support.site import until

CONFIG = """\
unbind C-b
set -g prefix C-a
bind a send-prefix
setw -g mode-keys vi
set -g mouse on
"""


def test_nested_attach_shows_keys_that_leave_and_copy_mode_stops_no_message(site):
    def terminal(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", site.root / "term", *arguments]
        return subprocess.run(command, env=site.env, capture_output=True, text=True, check=True)

    def shows(fact):
        return site.tmux("display", "-p", "-t", "=main:", f"#{{{fact}}}").strip() == "1"

    (site.user_home / ".tmux.conf").write_text(CONFIG)
    site.configure()
    site.start()
    attach = shlex.join([*own_command(), "attach"])
    theirs = [
        "env",
        "-u",
        "TMUX",
        "tmux",
        "-S",
        site.root / "own",
        "new",
        f"{attach}; echo left; cat",
    ]
    terminal("new", "-d", "-x", "120", "-y", "40", *theirs)
    until(lambda: "detach: Ctrl-A a d" in terminal("capture-pane", "-p").stdout, "the status line")

    terminal("send-keys", "C-a", "a", "[")
    until(lambda: shows("pane_in_mode"), "copy mode")
    site.talk("sent during copy mode")
    assert site.status()["turn"]["outcome"] == "done"

    terminal("send-keys", "C-a", "a", "d")
    until(lambda: "left" in terminal("capture-pane", "-p").stdout, "the detach")
    assert not shows("session_attached")
