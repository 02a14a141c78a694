"""The code is replaced under a running daemon and its agents."""

import io
import json
import os
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest

from nezuban.control.lock import daemon_pid
from tests.support.site import stays, until

CHECKOUT = Path(__file__).parents[3]
RELEASE_0_1_0 = "8bb189d"


@pytest.fixture
def installed(site):
    """The folder from which this site's nezuban is imported."""
    folder = site.root / "installed"
    site.env["PYTHONPATH"] = str(folder)
    return folder


def install(folder, source=CHECKOUT):
    shutil.rmtree(folder, ignore_errors=True)
    for package in source.glob("*/nezuban*/__init__.py"):
        shutil.copytree(package.parent, folder / package.parent.name)


def release(site):
    packed = subprocess.run(
        ["git", "archive", RELEASE_0_1_0, "service", "memory", "supervisor"],
        cwd=CHECKOUT,
        capture_output=True,
        check=False,
    )
    if packed.returncode:
        pytest.skip("this checkout has no history, so 0.1.0 cannot be installed from it")
    with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # since 3.11.4
        archive.extractall(site.root / "release")  # noqa: S202 - filtered above
    return site.root / "release"


def patrol(site):
    site.daemon.send_signal(signal.SIGUSR1)
    return True


def starts(site):
    return len(site.logged("daemon started"))


def test_the_daemon_restarts_into_new_code_but_not_into_code_that_does_not_load(site, installed):
    install(installed)
    site.configure()
    agent = site.start().status()["pid"]
    code = installed / "nezuban" / "daemon" / "operations.py"
    original = code.read_text()

    code.write_text(f"{original}\nimport a_library_that_is_missing\n")

    until(lambda: patrol(site) and site.logged("notice"))
    (notice,) = site.call("status")["notices"]
    assert (notice["kind"], starts(site)) == ("upgrade", 1)
    assert "a_library_that_is_missing" in notice["text"]

    code.write_text(original.replace("the daemon does not know", "the NEW daemon does not know"))

    until(lambda: patrol(site) and starts(site) == 2)
    assert site.wait_for("idle")["pid"] == agent
    assert (daemon_pid(site.home), site.call("status")["notices"]) == (site.daemon.pid, [])
    with pytest.raises(Exception, match="the NEW daemon"):
        site.call("anything")


@pytest.mark.parametrize(
    ("file", "added", "cause"),
    [
        ("nezuban/cli/daemon.py", "import a_missing_library", "a_missing_library"),
        ("nezuban/state/store.py", "MIGRATIONS = MIGRATIONS[:1]", "older than"),
        ("nezuban/home.py", "Home.find().config.unlink()", "config.toml"),
    ],
    ids=["a broken command line", "a downgrade", "no config"],
)
def test_the_daemon_stays_if_the_new_one_could_not_take_its_place(
    site, installed, file, added, cause
):
    install(installed)
    site.configure(agent="none")
    site.start()

    with (installed / file).open("a") as code:
        code.write(f"{added}\n")

    def notice():
        return patrol(site) and [n for n in site.logged("notice") if n["kind"] == "upgrade"]

    assert cause in until(notice)[0]["text"]
    assert (site.call("status")["daemon_pid"], starts(site)) == (site.daemon.pid, 1)


def test_it_does_not_restart_in_the_middle_of_a_conversation(site, installed):
    install(installed)
    site.configure()
    site.start().talk("an idea")

    (installed / "nezuban_memory" / "budget.py").touch()

    stays(lambda: patrol(site) and not site.logged("daemon restarts for new code"), 3)


def test_it_waits_while_a_companion_may_be_replying(site, installed):
    install(installed)
    site.configure(agent="companion")
    site.start()
    archive = site.home.memory_of("main") / "archive.db"
    archive.parent.mkdir(parents=True, exist_ok=True)
    archive.write_text("just written")

    (installed / "nezuban_memory" / "budget.py").touch()

    stays(lambda: patrol(site) and not site.logged("daemon restarts for new code"), 3)
    os.utime(archive, (0, 0))
    until(lambda: patrol(site) and site.logged("daemon restarts for new code"))


@pytest.mark.agent
def test_a_live_agent_of_0_1_0_is_adopted_and_its_next_night_works(site, installed, claude, api):
    install(installed, release(site))
    api.script(flush="[[write {note} The heron plan is agreed.]]")
    claude(mode="plan").talk("let us make a plan")  # in plan mode its note needs our old hook
    site.type("half a thought")
    old = site.wait_for("draft")
    assert "rule_changes" not in old

    install(installed)
    site.stop_daemon()
    adopted = site.start(wait_for="draft").status()

    assert (adopted["pid"], adopted["session"]) == (old["pid"], old["session"])
    assert (adopted["briefed"], adopted["notices"]) == (True, [])
    site.schedule_soon(quiet="1s")
    record = site.ended("schedule")
    assert (record["outcome"], record["restarted"], record["briefed"]) == ("saved", True, True)
    site.wait_to_see("half a thought")
    site.talk("good morning", then=None)
    until(lambda: api.requests()[-1].prompt == "good morning")
    assert "The heron plan is agreed." in json.dumps(api.requests()[-1].body)
    assert "let us make a plan" in site.run("search", "plan").stdout


@pytest.mark.agent
def test_an_agent_that_0_1_0_briefed_by_a_flag_still_counts_as_briefed(site, installed, house):
    install(installed, release(site))
    stub = house("codex")
    assert site.start().status()["briefed"]

    install(installed)
    site.stop_daemon()
    adopted = site.start().status()

    assert (adopted["briefed"], adopted["notices"], stub.requests()) == (True, [], [])
