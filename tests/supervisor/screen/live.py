"""A real agent in a tmux server of its own, read by the rules under test."""

import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from nezuban_supervisor.polling import poll
from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.reading import classify
from nezuban_supervisor.screen.rules import State


class Pane:
    def __init__(self, socket, env, rules):
        self.socket, self.env, self.rules = socket, env, rules

    def tmux(self, *arguments, stdin=""):
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *map(str, arguments)],
            env=self.env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            check=True,
            timeout=30,
        ).stdout

    def screen(self):
        facts = "#{pane_width} #{cursor_x} #{cursor_y} #{pane_title}"
        output = self.tmux("display", "-p", facts, ";", "capture-pane", "-p", "-e")
        head, _, raw = output.partition("\n")
        width, x, y, title = head.split(" ", 3)
        return Screen(raw, title, int(width), (int(x), int(y)))

    def keys(self, *keys):
        self.tmux("send-keys", *keys)

    def paste(self, text):
        self.tmux("load-buffer", "-", ";", "paste-buffer", "-p", "-d", stdin=text)

    def wait(self, state, check=lambda _reading: True, *, showing="", seconds=90):
        """Polls until the screen reads as `state`, or as any if None, and returns that reading."""
        deadline = time.monotonic() + seconds
        while True:
            screen = self.screen()
            reading = classify(self.rules, screen)
            if state in {None, reading.state} and showing in screen.text and check(reading):
                return reading
            assert time.monotonic() < deadline, f"no {state}, but {reading}:\n{screen.text}"
            time.sleep(0.05)

    def trust_codex_hooks(self, seconds=90):
        """Codex drops keys that come just after it has drawn a dialog."""
        choice = "2. Trust all and continue"
        self.wait(None, showing=choice)
        deadline = time.monotonic() + seconds
        while choice in (shown := self.screen().text):
            assert time.monotonic() < deadline, shown
            self.keys("Enter" if f"› {choice}" in shown else "2")
            poll(lambda shown=shown: self.screen().text != shown, 3)

    def draft(self, text):
        """Pastes into an empty box, and waits until it holds all of the text, however wrapped."""
        self.paste(text)
        wanted = "".join(text.split())
        return self.wait(State.DRAFT, lambda reading: "".join(reading.box.text.split()) == wanted)

    def submit(self, text, seconds=90):
        """An agent may drop an Enter that closely follows a paste, or take it for a newline."""
        box = self.draft(text).box
        deadline = time.monotonic() + seconds
        while box and box.text.strip():
            assert time.monotonic() < deadline, self.screen().text
            self.keys("Enter")
            poll(lambda box=box: self.wait(None).box != box, 10)
            box = self.wait(None).box


@contextmanager
def running(command, *, env, work, rules, size):
    # A socket's path must be short, and pytest's own folders are not.
    with tempfile.TemporaryDirectory(prefix="nz") as folder:
        pane = Pane(Path(folder) / "tmux", env, rules)
        width, height = size
        pane.tmux("new-session", "-d", "-x", width, "-y", height, "-c", work, "env", *command)
        server = psutil.Process(int(pane.tmux("display", "-p", "#{pid}")))
        try:
            yield pane
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*server.children(recursive=True), server]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
