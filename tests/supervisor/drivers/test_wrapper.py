"""Each command runs for real, with a program in the agent's place that prints its arguments."""

import shutil
import subprocess

import pytest

from nezuban_supervisor.drivers.wrapper import unwrap
from tests.support.programs import bare_env

OURS = ["--settings", 'it\'s a \\\\ "窯"\n$HOME `id` !x *']


@pytest.fixture
def env(tmp_path):
    for name in ("claude", "start"):
        (tmp_path / name).write_text("#!/bin/sh\nprintf '%s\\0' \"$@\" >~/given\n")
        (tmp_path / name).chmod(0o700)
    (tmp_path / "profile").write_text(f"PATH={tmp_path}:$PATH; MODEL='big one'; set -- spoilt\n")
    bare = bare_env(tmp_path)
    return {**bare, "PATH": f"{tmp_path}:{bare['PATH']}"}


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        (["claude", "-c", "hello"], ["-c", "hello"]),
        (["bash", "-lc", ". ~/profile; claude"], []),
        (["bash", "--login", "-c", "source ~/profile && exec ~/claude -c"], ["-c"]),
        (["bash", "-euo", "pipefail", "-c", "X=1 claude 2>>~/log # mine"], []),
        (["bash", "-ic", "claude; exec bash"], []),
        (["bash", "-c", '. ~/profile\nclaude -m "$MODEL" \\\n -v\n'], ["-m", "big one", "-v"]),
        (["bash", "-c", 'claude -p "$(echo "a; b")" \'$x\''], ["-p", "a; b", "$x"]),
        (["bash", "-c", "command -v claude && env A=b claude || echo claude"], []),
        (["bash", "-c", "if true; then claude; fi"], []),
        (["bash", "-c", 'claude "$@"'], []),
        (["bash", "-c", "claude -a $@", "bash", "b c"], ["-a", "b c"]),
        (["bash", "-c", 'f() { claude "$@"; }; f "$@"'], []),
        (["bash", "-c", 'claude "$@" | cat', "bash"], []),
        (["sh", "-c", 'exec "$@"', "sh", "claude", "-v"], ["-v"]),
        (["sh", "-c", 'exec "$0" "$@"', "claude"], []),
        (["sh", "-c", "cd ~ && ./start || true; sleep 0"], []),
        (["sh", "-c", "mkdir -p ~/logs && ~/start -v"], ["-v"]),
        (["bash", "-c", '. ~/profile; eval "$(true)"; start -v'], ["-v"]),
        (["sh", "-c", "claude -a 'It costs $5'"], ["-a", "It costs $5"]),
        (["sh", "-c", "K=$(echo k | awk '{print $1}'); claude -a $K"], ["-a", "k"]),
        (["sh", "-c", "nohup -- claude; ls -d ."], []),
        (["env", "X=1", "claude"], []),
        (["env", "X=1", "sh", "-c", "claude"], []),
        (["zsh", "-fic", "claude -v"], ["-v"]),
        (["fish", "-N", "-c", "true; and claude -v $argv", "x"], ["-v", "x"]),
    ],
)  # fmt: skip
def test_the_agent_gets_their_arguments_and_then_ours(tmp_path, env, command, theirs):
    wrapper, own = unwrap(command, "claude", env)
    shell = shutil.which(command[0])
    if command[0] in {"zsh", "fish"} and not shell:
        pytest.skip(f"{command[0]} is not installed")
    subprocess.run(
        wrapper.wrap([*own, *OURS]),
        executable=shell if command[0] in {"zsh", "fish"} else None,
        env=env,
        input=b"",
        capture_output=True,
        start_new_session=True,
        check=True,
    )
    assert (tmp_path / "given").read_text().split("\0")[:-1] == [*theirs, *OURS]


@pytest.mark.parametrize(
    ("command", "own"),
    [
        (["npx", "-y", "@google/gemini-cli@latest"], ("@google/gemini-cli@latest",)),
        (["mise", "exec", "node@22", "--", "gemini", "-y"], ("gemini", "-y")),
        (["zsh", "-lc", "npx -y gemini --policy ~/p"], ("gemini", "--policy", "/h/p")),
        (["my-script", "-y", "--model", "gemini"], ("my-script", "-y", "--model", "gemini")),
        (["sh", "-c", "gemini -i {briefing}"], ("sh", "-c", "gemini -i {briefing}")),
    ],
)  # fmt: skip
def test_a_driver_sees_the_agents_flags_and_not_a_launchers(command, own):
    wrapper, found = unwrap(command, "gemini", {"HOME": "/h"})
    assert (found, list(wrapper.wrap(found))) == (own, command)


@pytest.mark.parametrize(
    "command",
    [
        ["env", "CODEX_HOME=/h/codex", "codex"],
        ["bash", "-lc", "CODEX_HOME=~/codex codex"],
        ["bash", "-lc", 'export CODEX_HOME="$HOME/codex"; codex'],
    ],
)
def test_a_variable_that_the_command_sets_is_known(command):
    assert unwrap(command, "codex", {"HOME": "/h"})[0].variables == {"CODEX_HOME": "/h/codex"}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("while true; do claude; sleep 1; done", "loop"),
        ("claude --continue || claude", "more than one way"),
        ("claude 2>&1 | tee log", "terminal"),
        ("claude >log", "terminal"),
        ("claude & wait", "terminal"),
    ],
)
def test_a_string_that_cannot_take_our_flags_is_named(text, fault):
    assert fault in unwrap(["bash", "-lc", text], "claude", {})[0].fault


@pytest.mark.parametrize("text", ["my-alias; rm -rf lock", "./start.sh; /bin/rm -rf lock"])
def test_our_flags_never_go_to_a_command_that_cleans_up(text):
    wrapper, own = unwrap(["bash", "-ic", text], "claude", {})
    assert wrapper.wrap([*own, *OURS])[2] == text
