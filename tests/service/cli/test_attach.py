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


def terminal(site, *arguments):
    command = ["tmux", "-u", "-f", "/dev/null", "-S", site.root / "term", *arguments]
    return subprocess.run(command, env=site.env, capture_output=True, text=True, check=True).stdout


def attach(site, name, keys, *, nested=True):
    """Open a terminal of that name, attach in it, and wait until it shows those keys."""
    command = f"{shlex.join([*own_command(), 'attach'])}; echo left; cat"
    around = ["tmux", "-S", site.root / "own", "new"] if nested else ["sh", "-c"]
    size = ["-x", "120", "-y", "40"]
    terminal(site, "new", "-d", "-s", name, *size, "env", "-u", "TMUX", *around, command)
    until(lambda: f"detach: {keys}" in terminal(site, "capture-pane", "-pt", f"{name}:"), keys)


def leave(site, name, *keys):
    terminal(site, "send-keys", "-t", f"{name}:", *keys)
    until(lambda: "left" in terminal(site, "capture-pane", "-pt", f"{name}:"), "the detach")


def test_nested_attach_shows_keys_that_leave_and_copy_mode_stops_no_message(site):
    def shows(fact):
        return site.tmux("display", "-p", "-t", "=main:", f"#{{{fact}}}").strip() == "1"

    (site.user_home / ".tmux.conf").write_text(CONFIG)
    site.configure()
    site.start()
    attach(site, "laptop", "Ctrl-A a d")

    terminal(site, "send-keys", "C-a", "a", "[")
    until(lambda: shows("pane_in_mode"), "copy mode")
    site.talk("sent during copy mode")
    assert site.status()["turn"]["outcome"] == "done"

    leave(site, "laptop", "C-a", "a", "d")
    assert not shows("session_attached")


def test_the_keys_shown_in_their_tmux_still_leave_after_another_client_attaches(site):
    (site.user_home / ".tmux.conf").write_text("set -g prefix C-a\nunbind C-b\n")
    site.configure()
    site.start()
    attach(site, "laptop", "Ctrl-B d")
    attach(site, "phone", "Ctrl-A d", nested=False)

    leave(site, "laptop", "C-b", "d")
    leave(site, "phone", "C-a", "d")
