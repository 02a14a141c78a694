"""How real Codex is launched."""

import pytest

from tests.service.agents.talk import SEARCH_COMMAND, ask, first_steps, given, start, tool_result
from tests.support.site import poll, until
from tests.support.stubs.keywords import NOTE

pytestmark = pytest.mark.agent


def test_the_sandbox_gains_the_inbox_alone_and_the_persons_settings_hold(site, house):
    stub = house("codex", "--no-daemon")
    theirs, memory = site.root / "theirs", site.home.memory_of("main")
    theirs.mkdir()
    file = site.user_home / ".codex" / "config.toml"
    file.write_text(
        f'developer_instructions = "Answer in \\"haiku\\"."\n'
        f'sandbox_workspace_write.writable_roots = ["{theirs}"]\n{file.read_text()}'
    )
    site.start()

    request = ask(site, stub, f"RUN:touch {theirs}/a {memory}/strata/b {site.root}/c")

    assert "haiku" in given(request)
    assert "Briefing for main" in given(request)
    until((theirs / "a").exists)
    assert not (memory / "strata" / "b").exists()
    assert not (site.root / "c").exists()
    assert site.json("flush-now")["outcome"] == "saved"
    assert "Briefing" not in file.read_text()
    ask(site, stub, "QUOTA", then=None)
    until(lambda: "usage_limit" in site.notices())


@pytest.mark.parametrize("script", ["SEARCH:kiln", SEARCH_COMMAND], ids=["mcp", "command"])
def test_memory_is_searched_unasked(site, house, script):
    stub = house("codex", mcp=script != SEARCH_COMMAND)
    site.start()
    ask(site, stub, "the kiln needs a new door")
    site.json("flush-now")

    assert "a new door" in tool_result(site, stub, script)


def test_a_clear_in_place_of_a_restart_is_briefed_by_a_prompt(site, house):
    stub = house("codex", reset="clear")
    site.start()
    ask(site, stub, "an idea")
    old = site.status()

    record = site.json("flush-now")

    assert (record["outcome"], record["briefed"]) == ("saved", True)
    until(lambda: NOTE in stub.requests()[-1].prompt)
    until(lambda: site.status()["session"] != old["session"])
    assert site.status()["pid"] == old["pid"]


def test_an_untrusted_repository_is_a_first_step_until_the_person_answers(site, house):
    house("codex", trusted=False)
    (site.work / ".git").mkdir()
    (site.work / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
    site.start(wait_for=None)
    site.wait_to_see("Trust and continue")
    [step] = first_steps(site)
    assert "whether to trust" in step

    site.press("Enter")

    site.wait_for("idle")
    assert first_steps(site) == []
    assert site.json("flush-now")["outcome"] == "saved"


def test_outside_a_repository_the_first_step_is_a_sandbox_that_may_write(site, house):
    house("codex", trusted=False)
    site.start()
    [step] = first_steps(site)
    assert '"--sandbox", "workspace-write"' in step

    command = site.config["residents"]["main"]["command"]
    site.configure(command=[*command, "--sandbox", "workspace-write"])
    site.call("reload")

    assert site.json("flush-now", "--force", status=3)["reason"] == "no_note"
    assert first_steps(site) == []
    assert site.json("flush-now")["outcome"] == "saved"


def test_a_sandbox_that_was_chosen_by_hand_is_kept(site, house):
    stub = house("codex", "--yolo")
    start(site)
    site.talk("/permissions", command=True, then=None)
    site.wait_to_see("1. Ask for approval")
    until(
        lambda: site.press("1") or poll(lambda: site.status()["state"] == "idle", 5), "the choice"
    )
    ask(site, stub, "carefully, now")

    assert site.json("flush-now")["left"]["kept_modes"] == ["workspace-write"]

    assert "`sandbox_mode` is `workspace-write`" in given(ask(site, stub, "good morning"))
