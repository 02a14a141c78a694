"""The ledger, search and the strata's pages, under a thumb."""

import itertools
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from nezuban.console.areas.memory.marking import marker_of
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.ledger.candidates import approve, propose
from nezuban_memory.ledger.confirmed import edit, list_confirmed
from nezuban_memory.ledger.entries import Wording
from tests.memory.talk import KEY, Talk, list_strata, stratum
from tests.service.console.browsing import ConsoleSite
from tests.service.console.test_phone import tap
from tests.support.site import until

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
    expect(phone.get_by_text("Nothing to review")).to_be_visible()
    briefing = compose_briefing(folder)
    assert (told in briefing, "coffee" in briefing) == (True, False)


def test_a_title_stays_while_its_content_does(console, folder):
    entry = offer(folder, "Drinks it\neach morning.", title="Loves coffee")
    form = {"id": 1, "revision": entry.revision, "content": "Drinks it\r\neach morning. "}
    answer = console.device().post(f"/r/{folder.name}/memory/amend", data=form | {"scope": "Home"})
    assert all(text in answer.json()["html"]["candidates"] for text in ("<h2>Loves", "<dd>Home"))


def test_a_title_that_the_page_never_showed_is_not_dropped(console, folder):
    offer(folder, "Drinks it.", title="Given elsewhere")
    form = {"id": 1, "content": "Drinks tea.", "_was.content": "Drinks it.", "_was.title": ""}
    answer = console.device().post(f"/r/{folder.name}/memory/amend", data=form | {"title": ""})
    assert answer.json()["conflicts"] == {"title": ["Given elsewhere"]}


def test_the_second_replacement_says_that_its_target_is_gone(phone, console, folder):
    approve(folder, offer(folder, "Lives in Sapporo.").id, NOW)
    offer(folder, "Lives in Nara.", replaces=1)
    stale = {"id": 3, "revision": offer(folder, "Lives in Ise.", replaces=1).revision}
    phone.goto(f"/r/{folder.name}/memory")
    tap(phone.locator("#c2"), "Approve")
    expect(phone.locator("#c3")).to_contain_text("replace #1, which no longer exists")
    assert console.device().post(f"/r/{folder.name}/memory/approve", data=stale).status_code == 409
    assert confirmed(folder) == ["Lives in Nara."]
    tap(phone, "Approve as new")
    expect(phone.get_by_text("Nothing to review")).to_be_visible()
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


def test_an_amendment_that_is_folded_away_is_not_passed_over(phone, folder):
    offer(folder, "Likes coffee.")
    phone.goto(f"/r/{folder.name}/memory")
    phone.get_by_text("Amend").tap()
    phone.get_by_label("Content").fill("Likes tea.")
    phone.get_by_text("Amend").tap()
    tap(phone, "Approve")
    expect(phone.locator("#toast")).to_contain_text("not saved")
    assert confirmed(folder) == []
    tap(phone, "Save")
    expect(phone.locator(".content")).to_have_text("Likes tea.")
    tap(phone, "Approve")
    until(lambda: confirmed(folder) == ["Likes tea."])


def test_a_stale_edit_shows_the_conflict_and_writes_only_its_own_field(phone, folder):
    approve(folder, offer(folder, "Likes coffee.").id, NOW)
    phone.goto(f"/r/{folder.name}/confirmed")
    edit(folder, 1, Wording(content="Likes cocoa.", scope="In winter"), NOW)
    phone.get_by_text("Edit or forget").tap()
    tap(phone, "Forget")
    expect(phone.locator("#toast")).to_contain_text("#1 has changed")
    phone.get_by_label("Content").fill("Likes tea.")
    tap(phone, "Save")
    expect(phone.locator(".conflict")).to_contain_text("Likes cocoa.")
    assert confirmed(folder) == ["Likes cocoa."]
    tap(phone, "Save")
    expect(phone.locator(".content")).to_have_text("Likes tea.")
    assert list_confirmed(folder, NOW).entries[0].scope == "In winter"


def test_a_new_stratum_outlasts_a_reload_and_a_lost_answer(phone, folder):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    phone.goto(f"/r/{folder.name}/write")
    phone.get_by_label("Title").fill("鍋の話")
    phone.get_by_label("Open questions").fill("土鍋か鉄鍋か。")
    phone.reload()
    expect(phone.get_by_label("Title")).to_have_value("鍋の話")
    phone.route("**/write", lose_the_answer, times=1)
    tap(phone, "Save")
    expect(phone.locator("#toast")).to_contain_text("did not answer")
    phone.reload()
    tap(phone, "Save")
    expect(phone.locator(".prose")).to_contain_text("土鍋か鉄鍋か。")
    assert [each.title for each in list_strata(folder)] == ["鍋の話"]
    phone.goto(f"/r/{folder.name}/write")
    expect(phone.get_by_label("Title")).to_have_value("")


def test_a_paste_its_ticks_and_its_agenda_outlast_a_reload(phone, folder):
    phone.goto(f"/r/{folder.name}/prune")
    phone.get_by_label("Its text").fill("> Where is the harbour?\n\n● Past the swamp.\n")
    tap(phone, "Split into blocks")
    phone.get_by_role("checkbox", name="harbour").check()
    phone.get_by_label("Agenda").fill("Map the coast")
    for _ in range(2):
        with phone.expect_response("**/split"):
            tap(phone, "Split into blocks")
        expect(phone.locator("form[aria-busy=false]")).to_be_visible()
        phone.reload()
    tap(phone, "Split into blocks")
    tap(phone, "Make the prompt")
    expect(phone.locator("#prompt")).to_contain_text(
        re.compile("harbour.*Map the coast", re.DOTALL)
    )
    expect(phone.locator("#prompt")).not_to_contain_text("swamp")


def test_a_chosen_stratum_stays_ticked_while_the_agenda_changes(phone, folder):
    for day, title in enumerate(("Pottery", "Ferries", "Newest"), 1):
        stratum(folder, title, "Notes.", date=f"2020-01-0{day}", title=title)
    phone.goto(f"/r/{folder.name}/compose")
    phone.get_by_role("checkbox", name="Pottery").check()
    phone.get_by_label("Agenda").fill("Ferries")
    expect(phone.get_by_text("most relevant")).to_be_visible()
    expect(phone.get_by_role("checkbox", name="Pottery")).to_be_checked()
    phone.reload()
    expect(phone.get_by_text("most relevant")).to_be_visible()
    expect(phone.get_by_role("checkbox", name="Pottery")).to_be_checked()


def test_every_refusal_is_in_the_pages_language_and_names_its_field(console, folder):
    approve(folder, offer(folder, "Likes tea.").id, NOW)
    unsure = {"id": 2, "revision": offer(folder, "A castle.", category="unsure").revision}
    paste = {"text": "User: a\nClaude: b", "block": "1"}
    page, base = console.device(), f"/r/{folder.name}"
    shown = page.post(f"{base}/prune/split", data=paste).json()["html"]["blocks"]
    paste |= dict(re.findall(r'name="(seen|count)" value="(\w+)"', shown))
    refused = [
        ("memory/approve", unsure, "category"),
        ("memory/approve", {"id": 1}, None),
        ("memory/approve", {"id": 2, "revision": "old"}, None),
        ("memory/reject", {"id": 9}, None),
        ("memory/amend", unsure | {"content": " "}, "content"),
        ("memory/amend", unsure | {"title": "x" * 5000}, "title"),
        ("memory/amend", unsure | {"scope": KEY}, "scope"),
        ("memory/amend", unsure | {"expires": "01/02/2027"}, "expires"),
        ("confirmed/edit", {"id": 9}, None),
        ("confirmed/forget", {"id": 1, "revision": "old"}, None),
        ("write", {}, None),
        ("collate", {"keywords": "absent"}, "keywords"),
        ("prune/split", {}, "text"),
        ("prune/split", {"session": "gone"}, "session"),
        ("prune", paste, "agenda"),
        ("compose", {"agenda": "x" * 20_000}, "agenda"),
        ("compose", {"keywords": "鍋"}, "keywords"),
        ("compose", {"strata": "gone.md"}, None),
        ("distill", {}, None),
        ("diary/edit", {"id": "d9", "text": "a"}, None),
        ("strata/gone.md", None, None),
        ("collate?keywords=、", None, "keywords"),
        ("chat/live?before=t9", None, None),
        *((f"detail?id={name}", None, None) for name in ("t9", "m9", "c9", "d9", "m1&page=9")),
    ]
    console.config["language"] = "ja"
    console.write_config()
    try:
        for path, form, field in refused:
            answer = page.request("GET" if form is None else "POST", f"{base}/{path}", data=form)
            told = answer.json()
            assert answer.is_client_error, path
            assert (told.get("field"), told.get("detail")) == (field, None), (path, told)
            assert not re.search("[a-z]{2}|`", told["error"]), (path, told)
    finally:
        console.config["language"] = "en"
        console.write_config()
