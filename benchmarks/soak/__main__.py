"""Five residents live through many nights under seeded faults. See docs/soak.md."""

import argparse
import math
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.soak import checker
from benchmarks.soak.evidence import read_evidence
from benchmarks.soak.run import Soak


def tally(title, things):
    counts = Counter(things)
    print(f"{title}: {counts.total()} ({', '.join(f'{n} {k}' for k, n in counts.most_common())})")


def report(evidence):
    nights = evidence.logged("night")
    records = [record for records in evidence.records.values() for record in records]
    lives = [life for lives in evidence.lives.values() for life in lives]
    print(f"seconds: {nights[-1]['ended'] - nights[0]['began']:.0f}")
    tally("nights", (night["resident"] for night in nights))
    tally("nights with no fault", (night["resident"] for night in checker.calm_nights(evidence)))
    tally("faults", (fault for night in nights for fault in night["faults"]))
    tally("kills", (" and ".join(kill["victims"]) for kill in evidence.logged("kill")))
    tally("rollovers", (record["trigger"] for record in records))
    tally("outcomes", (record["verdict"] for record in records))
    tally("messages", (message["answer"] for night in nights for message in night["messages"]))
    queues = evidence.logged("queue")
    tally("left in the queue", (entry["state"] for queue in queues for entry in queue["messages"]))
    tally("daily routines", (night["routine"]["outcome"] for night in nights))
    print(f"routines at a start: {len(checker.arrivals(lives, checker.AT_START))}")
    print(f"prompts to carry on: {len(checker.arrivals(lives, checker.CARRY_ON))}")
    tally("hollow notes", (event["kind"] for event in checker.events(lives, "hollow")))
    locked = [n["ended"] - n["began"] for n in nights if n["faults"] == ["lock_for_night"]]
    print(f"longest night whose one fault was a lock: {max(locked, default=0):.0f} s")
    waited = max(entry["seconds"] for entry in evidence.logged("caught_up"))
    print(f"longest wait for the archive after the last lock: {waited:.0f} s")
    for kind in ("idea", "draft", "dialog"):
        print(f"{kind}s: {len(checker.events(lives, kind))}")
    count, memory, files = checker.footprint(evidence)
    print(f"last daemon: {count} nights, {files[0]} to {files[1]} open files")
    for kind, (before, after) in memory.items():
        print(f"its {kind}: {before / 1e6:.1f} to {after / 1e6:.1f} MB")
    print()
    findings = checker.check(evidence)
    for name, found in findings.items():
        print(f"{name.replace('_', ' ')}: {len(found)}", *found[:10], sep="\n  ")
    return any(findings.values())


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--nights", type=int, default=1000, help="of all residents together")
    parser.add_argument("--minutes", type=float, default=math.inf, help="begin no night after this")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--fault-rate", type=float, default=0.25, help="share of nights")
    parser.add_argument("--kill-every", type=float, default=12, help="mean seconds between kills")
    parser.add_argument("--check", type=Path, metavar="FOLDER", help="only check an earlier run")
    options = vars(parser.parse_args())
    folder = options.pop("check")
    if folder and not (folder / "soak.jsonl").is_file():
        parser.error(f"{folder} holds no soak. Give the folder that a run named at its start.")
    if min(options["nights"], options["minutes"], options["kill_every"]) <= 0:
        parser.error("--nights, --minutes and --kill-every must be above 0.")
    if not folder:
        folder = Path(tempfile.mkdtemp(prefix="soak-"))
        print(f"running in {folder}", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
        Soak(folder, **options).run()
    return report(read_evidence(folder))


sys.exit(main())
