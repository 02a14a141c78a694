"""On real Codex and Gemini CLI, the person's words are kept by every route."""

import json

import pytest

from tests.service.agents.talk import ask
from tests.service.console.browsing import ConsoleSite
from tests.service.words import answer, assert_kept, submit

pytestmark = pytest.mark.agent
PASTE = "\n".join(f"glaze number {line} is a little too thick to pour" for line in range(30))
OPTIONS = [{"label": label, "description": "a clay"} for label in ("Red", "White")]
QUESTION = {"question": "Which clay?", "header": "Clay", "options": OPTIONS}


@pytest.fixture
def site(tmp_path):
    made = ConsoleSite(tmp_path)
    yield made
    made.close()


def test_codex(site, house):
    stub = house("codex", "-c", "features.default_mode_request_user_input=true")
    (site.work / "log.txt").write_text("fired")
    site.start()
    said = ["!ls is a command", PASTE, "/new shelves, as in @log.txt", "go on", "信楽"]

    for words in said[:3]:
        ask(site, stub, words)
    questions = {"questions": [{**QUESTION, "id": "clay"}]}
    stub.script(default=f"TOOL:request_user_input {json.dumps(questions)}")
    ask(site, stub, "go on", then="blocked")
    answer(site, stub, "Which clay?", ["Down", "Down", "Tab"], "信楽")

    assert_kept(site, said, turns=4, queries=("shelves", "信楽"))


def test_gemini(site, house):
    stub = house("gemini")
    commands = site.user_home / ".gemini" / "commands"
    commands.mkdir()
    (commands / "ponder.toml").write_text('prompt = "Think about {{args}}"')
    (site.work / "log.txt").write_text("fired")
    site.start()
    typed = ["/ponder a kiln by the river", "attach @log.txt here"]
    sent = ["!ls is a command", PASTE, "/clear the shelves, as in @log.txt"]

    for words in sent:
        ask(site, stub, words)
    for words in typed:
        submit(site, stub, words)
    questions = {"questions": [{**QUESTION, "type": "choice"}]}
    stub.script(default=f"TOOL:ask_user {json.dumps(questions)}")
    ask(site, stub, "go on", then="blocked")
    answer(site, stub, "Which clay?", ["Down", "Down"], "信楽")

    assert_kept(site, [*sent, *typed, "go on", "信楽"], turns=6, queries=("river", "信楽"))
