"""A person's text reaches the model of each real agent as the words that they wrote."""

import unicodedata

import pytest

from benchmarks.delivery.turns import turn_of
from benchmarks.messages import furnish
from tests.service.agents.talk import ask, heard, start
from tests.support.site import until

pytestmark = pytest.mark.agent
every_agent = pytest.mark.parametrize("agent", ["claude", "claude-2.0", "codex", "gemini"])


@every_agent
def test_no_menu_takes_the_enter_and_no_word_becomes_a_file_or_a_command(site, house, agent):
    furnish(site.work)
    stub = house(agent)
    start(site)
    plain = [
        "make the server listen on :80",
        "it costs five $",
        "# 見出し",
        "ask @potter",
        "use icon@2x.png here",
        "🫠🩷 newer than tmux 3.3a",
        "2",
        "?",
        str(site.work / "notes.txt"),
        f"これを見て {site.work / 'photo.png'}",
        "\n".join(f"line {n} of a message of ordinary length" for n in range(12)),
    ]
    mention = "これを見て。@../outside.txt を"

    for text in [*plain, mention]:
        assert site.run("send", "main", text).stdout == "Sent.\n"
        site.wait_for("idle")

    *others, last = until(lambda: len(texts := heard(stub)) > len(plain) and texts)
    assert others == [f"\\{t}" if t.startswith("/") else t for t in plain]
    assert last == (mention if agent == "codex" else mention.replace("@", "\\@"))
    assert not any(turn_of(request.body).attached for request in stub.requests())


@every_agent
def test_queued_text_that_a_terminal_draws_differently_arrives(site, house, agent):
    stub = house(agent)
    start(site)
    texts = ["good work 👍🏽", unicodedata.normalize("NFD", "バグだ"), "zero\u200bwidth", "the end"]

    for text in texts:
        site.run("send", "main", text, "--queue")

    arrived = until(lambda: len(texts := heard(stub)) >= 4 and texts)
    composed = [unicodedata.normalize("NFC", text).replace("\u200b", "") for text in arrived]
    assert composed == ["good work 👍🏽", "バグだ", "zerowidth", "the end"]
    until(lambda: site.json("queue", "list") == {"messages": []}, "an empty queue")
    assert site.notices() == []


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_draft_whose_emoji_cannot_be_read_back_is_left_alone(site, house, agent):
    stub = house(agent)
    start(site)
    ask(site, stub, "an idea")
    site.type("good work 👍🏽")
    site.wait_for("draft")

    assert site.json("flush-now", "--timeout", "3s", status=3)["reason"] == "draft"

    site.run("send", "main", "behind the draft", "--queue")
    until(lambda: "held_up" in site.notices())

    site.press("Enter")
    until(lambda: heard(stub)[1:] == ["good work 👍🏽", "behind the draft"])
    assert "held_up" not in site.notices()
    assert list((site.home.memory_of("main") / "drafts").iterdir()) == []
