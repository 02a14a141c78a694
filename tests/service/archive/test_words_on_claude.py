"""On real Claude Code, the person's words are kept by every route, and a hollow note is no save."""

import json

import pytest

from tests.service.console.browsing import ConsoleSite
from tests.service.words import answer, assert_kept, submit

pytestmark = pytest.mark.agent
PASTE = "glaze one\nglaze two\nglaze three\nglaze four\nglaze five"
OPTIONS = [{"label": label, "description": "a clay"} for label in ("Red", "White")]
QUESTION = {"question": "Which clay?", "header": "Clay", "multiSelect": False, "options": OPTIONS}
HOLLOW = r"# Handover\n## Rules\n- none\n## やること\n-\n## Where things stand\n"


@pytest.fixture
def site(tmp_path):
    made = ConsoleSite(tmp_path)
    yield made
    made.close()


@pytest.mark.parametrize(
    ("version", "to_rejection"), [("2.1.358", ["Up", "Tab"]), ("2.0.76", ["Down", "Down"])]
)
def test_a_hollow_night_and_a_crash_lose_none_of_the_persons_words(
    claude, api, site, version, to_rejection
):
    (site.work / ".claude" / "commands").mkdir(parents=True)
    (site.work / ".claude" / "commands" / "ponder.md").write_text("Think about $ARGUMENTS")
    (site.work / "log.txt").write_text("fired")
    api.script(flush=f"[[write {{note}} {HOLLOW}]]")
    claude(version)
    said = [
        "/ponder a kiln by the river",
        PASTE,
        "/clear the shelf, as @log.txt says",
        "# 見出し 2",
    ]

    for words in said[:2]:
        submit(site, api, words)
    for words in said[2:]:
        site.talk(words)
    dialogs = [
        ("[[bash touch pot]]", "Do you want to proceed?", to_rejection, "use the tenmoku"),
        (
            f"[[tool AskUserQuestion {json.dumps({'questions': [QUESTION]})} ]]",
            "Which clay?",
            ["Down"] * 2,
            "信楽",
        ),
    ]
    for script, *steps, words in dialogs:
        api.script(default=script)
        site.talk("go on", then="blocked")
        api.script(default="")
        answer(site, api, *steps, words)
        said += ["go on", words]

    record = site.json("flush-now", status=3)
    assert (record["reason"], record["restarted"], site.strata()) == ("no_note", False, [])
    assert_kept(site, said, turns=6, queries=("river", "tenmoku", "信楽"))
    assert list((site.home.memory_of("main") / "inbox").iterdir()) == []
