"""Whose memory a command may open, from inside a resident and outside."""

import pytest

from nezuban.app import access
from nezuban.errors import RefusedError, UsageError
from nezuban.home import HOME_VARIABLE, RESIDENT_VARIABLE, Home


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))
    monkeypatch.delenv(RESIDENT_VARIABLE, raising=False)
    made = Home(tmp_path)
    made.config.write_text('[residents.main]\nagent = "none"\n[residents.other]\nagent = "none"\n')
    return made


@pytest.fixture
def inside(home, monkeypatch):
    monkeypatch.setenv(RESIDENT_VARIABLE, "main")


def test_the_person_opens_any_memory_but_must_name_one_of_several(home):
    access.require_person("approve", "it is theirs")

    assert access.open_memory(home, "other").root == home.memory_of("other")
    with pytest.raises(UsageError, match="several residents"):
        access.open_memory(home, None)


def test_a_resident_gets_its_own_memory_without_naming_it(home, inside):
    assert access.open_memory(home, None).name == "main"
    assert access.choose_memory(home, []).name == "main"


@pytest.mark.parametrize("names", [["other"], ["main", "other"], ["."], ["no-such-resident"]])
def test_a_resident_is_refused_every_other_memory(home, inside, names):
    with pytest.raises(RefusedError, match="only its own"):
        access.choose_memory(home, names)
    with pytest.raises(RefusedError, match="only its own"):
        access.open_memory(home, names[-1])


def test_a_resident_may_name_another_for_its_pane_or_history(home, inside):
    assert access.find_resident(home, "other").name == "other"


def test_a_resident_of_another_home_owns_nothing_here_and_is_not_the_person(
    home, inside, monkeypatch
):
    monkeypatch.setenv(HOME_VARIABLE, str(home.root / "elsewhere"))

    assert access.named(home, None) is None
    with pytest.raises(RefusedError, match="cannot approve from inside a resident"):
        access.require_person("approve", "it is theirs")
