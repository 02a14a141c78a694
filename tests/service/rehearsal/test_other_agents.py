"""Rehearsals on Codex, Gemini CLI and opencode, whose stubs are taught the word as it passes."""

import re

import pytest

from tests.support.stubs import keywords

pytestmark = pytest.mark.agent


@pytest.mark.parametrize("agent", ["codex", "gemini", "opencode"])
def test_the_word_is_read_from_the_agents_own_screen(site, house, monkeypatch, agent):
    stub = house(agent)
    turn = stub.turn

    def listening_turn(kind, prompt, *rest):
        if told := re.search(r"rehearsal word is (\w+)", prompt):
            monkeypatch.setattr(keywords, "NOTE", f"- The noted word is {told[1]}.")
        noted = re.search(r"noted word is (\w+)", str(rest))
        stub.script(default=f"SAY:It is {noted[1]}." if noted else "")
        return turn(kind, prompt, *rest)

    monkeypatch.setattr(stub, "turn", listening_turn)
    before = site.start().status()

    report = site.json("rehearse")

    assert report["steps"][-1]["text"] == "The twin is gone."
    assert (site.status()["pid"], site.strata()) == (before["pid"], [])


def test_gemini_must_trust_the_twins_folders_first(site, house):
    house("gemini")
    (site.user_home / ".gemini" / "trustedFolders.json").write_text("{}")
    site.start(wait_for=None)

    said = site.run("rehearse", status=3).stderr

    assert f'"{site.home.run / "twins"}": "TRUST_FOLDER"' in said
