"""What the prompt hook costs a prompt, and what it leaves the daemon holding.

    uv run python benchmarks/hint_speed.py [--preferences N] [--large DIR]

The resident has 100,000 turns. Each time is that of the hook's command as an agent runs it, from
the start of its shell to the end. DIR keeps the memory for the next run.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil
from chat_speed import fill as fill_profile
from hints import large_memory, sample_prompts

from nezuban_memory.carry.reading import read_carried
from nezuban_memory.folder import MemoryFolder
from tests.support.site import Site

TARGET_MS = 60
TARGET_MB = 45
_BARE = [sys.executable, "-I", "-S", "-c", "pass"]


def hook_command(site):
    settings = json.loads((site.home.run_of("main") / "settings.json").read_text())
    entries = settings["hooks"]["UserPromptSubmit"]
    commands = (hook["command"] for entry in entries for hook in entry["hooks"])
    return next(command for command in commands if command.endswith(" background"))


def ask(site, command, prompt):
    """The milliseconds that the hook took, and whether it gave anything."""
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt})
    time.sleep(0.05)
    started = time.perf_counter()
    printed = subprocess.check_output(
        ["/bin/sh", "-c", command], input=event.encode(), env=site.env
    )
    return (time.perf_counter() - started) * 1000, bool(printed)


def megabytes(site):
    time.sleep(10)
    return psutil.Process(site.daemon.pid).memory_info().rss / 1e6


def bare_start():
    """The milliseconds in which Python starts and does nothing: the floor on this machine."""
    times = timeit.repeat(lambda: subprocess.check_call(_BARE), number=1, repeat=30)
    return median(times) * 1000


def whole_program(site):
    """The median milliseconds of the hook that 0.1.0 ran."""
    command = shlex.join([sys.executable, "-m", "nezuban", "prompt-background", "-r", "main"])
    return median(ask(site, command, "run the tests")[0] for _ in range(15))


def measure(site):
    site.configure()
    site.start().talk("an idea")
    site.run("flush-now")  # so that the daemon has loaded all that a night needs
    print(f"The idle daemon before any prompt: {megabytes(site):.1f} MB")
    command, every = hook_command(site), []
    for kind, prompts in sample_prompts().items():
        times, found = zip(*(ask(site, command, prompt) for prompt in prompts), strict=True)
        print(
            f"  {kind}: median {median(times):.0f} ms, worst {max(times):.0f} ms;"
            f" hints for {sum(found)} of {len(prompts)}"
        )
        every += times
    slow = sum(each > TARGET_MS for each in every)
    print(f"{slow} of {len(every)} prompts took over {TARGET_MS} ms")
    print(f"`prompt-background`, which starts the whole program: {whole_program(site):.0f} ms")
    print(f"Of each time, starting Python takes {bare_start():.0f} ms")
    print(f"The idle daemon after them: {(memory := megabytes(site)):.1f} MB")
    return slow == 0 and memory < TARGET_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preferences", type=int, default=1000)
    parser.add_argument("--large", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(Site(Path(scratch))) as site:
        folder = large_memory((options.large or Path(scratch)) / "memory")
        print(f"{len(read_carried(folder).lines):,} carried lines")
        copy = shutil.copytree(folder.root, site.home.memory_of("main"))
        fill_profile(MemoryFolder(copy, "main"), options.preferences)
        return int(not measure(site))


if __name__ == "__main__":
    sys.exit(main())
