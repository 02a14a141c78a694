"""Which crontab lines and LaunchAgents `up` points out."""

import plistlib

import pytest

from nezuban.app.moving_in.schedulers import Job, find_jobs
from tests.support.programs import bare_env


@pytest.fixture
def home(tmp_path, monkeypatch):
    for key, value in bare_env(tmp_path).items():
        monkeypatch.setenv(key, value)
    return tmp_path


def found(home, crontab):
    (home / ".crontab").write_text(crontab, newline="")
    return [job.what for job in find_jobs({"claude"}, {"ideas"})]


@pytest.mark.parametrize(
    "line",
    [
        "0 4 * * * pkill -f claude",
        "0 4 * * * /opt/homebrew/bin/tmux kill-session -t ideas",
        "0\t4 * * MON-FRI tmux kill-server",
        "0 4 * * * killall tmux",
        "55 3 * * * tmux send-keys -t ideas:0 '保存して' Enter",
        "@reboot tmux new -d -s x 'claude --continue'",
        "*/5 * * * * ~/.local/bin/claude",
        "0 4 * * * ~/bin/restart_claude.sh >> ~/log 2>&1",
    ],
)
def test_a_line_that_acts_on_the_agent_or_its_session_is_found(home, line):
    assert found(home, f"MAILTO=me\r\n\r\n{line}\r\n") == [line]


@pytest.mark.parametrize(
    "line",
    [
        "# 0 4 * * * pkill claude",
        "AGENT=claude is the one that we use",
        "0 4 * * * rsync -a ~/.claude /Volumes/backup",
        "0 4 * * * cd ~/claude/notes && git pull",
        "0 4 * * * tmux kill-session -t music",
        "0 4 * * * nezuban flush-now claude",
        "0 4 * * * date >> ~/log",
    ],
)
def test_other_lines_are_not(home, line):
    (home / "log").write_text("claude was restarted\n")

    assert found(home, line) == []


@pytest.mark.parametrize(
    "named", ["~/夜\\ 間.sh", '"$HOME/夜 間.sh"', "/bin/bash '{home}/夜 間.sh'", "./夜\\ 間.sh"]
)
@pytest.mark.parametrize(
    ("script", "acts"),
    [
        ("\ufeff#!/bin/sh\r\npkill claude\r\n", True),
        ('SESSION="ideas"\nsleep 1\ntmux kill-session -t "$SESSION"\n', True),
        ("# claude wrote this\ndf -h\n", False),
    ],
)
def test_the_script_that_a_line_runs_is_read(home, named, script, acts):
    (home / "夜 間.sh").write_text(script, newline="")

    assert bool(found(home, f"0 4 * * * {named.format(home=home)}")) is acts


def test_a_script_is_sought_in_the_folder_that_the_line_changes_to(home):
    (home / "ideas").mkdir()
    (home / "ideas" / "night.sh").write_text("pkill claude\n")

    assert found(home, "0 4 * * * cd ~/ideas && ./night.sh")
    assert not found(home, "0 4 * * * ls ~/ideas && ./night.sh")


def test_a_key_in_the_line_is_not_shown(home):
    [line] = found(home, f"0 4 * * * ANTHROPIC_API_KEY=sk-ant-api03-{'Ab1' * 12} claude")

    assert "Ab1Ab1" not in line


def test_launch_agents_are_found_in_either_form_and_odd_files_are_passed_over(home):
    folder = home / "Library" / "LaunchAgents"
    folder.mkdir(parents=True)
    (home / "my night.sh").write_text("tmux kill-session -t ideas\n")
    jobs = {
        "binary": {"ProgramArguments": ["/bin/zsh", "-lc", "tmux new -d claude"]},
        "disabled": {"Program": "/usr/local/bin/claude", "Disabled": True},
        "ours": {"ProgramArguments": ["/opt/claude-tools/nezuban", "service", "tmux"]},
        "script": {"Program": str(home / "my night.sh")},
        "updater": {"Program": "/Applications/Claude.app/Contents/ShipIt"},
        "a list": ["claude"],
    }
    for name, job in jobs.items():
        form = plistlib.FMT_BINARY if name == "binary" else plistlib.FMT_XML
        (folder / f"{name}.plist").write_bytes(plistlib.dumps(job, fmt=form))
    (folder / "cut off.plist").write_text("<?xml version='1.0'?><plist><dict>")

    assert find_jobs({"claude"}, {"ideas"}) == [
        Job("launch_agent", str(folder / f"{name}.plist")) for name in ("binary", "script")
    ]
