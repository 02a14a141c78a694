"""`doctor --report` helps whoever reads a bug report, and gives nothing of the person away."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from nezuban.checkup import anonymity
from nezuban.checkup.examination import examine
from nezuban.checkup.findings import Finding, Level
from nezuban.checkup.report import bug_report
from nezuban.config.model import Config
from nezuban.daemon.logs import open_log
from nezuban.errors import explain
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


@pytest.fixture
def report(site):
    return lambda: site.run("doctor", "--report", status=None).stdout


@pytest.mark.parametrize(
    "command",
    [
        ["claude", '--settings={"env": {"PASS": "wren"},}'],
        ["sh", "-c", """exec claude --settings '{"env": {"PASS": "wren"},}'"""],
        ["X=wren claude"],
        ["~wren/claude"],
    ],
)
def test_a_command_that_cannot_run_is_not_quoted(site, report, command):
    site.configure(agent="claude", command=command)

    text = report()

    assert "resident main: fault" in text
    assert "wren" not in text


def test_a_key_that_was_put_in_place_of_its_file_is_masked(site, report):
    engine = {"kind": "openai", "model": "m", "url": "http://127.0.0.1:9", "key_file": "~/0wren1"}
    site.config["engines"] = {"box": engine}
    site.configure()

    text = report()

    assert "its key file <key file> cannot be read" in text
    assert "wren" not in text


def test_of_an_unexpected_error_only_the_kind_is_kept(site):
    failed = Finding("archive of main", Level.FAULT, explain(KeyError("the pump needs a washer")))

    text = bug_report(site.home, [failed])

    assert "archive of main: fault: unexpected KeyError\n" in text


def test_an_empty_home_is_reported_and_not_created(site):
    nowhere = site.root / "nowhere"

    text = site.run("doctor", "--report", env={"NEZUBAN_HOME": str(nowhere)}).stdout

    assert "There is no resident yet" in text
    assert not nowhere.exists()


def test_a_broken_config_hides_no_other_fault(site, report):
    site.home.config.write_text('[engines.box]\nkind = "openai"\nmodel = "m"\nurl = "wren"\n')
    site.home.state.write_text("wren, and no database")

    text = report()

    assert "SettingError [engines.box]" in text
    assert "state.db: file is not a database" in text
    assert "wren" not in text
