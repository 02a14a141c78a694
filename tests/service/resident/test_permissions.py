"""The command that starts the next agent, after the person has changed its mode by hand."""

import pytest

from nezuban.resident.work import permissions


def restart(resident, **levels):
    """Returns the options of the next start, and the modes that were not kept."""
    driver, signals = resident.kit.driver, resident.current.signals
    signals.granted = permissions.for_next_start(resident, resident.place).granted
    for ladder, level in levels.items():
        signals.permitted(ladder, level)
    _, dropped = permissions.note_at_stop(resident)
    kept = permissions.for_next_start(resident, resident.place).kept
    command = driver.restricted(resident.place, kept) if kept else resident.place.command
    return " ".join(command[1:]), dropped


@pytest.mark.parametrize(
    ("agent", "options", "levels", "expected", "dropped"),
    [
        ("claude", "", {"mode": "plan"}, "--permission-mode plan", []),
        ("claude", "", {"mode": "auto"}, "", []),
        (
            "claude",
            "--permission-mode=auto -c",
            {"mode": "default"},
            "-c --permission-mode default",
            [],
        ),
        ("claude", "--permission-mode plan", {"mode": "auto"}, "--permission-mode plan", ["auto"]),
        (
            *("claude", "--dangerously-skip-permissions", {"mode": "plan"}),
            *("--allow-dangerously-skip-permissions --permission-mode plan", []),
        ),
        ("gemini", "-y", {"mode": "default"}, "--approval-mode default", []),
        (
            "gemini",
            "--approval-mode default",
            {"mode": "yolo"},
            "--approval-mode default",
            ["yolo"],
        ),
        (
            *("codex", "--yolo", {"access": "read-only"}),
            *('--sandbox read-only -a on-request -c approvals_reviewer="user"', []),
        ),
        (
            *("codex", "-s read-only", {"access": "danger-full-access"}),
            *("-s read-only", ["danger-full-access"]),
        ),
    ],
)
def test_a_lower_mode_is_kept_and_a_higher_one_is_not(
    make_resident, tmp_path, agent, options, levels, expected, dropped
):
    command = ["agent", *options.split()]
    resident = make_resident(agent=agent, command=command, env={"HOME": str(tmp_path)})

    assert restart(resident, **levels) == (expected, dropped)


def test_a_kept_mode_lasts_until_the_person_goes_back(make_resident):
    resident = make_resident(agent="claude", command=["agent", "--permission-mode", "auto"])

    starts = [restart(resident, mode=mode) for mode in ("plan", "plan", "auto")]

    assert starts == [(f"--permission-mode {mode}", []) for mode in ("plan", "plan", "auto")]
