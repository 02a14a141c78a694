"""Respawn time and idle cost beside supervisord, and the cost of a hook. Linux only.

Run from the project's root:
uv run --with supervisor python -m benchmarks.supervision [IDLE_SECONDS]
"""

import json
import os
import random
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import product
from pathlib import Path

import psutil

from tests.support.claude import claude_env
from tests.support.programs import program
from tests.support.site import STAND_IN, Site, until
from tests.support.stubs.anthropic import AnthropicStub

KILLS = 8
ROUTINES = 10  # of each idle resident; none falls due within the hour
# Both supervisors start this, which writes its pid to a file and becomes the program.
STAMPED = ["sh", "-c", '[ "$2" = --version ] || echo $$ > "$0.pid"; exec "$@"']


@contextmanager
def scratch():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root,
        closing(Site(Path(root))) as site,
    ):
        yield site


@contextmanager
def nezuban(count, *, real=False, routines=0):
    with scratch() as site, AnthropicStub() as api:
        site.config["timezone"] = "UTC"
        agent, settings = STAND_IN, {"schedule": "0 4 1 1 *"}
        if real:
            agent = [str(program("claude-2.1.358")), "--permission-mode", "default"]
            settings |= {"agent": "claude", "env": claude_env(site.user_home, site.work, api.url)}
        for number in range(count):
            site.configure(f"r{number}", command=[*STAMPED, str(number), *agent], **settings)
        site.start()
        for number, hours in product(range(count), range(1, routines + 1)):
            daily = time.strftime("%H:%M", time.gmtime(time.time() + hours * 3600))
            site.add_routine(daily if hours % 2 else f"{hours}h", "look around", f"r{number}")
        site.talk("an idea", "r0")
        site.run("flush-now", "r0")  # so that the daemon has loaded all that a night needs
        for number in range(count):
            site.talk("something that a crash would have to rescue", f"r{number}")
        yield site, [site.daemon.pid, int(site.tmux("display", "-p", "#{pid}"))]


@contextmanager
def supervisord(count):
    with scratch() as site:
        lines = ["[supervisord]", "nodaemon=true", "silent=true", f"childlogdir={site.work}"]
        for number in range(count):
            command = shlex.join([*STAMPED, str(number), "sleep", "9999"])
            lines += [f"[program:r{number}]", f"command={command}", "autorestart=true"]
        (site.work / "supervisord.conf").write_text("\n".join(lines))
        child = site.spawn(
            [sys.executable, "-m", "supervisor.supervisord", "-c", "supervisord.conf"]
        )
        until(lambda: len(list(site.work.glob("[0-9]*.pid"))) == count)
        time.sleep(3)  # until it counts them as started
        yield site, [child.pid]


def respawn_ms(site, number):
    stamp = site.work / f"{number}.pid"
    old = stamp.read_text()
    time.sleep(1 + random.random())  # at no fixed point of a supervisor's tick
    killed = time.time()
    os.kill(int(old), signal.SIGKILL)
    until(lambda: stamp.read_text() not in {old, ""})
    taken = (stamp.stat().st_mtime - killed) * 1000
    if site.daemon:  # so that one agent's start does not slow the next respawn
        assert site.ended("crash", f"r{number}")["stratum"]
    return taken


def cpu_ms(pids):
    """Threads' time to the nanosecond, and that of ended children, such as tmux calls."""
    threads = (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    own = sum(int(path.read_text().split()[0]) for path in threads) / 1e6
    times = [psutil.Process(pid).cpu_times() for pid in pids]
    return own + 1000 * sum(t.children_user + t.children_system for t in times)


def hook_ms(site):
    settings = json.loads((site.home.run_of("r0") / "settings.json").read_text())
    command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
    for _ in range(200):
        began = time.perf_counter()
        subprocess.run(
            ["/bin/sh", "-c", command], input=b'{"agent_id": "x"}', env=site.env, check=True
        )
        yield (time.perf_counter() - began) * 1000
        time.sleep(0.02)


def respawns():
    for name, supervisor in {
        "nezuban with Claude Code": partial(nezuban, real=True),
        "nezuban with the stand-in": nezuban,
        "supervisord": supervisord,
    }.items():
        with supervisor(KILLS) as (site, _):
            times = [respawn_ms(site, number) for number in range(KILLS)]
            print(
                f"{name}: kill to respawn, "
                f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms, n={KILLS}"
            )
            if supervisor is nezuban:
                hooks = sorted(hook_ms(site))
                print(f"a hook: median {hooks[100]:.1f} ms, 95th percentile {hooks[190]:.1f} ms")


def idling(seconds):
    supervisors = {"nezuban": partial(nezuban, routines=ROUTINES), "supervisord": supervisord}
    with ExitStack() as stack:
        running = {
            (name, count): stack.enter_context(supervisor(count))[1]
            for count in (1, 50)
            for name, supervisor in supervisors.items()
        }
        time.sleep(10)
        before = {key: cpu_ms(pids) for key, pids in running.items()}
        time.sleep(seconds)
        for (name, count), pids in running.items():
            used = (cpu_ms(pids) - before[name, count]) * 60 / seconds
            memory = psutil.Process(pids[0]).memory_info().rss / 1e6
            print(f"{name} with {count}: {used:.1f} ms of CPU a minute, {memory:.1f} MB")


if __name__ == "__main__":
    respawns()
    if idle_seconds := int(sys.argv[1]) if sys.argv[1:] else 300:
        idling(idle_seconds)
