import textwrap
from datetime import timedelta

from nezuban_memory.prompts.catalog import flush_prompt
from nezuban_memory.saving.rescue import Rescue, write_rescue
from nezuban_memory.strata.sections import split_ruts
from tests.memory.talk import KEY, NOW, START, list_strata


def rescued(folder, *transcripts, since=None, screen=""):
    write_rescue(folder, Rescue("k", "died", since, ("old-id",), transcripts, screen), NOW)
    (found,) = list_strata(folder)
    assert found.mark == "rescue"
    return found.body


def test_it_holds_the_talk_since_the_last_stratum_and_none_of_ours(folder, talk):
    talk.turn("already saved").turn(f"new idea {KEY}", "## Rut forecast\nA good one")
    talk.turn(flush_prompt(folder, folder.inbox / "n.md"), "reply to the flush")
    body = rescued(folder, talk.path, since=START + timedelta(seconds=30))
    assert all(text in body for text in ("new idea", "A good one", "old-id", "died"))
    assert not any(text in body for text in ("already saved", KEY, "flush"))
    assert split_ruts(body)[1] == ""


def test_a_pending_question_is_an_open_question(folder, talk):
    talk.turn("paint it", None).tool("Red or blue?", name="AskUserQuestion")
    questions = rescued(folder, talk.path).partition("## Open questions")[2].partition("## ")[0]
    assert "paint it" in questions
    assert "Red or blue?" in questions


def test_of_a_long_session_the_newest_turns_are_whole(folder, talk):
    for n in range(200):
        talk.turn(f"ask {n}. " + "a" * 500, f"answer {n}.", output="x" * 20_000)
    talk.turn("the last request", "the last answer", output="y" * 3_000_000)
    body = rescued(folder, talk.path)
    assert len(body) < 65_000
    assert "ask 0." not in body
    assert "Earlier turns are left out" in body
    assert all(f"ask {n}. {'a' * 500}" in body and f"answer {n}." in body for n in range(120, 200))
    assert body.endswith("the last answer")


def test_the_screen_alone_is_enough(folder, tmp_path):
    prompt = textwrap.fill(flush_prompt(folder, folder.inbox / "n.md"), 45)
    screen = f"\x1b[1man idea\x1b[0m {KEY}\n> {prompt}\nError 529\n\n\n"
    body = rescued(folder, tmp_path / "missing.jsonl", screen=screen)
    assert body.endswith("> an idea (masked)\n> >\n> Error 529")


def test_one_occasion_has_one_rescue(folder):
    first, again, other = (
        write_rescue(folder, Rescue(key, "died", None, (), (), ""), NOW + timedelta(days))
        for days, key in enumerate(["a/1", "a/1", "a/2"])
    )
    assert first == again
    assert [each.path for each in list_strata(folder)] == [other, first]
