"""The text of `doctor --report`, which a person can paste into a public bug report.

An error or a notice can quote a conversation, and no masking would find that. So of those the
report takes only fixed words, such as a kind or an outcome.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from nezuban.app.logs import Entry, LogReader
from nezuban.checkup import versions
from nezuban.checkup.anonymity import anonymised
from nezuban.checkup.examination import readable_config
from nezuban.checkup.findings import Finding, Level
from nezuban.config.load import load_config
from nezuban.config.model import Config
from nezuban.control.client import DaemonClient
from nezuban.control.status import ResidentStatus
from nezuban.errors import EXPECTED
from nezuban.home import Home

# By the first word of a check's name: those whose findings hold only our own words, and paths.
_QUOTABLE = frozenset(
    {"tmux", "permissions", "disk", "databases", "queues", "service", "sleep", "folders", "network"}
)
# These may stumble over a wrong setting, and quote it.
_QUOTABLE_IF_CONFIG_WORKS = frozenset({"config", "resident", "archive", "engines"})
_LEFT_OUT = "(left out, since it may quote you; `nezuban doctor` shows it)"
_LOG_FIELDS = ("resident", "trigger", "outcome", "reason", "kind")
_LOG_READ, _LOG_SHOWN, _FRAMES = 5000, 20, 3
_FRAME = re.compile(r'^  File ".*/(nezuban\w*/[\w/]+\.py)", line (\d+)', re.MULTILINE)


def bug_report(home: Home, findings: Sequence[Finding]) -> str:
    config, fault = readable_config(home), _config_fault(home)
    facts = {
        "Setup": [fault] if fault else _setup(config),
        "State": _state(home),
        "Checks": (_finding(finding, config_works=not fault) for finding in findings),
        "Recent rollovers and errors": _recent(home),
    }
    numbers = {
        "Versions": _listed(versions.own_versions()),
        "Agents": _listed(versions.agent_versions(config)),
        "Libraries": _listed(versions.library_versions()),
    }
    sections = numbers | {
        title: [anonymised(line, home, config) for line in lines] for title, lines in facts.items()
    }
    return "\n\n".join(
        "\n".join([title, *(f"- {line}" for line in lines or ["none"])])
        for title, lines in sections.items()
    )


def _listed(found: Mapping[str, str]) -> list[str]:
    return [f"{name}: {version}" for name, version in found.items()]


def _config_fault(home: Home) -> str | None:
    """Its kind and its place. The error's own words quote the value."""
    try:
        load_config(home)
    except EXPECTED as error:
        cause = error.__cause__ or error
        named = re.search(r"\bline \d+|\[(residents|engines)\.[\w-]+\]", str(error))
        where = getattr(cause, "place", "") or (named[0] if named else "")
        return f"config.toml cannot be used: {type(cause).__name__} {where}".strip()
    return None


def _setup(config: Config) -> Iterator[str]:
    yield f"language: {config.language}"
    yield f"alerts: {_joined(config.alerts.channels())}"
    yield f"engines: {_joined(engine.kind for engine in config.engines.values())}"
    for name, resident in config.residents.items():
        own = (key for key in ("command", "env", "strata", "rules") if getattr(resident, key))
        yield f"{name}: agent {resident.agent}, reset {resident.reset}; also set: {_joined(own)}"


def _joined(words: Iterable[str]) -> str:
    return ", ".join(words) or "none"


def _state(home: Home) -> Iterator[str]:
    try:
        status = DaemonClient(home).status()
    except EXPECTED as error:
        yield f"daemon: no answer ({type(error).__name__})"
        return
    yield f"daemon: running; notices: {_joined(notice.kind for notice in status.notices)}"
    yield from map(_resident, status.residents)


def _resident(resident: ResidentStatus) -> str:
    flags = (flag for flag in ("briefed", "paused") if getattr(resident, flag))
    notices = _joined(notice.kind for notice in resident.notices)
    return f"{resident.name}: {_joined((resident.state, *flags))}; notices: {notices}"


def _finding(finding: Finding, *, config_works: bool) -> str:
    kind = finding.check.split()[0]
    is_quotable = kind in _QUOTABLE or (config_works and kind in _QUOTABLE_IF_CONFIG_WORKS)
    text = finding.text if is_quotable or finding.level is Level.OK else _LEFT_OUT
    if kind == "resident":  # it quotes parts of a command or a prompt, which may hold quotes too
        text = re.sub(r'(?s)".*"', "<quotation>", text)
    text = re.sub(r"(?s)(unexpected \w+): .*", r"\1", text)
    return f"{finding.check}: {finding.level}: {text}"


def _recent(home: Home) -> list[str]:
    with suppress(OSError):
        entries = LogReader(home, None).last(_LOG_READ)
        telling = [e for e in entries if e.get("level") != "info" or e.get("step") == "done"]
        return list(map(_entry, telling[-_LOG_SHOWN:]))
    return ["the log cannot be read"]


def _entry(entry: Entry) -> str:
    words = [str(entry.get("time"))[:19], str(entry.get("event"))]
    values = ((key, str(entry.get(key, ""))) for key in _LOG_FIELDS)
    words += [f"{key}={value}" for key, value in values if re.fullmatch(r"[\w-]+", value)]
    trace = str(entry.get("exception", ""))
    words += re.findall(r"^  .*\n([\w.]+(?:Error|Exception))\b", trace, re.MULTILINE)[:1]
    words += [f"{file}:{line}" for file, line in _FRAME.findall(trace)[-_FRAMES:]]
    return " ".join(words)
