"""Time whole commands on ten years of strata: python benchmarks/strata_speed.py [RUNS]."""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from nezuban.home import own_command
from nezuban_memory.strata.sections import ALL_HEADINGS

DAYS = 3650
ADDED, CLOSED = 6, 2  # carried lines a day
WORDS = {
    "en": [f"{a}{b} " for a in ("cache", "kiln", "plan", "draft", "river") for b in range(200)],
    "ja": [f"{a}{b}の" for a in ("記憶", "設計", "物語", "鍋", "ＡＰＩ") for b in range(200)],
}
COMMANDS = {
    "history, for the start-up alone": ["history"],
    "briefing": ["briefing"],
    "briefing, agenda and collation": ["briefing", "--agenda", "kiln7", "--collate", "kiln77"],
    "collate, two words": ["strata", "collate", "kiln77,記憶77"],
    "collate, a word in every note": ["strata", "collate", "everyday"],
    "carry list --json": ["carry", "list", "--json"],
    "strata list --json": ["strata", "list", "--json"],
}


def write_strata(folder):
    chance = random.Random(1)
    folder.mkdir(parents=True)
    for number in range(DAYS):
        day = date(2016, 1, 1) + timedelta(number)
        language = chance.choice(["en", "ja"])
        header = f"date: {day}\ntitle: Day {number}\ntags: [a, b]\ncarry_order: {number + 1}"
        lines = [f"---\n{header}\n---\n\neveryday"]
        for section, count in (("decisions", ADDED), ("closed", CLOSED), ("standing", 12)):
            lines.append(f"\n## {ALL_HEADINGS[section][language]}")
            for place in range(1, count + 1):
                text = "".join(chance.choices(WORDS[language], k=10))
                if section == "decisions":
                    text += f" <!-- c{number * ADDED + place} 0000 -->"
                elif section == "closed":
                    text = f"c{max(number - 1, 0) * ADDED + place}: {text}"
                lines.append(f"- {text}")
        (folder / f"{day}.md").write_text("\n".join(lines), encoding="utf-8")


def run(home, arguments):
    """Milliseconds by the clock and on the CPU, and the output."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    output = subprocess.run(
        [*own_command(), *arguments], env={"NEZUBAN_HOME": home}, capture_output=True, check=True
    ).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall * 1000, (sum(after[:2]) - sum(before[:2])) * 1000, output


def main(runs):
    with tempfile.TemporaryDirectory() as home:
        Path(home, "config.toml").write_text('[residents.main]\nagent = "none"\n')
        strata = Path(home, "residents", "main", "strata")
        write_strata(strata)
        size = sum(path.stat().st_size for path in strata.iterdir())
        time.sleep(2)  # files newer than this are not yet trusted to the cache
        wall, cpu, output = run(home, ["briefing", "--json"])
        start = json.loads(output)
        assert start["size"] <= start["budget"]
        print(f"{DAYS} strata, {size / 1e6:.1f} MB; briefing {start['size']} of {start['budget']}")
        print(f"{'first briefing, no cache':32} {wall:6.0f} ms, CPU {cpu:6.0f} ms")
        for label, arguments in COMMANDS.items():
            walls, cpus, _ = zip(*(run(home, arguments) for _ in range(runs)), strict=True)
            wall, cpu = statistics.median(walls), statistics.median(cpus)
            print(f"{label:32} {wall:6.0f} ms, CPU {cpu:6.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9)
