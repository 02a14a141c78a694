"""The person's own tmux server, on a socket of the test's, with their scratch HOME."""

import re
import shlex
import subprocess
from tempfile import TemporaryDirectory

from nezuban.home import own_command
from tests.support.site import DEADLINE, poll, until


class OwnTmux:
    def __init__(self, site):
        self.site = site
        self._folder = TemporaryDirectory(dir="/tmp")  # a socket's path must be short

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.run("kill-server")
        self._folder.cleanup()

    def run(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-S", f"{self._folder.name}/own", *arguments],
            env=self.site.env,
            capture_output=True,
            encoding="utf-8",
            timeout=20,
            check=False,
        ).stdout

    def open(self, session, line):
        """Run a shell line in the work folder. Its window stays when it has ended."""
        script = f'{line}; echo "ended with $?"; exec cat'
        size = ("-x", "200", "-y", "50")
        self.run("new", "-d", "-s", session, *size, "-c", self.site.work, "sh", "-c", script)

    def open_nezuban(self, session, *arguments):
        self.open(session, "trap : INT; " + shlex.join([*own_command(), *map(str, arguments)]))

    def screen(self, session):
        shown = self.run("capture-pane", "-p", "-J", "-S", "-", "-t", f"={session}:")
        return re.sub(r"\s*\n", "\n", shown)

    def wait_to_see(self, session, text):
        """Returns the screen's words, on one line."""

        def words():
            return " ".join(self.screen(session).split())

        assert poll(lambda: text in words(), DEADLINE), f"no {text!r} in:\n{self.screen(session)}"
        return words()

    def press(self, session, key):
        self.run("send-keys", "-t", f"={session}:", key)

    def enter(self, session, text, has_gone):
        """Type a line to an agent. Some take an Enter that comes too soon for a new line."""
        self.run("send-keys", "-t", f"={session}:", "-l", text)
        self.wait_to_see(session, text)
        until(lambda: self.press(session, "Enter") or poll(has_gone, 5), f"the sending of {text}")
