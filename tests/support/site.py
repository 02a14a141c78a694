"""A throwaway installation: its own home, daemon and tmux server, in a bare environment."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

from nezuban.control.client import NoDaemonError, call
from nezuban.control.lock import daemon_pid
from nezuban.home import Home, own_command
from nezuban_supervisor.processes.identity import ProcessId
from tests.support.programs import bare_env

DEADLINE = 60
STAND_IN = [sys.executable, "-m", "nezuban_supervisor.stand_in"]


def poll(check, seconds):
    """Looks less often as the wait grows, and where a look is costly: tests share the cores."""
    began = time.monotonic()
    while True:
        looked = time.monotonic()
        result = check()
        now = time.monotonic()
        if result or now - began >= seconds:
            return result
        time.sleep(min(max(0.1, (now - began) / 10, 3 * (now - looked)), 0.5))


def until(check, what="the condition", seconds=DEADLINE):
    result = poll(check, seconds)
    assert result, f"{what} did not come about in {seconds} s"
    return result


def stays(check, seconds):
    """For what must not happen, where no event marks the moment at which it would have."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        assert check()
        time.sleep(0.1)


def is_alive(pid):
    return ProcessId.of(pid) is not None


class Site:
    def __init__(self, root: Path, home="nz"):
        self.root = root.resolve()
        self.home = Home(self.root / home)
        self.user_home = self.root / "user"
        self.work = self.root / "work"
        for folder in (self.home.root, self.user_home, self.work):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {**bare_env(self.user_home), "NEZUBAN_HOME": str(self.home.root)}
        self.config = {"residents": {}}
        self.daemon = None
        self._children = []

    def configure(self, name="main", **settings):
        """Add or change a resident: by default the stand-in, with no schedule."""
        defaults = {"agent": "demo", "dir": str(self.work), "schedule": "off"}
        self.config["residents"].setdefault(name, defaults).update(settings)
        self.write_config()

    def configure_pane_only(self, name="main", **settings):
        """The stand-in with no hooks, as the generic driver sees any program."""
        self.configure(
            name, **{"agent": "generic", "rules": "demo", "command": STAND_IN, **settings}
        )

    def write_config(self):
        staged = self.home.config.with_suffix(".new")
        staged.write_text(tomlkit.dumps(self.config), encoding="utf-8")
        staged.replace(self.home.config)

    def spawn(self, command, **options):
        child = subprocess.Popen(command, **{"env": self.env, "cwd": self.work, **options})
        self._children.append(child)
        return child

    def start(self, *, wait_for="idle", command=None):
        """Run the daemon, and wait until every resident is in that state."""
        with (self.root / "daemon.err").open("ab") as sink:
            self.daemon = self.spawn(
                command or [*own_command(), "daemon"], stdout=sink, stderr=sink
            )
        until(lambda: self.daemon.poll() is not None or self._answers(), "the daemon's start")
        assert self.daemon.poll() is None, (self.root / "daemon.err").read_text()
        for name, settings in self.config["residents"].items() if wait_for else ():
            if settings["agent"] not in {"none", "companion"}:
                self.wait_for(wait_for, name)
        return self

    def _answers(self):
        with suppress(NoDaemonError):
            return self.call("status")

    def stop_daemon(self, number=signal.SIGTERM):
        self.daemon.send_signal(number)
        return self.daemon.wait(DEADLINE)

    def call(self, operation, **arguments):
        return call(self.home, operation, object, **arguments)

    def run(self, *arguments, status=0, text=None, env=None):
        """Run a command. `status=None` takes any."""
        done = subprocess.run(
            [*own_command(), *map(str, arguments)],
            env={**self.env, **(env or {})},
            cwd=self.work,
            input=text or "",
            capture_output=True,
            encoding="utf-8",
            timeout=240,
            check=False,
        )
        assert "Traceback" not in done.stderr
        assert status in {None, done.returncode}, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def status(self, name="main"):
        return next(r for r in self.call("status")["residents"] if r["name"] == name)

    def wait_for(self, state, name="main"):
        """The look that matched is the one that counts: the next may catch a half-drawn frame."""
        status = poll(lambda: (s := self.status(name))["state"] == state and s, DEADLINE)
        assert status, f"not {state}, but {self.status(name)}\n{self.screen(name)}"
        return status

    def notices(self, name="main"):
        return [notice["kind"] for notice in self.status(name)["notices"]]

    def talk(self, text, name="main", *, command=False, then="idle"):
        self.call("send", name=name, text=text, command=command, queue=False)
        if then:
            self.wait_for(then, name)

    def wait_for_turns_end(self, name="main"):
        """Until the daemon has stored it. A kill before that may have the turn carried on."""

        def is_over():
            run = json.loads((self.home.run_of(name) / "run.json").read_text(encoding="utf-8"))
            return run["history"] and (run["history"][-1]["ended_at"] or run["seemed_ready"])

        until(is_over, "the turn's end")

    def history(self, name="main"):
        return self.json("history", name)["rollovers"]

    def ended(self, trigger, name="main"):
        """Wait for the newest rollover with that trigger to end, and return its record."""

        def record():
            newest = self.status(name)["rollover"]
            return newest and newest["trigger"] == trigger and newest["outcome"] and newest

        return until(record, f"the end of a {trigger} rollover", 2 * DEADLINE)

    def schedule_soon(self, name="main", **settings):
        """Set tonight's slot to a few seconds from now."""
        self.config["timezone"] = "UTC"
        self.configure(
            name, schedule=time.strftime("%H:%M:%S", time.gmtime(time.time() + 3)), **settings
        )
        self.call("reload")

    def add_routine(self, at, text, name="main"):
        return self.call("routine_add", name=name, at=at, text=text, by_agent=False)

    def routines(self, name="main"):
        return self.json("routine", "list", "-r", name)["routines"]

    def outcomes(self, *number):
        """Of the runs of one routine, or of all that nezuban prompted for, oldest first."""
        runs = self.json("routine", "history", "--last", 1000, *number)["runs"]
        return [run["outcome"] for run in reversed(runs)]

    def kill_agent(self, name="main"):
        os.kill(self.status(name)["pid"], signal.SIGKILL)

    def strata(self, name="main"):
        files = (self.home.memory_of(name) / "strata").glob("*.md")
        return [path.read_text(encoding="utf-8") for path in sorted(files)]

    def logged(self, event):
        lines = self.home.log.read_text(encoding="utf-8").splitlines()
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def tmux(self, *arguments, text=None):
        return subprocess.run(
            ["tmux", "-u", "-N", "-S", str(self.home.tmux_socket), *arguments],
            env=self.env,
            input=text,
            capture_output=True,
            encoding="utf-8",
            timeout=20,
            check=False,
        ).stdout

    def screen(self, name="main"):
        return self.tmux("capture-pane", "-p", "-J", "-t", f"={name}:").rstrip()

    def wait_to_see(self, text, name="main"):
        seen = poll(lambda: text in self.screen(name), DEADLINE)
        assert seen, f"{text!r} is not in:\n{self.screen(name)}"

    def press(self, key, name="main"):
        self.tmux("send-keys", "-t", f"={name}:", key)

    def type(self, text, name="main"):
        """Put text in the box, as a person would, and leave it unsent."""
        self.tmux("load-buffer", "-", ";", "paste-buffer", "-p", "-d", "-t", f"={name}:", text=text)

    def close(self):
        """End what this site started: all of it carries the scratch HOME or NEZUBAN_HOME."""
        if pid := daemon_pid(self.home):
            os.kill(pid, signal.SIGKILL)
        for child in self._children:
            child.kill()
            child.wait()
        ours = {str(self.user_home), str(self.home.root)}
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                environment = process.environ()
                if ours & {environment.get("HOME"), environment.get("NEZUBAN_HOME")}:
                    process.kill()
        sockets = self.home.tmux_socket.parent
        if sockets != self.home.run and sockets.exists():
            for path in sockets.iterdir():
                path.unlink()
            sockets.rmdir()
