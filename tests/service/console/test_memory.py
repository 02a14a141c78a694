"""The ledger, search and the strata's pages, under a thumb."""

import itertools
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from nezuban.console.areas.memory.marking import marker_of
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.ledger.candidates import approve, propose
from nezuban_memory.ledger.confirmed import list_confirmed
from nezuban_memory.ledger.entries import Wording
from tests.memory.talk import Talk, stratum
from tests.service.console.browsing import ConsoleSite
from tests.service.console.test_phone import tap

NOW = datetime.now(UTC)
_numbers = itertools.count()


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    made = ConsoleSite(tmp_path_factory.mktemp("console"))
    try:
        yield made.open()
    finally:
        made.close()


@pytest.fixture
def folder(console):
    """The memory of a resident of this test's own."""
    name = f"n{next(_numbers)}"
    console.config["residents"] = {}
    console.configure(name, agent="none")
    return console.folder(name)


def offer(folder, content, replaces=None, **fields):
    return propose(folder, Wording(content=content, **fields), NOW, replaces=replaces)


def confirmed(folder):
    return [entry.content for entry in list_confirmed(folder, NOW).entries]


@pytest.mark.parametrize(("title", "told"), [(None, "Drinks tea now."), ("On tea", "On tea")])
def test_the_agent_is_told_what_was_approved(phone, folder, title, told):
    offer(folder, "Drinks it each morning.", title="Loves coffee")
    phone.goto(f"/r/{folder.name}/memory")
    expect(phone.get_by_role("heading", name="Loves coffee")).to_be_visible()
    phone.get_by_text("Amend").tap()
    phone.get_by_label("Content").fill("Drinks tea now.")
    if title:
        phone.get_by_label("Title").fill(title)
    tap(phone, "Save")
    expect(phone.locator(".content")).to_have_text("Drinks tea now.")
    tap(phone, "Approve")
    expect(phone.get_by_text("Nothing waits")).to_be_visible()
    briefing = compose_briefing(folder)
    assert (told in briefing, "coffee" in briefing) == (True, False)


def test_a_title_stays_while_its_content_does(console, folder):
    entry = offer(folder, "Drinks it\neach morning.", title="Loves coffee")
    form = {"id": 1, "revision": entry.revision, "content": "Drinks it\r\neach morning. "}
    answer = console.device().post(f"/r/{folder.name}/memory/amend", data=form | {"scope": "Home"})
    assert all(text in answer.json()["html"]["candidates"] for text in ("<h2>Loves", "<dd>Home"))


def test_the_second_replacement_says_that_its_target_is_gone(phone, console, folder):
    approve(folder, offer(folder, "Lives in Sapporo.").id, NOW)
    offer(folder, "Lives in Nara.", replaces=1)
    stale = {"id": 3, "revision": offer(folder, "Lives in Ise.", replaces=1).revision}
    phone.goto(f"/r/{folder.name}/memory")
    tap(phone.locator("#c2"), "Approve")
    expect(phone.locator("#c3")).to_contain_text("replace #1, which is gone")
    assert console.device().post(f"/r/{folder.name}/memory/approve", data=stale).status_code == 409
    assert confirmed(folder) == ["Lives in Nara."]
    tap(phone, "Approve as new")
    expect(phone.get_by_text("Nothing waits")).to_be_visible()
    assert confirmed(folder) == ["Lives in Nara.", "Lives in Ise."]


def test_a_confirmed_entry_is_found_edited_and_forgotten(phone, folder):
    approve(folder, offer(folder, "Owns a zeppelin.", title="The zeppelin").id, NOW)
    phone.goto(f"/r/{folder.name}/search?q=zeppelin")
    phone.locator(".hits a").tap()
    phone.get_by_text("Edit or forget").tap()
    phone.get_by_label("Content").fill("Owns a kite.")
    phone.get_by_label("Category").select_option("fiction")
    tap(phone, "Save")
    expect(phone.locator(".content")).to_have_text("Owns a kite.")
    [entry] = list_confirmed(folder, NOW).entries
    assert (entry.title, entry.category) == ("Owns a kite.", "fiction")
    phone.get_by_text("Edit or forget").tap()
    tap(phone, "Forget")
    expect(phone.get_by_text("Nothing is confirmed")).to_be_visible()
    assert "kite" not in compose_briefing(folder)


def test_a_hit_in_a_long_turn_opens_on_its_match(phone, folder, tmp_path):
    rows = [f"\x1b[32mok\x1b[0m line {number} of the log" for number in range(2000)]
    rows[1500] = "\x1b[31m the Zebras are missing\x1b(B\x1b[m"
    Talk(tmp_path).turn("Run the tests.", output="\n".join(rows)).into(folder)
    phone.goto(f"/r/{folder.name}/search?q=zebra&tools=on")
    expect(phone.locator(".hits")).not_to_contain_text("[3")
    phone.locator(".hits mark").tap()
    expect(phone.locator(".part mark")).to_have_text("Zebras")
    expect(phone.locator(".part mark")).to_be_in_viewport()
    expect(phone.locator("main")).to_contain_text("ok line 1499 of the log\n the Zebras")
    phone.get_by_role("link", name="Page").first.tap()
    expect(phone.locator("mark")).to_have_count(0)


def test_more_hits_come_on_request(phone, folder, tmp_path):
    talk = Talk(tmp_path)
    for number in range(45):
        talk.turn(f"Ferry number {number}.")
    talk.into(folder)
    phone.goto(f"/r/{folder.name}/search?q=ferry")
    expect(phone.locator(".hits a")).to_have_count(30)
    phone.get_by_text("More hits").tap()
    expect(phone.locator(".hits a")).to_have_count(45)
    expect(phone.locator("#h31")).to_be_in_viewport()
    assert len(set(phone.locator(".hits p").all_inner_texts())) == 45
    expect(phone.get_by_text("More hits")).to_have_count(0)


def test_marking_changes_no_markup_and_makes_none():
    marked = marker_of("amp strong href script").markdown(
        "**strong** & [href](https://a.example/strong) <script>"
    )
    assert marked.startswith("<p><strong><mark>strong</mark></strong> &amp; <a ")
    assert 'href="https://a.example/strong"' in marked
    assert marked.endswith("<mark>href</mark></a> &lt;<mark>script</mark>&gt;</p>\n")


def test_a_collation_marks_each_keyword_and_a_hit_marks_its_stratum(phone, folder):
    stratum(folder, "a", "The ｆｅｒｒｙ is in fog.", title="Crossing", tags="ferry")
    phone.goto(f"/r/{folder.name}/collate?keywords=fog,ferry")
    expect(phone.locator(".timeline p")).to_have_count(1)
    expect(phone.locator(".timeline mark")).to_have_text(["ferry", "ｆｅｒｒｙ", "fog"])
    phone.goto(f"/r/{folder.name}/search?q=fog")
    phone.locator(".hits a").tap()
    expect(phone.locator(".prose mark")).to_have_text("fog")
