"""The rules on the real programs, at sizes that no recorded frame has."""

import sys
from contextlib import ExitStack

import pytest

from nezuban_supervisor.screen.rules import Cause, State, load_rules
from tests.supervisor.screen.live import running
from tests.support.claude import claude_env
from tests.support.programs import bare_env, program
from tests.support.stubs.anthropic import AnthropicStub
from tests.support.stubs.gemini import GeminiStub
from tests.support.stubs.homes import codex_env, gemini_env, opencode_env
from tests.support.stubs.openai import OpenAIStub

AGENTS = {
    "claude": (AnthropicStub, claude_env, ["--permission-mode", "default"]),
    "codex": (OpenAIStub, codex_env, ["--no-daemon"]),
    "gemini": (GeminiStub, gemini_env, []),
    "opencode": (GeminiStub, opencode_env, []),
}
ROWS = "first line\n\n三行目です"
both_sizes = pytest.mark.parametrize("size", [(38, 20), (200, 50)], ids=["38x20", "200x50"])
both_claudes = pytest.mark.parametrize("name", ["claude-2.1.358", "claude-2.0.76"])


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(name, size, **options):
            agent = name.partition("-")[0]
            stub_type, make_env, flags = AGENTS[agent]
            command = [program(name), *flags]
            work = tmp_path / "work"
            work.mkdir()
            stub = stack.enter_context(stub_type())
            env = make_env(tmp_path / "home", work, stub.url, **options)
            env["CLAUDE_CODE_MAX_RETRIES"] = "0"
            pane = running(command, env=env, work=work, rules=load_rules(agent), size=size)
            return stack.enter_context(pane), stub

        yield start


def clear(pane):
    pane.keys(*["BSpace"] * len(pane.wait(State.DRAFT).box.text))
    pane.wait(State.IDLE)


def check_drafts(pane, width):
    box = pane.draft(ROWS).box
    assert (box.text, box.whole, box.maybe_wrapped) == (ROWS, True, False)
    clear(pane)
    for long in ("word " * (width // 5) + "end", "記憶" * (width // 4 + 1)):
        box = pane.draft(long).box
        assert (len(box.rows), box.whole, box.maybe_wrapped) == (2, True, True)
        clear(pane)


@pytest.mark.agent
@both_claudes
@both_sizes
def test_claude_code_is_read_through_every_state(start, name, size):
    pane, stub = start(name, size)
    pane.wait(State.IDLE)
    check_drafts(pane, size[0])

    pane.submit("[[http 401]]")
    assert pane.wait(State.ERROR).cause is Cause.LOGIN

    stub.script(default="[[say Working… (esc to interrupt)\\n❯ 1. Yes\\nquoted]]")
    pane.submit("quote")
    pane.wait(State.IDLE, showing="quoted")

    pane.submit("[[stall 600]]")
    pane.wait(State.BUSY, lambda _: "stall" in stub.requests()[-1].prompt)
    if name.startswith("claude-2.1"):  # 2.0 shows no text until the reply is whole
        assert pane.wait(None, showing="line 2").state is State.BUSY
    pane.keys("Escape")
    pane.wait(State.IDLE, showing="Interrupt")

    pane.submit("[[bash touch made]]")
    assert pane.wait(State.BLOCKED).box is None


@pytest.mark.agent
@both_claudes
def test_claude_codes_trust_dialog_is_read_on_a_narrow_screen(start, name):
    pane, _ = start(name, (38, 20), trusted=False)
    assert pane.wait(State.BLOCKED).cause is Cause.TRUST


@pytest.mark.agent
@both_claudes
def test_a_draft_taller_than_claude_codes_box_is_not_whole(start, name):
    pane, _ = start(name, (38, 20))
    pane.wait(State.IDLE)
    pane.paste("word " * 150 + "end")
    assert not pane.wait(State.DRAFT, showing="end").box.whole


@pytest.mark.agent
@both_sizes
@pytest.mark.parametrize(
    ("name", "stop_keys", "needs_approval"),
    [
        ("codex-0.177.3", ["Escape"], "ESCALATE"),
        ("gemini-0.72.0", ["Escape"], "SHELL1"),
        ("opencode-1.19.5", ["Escape", "Escape"], "BASH"),
    ],
    ids=["codex", "gemini", "opencode"],
)
def test_the_other_agents_are_read_through_every_state(
    start, name, stop_keys, needs_approval, size
):
    pane, stub = start(name, size)
    pane.wait(State.IDLE)
    # opencode folds a paste of three rows into a chip.
    pane.draft("first line\n")
    pane.paste("\n三行目です")
    box = pane.wait(State.DRAFT, showing="です").box
    assert (box.text, box.whole, box.maybe_wrapped) == (ROWS, True, False)
    pane.keys("C-c")
    pane.wait(State.IDLE)

    pane.submit("TRICKY")
    pane.wait(State.IDLE, showing="esc to cancel, 3s")

    pane.submit("E400")
    pane.wait(State.ERROR)

    pane.submit("HANG")
    pane.wait(State.BUSY, lambda _: stub.requests()[-1].prompt.strip() == "HANG")
    for number, key in enumerate(stop_keys):
        pane.wait(State.BUSY, showing="again" if number else "")
        pane.keys(key)
    pane.wait(State.IDLE)

    pane.submit(needs_approval)
    # Codex says so in its title a moment before the dialog takes the box's place.
    pane.wait(State.BLOCKED, lambda reading: reading.box is None)


@pytest.mark.agent
def test_opencodes_empty_box_is_not_idle_under_a_pop_up_or_in_shell_mode(start):
    pane, _ = start("opencode-1.19.5", (200, 50))
    pane.wait(State.IDLE)
    pane.submit("SAY:answered")
    pane.wait(State.IDLE, showing="tokens")
    pane.keys("C-p")
    assert pane.wait(None, showing="Switch model").state is State.BLOCKED
    pane.keys("Escape")
    pane.wait(State.IDLE)
    pane.keys("!")
    assert pane.wait(None, showing="Shell").state is State.BLOCKED


def test_a_prompt_alone_is_enough_to_read_a_plain_repl(tmp_path):
    rules = load_rules("generic", inline={"prompt": "^>>> "})
    env = {**bare_env(tmp_path), "PYTHON_BASIC_REPL": "1"}
    with running(
        [sys.executable, "-q"], env=env, work=tmp_path, rules=rules, size=(30, 10)
    ) as pane:
        pane.wait(State.IDLE)
        pane.keys("-l", "input('a question that is wider than the' + ' pane? ')")
        box = pane.wait(State.DRAFT, showing="? ')").box
        assert (len(box.rows), box.maybe_wrapped) == (2, True)
        pane.keys("Enter")
        pane.wait(State.UNKNOWN, showing="the pane?")
        pane.keys("Enter")
        pane.wait(State.IDLE)
