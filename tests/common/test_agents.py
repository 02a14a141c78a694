"""The descriptions of the agents, and what is derived from them."""

import subprocess
import sys
from pathlib import Path

import pytest

from nezuban.app.enrolment import find_agent
from nezuban.errors import UsageError
from nezuban.handoff.hosts import HOSTS
from nezuban_common.agents.context_window import assumed_window, usual_window, window_of_model
from nezuban_common.agents.known import AGENTS, describe_agent
from nezuban_memory.engines.kinds import make_engine
from nezuban_memory.engines.programs import ProgramEngine
from nezuban_memory.engines.settings import EngineSettings
from nezuban_supervisor.drivers.registry import load_kit
from nezuban_supervisor.screen.rules import known_agents


@pytest.mark.parametrize("name", known_agents())
def test_each_built_in_rules_file_has_a_description_that_agrees_with_it(name):
    agent = AGENTS[name]
    driver = load_kit(name, inline={"prompt": "^> "} if agent.needs_screen_rules else None).driver

    assert driver.by_pane_alone is (agent.driver is None)
    if agent.program:
        assert driver.traits.command == (agent.program,)
    if agent.driver:
        assert driver.traits.command_words == agent.command_words


@pytest.mark.parametrize("agent", [a for a in AGENTS.values() if a.engine], ids=lambda a: a.name)
def test_an_agents_engine_runs_its_program(agent):
    settings = EngineSettings(kind=agent.name)
    engine = make_engine("mine", settings)

    assert settings.is_program
    assert isinstance(engine, ProgramEngine)
    assert engine.arguments(Path("instructions"))[0] == agent.program


@pytest.mark.parametrize(
    ("name", "variables", "folder"),
    [
        ("claude", {}, "/me/.claude"),
        ("claude", {"CLAUDE_CONFIG_DIR": "/moved"}, "/moved"),
        ("codex", {"CODEX_HOME": ""}, "/me/.codex"),
        ("gemini", {"GEMINI_CLI_HOME": "/moved"}, "/moved/.gemini"),
        ("cursor", {}, "/me/.cursor"),
    ],
)
def test_drivers_and_hooks_find_the_same_home_folder(name, variables, folder, monkeypatch):
    environment = {"HOME": "/me", **variables}
    monkeypatch.setattr("os.environ", environment)

    assert AGENTS[name].home_folder(environment) == Path(folder)
    assert HOSTS[name].folder() == Path(folder)


def test_up_prefers_the_first_installed_agent_that_can_be_a_resident(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "grok").touch(0o700)
    with pytest.raises(UsageError, match="none of claude, codex, gemini, opencode is on PATH"):
        find_agent()

    for program in ("opencode", "gemini", "codex", "claude"):
        (tmp_path / program).touch(0o700)
        assert find_agent() == program


@pytest.mark.parametrize(
    ("name", "tokens", "window"),
    [
        ("claude", 200_000, 200_000),
        ("claude", 200_001, 1_000_000),
        ("claude", 1_000_001, None),
        ("gemini", 10, 1_048_576),
        ("codex", 10, None),
        ("my-own", 10, None),
    ],
)
def test_the_usual_window_is_the_least_that_holds_the_tokens(name, tokens, window):
    assert usual_window(describe_agent(name), tokens) == window


@pytest.mark.parametrize(
    ("model", "window"), [("gemini-3-pro", 1_048_576), ("gemma-4", 256_000), ("geminix", None)]
)
def test_a_models_window_goes_by_its_family(model, window):
    assert window_of_model(AGENTS["gemini"], model) == window


def test_the_assumed_window_grows_once_the_context_has_outgrown_it():
    assert [assumed_window(n) for n in (0, 200_000, 200_001)] == [200_000, 200_000, 1_000_000]


def test_the_descriptions_load_nothing_beyond_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import nezuban_common.agents.known;"
        "print(*{m.partition('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "nezuban_common\n"
