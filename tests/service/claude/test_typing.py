"""No blind keystroke, on real Claude Code."""

import json

import pytest

from nezuban_supervisor.polling import poll
from tests.support.site import stays, until

pytestmark = pytest.mark.agent
both_versions = pytest.mark.parametrize("version", ["2.1.358", "2.0.76"])
QUESTION = {
    "questions": [
        {
            "question": "Which harbour?",
            "header": "Pick",
            "options": [{"label": "A", "description": "a"}, {"label": "B", "description": "b"}],
            "multiSelect": False,
        }
    ]
}


def prompts(api):
    return [request.prompt for request in api.requests() if not request.tool_results]


def box(site):
    (site.root / "screen").write_text(site.json("screen", "--raw")["screen"])
    return site.json("classify", "--agent", "claude", site.root / "screen")["box"]


@both_versions
def test_a_permission_dialog_is_not_answered(claude, api, version):
    site = claude(version)
    site.talk("[[bash touch approved]]", then="blocked")

    record = site.json("flush-now", "--timeout", "3s", status=3)

    assert (record["reason"], record["prompts"]) == ("blocked", 0)
    assert "a dialog is open" in site.run("send", "main", "yes", status=3).stderr
    assert site.status()["state"] == "blocked"
    assert not (site.work / "approved").exists()


def test_a_question_is_not_answered_and_a_rescue_keeps_it(claude, api):
    site = claude()
    site.talk(f"[[tool AskUserQuestion {json.dumps(QUESTION)} ]]", then="blocked")

    assert site.json("flush-now", "--timeout", "2s", status=3)["reason"] == "blocked"
    forced = site.json("flush-now", "--timeout", "2s", "--force", status=3)

    assert forced["restarted"]
    assert "Which harbour?" in site.strata()[0]
    assert len(api.requests()) == 1


@both_versions
def test_a_trust_dialog_gets_one_notice_and_no_restart(claude, site, version):
    claude(version, trusted=False, wait_for="blocked")
    pid = site.status()["pid"]

    assert site.json("flush-now", "--timeout", "2s", status=3)["reason"] == "blocked"
    site.schedule_soon(quiet="0s", deadline="1s")
    assert not site.ended("schedule")["restarted"]

    (notice,) = site.logged("notice")
    assert notice["kind"] == "trust"
    assert "nezuban attach main" in notice["text"]
    assert (site.status()["state"], site.status()["pid"]) == ("blocked", pid)
    assert '"hasTrustDialogAccepted": true' not in (site.user_home / ".claude.json").read_text()


@both_versions
@pytest.mark.parametrize(
    "draft",
    ["half a thought", "一行目の下書き\n\n  indented " + "and a long line " * 12 + "end"],
    ids=["short", "wrapped"],
)
def test_a_draft_is_neither_sent_nor_lost(claude, api, version, draft):
    site = claude(version)
    site.type(draft)
    site.wait_for("draft")
    site.press("Left")

    record = site.json("flush-now")

    assert (record["outcome"], record["restarted"]) == ("saved", True)
    assert len(prompts(api)) == 1
    assert prompts(api)[0].startswith("nezuban (flush)")
    assert draft[:7] not in prompts(api)[0]
    site.wait_for("draft")
    site.press("Enter")
    until(lambda: len(prompts(api)) == 2)
    assert prompts(api)[1] == draft


def test_a_draft_goes_back_when_the_flush_fails(claude, api):
    api.script(flush="[[say no]]")
    site = claude()
    site.type("!echo not yet")
    site.wait_for("draft")

    assert site.json("flush-now", status=3)["reason"] == "no_note"

    until(lambda: box(site) == "!echo not yet")


def test_a_pasted_chip_is_left_alone(claude, api):
    site = claude()
    site.talk("an idea")
    site.type("a pasted line\n" * 40)
    site.wait_to_see("[Pasted text")
    pid = site.status()["pid"]

    assert site.json("flush-now", "--timeout", "3s", status=3)["reason"] == "draft"
    site.schedule_soon(quiet="0s", deadline="1s")
    assert site.ended("schedule")["reason"] == "draft"

    assert "[Pasted text" in site.screen()
    assert (site.status()["pid"], prompts(api)) == (pid, ["an idea"])


def test_a_suggested_prompt_is_no_draft(claude, api, site):
    # Claude Code does not draw a suggestion that arrives while it is still ending the turn.
    api.script(suggest="[[wait 1]] [[say run the tests]]")
    claude(env={"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "true"})

    def suggests():  # it does so only after some turns
        site.talk("go on")
        return poll(lambda: "run the tests" in site.screen(), 3)

    until(suggests)
    assert site.status()["state"] == "idle"

    assert site.json("flush-now")["outcome"] == "saved"

    assert box(site) == ""
    assert not any("run the tests" in prompt for prompt in prompts(api))
    assert list((site.home.memory_of("main") / "drafts").iterdir()) == []


def test_copy_mode_does_not_swallow_the_prompt(claude, api):
    site = claude()
    site.tmux("copy-mode", "-t", "=main:")

    assert site.json("flush-now")["outcome"] == "saved"
    assert len(prompts(api)) == 1


@both_versions
def test_a_turn_in_progress_gets_no_key(claude, api, version):
    site = claude(version)
    site.talk("[[slow 12]]", then="busy")

    assert site.json("flush-now", "--timeout", "1s", status=3)["reason"] == "busy"
    record = site.json("flush-now")

    turn, flush = api.requests()[:2]
    assert record["outcome"] == "saved"
    assert turn.ended - turn.started >= 11.5, "the turn was interrupted"
    assert flush.started > turn.ended


@both_versions
def test_the_flush_happens_after_the_person_pressed_escape(claude, version):
    site = claude(version)
    site.talk("[[slow 60]]", then="busy")
    site.press("Escape")

    assert site.json("flush-now", "--timeout", "60s")["outcome"] == "saved"


def test_words_that_we_wait_for_in_old_output_prove_nothing(claude, api):
    api.script(flush="[[wait 3]] [[say I would rather not.]]")
    site = claude()
    site.talk("[[say NOTHING]]")
    site.talk(r"[[say esc to interrupt\nDo you want to proceed?\nSaved.\nNOTHING]]")

    assert site.json("flush-now", status=3)["reason"] == "no_note"


@both_versions
def test_a_long_japanese_message_arrives_whole(claude, api, version):
    text = "\n".join(f"{n}行目：寝ず番は夜通し見張りをして、記憶を守ります。" for n in range(280))
    assert len(text.encode()) > 20_000
    site = claude(version)

    site.run("send", "main", "-", text=text)

    until(lambda: prompts(api))
    site.wait_for("idle")
    assert len(prompts(api)) == 1
    assert text in prompts(api)[0]


@both_versions
def test_a_persons_text_stays_text(claude, api, version, site):
    (site.work / "private.txt").write_text("the file's own words")
    claude(version)
    texts = ["!touch ran", "/clear", "exit", "# remember", "see @private.txt", "a \\", "hi @bob"]

    for text in texts:
        site.talk(text)

    assert [prompt.replace("\\", "").strip() for prompt in prompts(api)] == [
        text.replace("\\", "").strip() for text in texts
    ]
    assert "the file's own words" not in json.dumps(api.requests()[-1].body)
    stays(lambda: not (site.work / "ran").exists(), 0.3)


def test_a_small_window_that_a_phone_left_behind_is_no_obstacle(claude):
    site = claude()
    site.tmux("resize-window", "-t", "=main:", "-x", "38", "-y", "14")
    site.wait_for("idle")

    assert site.json("flush-now")["outcome"] == "saved"
