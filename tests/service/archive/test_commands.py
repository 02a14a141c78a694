"""The archive's commands, with the daemon down unless a test starts it."""

import json
import os
import pty
import shlex
import subprocess

import click
import pytest

from nezuban.home import own_command
from tests.service.archive.talk import remember, turn

INSIDE = {"NEZUBAN_RESIDENT": "main"}


@pytest.fixture
def transcript(site):
    return remember(site)


def ids(site, *arguments):
    return [hit["id"] for hit in site.json("search", *arguments)["hits"]]


def on_a_terminal(site, *arguments, typed=""):
    ours, theirs = pty.openpty()
    env = {**site.env, "TERM": "xterm"}
    streams = {"stdin": theirs, "stderr": theirs, "stdout": subprocess.PIPE}
    child = site.spawn([*own_command(), *map(str, arguments)], env=env, **streams)
    os.write(ours, typed.encode())
    output = child.communicate(timeout=60)[0].decode()
    shown = os.read(ours, 65536).decode()
    os.close(theirs)
    os.close(ours)
    return child.returncode, output, shown


def test_a_hit_keeps_the_contract_and_leads_to_detail(site, transcript):
    (hit,) = site.json("search", "hot", "kiln", "-r", "main", "--limit", "1")["hits"]

    assert (hit["session"], hit["time"]) == ("monday", "2026-07-13T09:30:00Z")
    assert "kiln" in hit["text"]
    assert "1260 degrees" in site.run("detail", hit["id"]).stdout
    assert site.json("detail", "2026-07-13", "09:30")["id"] == hit["id"]


def test_search_filters_and_takes_any_text(site, transcript):
    assert ids(site, "鍋") == ids(site, "C++") == ["t2"]
    assert ids(site, '"', "NEAR(") == []
    assert (ids(site, "1260"), ids(site, "1260", "--tools")) == ([], ["t1"])
    assert ids(site, "heron", "kiln", "--only", "strata") == ["2026-07-14.md"]
    assert ids(site, "kiln", "glaze", "--session", "tue") == ["t3"]
    assert ids(site, "kiln", "glaze", "--until", "2026-07-13") == ["t1"]


@pytest.mark.parametrize("arguments", [["search", "glaze"], ["recall"]])
def test_a_narrow_terminal_gets_whole_words(site, transcript, arguments):
    with transcript.open("a") as file:
        file.write(turn("tuesday", "the glaze ran " + "down the shelf and " * 3))
    site.run("import", transcript)
    ours, theirs = pty.openpty()

    env = {**site.env, "COLUMNS": "45"}
    site.spawn([*own_command(), *arguments], env=env, stdout=theirs).wait(60)
    shown = click.unstyle(os.read(ours, 65536).decode())
    os.close(theirs)
    os.close(ours)

    assert shown.split() == site.run(*arguments).stdout.split()
    assert max(len(line) for line in shown.splitlines() if "shelf" in line) <= 45


def test_recall_gives_a_command_for_the_page_before(site, transcript):
    page = site.json("recall", "--level", "L2", "--last", "2")

    assert [each["id"] for each in page["turns"]] == ["t2", "t3"]
    earlier = site.run(*shlex.split(page["more"])[len(own_command()) :]).stdout
    assert "Person: how hot is the kiln?" in earlier
    assert "celadon" not in earlier


def test_import_adds_only_what_is_new_and_reports_bad_lines(site, transcript):
    with transcript.open("a") as file:
        file.write("not json\n" + turn("tuesday", "one more"))

    status, output, shown = on_a_terminal(site, "import", transcript)

    assert status == 0
    assert "Added 1 turn from 1 file." in output
    assert "1 bad line" in output
    assert "Importing" in shown
    assert site.json("import", transcript.parent)["turns"] == 0


def test_export_and_stats_cover_the_whole_archive(site, transcript):
    entries = [json.loads(line) for line in site.run("export", "-r", "main").stdout.splitlines()]

    assert {"1260 degrees", "order the celadon glaze"} <= {entry["text"] for entry in entries}
    report = site.json("stats")
    assert (report["totals"]["turns"], report["totals"]["strata"]) == (3, 1)
    assert [session["id"] for session in report["sessions"]] == ["tuesday", "monday"]
    lines = site.run("stats").stdout.splitlines()
    assert "tuesday" in lines
    assert max(map(len, lines)) <= 45


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["import", "nothing.jsonl"], "nothing.jsonl"),
        (["detail", "t99"], "no turn has that id"),
        (["recall", "--since", "soonish"], "Write it like"),
        (["recall", "-r", "mian"], 'Did you mean "main"?'),
        (["recall", "-r", "main", "-r", "other"], "Give -r one time"),
        (["recall", "-r", "."], "hooks install"),
        (["forget", "--yes"], "Give turn ids"),
        (["restore", "nothing.tar.gz"], "nothing.tar.gz"),
    ],
)
def test_bad_input_is_named(site, arguments, says):
    site.configure(agent="none")

    assert says in site.json(*arguments, status=2)["error"]


def test_forget_erases_nothing_without_a_yes(site, transcript):
    assert "--yes" in site.run("forget", "t1", status=3).stderr
    assert site.json("forget", "--session", "monday", "--dry-run")["turns"] == 2
    status, _, shown = on_a_terminal(site, "forget", "t1", typed="n\n")
    assert status == 3
    assert "Erase 1 turn of main" in shown
    assert ids(site, "kiln") == ["t1"]

    status, output, _ = on_a_terminal(site, "forget", "t1", typed="y\n")

    assert status == 0
    assert str(transcript) in output
    assert ids(site, "kiln") == []


def test_a_restore_while_the_daemon_runs_loses_nothing(site, transcript):
    site.configure(agent="demo")
    site.start()
    older = site.json("backup", site.root)["path"]
    (site.root / "new.jsonl").write_text(turn("wednesday", "a walrus teapot"))
    site.run("import", site.root / "new.jsonl")
    assert site.json("forget", "t1", "--yes")["backups"] == [older]
    (site.home.memory_of("main") / "strata" / "newer.md").write_text("a newer note")

    previous = site.json("restore", older)["previous"]

    assert ids(site, "kiln") == ["t1"]
    assert "a newer note" in site.strata()
    assert site.json("flush-now")["briefed"]
    site.configure("copy", agent="none")
    site.run("restore", previous, "-r", "copy")
    assert len(ids(site, "walrus", "-r", "copy")) == 1


@pytest.mark.parametrize(
    "command",
    [
        "search kiln -r other",
        "recall -r main -r other",
        "detail t1 -r other -r main",
        "recall -r main --resident=.",
        "export -r other",
        "forget t1 --yes -r other",
        "mcp -r other",
        "handoff show -r other",
        "briefing other",
    ],
)
def test_a_resident_is_refused_any_other_memory(site, command):
    site.configure(agent="none")
    site.configure("other", agent="none")

    done = site.run(*command.split(), env=INSIDE, status=3)

    assert "only its own" in done.stderr
    assert done.stdout == ""


def test_a_resident_reads_its_own_memory_and_anothers_history(site, transcript):
    site.configure("other", agent="none")

    assert "kiln" in site.run("recall", env=INSIDE).stdout
    assert "kiln" in site.run("recall", "-r", "main", "-r", "main", env=INSIDE).stdout
    assert site.json("history", "other", env=INSIDE) == {"rollovers": []}
