import json
import os
import tomllib
from dataclasses import replace

import pytest

from nezuban_supervisor.drivers.registry import load_kit
from nezuban_supervisor.drivers.signals import Signals
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.rules import Cause

SESSION = "01a2ac72-6ccd-7121-befe-4e1c71792855"


@pytest.fixture
def driver():
    return load_kit("codex").driver


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home" / ".codex"


def overrides(launch):
    """The last two, as Codex parses them."""
    return tomllib.loads("\n".join(launch.argv[-3::2]))


def trust(home, place, level="trusted"):
    (home / "config.toml").write_text(f'[projects."{place.folder}"]\ntrust_level = "{level}"\n')


@pytest.mark.parametrize(
    ("flags", "theirs"),
    [
        ((), "user"),
        (("--profile=night",), "profile"),
        (("-p", "night", "-c", "developer_instructions=not TOML"), "not TOML"),
    ],
)
def test_the_briefing_follows_the_instructions_that_would_have_won(
    driver, place, opening, home, flags, theirs
):
    (home / "config.toml").write_text('developer_instructions = "user"')
    (home / "night.config.toml").write_text('developer_instructions = "profile"')

    launch = driver.launch(replace(place, command=("codex", *flags)), opening)

    assert overrides(launch)["developer_instructions"] == f"{theirs}\n\n{opening.briefing}"


@pytest.mark.parametrize(("level", "kept"), [("trusted", ["/srv"]), ("untrusted", [])])
def test_a_projects_writable_roots_count_only_where_it_is_trusted(
    driver, place, opening, home, level, kept
):
    trust(home, place, level)
    (place.folder / ".codex").mkdir()
    (place.folder / ".codex" / "config.toml").write_text(
        'sandbox_workspace_write.writable_roots = ["/srv"]'
    )

    sandbox = overrides(driver.launch(place, opening))["sandbox_workspace_write"]

    assert sandbox == {"writable_roots": [*kept, str(place.inbox)]}


def test_a_read_only_sandbox_is_a_first_step(driver, place, home):
    trust(home, place)
    assert driver.first_steps(place) == []

    [step] = driver.first_steps(replace(place, command=("codex", "-s", "read-only")))

    assert '"--sandbox", "workspace-write"' in step


def test_a_permission_profile_gains_the_inbox_or_says_how_to(driver, place, opening, home):
    trust(home, place)
    built_in = replace(place, command=("codex", "-c", "default_permissions=:workspace"))
    own = replace(place, command=("codex", "-c", "default_permissions=mine"))
    assert "--add-dir" in driver.launch(built_in, opening).argv
    assert "--add-dir" not in driver.launch(own, opening).argv

    [step] = driver.first_steps(own)
    assert f'"{place.inbox}" = "write" under [permissions.mine.filesystem]' in step
    with (home / "config.toml").open("a") as file:
        file.write(f'[permissions.mine.filesystem]\n"{place.inbox}" = "write"\n')
    assert driver.first_steps(own) == []


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ({"http_connection_failed": {"http_status_code": 401}}, Cause.LOGIN),
        ({"response_too_many_failed_attempts": {"http_status_code": 429}}, Cause.USAGE_LIMIT),
        ("other", None),
        ([], None),
    ],
)
def test_a_dead_agents_rollout_is_found_by_its_id_and_read(driver, place, home, kind, cause):
    prompt = {"type": "UserMessage", "content": [{"text": "hello"}]}
    events = [
        {"type": "item_completed", "item": prompt},
        {"type": "task_complete", "error": {"codex_error_info": kind}},
    ]
    rows = [
        {"timestamp": "2026-01-02T03:04:05Z", "type": "event_msg", "payload": e} for e in events
    ]
    rollout = home / "sessions/2026/01/02" / f"rollout-2026-01-02T03-04-05-{SESSION}.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_text("\n".join(map(json.dumps, [[], {"payload": 3}, *rows])) + '\n{"half')
    signals = Signals(sessions=[SESSION])

    driver.listen(place, signals, 0)

    assert (signals.transcripts, signals.turns) == ([str(rollout)], 1)
    assert (signals.turn, signals.cause) == (Turn.API_ERROR, cause)


@pytest.fixture
def threads(home):
    """The lock and rollout of our thread, then those of another Codex, which wrote last."""
    (home / "thread-writer-locks").mkdir()
    files = []
    for written, session in enumerate((SESSION, SESSION[:-1] + "0")):
        lock = home / "thread-writer-locks" / f"{session}.lock"
        rollout = home / f"rollout-2026-01-02T03-04-05-{session}.jsonl"
        lock.touch()
        rollout.write_text('{"payload": {"source": "cli"}}\n')
        os.utime(rollout, (written, written))
        files += [lock, rollout]
    return files


def test_the_rollout_of_another_codex_is_not_ours_while_ours_reads_it(driver, place, threads):
    lock, rollout, _, theirs = threads
    signals = Signals()

    with lock.open("a"), rollout.open("a"), theirs.open():
        driver.listen(place, signals, os.getpid())

    assert (signals.sessions, signals.transcripts) == ([SESSION], [str(rollout)])


def test_the_lock_of_another_codex_is_not_ours_while_ours_tries_it(driver, place, threads):
    lock, _, theirs, _ = threads
    signals = Signals()

    with lock.with_name(".coordination.lock").open("a"), theirs.open():
        driver.listen(place, signals, os.getpid())
    with lock.open("a"):
        driver.listen(place, signals, os.getpid())

    assert signals.sessions == [SESSION]
