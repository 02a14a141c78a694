"""Checks what only a Mac can get wrong: sleep, protected folders, the local network, open files."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import psutil

from nezuban.checkup.findings import Level, Remark
from nezuban.config.channels import Apprise, Ntfy
from nezuban.config.model import Config
from nezuban.home import Home
from nezuban.tmux_host import server_pid
from nezuban.units.launchd import Launchd
from nezuban.units.plan import Role, service_name
from nezuban_common.macos import LOCAL_NETWORK_STEP, is_on_lan
from nezuban_common.paths import lies_in, real_path
from nezuban_supervisor.processes.facts import read_fact
from nezuban_supervisor.processes.power import read_pmset

_PROTECTED = {
    "~/Desktop": "Desktop",
    "~/Documents": "Documents",
    "~/Downloads": "Downloads",
    "~/Library/Mobile Documents": "iCloud Drive",
    "~/Library/CloudStorage": "cloud storage",
    "/Volumes": "external and network volumes",
}


def check_sleep() -> Iterator[Remark]:
    if re.search(r"SleepDisabled\s+1", read_pmset()):
        yield Level.OK, "This Mac never sleeps."
        return
    # Plain `pmset -g` has only the settings of the present power source.
    on_mains = read_pmset("custom").partition("AC Power:")[2]
    if not (minutes := re.search(r"^\s*sleep\s+(\d+)", on_mains, re.MULTILINE)):
        yield Level.ADVICE, "Cannot tell whether this Mac sleeps. Look at `pmset -g custom`."
    elif int(minutes[1]):
        text = (
            "This Mac sleeps when idle, even on mains power. Your phone then cannot reach the "
            "agent, and a night or routine waits until it wakes. "
            "To keep it awake, run `sudo pmset -c sleep 0`."
        )
        yield Level.ADVICE, text
    else:
        yield Level.OK, "On mains power, this Mac does not sleep when idle."
    if "InternalBattery" in read_pmset("ps"):
        text = (
            "A laptop sleeps on battery, and when it is closed. Leave it plugged in overnight, "
            "with the lid open or an external display connected."
        )
        yield Level.ADVICE, text
    if not shutil.which("caffeinate"):
        text = "caffeinate cannot be found, so the Mac may sleep in a rollover. Check PATH."
        yield Level.ADVICE, text


def check_folders(home: Home, config: Config) -> Iterator[Remark]:
    """A terminal has permissions of its own, so reading a folder from here would prove nothing."""
    places: dict[str, Path | None] = {"nezuban's home": home.root}
    for name, settings in config.residents.items():
        places[f"The dir of {name}"] = settings.dir
        places[f"The strata folder of {name}"] = settings.strata
    for what, path in places.items():
        if path and (area := protected_area(path)):
            text = (
                f"{what} is in a place that macOS protects ({area}), and a service may be denied "
                "it. `nezuban rehearse` shows whether it is. If so, move the folder, or give "
                "Python and tmux Full Disk Access in System Settings, Privacy & Security."
            )
            yield Level.ADVICE, text


def protected_area(path: Path) -> str | None:
    real = real_path(path)
    areas = (name for top, name in _PROTECTED.items() if lies_in(real, Path(top).expanduser()))
    return next(areas, None)


def check_local_network(config: Config) -> Iterator[Remark]:
    urls = {f'The engine "{name}"': engine.url for name, engine in config.engines.items()}
    for name, channel in config.alerts.channels().items():
        if isinstance(channel, Ntfy | Apprise):
            url = channel.server if isinstance(channel, Ntfy) else channel.url
            urls[f'The alert channel "{name}"'] = url
    for what, url in urls.items():
        if is_on_lan(url):
            text = (
                f"{what} seems to be on your local network, which macOS 15 and later keep a "
                f"service from. If it cannot be reached, {LOCAL_NETWORK_STEP}."
            )
            yield Level.ADVICE, text


def check_tmux_job(home: Home) -> Iterator[Remark]:
    """A running server passes the limits and variables that it started with to each agent."""
    plist, pid = Launchd(service_name(home)).path(Role.TMUX), server_pid(home)
    started = read_fact(lambda: psutil.Process(pid).create_time()) if pid else None
    if started and plist.exists() and plist.stat().st_mtime > started + 2:
        text = (
            "The tmux server is older than its plist, so agents may lack USER, and have only 256 "
            "open files. When it suits you, run `nezuban down`, which saves, and `nezuban up`."
        )
        yield Level.ADVICE, text
