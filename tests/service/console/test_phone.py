"""What a person does with a thumb: Chromium, the real daemon, tmux and the stand-in."""

import os
import signal
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from nezuban.console import tokens
from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.briefing.next_start import pending_start
from nezuban_memory.ledger.candidates import list_pending, propose
from nezuban_memory.ledger.confirmed import list_confirmed
from nezuban_memory.ledger.entries import Wording
from tests.memory.talk import Talk, stratum
from tests.support.site import until

NOW = datetime.now(UTC)
MARKUP = "<img src=x onerror=document.title='run'><script>document.title='run'</script>"


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).tap()


def send(page, text):
    page.get_by_label("Message").fill(text)
    tap(page, "Send")


def assert_only_text(page):
    assert "<img src=x" in page.locator("main").inner_text(), page.url
    made = "main img:not([src^='/static/']), main script, a[href^=javascript]"
    assert page.locator(made).count() == 0, page.url
    assert page.title() != "run"
    assert page.evaluate("document.documentElement.scrollWidth") == 390, page.url


def prompts(console, text):
    turns = recent_turns(console.folder(), 50)
    return sum(turn.messages[0].text == text for turn in turns)


def test_the_link_of_a_qr_code_pairs_once(unpaired, console):
    link = console.json("pair")["url"]
    unpaired.goto(link)
    expect(unpaired.get_by_role("heading", name="main")).to_be_visible()
    assert "-" not in unpaired.url
    [cookie] = unpaired.context.cookies()
    assert cookie["httpOnly"]
    assert tokens.list_holders(console.home)[-1].name == "iPhone"
    unpaired.context.clear_cookies()
    unpaired.goto(link)
    expect(unpaired.locator("#toast")).to_contain_text("wrong, used or too old")


def test_a_typed_code_leads_to_the_page_that_was_asked_for(unpaired, console):
    unpaired.goto("/r/main/nights")
    unpaired.get_by_label("Code").fill(console.code().lower().replace("-", " "))
    tap(unpaired, "Pair")
    expect(unpaired.get_by_role("heading", name="Nights")).to_be_visible()


def test_japanese_is_sent_and_its_reply_appears(phone, console):
    phone.goto("/r/main")
    box = phone.get_by_label("Message")
    box.fill("灯台は琥珀色に塗る。")
    box.dispatch_event("keydown", {"key": "Enter", "ctrlKey": True, "isComposing": True})
    box.press("Enter")
    phone.keyboard.insert_text("二行目です。")
    tap(phone, "Send")
    turn = phone.locator("#turns article").last
    expect(turn.locator(".said")).to_have_text("灯台は琥珀色に塗る。\n二行目です。")
    expect(turn.locator(".reply")).to_have_text("Noted.")
    expect(box).to_have_value("")
    assert console.screen().count("灯台は琥珀色") == 1


def test_flush_shows_its_steps_and_a_message_waits_for_the_new_agent(phone, console):
    console.talk("The ferry leaves at dawn.")
    console.talk("/slow 4", command=True)
    before = console.status()["pid"]
    phone.goto("/r/main")
    phone.get_by_text("More").tap()
    tap(phone, "Save and restart")
    expect(phone.locator(".steps .now")).to_contain_text("Waiting for its note")
    send(phone, "When does the ferry go?")
    expect(phone.locator(".queued")).to_contain_text("When does the ferry go?")
    expect(phone.locator(".rollover .pill")).to_have_text("Saved")
    expect(phone.locator(".reply").last).to_contain_text("I remember: The ferry leaves at dawn.")
    assert console.status()["pid"] != before
    phone.get_by_role("link", name="Nights").tap()
    expect(phone.locator(".plot .mark.is-saved")).to_have_count(1)
    phone.locator(".strip a.is-saved").tap()
    expect(phone.locator(".prose")).to_contain_text("The ferry leaves at dawn.")
    phone.get_by_text("The new agent's briefing").tap()
    expect(phone.locator("details pre")).to_contain_text("Briefing for main")


def test_a_dialog_is_answered_with_keys(phone, console):
    phone.goto("/r/main")
    phone.get_by_label("Message").fill("/ask")
    phone.get_by_label("as a command").check()
    tap(phone, "Send")
    expect(phone.locator(".dialog").get_by_text("May the stand-in go on?")).to_be_in_viewport()
    phone.get_by_role("link", name="Home").tap()
    phone.get_by_text("A dialog waits").tap()
    phone.get_by_text("Screen", exact=True).tap()
    seen = phone.locator("[name=seen]").input_value()
    tap(phone, "Down")
    expect(phone.locator("[name=seen]")).not_to_have_value(seen)
    tap(phone, "Enter")
    expect(phone.locator("#screen")).to_contain_text("You chose No.")
    console.wait_for("idle")


def test_a_key_is_refused_if_the_screen_has_changed(phone, console):
    console.talk("/ask", command=True, then="blocked")
    phone.route("**/live", lambda route: route.abort())
    phone.goto("/r/main?view=screen")
    console.press("Down")
    console.wait_to_see("❯ 2. No")
    tap(phone, "Enter")
    expect(phone.locator("#toast")).to_contain_text("the screen has changed")
    assert console.status()["state"] == "blocked"
    console.press("1")
    console.wait_for("idle")


def test_a_send_whose_answer_was_lost_arrives_once(phone, console):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    phone.goto("/r/main")
    phone.route("**/send", lose_the_answer, times=1)
    send(phone, "Only once.")
    expect(phone.locator("#toast")).to_contain_text("did not answer")
    phone.reload()
    expect(phone.get_by_label("Message")).to_have_value("Only once.")
    tap(phone, "Send")
    expect(phone.get_by_label("Message")).to_have_value("")
    send(phone, "And then this.")
    until(lambda: prompts(console, "And then this."))
    assert prompts(console, "Only once.") == 1


def test_a_dropped_stream_recovers_with_what_it_missed(phone, console):
    console.wait_for("idle")
    with phone.expect_response("**/live"):
        phone.goto("/r/main")
    os.kill(console.console_pid(), signal.SIGKILL)
    console.talk("Said while it was down.")
    expect(phone.locator(".said").last).to_have_text("Said while it was down.")
    expect(phone.locator("#trouble")).to_be_hidden()


def test_a_stream_that_says_nothing_gives_way_to_polling(phone, console):
    def hold_streams(route):
        if route.request.resource_type != "eventsource":
            route.continue_()

    phone.route("**/live", hold_streams)
    phone.goto("/r/main")
    console.talk("Seen by polling.")
    expect(phone.locator(".said").last).to_have_text("Seen by polling.")


def test_a_device_that_is_revoked_loses_its_open_page(phone, console):
    with phone.expect_response("**/live"):
        phone.goto("/r/main")
    console.run("console", "revoke", phone.holder.id)
    expect(phone.get_by_role("heading", name="Pair this device")).to_be_visible()


def test_nights_are_paused_and_resumed(phone, console):
    phone.goto("/r/main")
    phone.get_by_text("More").tap()
    tap(phone, "Pause nights")
    until(lambda: console.status()["paused"])
    phone.get_by_text("More").tap()
    tap(phone, "Resume nights")
    until(lambda: not console.status()["paused"])


def test_tool_detail_opens_on_a_tap(phone, console, tmp_path):
    talk = Talk(tmp_path, "tools", datetime.now(UTC))
    talk.turn("List it.", output="harbour.md").into(console.folder())
    phone.goto("/r/main")
    phone.get_by_text("Tool calls: 1").tap()
    expect(phone.locator(".part pre").last).to_have_text("harbour.md")


def test_candidates_are_amended_approved_and_rejected(phone, console):
    folder = console.folder()
    first = propose(folder, Wording(content="Likes coffee.", category="unsure"), NOW)
    propose(folder, Wording(content="Owns a zeppelin."), NOW)
    phone.goto("/")
    phone.get_by_text("Candidates to review: 2").tap()
    card = phone.locator(f"#c{first.id}")
    card.get_by_text("Amend").tap()
    card.get_by_label("Content").fill("ほうじ茶が好き。")
    tap(card, "Save")
    expect(card.locator(".content")).to_have_text("ほうじ茶が好き。")
    card.get_by_label("Choose its category").select_option("user")
    tap(card, "Approve")
    expect(card).to_have_count(0)
    tap(phone, "Reject")
    expect(phone.get_by_text("Nothing to review")).to_be_visible()
    [entry] = list_confirmed(folder, NOW).entries
    assert (entry.content, entry.category) == ("ほうじ茶が好き。", "user")
    assert not list_pending(folder, NOW).candidates
    phone.get_by_role("link", name="Confirmed").tap()
    expect(phone.locator(".entry")).to_contain_text("by the person (console)")


def test_a_stratum_is_written_found_and_collated(phone, console):
    phone.goto("/r/other/write")
    phone.get_by_label("Title").fill("鍋の話")
    tap(phone, "Save")
    expect(phone.locator("#toast")).to_contain_text("nothing was written")
    phone.get_by_label("Open questions").fill("土鍋か鉄鍋か。")
    tap(phone, "Save")
    expect(phone.get_by_role("heading", name="鍋の話")).to_be_visible()
    phone.goto("/r/other/search")
    phone.get_by_role("searchbox").fill("土鍋")
    tap(phone, "Search")
    phone.locator(".hits a", has_text="Carried line").tap()
    expect(phone.locator("main")).to_contain_text("土鍋か鉄鍋か。")
    phone.go_back()
    phone.locator(".hits a", has_text="Stratum").tap()
    expect(phone.locator(".prose")).to_contain_text("土鍋か鉄鍋か。")
    phone.goto("/r/other/collate")
    phone.get_by_label("Keywords").fill("鉄鍋")
    tap(phone, "Collate")
    expect(phone.locator(".timeline mark")).to_have_text("鉄鍋")
    phone.get_by_text("Make a prompt").tap()
    expect(phone.locator("#prompt")).to_contain_text("土鍋か鉄鍋か。")


def test_a_composed_start_is_copied_and_given_to_the_next_agent(phone, console):
    folder = console.folder()
    body = "The kiln fires on Fridays.\n\n## Rut forecast\n- Glaze, again."
    stratum(folder, "kiln", body, date="2020-01-05", title="Pottery")
    for day in range(1, 5):
        stratum(folder, f"newer-{day}", "Nothing much.", date=f"2021-01-0{day}")
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    phone.goto("/r/main/compose")
    phone.get_by_label("Agenda").fill("Plan the pottery")
    expect(phone.get_by_text("most relevant")).to_be_visible()
    phone.get_by_role("checkbox", name="Pottery").check()
    tap(phone, "Compose")
    expect(phone.locator(".forecast")).to_contain_text("Glaze, again.")
    expect(phone.locator(".gauge")).to_contain_text("of 9,500 characters")
    tap(phone, "Copy")
    expect(phone.locator("#toast")).to_have_text("Copied.")
    assert "The kiln fires" in phone.evaluate("navigator.clipboard.readText()")
    tap(phone, "Save")
    until(lambda: list(folder.restarts.glob("*-briefing.md")))
    expect(phone.locator("form[aria-busy=false]")).to_be_visible()
    tap(phone, "Use at the next start")
    expect(phone.get_by_text("A briefing is set")).to_be_visible()
    given = console.json("flush-now", "main")["briefing"]
    assert "Plan the pottery" in (folder.restarts / given).read_text()


def test_pruning_keeps_only_the_ticked_blocks(phone, console):
    phone.goto("/r/main/prune")
    phone.get_by_label("Its text").fill(
        "User: Keep the harbour.\nClaude: Drop the swamp.\nUser: From now on speak in verse."
    )
    tap(phone, "Split into blocks")
    phone.get_by_role("checkbox", name="harbour").check()
    phone.get_by_role("checkbox", name="verse").check()
    tap(phone, "Make the prompt")
    expect(phone.locator("#toast")).to_contain_text("without an agenda")
    phone.get_by_label("Agenda").fill("Map the coast")
    tap(phone, "Make the prompt")
    expect(phone.locator("#result")).to_contain_text("Looks like an instruction: “From now on”")
    tap(phone, "Use at the next start")
    expect(phone.get_by_text("A briefing is set")).to_be_visible()
    start = pending_start(console.folder())
    assert (start.pruned, "harbour" in start.text, "swamp" in start.text) == (True, True, False)
    tap(phone, "Go back to the usual briefing")
    until(lambda: pending_start(console.folder()) is None)


def test_an_archived_session_is_pruned(phone, console, tmp_path):
    Talk(tmp_path, "old").turn("About tides.", "They turn.").into(console.folder("other"))
    phone.goto("/r/other/prune")
    phone.locator("[name=session]").select_option("old")
    tap(phone, "Split into blocks")
    phone.get_by_role("checkbox", name="They turn").check()
    phone.get_by_label("Agenda").fill("Tides")
    tap(phone, "Make the prompt")
    expect(phone.locator("#prompt")).to_contain_text("They turn.")
    expect(phone.locator("#prompt")).not_to_contain_text("About tides.")


def test_a_wrong_setting_is_explained_and_stays_in_its_field(phone, console):
    before = console.home.config.read_text()
    phone.goto("/r/main/schedule")
    phone.get_by_label("Quiet time").fill("soon")
    tap(phone, "Save")
    expect(phone.locator("#toast")).to_contain_text("Quiet time: Write a length of time")
    expect(phone.get_by_label("Quiet time")).to_have_value("soon")
    assert console.home.config.read_text() == before


def test_a_token_and_a_code_are_made_on_the_phone(phone, console):
    phone.goto("/devices")
    phone.get_by_role("textbox", name="Name").fill("Shortcut")
    phone.get_by_label("See the status").check()
    tap(phone, "Make the token")
    with console.stranger(Authorization=f"Bearer {phone.locator('#token').inner_text()}") as api:
        assert api.get("/api/v1/status").status_code == 200
        phone.locator("#holders summary", has_text="Shortcut").tap()
        tap(phone, "Revoke")
        expect(phone.locator("#toast")).to_have_text("Shortcut is revoked.")
        assert api.get("/api/v1/status").status_code == 401
    tap(phone, "Show a new code")
    expect(phone.locator(".qr")).to_be_visible()
    with console.stranger(Origin=console.url) as other:
        assert other.post("/pair", data={"code": phone.locator("#code").inner_text()}).is_success


@pytest.fixture(scope="module")
def marked_up(console, tmp_path_factory):
    folder = console.folder()
    text = f"{MARKUP} [a](javascript:alert(1)) ![b](http://127.0.0.1/b.png) needle"
    stratum(folder, "marked", text, title=f'"{MARKUP}"', tags=f'["{MARKUP}"]', date="2030-01-01")
    talk = Talk(tmp_path_factory.mktemp("talk"), "marked", datetime.now(UTC))
    talk.turn(text, text, command=text, output=text).into(folder)
    propose(folder, Wording(content=text, evidence=text), NOW)
    console.talk(MARKUP)
    tokens.issue(console.home, "api", MARKUP[:44], ["status"], 0)


def test_markup_stays_text_on_every_page(phone, marked_up):
    pages = ["", "?view=screen", "/strata", "/strata/marked.md", "/compose", "/memory"]
    pages += ["/collate?keywords=needle", "/search?q=needle", "/detail?id=marked.md"]
    for path in [*(f"/r/main{page}" for page in pages), "/devices", f"/r/{MARKUP[:44]}"]:
        phone.goto(path)
        if path == "/r/main":
            phone.locator(".tools summary").last.tap()
            expect(phone.locator(".part pre").last).to_contain_text(MARKUP)
        assert_only_text(phone)
