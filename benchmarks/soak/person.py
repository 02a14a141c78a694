"""One resident's person: an idea each evening, then the clock goes to 04:00, maybe badly."""

import json
import os
import pty
import random
import select
import signal
import sqlite3
import subprocess
import termios
import time
from contextlib import ExitStack, suppress
from functools import cached_property

import psutil

from benchmarks.messages import furnish
from benchmarks.soak.archive import locked
from benchmarks.soak.clock import Clock
from benchmarks.soak.messenger import Messenger
from nezuban_supervisor.polling import poll

DAY, SLOT = 86400, 4 * 3600
PATIENCE = 120
LAST_LOCK = 5  # seconds
MESSAGE_RATE = 0.3  # of evenings
SPOILERS = (
    *("api_error", "no_note", "partial_note", "flush_dialog"),
    *("headings_note", "front_matter_note", "binary_note"),
)
FAULTS = (
    *SPOILERS,
    *("kill_agent", "dialog", "dialog_at_start", "draft", "late_talk"),
    *("clock_forward", "clock_back", "late_message", "late_queued_message"),
    *("lock_for_evening", "lock_for_night"),
)


class StuckError(Exception):
    pass


def draw_faults(plan, rate):
    faults = []
    while plan.random() < rate and len(faults) < 3:
        faults.append(plan.choice(FAULTS))
    return faults


class Person:
    def __init__(self, site, name, seed, *, hooks):
        self.site, self.name, self.hooks = site, name, hooks
        self.random = random.Random(f"{seed}-{name}")
        self.plan = random.Random(f"{seed}-{name}-faults")
        self.folder = site.work / name
        self.archive = site.home.memory_of(name) / "archive.db"
        self.messenger = Messenger(site, name, seed, self.folder)
        furnish(self.folder)
        (self.folder / "transcripts").mkdir(parents=True)
        (self.folder / "agent.jsonl").touch()
        (self.folder / "clock").write_text("0 0\n")
        os.mkfifo(self.folder / "orders")
        self.clock = Clock(self.folder / "clock")
        self.slot = self._daily = 0
        self._events, self._read, self._messages = [], 0, []

    def add_routines(self):
        """The first falls due with each night, so that it meets all of the night's faults."""
        self._daily = self.site.add_routine("04:00", "Sweep the floor.", self.name)["id"]
        self.site.add_routine("start", "Open the shop.", self.name)

    def live_a_night(self, fault_rate):
        """Returns what the checker needs to know of it."""
        faults = draw_faults(self.plan, fault_rate)
        night = {"resident": self.name, "faults": faults, "word": self._word("idea")}
        night |= {"began": time.time(), "stuck": None, "after": 0}
        self._messages = night["messages"] = []
        try:
            with ExitStack() as lock:
                if {"lock_for_evening", "lock_for_night"} & set(faults):
                    lock.enter_context(locked(self.archive))
                self._evening(night["word"], faults)
                if "lock_for_evening" in faults:
                    time.sleep(self.random.uniform(0.5, 4))
                if "lock_for_night" not in faults:
                    lock.close()
                self._wait(self._is_settled, "the rollover before")
                night["after"] = self._newest()[0]
                self._night(faults)
        except StuckError as error:
            night["stuck"] = str(error)
        night["routine"] = {"due": time.strftime("%m-%d %H:%M", time.gmtime(self.slot))}
        night["routine"]["outcome"] = self._daily_run().get("progress")
        return night | {"ended": time.time(), "until": self._newest()[0]}

    def say_last_words(self):
        """Under a lock. No later turn or night will prompt the daemon to archive them."""
        with locked(self.archive):
            self._order("idea", self._word("idea"))
            time.sleep(LAST_LOCK)

    def _evening(self, word, faults):
        spoilers = [f for f in faults if f in SPOILERS for _ in range(self.random.choice((1, 3)))]
        dialog = self.random.uniform(1, 5) if "dialog" in faults else 0
        orphan = self.random.random() < 0.1
        self._order("idea", word, evening=True, spoilers=spoilers, dialog=dialog, orphan=orphan)
        if "draft" in faults:
            self._order("draft", self._word("draft"), seconds=8, needed=False)
        if self.random.random() < MESSAGE_RATE:
            self._send(queue=self.random.random() < 0.5)
            self._wait_for_queue()
        if "dialog_at_start" in faults:
            (self.folder / "dialog-at-start").write_text(str(self.random.uniform(1, 4)))
        if not self.hooks:
            time.sleep(1.02 - time.time() % 1)  # tmux tells the time of a key in whole seconds

    def _night(self, faults):
        self.slot = self._latest_slot() + DAY
        self.clock.set(self.slot)
        for fault in faults:
            time.sleep(self.random.uniform(0, 2 if self.hooks else 6) / len(faults))
            if fault == "kill_agent":
                self._kill_agent()
            elif fault == "late_talk":
                self._order("idea", self._word("idea"))
            elif fault in {"late_message", "late_queued_message"}:
                self._send(queue=fault == "late_queued_message")
            elif fault == "clock_forward":
                self.clock.set(self.clock.now() + self.random.uniform(60, 3 * DAY))
                self.slot = self._latest_slot()
            elif fault == "clock_back":
                self._wait(self._slot_is_taken, "the slot")
                self.clock.set(self.clock.now() - self.random.uniform(60, DAY / 2))
        self._wait(lambda: self._slot_is_taken() and self._is_settled(), "the night's end")
        self._wait_for_queue()
        self._wait(self._routines_are_over, "the routines")

    def _send(self, *, queue):
        self._messages.append(self.messenger.send(queue=queue))

    def _wait_for_queue(self):
        if any(sent["queue"] and sent["answer"] != "refused" for sent in self._messages):
            self._wait(self.messenger.queue_is_empty, "an empty queue")

    def _latest_slot(self):
        return (max(self.clock.now(), self.slot) - SLOT) // DAY * DAY + SLOT

    def _word(self, kind):
        return f"{kind}{self.random.getrandbits(40):010x}"

    def _wait(self, check, what):
        if not poll(check, PATIENCE, every=0.1):
            raise StuckError(what)

    def _order(self, kind, word, *, seconds=PATIENCE, needed=True, **details):
        def taken():
            return any(e["event"] == kind and e["word"] == word for e in self._log())

        def give():
            if not self.hooks:  # such an agent is reached by an attached terminal alone
                self._attach()
            with suppress(OSError):
                fifo = os.open(self.folder / "orders", os.O_WRONLY | os.O_NONBLOCK)
                with open(fifo, "w") as file:  # noqa: PTH123
                    file.write(json.dumps({"do": kind, "word": word, **details}) + "\n")
            return poll(taken, 0.3, every=0.02)

        if not poll(lambda: taken() or (self._is_briefed() and give()), seconds) and needed:
            raise StuckError("a briefed agent")

    def _attach(self):
        """For a moment, which tmux counts as it counts a key. Control mode can crash tmux 3.3a."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        command = ["tmux", "-N", "-S", self.site.home.tmux_socket, "attach", "-t", f"={self.name}"]
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(command, env={**self.site.env, "TERM": "xterm"}, **ends) as client:
            select.select([ours], [], [], 2)
            client.kill()  # one whose server is killed may wait for ever
        os.close(ours)
        os.close(theirs)

    def _log(self):
        """The agent's latest events."""
        with (self.folder / "agent.jsonl").open("rb") as file:
            file.seek(self._read)
            whole = file.read().rpartition(b"\n")
        self._read += len(whole[0] + whole[1])
        self._events = [*self._events, *map(json.loads, whole[0].splitlines())][-200:]
        return self._events

    def _last(self, *kinds):
        return next((e for e in reversed(self._log()) if e["event"] in kinds), {})

    def _is_briefed(self):
        return self._last("start", "briefed", "end").get("event") == "briefed"

    def _kill_agent(self):
        with suppress(psutil.Error, KeyError):
            process = psutil.Process(self._last("start")["pid"])
            if process.cwd() == str(self.folder):
                process.send_signal(signal.SIGKILL)

    @cached_property
    def journal(self):
        return sqlite3.connect(f"file:{self.site.home.state}?mode=ro", uri=True)

    def _query(self, statement, *values):
        rows = self.journal.execute(f"{statement} LIMIT 1", [self.name, *values]).fetchall()
        return next(iter(rows), None)

    def _daily_run(self):
        query = "SELECT state FROM routine_runs WHERE resident = ? AND routine = ? AND slot = ?"
        found = self._query(query, self._daily, self.slot)
        return json.loads(found[0]) if found else {}

    def _routines_are_over(self):
        unfinished = "SELECT 1 FROM routine_runs WHERE resident = ? AND open"
        return self._daily_run() and not self._query(unfinished)

    def _newest(self):
        query = "SELECT number, done FROM rollovers WHERE resident = ? ORDER BY number DESC"
        return self._query(query) or (0, True)

    def _is_settled(self):
        return self._newest()[1]

    def _slot_is_taken(self):
        marks = self._query("SELECT state FROM marks WHERE resident = ?")
        return marks and json.loads(marks[0])["last_slot"] >= self.slot
