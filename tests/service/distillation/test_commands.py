import json
import signal
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest

from nezuban.config.load import parse_config
from nezuban.errors import UsageError
from nezuban.home import own_command
from nezuban_memory.archive.export import export
from nezuban_memory.distillation.diary import read_diary
from nezuban_memory.distillation.progress import read_progress, standing
from nezuban_memory.distillation.settings import DistillSettings
from nezuban_memory.folder import MemoryFolder
from tests.memory.distillation.days import first_format, layers, tastes
from tests.memory.talk import Talk
from tests.support.engine import ScriptedEngine
from tests.support.site import until

LONG_AGO = datetime(2025, 3, 1, 10, tzinfo=UTC)


@pytest.fixture
def model(site):
    with ScriptedEngine() as made:
        site.config |= {
            "timezone": "UTC",
            "engines": {"local": made.table(key_env="NEZUBAN_LOCAL_KEY")},
            "distill": {"engine": "local", "silence": "30s"},
        }
        site.env["NEZUBAN_LOCAL_KEY"] = "plainword"
        site.configure(agent="none")
        yield made


def talked(site, *texts):
    folder = MemoryFolder(site.home.memory_of("main"), "main", zone=UTC)
    talk = Talk(site.root, start=LONG_AGO)
    for text in texts:
        talk.turn(text)
    talk.into(folder)
    return folder


def test_from_talk_to_answers_and_edits(site, model):
    talked(site, "I am a pilot.", "Had tea again.")
    assert site.json("distill", "--after-rollover")["chunks"] == 0
    run = site.run("distill")
    assert "writing the diary" in run.stderr
    assert "3 questions for you" in run.stdout
    assert "q3 Likes tea?" in site.run("questions", "list").stdout
    inside = {"NEZUBAN_RESIDENT": "main"}
    site.run("questions", "answer", "q3", "--yes", env=inside, status=3)
    site.run("questions", "answer", "q3", "--yes")
    site.run("questions", "answer", "q2", "--correct", "I fly kites.")
    site.run("profile", "edit", "Style", "-", text="\ufeffTerse.\r\n")
    shown = site.run("profile", "show").stdout
    assert ("Terse." in shown, "I fly kites." in shown) == (True, True)
    assert "d1 t2" in site.run("preferences", "show", "p1").stdout
    assert "Had tea" in site.json("diary", "show", "2025/3/1")["entries"][0]["text"]
    assert "--- input" in site.run("traces", "show", "x1").stdout
    assert site.json("engines", "usage")["usage"][0]["calls"] == len(model.calls())
    assert "With them: d1, p1" in site.run("forget", "t2", "--yes").stdout


def test_one_change_of_a_bundle_is_answered_alone(site, model):
    first_format(folder := talked(site, "Hello."), bundled=["Likes tea", "Likes rain"])
    assert "q1.2 alone:\n  + preference: Likes rain" in site.run("questions", "list").stdout
    site.run("questions", "answer", "q1.1", "--no")
    (question,) = site.json("questions", "list")["questions"]
    site.run("questions", "answer", question["changes"][0]["id"], "--yes")
    assert list(tastes(folder)) == ["Likes rain"]


def test_a_taste_that_is_marked_as_a_way_of_working_is_briefed(site, model):
    talked(site, "I like tea.", "I like tables.")
    site.run("distill")
    assert "Likes tables" not in site.run("briefing").stdout
    site.run("preferences", "mark", "p2", "way", env={"NEZUBAN_RESIDENT": "main"}, status=3)
    site.run("preferences", "mark", "p2", "way")
    assert "- Likes tables" in site.run("briefing").stdout
    listed = site.json("preferences", "list", "--kind", "way")["preferences"]
    assert [(each["id"], each["kind"]) for each in listed] == [("p2", "way")]


def test_a_night_that_fails_says_why_in_one_line_without_the_key(site, model):
    folder = talked(site, "a", "b", "c")
    model.faults["chunk"] = [(401,)]
    (line,) = site.run("distill", "--after-rollover", status=1).stderr.splitlines()
    assert "Check its key" in line
    assert model.calls()[0].headers["authorization"] == "Bearer plainword"
    assert b"plainword" not in line.encode() + (folder.root / "profile.db").read_bytes()
    status = site.json("distill", "--status")
    assert (status["chunks"], status["enough"], status["run"]["state"]) == (3, True, "failed")


def test_a_kill_at_each_step_loses_nothing_and_repeats_no_finished_step(site, model):
    site.config["distill"]["pause"] = "1ms"  # one call at a time
    site.write_config()
    folder = talked(site, "I like tea.", "I like rain.")
    seen, reached, killed = set(), threading.Event(), threading.Semaphore(0)

    def hold_first_try(call):
        if (call.step, call.given) not in seen:
            seen.add((call.step, call.given))
            reached.set()
            killed.acquire(timeout=60)

    model.on_call = hold_first_try
    while True:
        reached.clear()
        run = site.spawn([*own_command(), "distill"], stderr=subprocess.DEVNULL)
        until(lambda run=run: reached.is_set() or run.poll() is not None)
        if not reached.is_set():
            break
        assert read_progress(folder).state == "running"
        if len(seen) == 1:
            assert "being distilled" in site.run("distill", status=1).stderr
            site.run("distill", "--after-rollover")
        run.send_signal(signal.SIGKILL)
        run.wait()
        killed.release()
        now = standing(folder, DistillSettings(silence=30), datetime.now(UTC))
        assert (now.chunks, now.run.state) == (2, "interrupted")
        assert (read_diary(folder), tastes(folder), any(layers(folder).values())) == ([], {}, False)
    assert (run.returncode, len(seen), len(model.calls())) == (0, 9, 18)
    assert (len(read_diary(folder)), len(tastes(folder))) == (1, 2)


def test_a_kill_inside_the_commit_stores_nothing(site, model):
    folder = talked(site, "I like tea.")
    program = (
        "import os, sys, nezuban.cli, nezuban_memory.distillation.commit as commit;"
        "commit.apply_change = lambda *_: os.kill(os.getpid(), 9);"
        "sys.argv[1:] = ['distill']; nezuban.cli.main()"
    )
    assert site.spawn([sys.executable, "-c", program]).wait(60) == -signal.SIGKILL
    assert (read_diary(folder), tastes(folder)) == ([], {})
    paid = len(model.calls())
    assert site.json("distill")["chunks"] == 1
    assert len(model.calls()) == paid


def test_the_hook_prints_matching_preferences_and_never_fails(site, model):
    talked(site, "I like green tea.")
    site.run("distill")

    def hook(prompt, *options):
        return site.run("prompt-background", *options, text=json.dumps({"prompt": prompt})).stdout

    assert hook("More tea?").startswith("nezuban (background): ")
    assert hook("nezuban (flush): tea") == hook("Coffee?") == hook("tea", "-r", "nobody") == ""
    assert site.run("prompt-background", text="{junk").stdout == ""


@pytest.mark.agent
def test_a_real_resident_gets_preferences_that_are_never_distilled(site, model, claude, api):
    folder = talked(site, "I like green tea.")
    site.run("distill")
    claude()
    site.talk("More tea?")
    sent = json.dumps(until(api.requests)[-1].body)
    assert ("Likes green tea" in sent, "Short sentences." in sent) == (True, True)
    site.run("flush-now")
    until(lambda: any(entry.text == "More tea?" for entry in export(folder)))
    copies = [entry for entry in export(folder) if "Likes green tea" in entry.text]
    assert copies
    assert all(entry.ours for entry in copies)
    until(lambda: any("More tea?" in call.given for call in model.calls("chunk")) or distil(site))
    assert not any("Likes green" in call.given for call in model.calls("chunk"))


def distil(site):
    site.run("distill", status=None)  # the daemon's own run may hold the lock


OLLAMA = '[engines.a]\nkind = "ollama"\nmodel = "m"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[distill]\nengine = "a"', r"Add an \[engines.a\] table"),
        (f'{OLLAMA}[chat]\nengine = ["a", "aa"]', 'Did you mean "a"'),
        ('[engines.a]\nkind = "olama"', 'Did you mean "ollama"'),
        ('[engines.a]\nkind = "openai"\nmodel = "m"', 'lacks "url"'),
        (f'{OLLAMA}key_env = "hunter2"', "starts with NEZUBAN_"),
        (f'{OLLAMA}url = "http://me:hunter2@host"', "no key in it"),
        (f"{OLLAMA}context = 2048", "reply_tokens"),
        (f"{OLLAMA}timeout = 30", "Give it a unit"),
    ],
)
def test_a_wrong_setting_is_refused_without_quoting_a_secret(site, text, words):
    with pytest.raises(UsageError, match=words) as caught:
        parse_config(site.home, text)
    assert "hunter2" not in str(caught.value)


def test_a_resident_can_choose_its_own_engines_or_none(site):
    residents = '[residents.x]\nagent = "none"\n[residents.y]\nagent = "none"\n'
    text = f'{OLLAMA}[distill]\nengine = "a"\n{residents}distill_engine = "off"'
    config = parse_config(site.home, text)
    assert (config.distills("x"), config.distills("y")) == (True, False)
