"""The carried lines and hints, through the commands and the daemon."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nezuban.home import own_command
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.budget import units
from nezuban_memory.folder import MemoryFolder
from tests.support.site import until

SAFARI = "The checkout page must work in Safari 15"
QUESTION = "Which version of Safari does the checkout page have to support?"


def many(heading, count):
    rows = (
        f"- {heading} {n} concerns a module that keeps its own settings\n" for n in range(count)
    )
    return f"## {heading}\n{''.join(rows)}"


def crowd(site, **settings):
    """A resident whose first decision no longer fits the briefing."""
    site.configure(**settings)
    site.run("strata", "new", text=f"## Decisions\n- {SAFARI}\n{many('Decisions', 400)}")


def hooks(site, event, **fields):
    """What each of the resident's hooks prints, run side by side as Claude Code runs them."""
    entries = json.loads((site.home.run_of("main") / "settings.json").read_text())["hooks"][event]
    payload = json.dumps({"hook_event_name": event, "session_id": "s", **fields}, indent=1)

    def run(entry):
        command = ["/bin/sh", "-c", entry["hooks"][0]["command"]]
        options = {"env": site.env, "capture_output": True, "text": True, "timeout": 60}
        done = subprocess.run(command, input=payload, check=True, **options)
        assert not done.stderr
        return done.stdout

    chosen = [entry for entry in entries if fields.get("source", "") in entry["matcher"]]
    with ThreadPoolExecutor(len(chosen)) as pool:
        return list(filter(None, pool.map(run, chosen)))


def hint(site, prompt):
    printed = hooks(site, "UserPromptSubmit", prompt=prompt)
    return "".join(json.loads(each)["hookSpecificOutput"]["additionalContext"] for each in printed)


def flush_with(site, note, *options):
    """Hold the stand-in's flush turn open, and write its note for it."""
    site.talk("/lie", command=True)
    site.talk("/slow 2", command=True)
    flush = site.spawn([*own_command(), "flush-now", *options], stdout=subprocess.PIPE, text=True)
    expected = site.home.run_of("main") / "expected-note"
    Path(until(lambda: expected.exists() and expected.read_text())).write_text(note)
    return flush.communicate(timeout=120)[0]


def test_the_person_steers_the_lines_and_the_resident_only_reads_them(site):
    site.configure(agent="none")
    rule = site.json("carry", "add", "-r", "main", "--kind", "守ること", "main に", "push しない")
    site.run("carry", "add", "-", text="\ufeffSafari 15\r\nor later\r\n")
    site.run("carry", "add", "--kind", "To-Do", "Call back")
    site.run("carry", "edit", "c2", "Safari 16")
    site.run("carry", "edit", "c3", "--kind", "question")
    site.run("carry", "close", "c1", "c2", "--why", "a slip")
    site.run("carry", "reopen", "c1")

    today = rule["date"]
    assert site.json("carry", "list", "-r", "main") == {
        "lines": [
            {"id": "c1", "kind": "rule", "date": today, "text": "main に push しない"},
            {"id": "c3", "kind": "question", "date": today, "text": "Call back"},
        ]
    }
    assert f"Safari 16\n    closed {today}: a slip" in site.run("carry", "list", "--all").stdout
    assert [hit["id"] for hit in site.json("search", "push", "--only", "carried")["hits"]] == ["c1"]
    assert "a slip" in site.run("detail", "c2").stdout
    candidate = site.json("carry", "propose", "c1")
    assert (candidate["content"], candidate["confirmed"]) == (rule["text"], False)
    assert "no kind" in site.run("carry", "add", "--kind", "wish", "x", status=2).stderr
    assert "carry list" in site.run("carry", "close", "c9", status=2).stderr
    inside = {"NEZUBAN_RESIDENT": "main"}
    assert "Call back" in site.run("carry", "list", env=inside).stdout
    assert "next handover" in site.run("carry", "close", "c1", env=inside, status=3).stderr


def test_a_rollover_and_status_say_what_the_agent_added_and_closed(site):
    site.configure()
    site.run("carry", "add", "--kind", "rule", "Use tabs")
    site.start()
    assert site.status()["rule_changes"] == []

    note = "## Rules\n- Use spaces\n## To do\n- Reformat\n## Closed\n- c1: reversed\n- c77: gone"
    report = flush_with(site, note)

    assert all(
        line in report
        for line in ("Added todo c3: Reformat", "Closed rule c1: Use tabs (reversed)", ": c77")
    )
    for record in (site.history()[0], site.status()["rollover"]):
        assert [line["id"] for line in record["lines_added"]] == ["c2", "c3"]
        assert record["lines_closed"] == [
            {"id": "c1", "kind": "rule", "text": "Use tabs", "why": "reversed"}
        ]
        assert record["lines_unknown"] == ["c77"]
    site.run("flush-now")
    shown = site.run("status").stdout
    assert all(text in shown for text in ("Rule added", "c2 Use spaces", "Rule closed", "Use tabs"))
    assert "Reformat" not in shown
    assert "Lines: added c2, c3; closed c1; unknown c77" in site.run("history").stdout


def test_crowded_lines_change_the_flush_and_an_overflow_tells_the_person(site):
    crowd(site)
    site.start()
    site.run("flush-now", "--no-restart")
    assert "nearly full" in " ".join(site.screen().split())
    assert site.notices() == []

    site.run("strata", "new", text=many("To do", 300))
    assert site.notices() == ["lines"]
    site.configure(briefing_limit=40_000)
    until(lambda: site.notices() == [])


def test_the_hooks_give_the_whole_briefing_in_parts_at_a_start_and_after_a_compaction(site):
    crowd(site)
    site.start()
    for source, newest in (("startup", "c401 "), ("compact", "c402 "), ("clear", "c403 ")):
        if source != "startup":
            site.run("carry", "add", f"Decided before the {source}")
        parts = hooks(site, "SessionStart", source=source)
        assert len(parts) > 1
        assert max(map(units, parts)) <= 9500 < sum(map(units, parts)) <= 19_000
        rows = [row for part in parts for row in part.split("\n") if row.startswith("c")]
        assert rows == [r for r in site.run("briefing").stdout.split("\n") if r.startswith("c")]
        assert rows[0].startswith(newest)
    assert units(site.run("briefing", "--usual").stdout) <= 9500


def test_a_composed_start_gets_the_note_of_the_flush_before_it(site):
    site.configure()
    site.start().talk("The heron plan is agreed.")
    site.run("briefing", "--agenda", "Plan the trip", "--next")
    site.talk("The kiln needs a door.")

    given = Path(site.json("flush-now")["briefing"]).read_text()

    assert given.index("Plan the trip") < given.index("The kiln needs a door.")


def test_a_hint_comes_once_and_never_holds_a_prompt_up(site):
    crowd(site)
    site.start()
    printed = site.run("briefing", "main", "--for-prompt", QUESTION).stdout
    assert site.run("briefing", "main", "--for-prompt", "run the tests").stdout == ""

    assert hint(site, QUESTION) == printed.rstrip("\n")
    assert SAFARI in printed
    assert hint(site, QUESTION) == ""
    hooks(site, "SessionStart", source="compact")
    assert hooks(site, "UserPromptSubmit", prompt=QUESTION, agent_id="helper") == []
    assert hooks(site, "UserPromptSubmit", prompt=["no", "text"]) == []
    assert SAFARI in hint(site, f'"\n\\ 🍲 {QUESTION}')

    hooks(site, "SessionStart", source="compact")
    site.daemon.send_signal(signal.SIGSTOP)
    assert hint(site, QUESTION) == ""
    site.stop_daemon(signal.SIGKILL)
    assert hint(site, QUESTION) == ""


def test_the_nights_note_is_indexed_before_the_first_prompt(site):
    site.configure()
    site.start().talk("an idea")
    (note,) = (Path(path).name for path in site.json("flush-now")["strata"])

    def indexed():
        with open_archive(MemoryFolder(site.home.memory_of("main"), "main"), reading=True) as conn:
            return conn.execute("SELECT 1 FROM strata WHERE name = ?", (note,)).fetchone()

    assert until(indexed)


@pytest.mark.parametrize("switch", ["hints", "carry"])
def test_each_can_be_turned_off(site, switch):
    crowd(site)
    site.start().configure(**{switch: False})
    if switch == "hints":
        assert site.run("briefing", "--for-prompt", QUESTION).stdout == ""
        until(lambda: not hint(site, QUESTION) and site.status())
        hooks(site, "SessionStart", source="compact")
        assert hint(site, QUESTION) == ""
    else:
        assert site.json("carry", "list") == {"lines": []}
        assert "c401" not in site.run("briefing").stdout


def test_a_pruned_start_gets_no_lines_and_no_hints(site):
    crowd(site)
    site.start().talk("Let us think afresh.")
    site.run("prune", "--keep", "1", "--agenda", "Afresh", "--next", text="User: a kiln")
    assert site.run("briefing", "--for-prompt", QUESTION).stdout == ""

    site.run("flush-now")

    for source in ("startup", "compact"):
        (given,) = hooks(site, "SessionStart", source=source)
        assert ("Afresh" in given, "c401" in given) == (True, False)
    assert hint(site, QUESTION) == site.run("briefing", "--for-prompt", QUESTION).stdout == ""
