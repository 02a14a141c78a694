"""How long `recall`, `detail`, `search` and a hook take, from the start of a process to its end.

    uv run python benchmarks/lookup_speed.py [--turns N] [--runs N] [--home DIR] [--against PROGRAM]

The turns are those of archive_speed.py. With --home the archive is kept there for the next run.
--against names the `nezuban` program of another installation. It gets a home of its own with the
same turns, and the two are run alternately, so that the machine's load falls on both alike.
The ratio is the median of the ratios of those pairs of runs.
"""

import argparse
import json
import operator
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from archive_speed import Talk

from nezuban.home import own_command


class Call(NamedTuple):
    """One process to time."""

    command: list[str]
    env: dict[str, str]
    text: str = ""


class Installation(NamedTuple):
    """A `nezuban` program, and the home that only it uses."""

    command: list[str]
    home: Path

    @property
    def env(self):
        return {
            "HOME": str(self.home),
            "NEZUBAN_HOME": str(self.home),
            "PATH": os.defpath,
            "PYTHONPYCACHEPREFIX": str(self.home / "bytecode"),  # its own files stay as they are
        }

    def run(self, *arguments):
        return subprocess.check_output([*self.command, *arguments], env=self.env)

    def fill(self, turns):
        """Import the turns unless the home has an archive, and count those that it has."""
        if not (self.home / "residents" / "bench" / "archive.db").exists():
            self.home.mkdir(exist_ok=True)
            (self.home / "config.toml").write_text('[residents.bench]\nagent = "none"\n')
            talk, transcript = Talk(), self.home / "many.jsonl"
            with transcript.open("w") as file:
                file.writelines(talk.turn(tool_calls=1, output=300) for _ in range(turns))
            self.run("import", transcript)
            transcript.unlink()
        return json.loads(self.run("stats", "--json", "--limit", "1"))["totals"]["turns"]

    def calls(self, lookups):
        self.run("hooks", "install", "claude")
        settings = json.loads((self.home / ".claude" / "settings.json").read_text())
        hook = ["/bin/sh", "-c", settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]]
        event = json.dumps({"session_id": "bench", "cwd": str(self.home), "prompt": "hello"})
        inside = {**self.env, "NEZUBAN_RESIDENT": "bench"}
        return {
            name: Call([*self.command, *arguments, "-r", "bench"], self.env)
            for name, arguments in lookups.items()
        } | {
            "prompt hook": Call(hook, self.env, event),
            "prompt hook, inside a resident": Call(hook, inside, event),
        }


def lookups_of(turns):
    talk = Talk()
    mixed = [talk.words[n] for n in (0, 3, 20, 90, 400, 700, 2000, 9000)]
    return {
        "recall": ["recall"],
        "recall, word for word": ["recall", "--level", "l2"],
        "detail, by id": ["detail", f"t{turns // 2 + 1}"],
        "detail, by time": ["detail", "12:00"],
        "search, a rare word": ["search", talk.words[9000]],
        "search, the commonest word": ["search", talk.words[0]],
        "search, eight mixed words": ["search", *mixed],
        "search, Japanese": ["search", "".join(talk.kanji[n] for n in (0, 5, 60, 900))],
    }


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def milliseconds(call):
    """By the wall clock, and of processor time."""
    started, used = time.perf_counter(), processor_seconds()
    subprocess.run(
        call.command, env=call.env, input=call.text.encode(), check=True, stdout=subprocess.PIPE
    )
    return (time.perf_counter() - started) * 1000, (processor_seconds() - used) * 1000


def medians(rows):
    return [median(column) for column in zip(*rows, strict=True)]


def measure(name, calls, runs):
    """The first round compiles bytecode and warms the disk's cache, and is not counted."""
    rounds = [[milliseconds(call) for call in calls] for _ in range(runs + 1)][1:]
    ours, *others = zip(*rounds, strict=True)
    line = "{}: {:.0f} ms ({:.0f} ms of processor time)".format(name, *medians(ours))
    for theirs in others:
        ratios = [map(operator.truediv, *pair) for pair in zip(ours, theirs, strict=True)]
        line += ", against {:.0f} ({:.0f})".format(*medians(theirs))
        line += ": ratio {:.2f} ({:.2f})".format(*medians(ratios))
    print(line)


def measure_all(installations, turns, runs):
    turns = installations[0].fill(turns)
    if any(other.fill(turns) != turns for other in installations[1:]):
        sys.exit("The two homes hold different numbers of turns. Name a new folder.")
    print(f"{turns:,} turns, median of {runs}")
    measure("Python alone", [Call([sys.executable, "-c", ""], installations[0].env)], runs)
    lookups = lookups_of(turns)
    calls = [installation.calls(lookups) for installation in installations]
    for name in calls[0]:
        measure(name, [each[name] for each in calls], runs)
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--home", type=Path)
    parser.add_argument("--against", type=Path, metavar="PROGRAM")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = (options.home or Path(scratch)).resolve()
        if (home / "config.toml").exists() and not (home / "residents" / "bench").exists():
            parser.error(f"{home} is a home in use. Name a new folder.")
        installations = [Installation(own_command(), home)]
        if options.against:
            installations.append(Installation([str(options.against.absolute())], home / "against"))
        measure_all(installations, options.turns, options.runs)


if __name__ == "__main__":
    main()
