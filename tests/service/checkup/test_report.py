"""`doctor --report` helps whoever reads a bug report, and gives nothing of the person away."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from nezuban.checkup import anonymity
from nezuban.checkup.examination import examine
from nezuban.checkup.report import bug_report
from nezuban.config.model import Config
from nezuban.daemon.logs import open_log
from nezuban.home import Home

TOPIC = "plover-quince-topic"


def test_a_report_has_versions_and_history_and_nothing_private(site):
    (tools := site.root / "bin").mkdir()
    (tools / "codex").write_text("#!/bin/sh\necho codex-cli 0.177.3 for hanako\n")
    (tools / "codex").chmod(0o700)
    site.config["alerts"] = {"ntfy": f"http://127.0.0.1:9/{TOPIC}"}
    site.config["console"] = {"url": "https://mini.tail1234.ts.net", "enabled": False}
    site.configure(env={"MY_KEY": "wren-secret"})
    site.start().talk("灯台は藍色に塗る。")
    site.run("flush-now")
    site.configure("gone", dir=str(site.user_home / "clients" / "acme"), agent="demo")
    try:
        Home(site.root / "daemon.err" / "灯台").create()
    except OSError:
        open_log(site.home.log).exception("round failed", resident="main", error="灯台")

    path = {"PATH": f"{tools}:{site.env['PATH']}"}
    text = site.run("doctor", "--report", status=1, env=path).stdout

    for words in (
        f"nezuban: {version('nezuban')}",
        f"Python: {platform.python_version()}",
        f"libtmux: {version('libtmux')}",
        "codex: 0.177.3\n",
        "alerts: ntfy",
        "main: idle, briefed",
        "Its dir <dir> does not exist",
        "trigger=manual outcome=saved",
        "round failed resident=main FileExistsError nezuban/home.py:",
    ):
        assert words in text
    assert re.search(r"tmux: \d\.\d", text)
    for private in (TOPIC, "tail1234", "wren", "灯台", "acme", "hanako", str(site.root)):
        assert private not in text


@pytest.mark.parametrize(
    ("config", "hint"),
    [
        (f"[alerts]\nntfy = {TOPIC}\n", "line 2"),
        (f'[alerts]\nspacing = "{TOPIC}"\n', "alerts.spacing"),
        (f'[alerts]\n{TOPIC} = "x"\n', "UnknownKeyError"),
        (f'[residents.main]\nagent = "{TOPIC}"\n', "SettingError"),
        (f'[residents.main]\nagent = "demo"\ndir = "/"\nschedule = "{TOPIC}"\n', "SettingError"),
    ],
)
def test_a_broken_config_is_placed_and_not_quoted(site, monkeypatch, config, hint):
    monkeypatch.setenv("HOME", str(site.user_home))
    monkeypatch.setenv("PATH", str(site.work))
    site.home.config.write_text(config)

    text = bug_report(site.home, examine(site.home))

    assert hint in text
    assert TOPIC not in text


def test_names_and_addresses_are_masked_and_ordinary_words_are_not(monkeypatch):
    monkeypatch.setenv("HOME", "/Users/ed")
    monkeypatch.setattr(anonymity.socket, "gethostname", lambda: "Eds-Mini.local")
    text = (
        "Ed saved /Users/ed/.claude/projects/-Users-ed-acme/1.jsonl on eds-mini for ed@example.com "
        "at mini.tail12.ts.net, 192.168.1.9 and tgram://1:abc/2. See /Users/ed/.nezuban/logs."
    )

    assert anonymity.anonymised(text, Home(Path("/Users/ed/.nezuban")), Config()) == (
        "<user> saved ~/.claude/projects/<project>/1.jsonl on <host> for <email> "
        "at <tailnet>, <address> and <url>. See $NEZUBAN_HOME/logs."
    )
