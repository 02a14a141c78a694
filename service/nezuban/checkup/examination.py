"""Runs every check. One that fails is a fault, and the others still run."""

from collections.abc import Callable, Container, Iterable
from functools import partial

from nezuban.checkup import engines, macos, residents, running, storage
from nezuban.checkup.findings import Finding, Level, Remark
from nezuban.config.load import load_config
from nezuban.config.model import Config
from nezuban.errors import EXPECTED, explain
from nezuban.home import Home
from nezuban_common.macos import is_macos


def examine(home: Home) -> list[Finding]:
    config = readable_config(home)
    per_resident = {
        f"resident {name}": partial(residents.check_resident, home, config, name)
        for name in config.residents
    }
    checks: list[tuple[str, Callable[[], Iterable[Remark]]]] = [
        ("config", partial(residents.check_config, home)),
        ("tmux", partial(running.check_tmux, home)),
        ("permissions", partial(storage.check_permissions, home)),
        ("disk", partial(storage.check_disk, home)),
        ("databases", partial(storage.check_databases, home)),
        ("queues", partial(storage.check_queues, home, config)),
        *per_resident.items(),
        *(
            (f"archive of {name}", partial(storage.check_archive, home, config, name))
            for name in config.residents
        ),
        ("engines", partial(engines.check_engines, home, config)),
        *(
            (f"distillation of {name}", partial(engines.check_distillation, home, config, name))
            for name in config.residents
        ),
        ("hooks", partial(residents.check_hooks, home)),
        ("service", partial(running.check_service, home)),
        ("daemon", partial(running.check_daemon, home)),
    ]
    if is_macos():
        checks[-1:-1] = [
            ("service", partial(macos.check_tmux_job, home)),
            ("sleep", macos.check_sleep),
            ("folders", partial(macos.check_folders, home, config)),
            ("network", partial(macos.check_local_network, config)),
        ]
    findings = []
    for name, check in checks:
        try:
            for level, text in check():
                findings.append(Finding(name, level, text))
        except Exception as error:  # noqa: BLE001 - doctor is for when things are broken
            findings.append(Finding(name, Level.FAULT, explain(error)))
    return _without_repeats(findings, apart=per_resident.keys())


def readable_config(home: Home) -> Config:
    """One resident's wrong setting should not hide the faults of the others."""
    try:
        return load_config(home, thorough=False)
    except EXPECTED:
        return Config()


def _without_repeats(findings: list[Finding], *, apart: Container[str]) -> list[Finding]:
    """Several checks may stumble over one cause, such as a missing tmux.

    Two of the checks that are `apart` have a cause each, even where they use the same words.
    """
    kept: list[Finding] = []
    for finding in findings:
        others = (old for old in kept if not (finding.check in apart and old.check in apart))
        faults = (old.text for old in others if old.level is Level.FAULT)
        if not any(text in finding.text or finding.text in text for text in faults):
            kept.append(finding)
    return kept
