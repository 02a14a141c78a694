"""How quick the console is on a year of data, and what it costs with no page open.

    uv run python -m benchmarks.console_speed [--days N] [--turns N]

The daemon, tmux, the console and Chromium are real; the agent is the stand-in, and the engine the
scripted one. A companion has a year of talk too, all distilled; the agent's year all waits to be.
The agent also has six carried lines from each night, hints on every other turn, 20 routines with a
full history, and a repository of 2,000 files with a commit for each day and 40 files changed.
"""

import argparse
import os
import random
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import sync_playwright

from nezuban.console.areas.changes.listing import ChangedFile
from nezuban_memory.distillation.traces import list_traces
from tests.service.console.browsing import IPHONE, ConsoleSite, launch
from tests.service.console.distilled import add_companion, distil, talked
from tests.service.console.filling import fill, fill_routines
from tests.service.console.repositories import Repo
from tests.support.engine import ScriptedEngine

RUNS = 15
IDLE = 10
PAGES = (
    "",
    "/nights",
    "/strata",
    "/collate?keywords=lighthouse",
    "/compose",
    "/prune",
    "/memory",
    "/search?q=ferry",
    "/prompts",
    "/diary",
    "/lines",
    "/lines?show=closed",
    "/lines?q=lighthouse",
    "/routines",
    "/changes",
)
COMPANION_PAGES = (
    "/chat",
    "/diary",
    "/questions",
    "/profile",
    "/preferences",
    "/preferences?q=thing",
    "/preferences/p1",
    "/traces",
    "/traces?step=apply",
)


def fill_companion(site, model, days, turns):
    """Each day brings a new preference, and shows the first one again."""
    add_companion(site, model)
    model.answers["chunk"] = lambda given: {
        "note": " ".join(re.findall(r"I (?:like|am) [^.]+\.", given)),
        "fiction": False,
    }
    for back in range(days, 0, -1):
        chatter = (f"Remark {number} on the ferry, and on the fog." for number in range(turns - 2))
        talked(site, "hana", "I like tea.", f"I like thing {back}.", *chatter, back=back, gap=1)
    distil(site, "hana")
    talked(site, "hana", "I am a pilot.", back=0, gap=1)
    distil(site, "hana")


def fill_repository(site, days):
    """Returns the pages of its newest commit, and of a diff of 2,000 lines."""

    def source(number, day, rows=200):
        return "".join(
            f"value_{row} = {number * row + day * (row % 20 == 0)}\n" for row in range(rows)
        )

    def name(number):
        return f"package_{number % 40}/module_{number}.py"

    repo = Repo(site.work)
    repo.commit("Begin", {name(number): source(number, 0) for number in range(2000)})
    for day in range(1, days + 1):
        changed = {name(number): source(number, day) for number in range(day, day + 5)}
        newest = repo.commit(f"Day {day}", changed)
    for number in range(1000, 1030):
        repo.write(name(number), source(number, 1))
        if number % 3 == 0:
            repo.git("add", name(number))
    for number in range(2000, 2009):
        repo.write(name(number), source(number, 0))
    repo.write(name(1999), source(7, 0, 1800))
    key = ChangedFile("unstaged", name(1999), "modified").key
    return f"/changes/commit?commit={newest}", f"/changes/file?file={key}"


def processor_seconds(process):
    """With that of the tmux clients and the git that it ran."""
    return sum(process.cpu_times()[:4])


def wakings(process):
    """Of the main thread, where the event loop runs."""
    return sum(process.num_ctx_switches())


def measure_pages(site, process, more):
    """The first request compiles the template and fills the caches, and is shown apart."""
    client = site.device()
    night = site.status()["rollover"]["id"]
    (trace,) = list_traces(site.folder("hana"), 1, "profile")
    for path in (
        *("/", "/settings", "/engines", "/personas"),
        *(f"/r/main{page}" for page in (*PAGES, *more, f"/nights/{night}")),
        *(f"/r/hana{page}" for page in (*COMPANION_PAGES, f"/traces/{trace.id}")),
    ):
        walls, used = [], 0
        for run in range(RUNS + 1):
            used = processor_seconds(process) if run == 1 else used
            started = time.perf_counter()
            client.get(path).raise_for_status()
            walls.append((time.perf_counter() - started) * 1000)
        processor = (processor_seconds(process) - used) * 1000 / RUNS
        print(
            f"{path}: {median(walls[1:]):.0f} ms "
            f"({processor:.0f} ms of processor time; the first took {walls[0]:.0f} ms)"
        )


def measure_pane(site, process):
    """From before tmux is given the text until it is in the page."""
    with sync_playwright() as playwright:
        context = launch(playwright, site.user_home).new_context(**IPHONE)
        context.add_cookies([site.device().cookie])
        page, delays = context.new_page(), []
        page.goto(f"{site.url}/r/main?view=screen")
        page.evaluate(
            "document.addEventListener('drawn', () => {"
            "  const text = document.getElementById('screen').textContent;"
            "  for (const mark of text.match(/m[0-9]+;/g) ?? [])"
            "    window[mark] ??= Date.now() })"
        )
        for run in range(RUNS):
            time.sleep(random.random() / 2)
            started = time.time() * 1000
            site.type(f"m{run};")
            page.get_by_text(f"m{run};").wait_for()
            delays.append(page.evaluate(f"window['m{run};']") - started)
        print(f"pane to page: {median(delays):.0f} ms, at worst {max(delays):.0f} ms")
        for path in ("/r/main", "/r/hana/chat", "/r/hana/diary"):
            page.goto(site.url + path)
            used = processor_seconds(process)
            time.sleep(5)
            print(f"{path} open: {(processor_seconds(process) - used) / 5:.0%} of a core")
        context.close()


def measure_idle(process):
    time.sleep(7)  # connections that were kept alive time out
    used, woken = processor_seconds(process), wakings(process)
    time.sleep(IDLE)
    print(
        f"no page open, {IDLE} s: {wakings(process) - woken} wakings, "
        f"{(processor_seconds(process) - used) * 1000:.0f} ms of processor time, "
        f"{process.memory_info().rss / 1e6:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--turns", type=int, default=50, help="a day")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ScriptedEngine() as model:
        site = ConsoleSite(Path(scratch))
        try:
            site.configure()
            fill(site, days=options.days, turns=options.turns, recalling=True)
            fill_routines(site, count=20)
            diffs = fill_repository(site, options.days)
            fill_companion(site, model, options.days, options.turns)
            process = psutil.Process(site.open().console_pid())
            print(
                f"{options.days} nights, {options.days * options.turns:,} turns, median of {RUNS}"
            )
            measure_pages(site, process, diffs)
            measure_pane(site, process)
            measure_idle(process)
            print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        finally:
            site.close()


if __name__ == "__main__":
    main()
