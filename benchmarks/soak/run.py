"""Runs the soak in a folder, and leaves there all that the checker reads."""

import json
import math
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.soak import archive
from benchmarks.soak.person import Person
from nezuban_supervisor.polling import poll
from tests.support.site import Site

HERE = Path(__file__).parent
RESIDENTS = {"ash": True, "birch": True, "cedar": True, "dogwood": False, "elm": False}  # hooks?
SETTINGS = {
    "command": [sys.executable, "-I", "-S", str(HERE / "agent.py")],
    "screen": {
        "boxes": [{"name": "input", "partial": r"\[Pasted text #\d"}],
        "rules": [
            {"name": "asks", "region": "dialog", "pattern": "^Do you want", "state": "blocked"}
        ],
    },
    "schedule": "04:00",
    "quiet": "3s",
    "deadline": "30s",
    "flush_timeout": "12s",
}
DAEMON = [sys.executable, "-m", "benchmarks.soak.daemon"]
CATCHING_UP = 120  # seconds that the daemon gets, after the last lock
LAST_DAEMON_FROM = 0.7  # of the run; one daemon then lives on, so that a leak would show


class Soak:
    def __init__(self, folder, *, nights, seed, fault_rate=0.25, kill_every=12.0, minutes=math.inf):
        self.site = Site(folder)
        self.site.env["PYTHONPATH"] = str(HERE.parents[1])
        self.site.config["timezone"] = "UTC"
        self.nights, self.fault_rate, self.kill_every = nights, fault_rate, kill_every
        self.random = random.Random(seed)
        self.people = [Person(self.site, n, seed, hooks=hooks) for n, hooks in RESIDENTS.items()]
        self.begun, self.began_at, self.minutes = 0, time.monotonic(), minutes
        self._lock = threading.Lock()

    def log(self, event, **fields):
        with self._lock, (self.site.root / "soak.jsonl").open("a") as file:
            file.write(json.dumps({"event": event, **fields}) + "\n")

    def run(self):
        site = self.site
        for person in self.people:
            kind = {"agent": "demo"} if person.hooks else {"agent": "generic", "rules": "demo"}
            site.configure(person.name, dir=str(person.folder), **kind, **SETTINGS)
        with ThreadPoolExecutor(len(self.people)) as pool, closing(site):
            site.start(command=DAEMON)
            for person in self.people:
                person.add_routines()
            lives = [pool.submit(self._live, person) for person in self.people]
            try:
                self._disturb(lambda: all(life.done() for life in lives))
            finally:
                self.begun = self.nights
            for life in lives:
                life.result()
            with_transcripts = [person for person in self.people if person.hooks]
            list(pool.map(self._let_archive_catch_up, with_transcripts))
            for person in self.people:
                self.log("queue", resident=person.name, messages=person.messenger.listed())
            self.log("down", status=site.run("down", status=None).returncode)
            poll(lambda: not self._processes(), 5)
            self.log("left", processes=self._processes())

    def _live(self, person):
        with closing(person.journal):
            while self._take_a_night():
                self.log("night", **person.live_a_night(self.fault_rate))
                self._sample()

    def _let_archive_catch_up(self, person):
        """The checker reads a copy from before `down`, which might itself fill a gap."""
        person.say_last_words()
        began, transcripts = time.monotonic(), person.folder / "transcripts"
        poll(lambda: not archive.missing(transcripts, person.archive), CATCHING_UP, every=0.5)
        self.log("caught_up", resident=person.name, seconds=time.monotonic() - began)
        archive.copy(person.archive, person.folder / "archived.db")

    def _take_a_night(self):
        with self._lock:
            if self._progress() >= 1:
                return False
            self.begun += 1
            return True

    def _progress(self):
        return max(self.begun / self.nights, (time.monotonic() - self.began_at) / 60 / self.minutes)

    def _disturb(self, is_over):
        site = self.site
        while not poll(is_over, self.random.expovariate(1 / self.kill_every), every=0.2):
            victims = self.random.choice([["daemon"]] * 3 + [["tmux"], ["daemon", "tmux"]])
            downtime, began = self.random.uniform(0, 1.5), time.time()
            if site.daemon.poll() is not None:
                raise RuntimeError(f"the daemon ended by itself; see {site.root}/daemon.err")
            if "daemon" in victims and self._progress() >= LAST_DAEMON_FROM:
                continue
            if "daemon" in victims:
                site.stop_daemon(signal.SIGKILL)
            if "tmux" in victims:
                with suppress(psutil.Error, ValueError):
                    psutil.Process(int(site.tmux("display", "-p", "#{pid}"))).kill()
            if "daemon" in victims:
                time.sleep(downtime)
                site.start(command=DAEMON, wait_for=None)
            self.log("kill", victims=victims, began=began, ended=time.time())

    def _sample(self):
        with suppress(psutil.Error):
            daemon = psutil.Process(self.site.daemon.pid)
            memory, files = daemon.memory_info(), daemon.num_fds()
            shared = getattr(memory, "shared", 0)  # only Linux reports it
            self.log("sample", pid=daemon.pid, rss=memory.rss, shared=shared, files=files)

    def _processes(self):
        """All that the soak started carries its scratch HOME."""
        return [
            " ".join(process.info["cmdline"])
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("HOME") == str(self.site.user_home)
        ]
