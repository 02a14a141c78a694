from datetime import timedelta

import pytest

from nezuban_memory.archive.export import export_lines
from nezuban_memory.archive.scope import Scope
from nezuban_memory.backup import backup
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.errors import BadInputError
from nezuban_memory.forgetting.forget import expire_detail, forget
from nezuban_memory.lookup.detail import detail
from nezuban_memory.lookup.search import search
from tests.memory.talk import NOW, START, Talk, said, stratum

SECRET = "the zanzibar plan is off"


@pytest.fixture
def told(folder, talk):
    talk.turn("before").turn(SECRET, "zanzibar it is", output="zanzibar log")
    talk.turn("after", command="nezuban recall -r main", output=SECRET).into(folder)
    assert len(search(folder, "zanzibar", tools=True)) == 2
    return folder


def test_a_forgotten_turn_is_gone_from_every_view_and_from_the_file(told):
    assert forget(told, turns=["t2"]).turns == 1
    assert said(told, "person") == ["before", "after"]
    assert search(told, "zanzibar", tools=True) == []
    assert "zanzibar" not in "".join(export_lines(told)) + compose_briefing(told)
    assert not any(b"anzibar" in path.read_bytes() for path in told.root.glob("archive.db*"))
    with pytest.raises(BadInputError, match="it was forgotten"):
        detail(told, "t2", NOW)


@pytest.mark.parametrize(
    "command", ["handoff show", "prune --session latest", "memory pending", "memory show 1"]
)
def test_a_copy_that_one_of_our_commands_printed_goes_too(folder, talk, command):
    talk.turn(SECRET).turn("after", command=f"nezuban {command}", output=SECRET).into(folder)
    forget(folder, turns=["t1"])
    assert "zanzibar" not in "".join(export_lines(folder))


def test_it_is_not_read_in_again_and_later_turns_are(told, talk, tmp_path):
    forget(told, Scope("s1"))
    talk.row("assistant", "more of a forgotten turn").turn("later").into(told)
    talk.path = talk.path.rename(tmp_path / "moved.jsonl")
    assert talk.into(told).turns == 0
    assert said(told) == ["later", "Noted."]


def test_a_span_takes_the_turns_of_every_session_within_it(told, tmp_path):
    Talk(tmp_path, "s2").turn("kept").turn("gone").into(told)
    span = Scope(since=START + timedelta(minutes=1), until=START + timedelta(minutes=2))
    assert forget(told, span).turns == 2
    assert said(told, "person") == ["before", "kept", "after"]


def test_it_names_what_may_still_hold_the_text(folder, talk, tmp_path):
    talk.turn("before").into(folder)
    backup(folder, tmp_path / "earlier.tar.gz", NOW)
    talk.turn(SECRET).into(folder)
    later = backup(folder, tmp_path / "later.tar.gz", NOW)
    bodies = {"01-08": "older", "01-10": "in other words", "01-11": "other", "01-12": SECRET}
    paths = [str(stratum(folder, f"2027-{day}", body)) for day, body in bodies.items()]
    (folder.restarts / "briefing.md").write_text(compose_briefing(folder))
    report = forget(folder, turns=["t2"], dry_run=True)
    assert (report.strata, report.backups) == ((paths[1], paths[3]), (later.path,))
    assert report.files == (str(folder.restarts / "briefing.md"),)
    assert report.transcripts == (str(talk.path.resolve()),)
    assert SECRET in said(folder)


@pytest.mark.parametrize("what", [{}, {"turns": ["t1", "t9"]}, {"scope": Scope("")}])
def test_an_unclear_request_erases_nothing(told, what):
    with pytest.raises(BadInputError):
        forget(told, **what)
    assert len(said(told, "person")) == 3


def test_old_detail_expires_and_its_words_stay(told):
    assert expire_detail(told, START + timedelta(minutes=2)) == 2
    assert [hit.source for hit in search(told, "zanzibar", tools=True)] == ["turn"]
    found = detail(told, "t2", NOW)
    assert ([part.kind for part in found.parts], found.expired) == (["person", "agent"], 2)
    assert len(detail(told, "t3", NOW).parts) == 4
