"""What a soak left on disk, read with the standard library alone."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass

from benchmarks.soak import archive


@dataclass
class Evidence:
    soak: list  # the soak's own log: nights, kills and samples
    lives: dict  # by resident: each agent process's events, oldest process first
    records: dict  # by resident: the journal's rollovers, each with its `number`
    strata: dict  # by resident: file name to text
    drafts: dict  # by resident: the text of all its kept drafts
    unarchived: dict  # by resident: what its transcripts hold and its archive did not

    def logged(self, event):
        return [entry for entry in self.soak if entry["event"] == event]


def _lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_evidence(folder):
    evidence = Evidence(_lines(folder / "soak.jsonl"), {}, defaultdict(list), {}, {}, {})
    for log in sorted(folder.glob("work/*/agent.jsonl")):
        name, lives = log.parent.name, defaultdict(list)
        for event in _lines(log):
            lives[event["life"]].append(event)
        memory = folder / "nz" / "residents" / name
        evidence.lives[name] = list(lives.values())
        evidence.strata[name] = {
            p.name: p.read_text(errors="replace") for p in memory.glob("strata/*.md")
        }
        evidence.drafts[name] = "\n".join(p.read_text() for p in memory.glob("drafts/*"))
        evidence.unarchived[name] = []
        if any((transcripts := log.parent / "transcripts").iterdir()):
            evidence.unarchived[name] = archive.missing(transcripts, log.parent / "archived.db")
    with closing(sqlite3.connect(folder / "nz" / "state.db")) as database:
        rows = database.execute("SELECT number, resident, state FROM rollovers ORDER BY number")
        for number, name, state in rows:
            evidence.records[name].append({"number": number, **json.loads(state)})
    return evidence
