"""How real Gemini CLI is launched."""

import shlex
import subprocess

import pytest

from tests.service.agents.talk import SEARCH_COMMAND, ask, first_steps, given, signals, tool_result
from tests.support.programs import program
from tests.support.site import Site, until

pytestmark = pytest.mark.agent
DENY = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\n'


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path, home="寝ず番(1)")  # the policy holds this path as a pattern
    yield made
    made.close()


def test_the_policy_allows_the_note_alone_and_the_persons_own_still_holds(site, house):
    stub = house("gemini")
    policies = site.user_home / ".gemini" / "policies"
    policies.mkdir()
    (policies / "mine.toml").write_text(f'{DENY}priority = 5\ndenyMessage = "my own rule"\n')
    site.start()
    inbox = site.home.memory_of("main") / "inbox"

    assert "my own rule" in tool_result(site, stub, "RUN:touch denied")
    assert site.json("flush-now", "--no-restart")["outcome"] == "saved"
    ask(site, stub, f"WRITE:{inbox}/../../../../work/other.md", then="blocked")
    assert list(site.work.iterdir()) == []


def test_the_first_steps_go_once_they_are_done_and_then_memory_is_searched_unasked(site, house):
    stub = house("gemini", trusted=False, mcp=True)
    site.start(wait_for="blocked")
    folder, inbox, tools = first_steps(site)
    assert 'choose "Trust folder"' in folder
    assert 'choose "Yes, and remember the directories as trusted"' in inbox

    site.wait_to_see("1. Trust folder")
    site.press("Enter")
    site.wait_to_see("2. Yes, and remember the directories as trusted")
    site.press("2")
    site.wait_for("idle")
    add = shlex.split(tools.partition("run: gemini ")[2].partition(" Talk to it")[0])
    env = site.config["residents"]["main"]["env"]
    subprocess.run([program("gemini-0.72.0"), *add], cwd=site.work, env=env, check=True, timeout=90)

    assert first_steps(site) == []
    assert "Briefing for main" in given(ask(site, stub, "the kiln needs a new door, says @potter"))
    assert site.json("flush-now")["outcome"] == "saved"
    assert "a new door" in tool_result(site, stub, "SEARCH:kiln")
    assert "Import failed" not in given(stub.requests()[-1])
    assert "a new door" in tool_result(site, stub, SEARCH_COMMAND)


def test_a_command_runs_as_named_and_a_compression_is_no_turn(site, house):
    stub = house("gemini")
    site.start()
    for _ in range(4):
        ask(site, stub, "word " * 60)

    site.talk("/compress", command=True, then=None)

    site.wait_to_see("Chat history compressed")
    assert "Briefing for main" in given(ask(site, stub, "and now"))
    until(lambda: signals(site)["turns"] >= 5)
    assert (signals(site)["turns"], len(signals(site)["sessions"])) == (5, 1)
