"""What a release stored still opens whole, and what it offered is still there."""

import json
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.compatibility.record import ROOT, ask
from tests.compatibility.surface import surface
from tests.support.site import Site, until

RELEASES = sorted(Path(__file__).parent.glob("release-*"))
AFTER_0_1 = RELEASES[1:]


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


def recorded(release):
    return json.loads((release / "recorded.json").read_text(encoding="utf-8"))


def as_of(old, new):
    """`new` without the fields that were added after `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_of(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.fixture
def site(tmp_path, release):
    made = Site(tmp_path)
    with tarfile.open(release / "home.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since 3.11.4
        archive.extractall(made.home.root)  # noqa: S202 - filtered above
    for path in (made.home.config, made.home.run_of("main") / "run.json"):
        path.write_text(path.read_text().replace(str(ROOT), str(made.root)))
    yield made
    made.close()


def test_no_command_option_setting_route_or_tool_is_gone(release):
    assert set(recorded(release)["surface"]) - set(surface()) == set()


def test_its_home_gives_the_same_answers(site, release):
    for question, old in recorded(release)["answers"].items():
        assert as_of(old, ask(site, question)) == old, question


def test_its_backup_restores(site, release):
    site.run("add", "copy", "--agent", "none")

    site.run("restore", site.home.root / "main.tar.gz", "-r", "copy")

    old = recorded(release)["answers"]["export -r main"]
    assert as_of(old, ask(site, "export -r copy")) == old


@pytest.mark.parametrize("release", AFTER_0_1, ids=lambda path: path.name)
def test_its_backup_of_a_whole_home_restores(site, release, tmp_path):
    with closing(Site(tmp_path / "new")) as new:
        new.run("restore", site.home.root / "all.tar.gz")

        answers = recorded(release)["answers"]
        for question in ("export -r main", "export -r old", "routine list -r main"):
            assert as_of(answers[question], ask(new, question)) == answers[question], question
        assert len(new.history()) == len(answers["history main"]["rollovers"])
        assert new.strata() == site.strata()


@pytest.mark.parametrize("release", AFTER_0_1, ids=lambda path: path.name)
def test_importing_again_doubles_nothing_and_brings_back_nothing_forgotten(site, release):
    site.run("import", site.home.root / "rollouts", "-r", "old")

    old = recorded(release)["answers"]["export -r old"]
    assert as_of(old, ask(site, "export -r old")) == old


def test_a_daemon_takes_up_its_last_agent_its_pause_and_its_queue(site, release):
    site.start()

    assert site.ended("crash")["briefed"]

    assert "The anchor is unsaved." in site.strata()[-1]
    until(lambda: "you: A queued message." in site.screen())
    old, new = recorded(release)["status"], site.json("status")
    assert new["residents"][0]["paused"]
    assert new.keys() >= old.keys()
    assert new["residents"][0].keys() >= old["residents"][0].keys()
