"""Paths that differ only in case or Unicode form, on an imitation of a Mac's disk."""

import json
import os
import unicodedata
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from nezuban.config.load import load_config
from nezuban.errors import UsageError
from nezuban.handoff import installing
from nezuban.handoff.hosts import HOSTS
from nezuban.handoff.project_keys import memory_root, project_key
from nezuban.handoff.projects import find_project
from nezuban.handoff.register import open_register
from nezuban.home import Home
from nezuban.units.plan import make_plan, record_plan, service_name
from nezuban_common import paths
from nezuban_supervisor.drivers.gemini.config import GeminiConfig

pytestmark = pytest.mark.usefixtures("on_mac")
COMPOSED = "Potteryがま"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
SPELLINGS = [COMPOSED, DECOMPOSED, COMPOSED.lower(), DECOMPOSED.upper()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / DECOMPOSED).mkdir()
    return tmp_path / DECOMPOSED


@pytest.fixture
def home(tmp_path):
    (made := Home(tmp_path / "nz")).create()
    return made


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_is_one_folder(folder, home, name):
    written = folder.with_name(name)

    assert paths.real_path(written / "New") == folder / "New"
    assert paths.lies_in(written / "New", folder)
    assert service_name(Home(written)) == service_name(Home(folder))
    assert project_key(home, written) == folder


def test_on_a_case_sensitive_volume_two_names_stay_two(folder, monkeypatch):
    monkeypatch.setattr(paths, "lexists", lambda path: path.name in os.listdir(path.parent))  # noqa: PTH208

    assert not paths.same_path(folder, folder.with_name(DECOMPOSED.upper()))


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_project_keeps_the_memory_that_an_earlier_release_filed(folder, home, name):
    (filed := memory_root(home, folder.with_name(COMPOSED))).mkdir(parents=True)

    assert find_project(home, str(folder.with_name(name))).root == filed


def test_hooks_are_uninstalled_under_another_spelling(folder, home):
    [installed] = installing.install(home, [HOSTS["codex"]], folder)

    [removed] = installing.uninstall(home, [HOSTS["codex"]], folder.with_name(COMPOSED.lower()))

    assert removed == installed
    with open_register(home) as register:
        assert (register.installations(), list(folder.iterdir())) == ({}, [])


def test_installed_units_keep_their_name_but_a_copied_home_gets_its_own(folder, home):
    plan = replace(make_plan(Home(folder.with_name(COMPOSED.lower()))), name="nezuban-0a0a0a0a")
    record_plan(Home(folder), plan)
    record_plan(home, plan)

    assert service_name(Home(folder)) == plan.name != service_name(home)


@pytest.mark.parametrize(("level", "trusted"), [("TRUST_FOLDER", True), ("DO_NOT_TRUST", False)])
def test_geminis_lower_cased_trust_file_is_understood(folder, tmp_path, level, trusted):
    (file := tmp_path / "trust.json").write_text(json.dumps({str(folder).lower(): level}))
    environment = {"HOME": str(tmp_path), "GEMINI_CLI_TRUSTED_FOLDERS_PATH": str(file)}
    place = SimpleNamespace(environment=environment, command=(), folder=folder.with_name(COMPOSED))

    config = GeminiConfig(place)

    assert (config.workspace_trust, config.trusts(folder / "Inbox")) == (trusted, trusted)
    assert config.trusts(tmp_path) is None


def test_two_residents_cannot_share_strata_by_spelling_them_differently(folder, home):
    home.config.write_text(
        f'[residents.a]\nagent = "none"\nstrata = "{folder}"\n'
        f'[residents.b]\nagent = "none"\nstrata = "{folder.with_name(COMPOSED.lower())}"\n',
        encoding="utf-8",
    )

    with pytest.raises(UsageError, match="uses it too"):
        load_config(home)
