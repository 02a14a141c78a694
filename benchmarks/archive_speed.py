"""The archive's speed and memory, on generated Claude Code transcripts.

    uv run python benchmarks/archive_speed.py [import] [turn] [read]

Words follow Zipf's law over 30,000 made-up ones; one prompt in ten is Japanese. Tool output is
source code from Python's standard library.
"""

import argparse
import itertools
import json
import multiprocessing
import random
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from nezuban_memory.archive.capture import capture
from nezuban_memory.folder import MemoryFolder

START = datetime(2026, 1, 1, tzinfo=UTC)
NOW = datetime(2030, 1, 1, tzinfo=UTC)
IMPORT = """
from pathlib import Path
from datetime import UTC, datetime
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.lookup import render
from nezuban_memory.lookup.detail import detail
from nezuban_memory.archive.recall import recall
from nezuban_memory.lookup.search import search
folder = MemoryFolder(Path({root!r}), "bench")
"""


class Talk:
    """An endless seeded conversation."""

    def __init__(self):
        self.random = random.Random(1)
        syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
        self.words = ["".join(self.random.choices(syllables, k=3)) for _ in range(30_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, 30_001)))
        self.kanji = [chr(0x4E00 + n) + chr(0x5E00 + n * 7 % 900) + "の" for n in range(3000)]
        library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        self.code = "".join(path.read_text(errors="replace") for path in library)
        self.turns = 0

    def prose(self, count):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=count)) + "."

    def turn(self, tool_calls, output=3000):
        self.turns += 1
        japanese = "".join(self.random.choices(self.kanji, cum_weights=self.weights[:3000], k=20))
        rows = [("user", japanese if self.turns % 10 == 0 else self.prose(25))]
        for call in (f"toolu_{self.turns}_{n}" for n in range(tool_calls)):
            start = self.random.randrange(len(self.code) - output)
            use = {
                "type": "tool_use",
                "id": call,
                "name": "Bash",
                "input": {"command": self.prose(6)},
            }
            result = {"type": "tool_result", "tool_use_id": call}
            rows += [
                ("assistant", [use]),
                ("user", [{**result, "content": self.code[start : start + output]}]),
            ]
        rows.append(("assistant", [{"type": "text", "text": self.prose(100)}]))
        return "".join(self.row(*row) for row in rows)

    def row(self, role, content):
        row = {
            "type": role,
            "sessionId": f"session-{self.turns // 100}",
            "uuid": str(uuid.UUID(int=self.random.getrandbits(128))),
            "timestamp": (START + timedelta(minutes=5 * self.turns)).isoformat(),
            "message": {"role": role, "content": content},
        }
        return json.dumps(row, ensure_ascii=False) + "\n"


def timed_capture(root, transcript):
    started, processor = time.perf_counter(), time.process_time()
    turns = capture(MemoryFolder(root, "bench"), transcript, NOW).turns
    return turns, time.perf_counter() - started, time.process_time() - processor, peak_megabytes()


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, ru_maxrss starts from the parent's
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def import_in_new_process(scratch, transcript):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        turns, seconds, processor, peak = pool.apply(timed_capture, (scratch / "m", transcript))
    size = transcript.stat().st_size / 1e6
    stored = (scratch / "m" / "archive.db").stat().st_size / 1e6
    print(
        f"import {size:.0f} MB, {turns} turns: {size / seconds:.1f} MB/s "
        f"({size / processor:.1f} by processor time), peak {peak:.0f} MB, stored {stored:.0f} MB"
    )


def measure_import(scratch):
    talk, transcript = Talk(), scratch / "big.jsonl"
    with transcript.open("wb") as file:
        while file.tell() < 300e6:
            file.write(talk.turn(tool_calls=4).encode())
    import_in_new_process(scratch, transcript)


def measure_turn(scratch):
    """The two archives take their new turns alternately, so that both meet the same load."""
    runs = {}
    for length in (50, 5000):
        talk, transcript = Talk(), scratch / f"{length}.jsonl"
        transcript.write_text("".join(talk.turn(tool_calls=4) for _ in range(length)))
        timed_capture(scratch / str(length), transcript)
        runs[length] = talk, transcript, []
    for _, (length, (talk, transcript, seconds)) in itertools.product(range(40), runs.items()):
        with transcript.open("a") as file:
            file.write(talk.turn(tool_calls=4))
        seconds.append(timed_capture(scratch / str(length), transcript)[1])
    for length, (_, _, seconds) in runs.items():
        print(f"a new turn after {length}: {median(seconds) * 1000:.1f} ms (median of 40)")


def measure_read(scratch):
    talk, transcript = Talk(), scratch / "many.jsonl"
    with transcript.open("w") as file:
        file.writelines(talk.turn(tool_calls=1, output=300) for _ in range(100_000))
    import_in_new_process(scratch, transcript)
    queries = {
        "one rare word": talk.words[9000],
        "the commonest word": talk.words[0],
        "eight mixed words": " ".join(talk.words[n] for n in (0, 3, 20, 90, 400, 700, 2000, 9000)),
        "Japanese": "".join(talk.kanji[n] for n in (0, 5, 60, 900)),
    }
    calls = {
        "start-up alone": "None",
        "recall": "render.render_recall(folder, recall(folder))",
        "detail": "render.render_detail(detail(folder, 't50000', datetime.now(UTC)))",
        **{
            f"search, {name}": f"render.render_hits(folder, search(folder, {query!r}))"
            for name, query in queries.items()
        },
    }
    # Bytecode is cached as in an installation, whatever this shell's environment says.
    python = [sys.executable, "-E", "-X", f"pycache_prefix={scratch / 'bytecode'}"]
    for name, call in calls.items():
        program = IMPORT.format(root=str(scratch / "m")) + f"print({call})"
        seconds = []
        for _ in range(11):
            started = time.perf_counter()
            subprocess.run([*python, "-c", program], check=True, capture_output=True)
            seconds.append(time.perf_counter() - started)
        print(f"{name}: {median(seconds) * 1000:.0f} ms (a new process, median of 11)")


def main():
    measures = {"import": measure_import, "turn": measure_turn, "read": measure_read}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(measures))
    for part in parser.parse_args().parts or measures:
        if part not in measures:
            parser.error(f'"{part}" is none of {", ".join(measures)}')
        with tempfile.TemporaryDirectory() as scratch:
            measures[part](Path(scratch))


if __name__ == "__main__":
    main()
