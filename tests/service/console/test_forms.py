"""What every form gets: kept text, no overwriting, one effect for a repeat, and plain refusals."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from nezuban.app.settings import set_keys
from nezuban.config.load import load_config
from nezuban.console import tokens
from nezuban.console.database import open_console
from nezuban.control.client import DaemonClient
from nezuban_memory.distillation.profile import edit_layer, read_profile
from nezuban_memory.ledger import candidates, confirmed
from nezuban_memory.ledger.entries import Wording
from nezuban_memory.persona import read_persona, write_persona
from nezuban_memory.prompts.templates import load_templates
from tests.service.console.browsing import ConsoleSite
from tests.service.console.distilled import add_companion
from tests.support.engine import ScriptedEngine

NTFY = "http://127.0.0.1:{port}/secret-topic"


@pytest.fixture(scope="module")
def engine():
    with ScriptedEngine() as made:
        yield made


@pytest.fixture(scope="module")
def console(tmp_path_factory, engine):
    made = ConsoleSite(tmp_path_factory.mktemp("console"))
    made.env["NEZUBAN_OTHER_KEY"] = "plainword"
    made.configure()
    add_companion(made, engine)
    made.config["residents"]["other"] = {"agent": "none"}
    made.config["engines"]["keyed"] = engine.table(key_env="NEZUBAN_OTHER_KEY")
    try:
        yield made.open()
    finally:
        made.close()


@pytest.fixture(autouse=True)
def _same_config(console):
    before = console.home.config.read_text()
    yield
    console.home.config.write_text(before)


def config(console):
    return load_config(console.home, thorough=False)


def form(page, action):
    return page.locator(f'form[action$="{action}"]')


def press(within, name):
    within.get_by_role("button", name=name, exact=True).tap()


def save(page, within):
    with page.expect_event("load"):
        press(within, "Save")


def unfold(field):
    field.evaluate("at => { for (; at; at = at.parentElement) if ('open' in at) at.open = true }")
    return field


def lose_next_answer(page, path):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(f"**{path}", lose, times=1)


def layers(console):
    return {each.name: each.text for each in read_profile(console.folder("hana")).layers}


def strata(console):
    return set(console.folder("other").strata.glob("*.md"))


def test_saving_one_editor_keeps_the_text_of_another_until_it_is_discarded(phone, console):
    phone.goto("/r/hana/profile")
    style, background = phone.locator("#style"), phone.locator("#background")
    unfold(style.locator("textarea")).fill("短く話す。")
    unfold(background.locator("textarea")).fill("<b>灯台守</b>\nTwo lines.")
    save(phone, style)

    assert layers(console)["style"] == "短く話す。"
    expect(style.locator(".form-note")).to_have_count(0)
    expect(background.locator("textarea")).to_have_value("<b>灯台守</b>\nTwo lines.")
    expect(background.get_by_text("Not saved yet.")).to_be_visible()
    press(background, "Discard")
    assert phone.evaluate("localStorage.length") == 0
    expect(background.locator("textarea")).to_have_value(layers(console)["background"])


def test_saving_one_prompt_keeps_another_in_a_folded_group(phone, console):
    phone.goto("/r/other/prompts")
    first, second = (phone.locator(f"[aria-label={key}]") for key in ("rules", "chat_rules"))
    unfold(first).fill("Be brief.")
    unfold(second).fill("Be kind.")
    save(phone, phone.locator("form", has=first))

    expect(second).to_be_visible()
    expect(second).to_have_value("Be kind.")
    assert load_templates(console.folder("other")).texts["rules"] == "Be brief."


def test_kept_text_is_shown_beside_a_value_that_was_saved_meanwhile(phone, console):
    phone.goto("/r/hana/profile")
    card = phone.locator("#personality")
    unfold(card.locator("textarea")).fill("Mine.")
    edit_layer(console.folder("hana"), "personality", "<i>Newer.</i>")
    phone.reload()

    expect(card.locator("textarea")).to_have_value("Mine.")
    expect(card.locator(".conflict samp")).to_have_text("<i>Newer.</i>")
    press(card, "Use this")
    expect(card.locator("textarea")).to_have_value("<i>Newer.</i>")
    expect(card.locator(".form-note")).to_have_count(0)


def test_a_secret_is_never_stored_and_is_not_cleared_without_asking(phone, console):
    phone.goto("/settings")
    alerts = form(phone, "/settings/alerts")
    alerts.locator("[name=ntfy]").fill(NTFY.format(port=console.port))
    alerts.locator("[name=spacing]").fill("7m")
    alerts.locator("[name=link]").check()
    assert "secret-topic" not in phone.evaluate("JSON.stringify([localStorage, sessionStorage])")
    phone.locator("[name=timezone]").fill("Asia/Tokyo")
    with phone.expect_event("dialog") as asked:
        save(phone, form(phone, "/settings"))

    assert "what you typed in another field is lost" in asked.value.message
    expect(alerts.locator("[name=spacing]")).to_have_value("7m")
    expect(alerts.locator("[name=link]")).to_be_checked()
    expect(alerts.locator("[name=ntfy]")).to_have_value("")


def test_a_paste_outlasts_its_preview_and_a_reload(phone):
    phone.goto("/r/other/prune")
    phone.locator("[name=text]").fill("One.\n\nTwo.")
    phone.locator('[formaction$="/split"]').tap()
    phone.locator("[name=agenda]").fill("Go on.")
    phone.reload()

    expect(phone.locator("[name=text]")).to_have_value("One.\n\nTwo.")
    phone.locator('[formaction$="/split"]').tap()
    expect(phone.locator("[name=agenda]")).to_have_value("Go on.")


def test_approve_does_not_pass_over_an_amendment_that_is_folded_away(phone, console):
    folder, now = console.folder("other"), datetime.now(UTC)
    candidates.propose(folder, Wording(content="Old words.", category="user"), now)
    phone.goto("/r/other/memory")
    content = phone.locator("[name=content]")
    unfold(content).fill("New words.")
    content.evaluate("field => (field.closest('details').open = false)")
    press(phone, "Approve")

    expect(phone.locator("#toast")).to_contain_text("Save or discard them first")
    expect(content).to_be_visible()
    assert candidates.count_pending(folder) == 1
    press(phone, "Save")
    expect(phone.locator(".content")).to_have_text("New words.")
    expect(phone.locator(".form-note")).to_have_count(0)
    press(phone, "Approve")
    expect(phone.locator(".entry")).to_have_count(0)
    assert "New words." in repr(confirmed.list_confirmed(folder, now))


def redraw(page, html):
    """As a live stream does."""
    script = """async (html) => {
        const { src } = document.querySelector("script[src$='forms.js']");
        if (!window.all) document.querySelector("main").innerHTML = "<div id=all></div>";
        (await import(src.replace("forms.js", "page.js"))).swap("all", html);
    }"""
    page.evaluate(script, html)


def editor(heading):
    return (
        f'<details><summary>{heading}</summary><form method="post" action="/edit">'
        '<input type="hidden" name="id" value="1"><textarea name="text">ac</textarea>'
        "</form></details>"
    )


def test_a_redraw_keeps_the_text_the_caret_and_a_word_being_converted(phone):
    phone.goto("/personas")
    redraw(phone, editor("First"))
    unfold(phone.locator("textarea")).press("End")
    phone.keyboard.press("ArrowLeft")
    phone.keyboard.type("b")
    redraw(phone, editor("Second"))
    phone.keyboard.type("2")
    expect(phone.locator("textarea")).to_have_value("ab2c")

    ime = phone.context.new_cdp_session(phone)
    ime.send("Input.imeSetComposition", {"text": "ひ", "selectionStart": 1, "selectionEnd": 1})
    redraw(phone, editor("Third"))
    ime.send("Input.insertText", {"text": "灯"})
    expect(phone.locator("summary")).to_have_text("Third")
    expect(phone.locator("textarea")).to_have_value("ab2灯c")

    redraw(phone, "<p>Gone.</p>")
    redraw(phone, "<p>Still gone.</p>")
    expect(phone.locator(".orphan samp")).to_have_text("ab2灯c")


def test_a_stale_form_writes_only_what_was_changed_and_shows_a_conflict(phone, console):
    phone.goto("/r/main/schedule")
    set_keys(console.home, ["residents", "main"], {"quiet": "11m", "deadline": "5h"})
    phone.locator("[name=deadline]").fill("3h")
    phone.locator("[name=flush_timeout]").fill("9m")
    press(phone, "Save")

    expect(phone.locator(".conflict samp")).to_have_text("5h")
    expect(phone.locator("[name=deadline]")).to_have_value("3h")
    assert config(console).residents["main"].flush_timeout != 540
    save(phone, phone)
    main = config(console).residents["main"]
    assert (main.quiet, main.deadline, main.flush_timeout) == (660, 3 * 3600, 540)
    expect(phone.locator(".form-note")).to_have_count(0)


def test_stale_ticks_and_choices_of_engines_are_left_alone(phone, console):
    phone.goto("/engines")
    set_keys(console.home, ["chat"], {"engine": ["keyed", "local"]})
    set_keys(console.home, [], {"traces": not config(console).traces})
    traces = config(console).traces
    unfold(phone.locator("[name=silence]")).fill("45m")
    phone.locator("[name=summaries]").first.select_option("keyed")
    with phone.context.new_page() as second:
        second.goto("/engines")
        set_keys(console.home, ["chat"], {"engine": ["keyed"]})
        save(second, form(second, "/engines/choose"))
    save(phone, form(phone, "/engines/distill"))

    now = config(console)
    assert (now.chat.engine, now.summaries.engine) == (("keyed",), ("keyed",))
    assert (now.traces, now.distill.silence) == (traces, 45 * 60)


EDITORS = {
    "/r/hana/profile/edit": ({"id": "style"}, lambda site: layers(site)["style"]),
    "/personas/edit": ({"name": "hana"}, lambda site: read_persona(site.folder("hana"))),
    "/r/main/prompts": (
        {"key": "rules"},
        lambda site: load_templates(site.folder()).texts["rules"],
    ),
}


@pytest.mark.parametrize("path", EDITORS)
def test_an_editor_does_not_overwrite_a_newer_text(console, path):
    which, read = EDITORS[path]
    with console.device() as device:
        assert device.post(
            path, data={**which, "text": "Newer.\nYes."}
        ).is_success  # as 0.1.0 posts
        stale = {**which, "_was.text": "Old."}
        untouched = device.post(path, data={**stale, "text": "Old."})
        changed = device.post(path, data={**stale, "text": "Mine."})
        assert (untouched.status_code, changed.status_code) == (200, 409)
        assert changed.json()["conflicts"] == {"text": ["Newer.\nYes."]}
        assert read(console) == "Newer.\nYes."
        device.post(path, data={**which, "_was.text": "Newer.\r\nYes.", "text": "Mine."})
    assert read(console) == "Mine."


def test_a_post_of_the_first_release_leaves_a_newer_box_ticked(console):
    with console.device() as device:
        device.post("/settings/alerts", data={"finished": "on", "_was.finished": ""})
        device.post("/settings/alerts", data={"quiet_hours": "off", "spacing": "2h", "link": "on"})
        alerts = config(console).alerts
        assert (alerts.finished, alerts.link, alerts.spacing) == (True, True, 7200)
        device.post("/settings/alerts", data={"_was.finished": "on"})
    assert not config(console).alerts.finished


def test_a_text_that_was_not_shown_is_not_deleted(console):
    edit_layer(console.folder("hana"), "style", "Newer.")
    with console.device() as device:
        answer = device.post("/r/hana/profile/delete", data={"id": "style", "_was.text": "Old."})

    assert (answer.status_code, layers(console)["style"]) == (409, "Newer.")


def test_of_saves_at_the_same_moment_one_is_taken(console):
    write_persona(console.folder("hana"), "Old.")
    posts = [{"name": "hana", "_was.text": "Old.", "text": f"Text {n}."} for n in range(6)]
    with console.device() as device, ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda data: device.post("/personas/edit", data=data), posts))

    assert sorted(answer.status_code for answer in answers) == [200, *[409] * 5]


def begin_stratum(phone, title):
    phone.goto("/r/other/write")
    phone.locator("[name=title]").fill(title)
    phone.locator("textarea").first.fill(f"About {title}.")
    lose_next_answer(phone, "/write")
    press(phone, "Save")
    expect(phone.locator("#toast")).to_contain_text("did not answer")


def test_a_stratum_is_made_once_after_a_lost_answer_and_a_reload(phone, console):
    before = strata(console)
    begin_stratum(phone, "灯台")
    phone.reload()
    expect(phone.locator("[name=title]")).to_have_value("灯台")
    save(phone, phone)

    assert len(strata(console) - before) == 1
    expect(phone.locator("main")).to_contain_text("About 灯台.")
    assert phone.evaluate("localStorage.length") == 0


def test_a_repeat_with_other_words_says_that_the_first_went_through(phone, console):
    before = strata(console)
    begin_stratum(phone, "Tides")
    phone.locator("textarea").first.fill("Other words.")
    press(phone, "Save")

    expect(phone.locator("#toast")).to_contain_text("earlier try went through")
    assert len(strata(console) - before) == 1
    save(phone, phone)
    assert len(strata(console) - before) == 2


def test_a_token_is_made_once_and_its_secret_is_not_kept(console):
    data, key = {"name": "Once", "scope": "status", "_clears": "1"}, {"Form-Key": "k"}
    with console.device() as device, ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(device.post, "/devices/token", data=data, headers=key) for _ in "abc"]
        answers = [call.result().json() for call in calls]

    (html,) = (answer["html"] for answer in answers if answer["html"])
    secret = re.search(r'id="token">([^<]+)', html["secret"])[1]
    assert [each.name for each in tokens.list_holders(console.home)].count("Once") == 1
    assert sum("cannot be shown again" in answer["say"] for answer in answers) == 2
    assert not any(secret.encode() in f.read_bytes() for f in console.home.root.glob("console.db*"))


def test_a_refusal_spends_no_key_and_a_try_that_was_cut_short_is_not_repeated(console):
    data, key = {"name": "twin", "kind": "ollama"}, {"Form-Key": "k"}
    with console.device() as device:
        assert device.post("/engines/add", data=data, headers=key).status_code == 400
        data["model"] = "small"
        assert device.post("/engines/add", data=data, headers=key).is_success
        assert device.post("/engines/add", data=data, headers=key).is_success
        with open_console(console.home) as conn:  # as if the console had been killed meanwhile
            conn.execute("UPDATE receipts SET answer = NULL WHERE token = ?", (device.holder.id,))
        answer = device.post("/engines/add", data=data, headers=key).json()

    assert answer["spent"]
    assert "may have gone through" in answer["error"]


WRONG = [
    ("/settings", "timezone", "Tokio", {}),
    ("/settings/alerts", "ntfy", "not an address", {}),
    ("/settings/alerts", "quiet_hours", "night", {}),
    ("/settings/alerts", "spacing", "5", {}),
    ("/r/main/schedule", "schedule", "25:00", {}),
    ("/r/main/schedule", "schedule", "a b c d e", {}),
    ("/r/main/schedule", "flush_timeout", "soon", {}),
    ("/r/main/schedule", "context_limit", "170%", {}),
    ("/r/main/schedule", "on_unconfirmed", "other", {}),
    ("/engines/add", "name", "two words", {"kind": "ollama", "model": "m"}),
    ("/engines/add", "name", "", {"kind": "ollama", "model": "m"}),
    ("/engines/add", "model", "", {"kind": "ollama", "name": "new"}),
    ("/engines/add", "url", "", {"kind": "openai", "name": "new", "model": "m"}),
    ("/engines/edit", "url", "nowhere", {"name": "local"}),
    ("/engines/edit", "context", "100", {"name": "local"}),
    ("/engines/edit", "timeout", "0s", {"name": "local"}),
    ("/engines/test", "retries", "-1", {"name": "local"}),
    ("/engines/test", "url", "nowhere", {"name": "local"}),
    ("/engines/distill", "merge", "0s", {}),
    ("/engines/distill", "least_chunks", "0", {}),
    ("/personas/create", "name", "a/b", {}),
    ("/personas/create", "name", "main", {}),
    ("/personas/edit", "text", " ", {"name": "hana"}),
    ("/r/hana/profile/edit", "text", "長" * 900, {"id": "style"}),
    ("/r/main/prompts", "text", "{nothing}", {"key": "rules"}),
    ("/r/main/prompts", "text", "No file.", {"key": "flush"}),
    ("/r/other/compose", "keywords", "nowhere", {"agenda": "Go on."}),
]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_refusal_is_in_the_language_of_the_page_and_points_at_its_field(console, language):
    set_keys(console.home, [], {"language": language})
    with console.device() as device:
        assert device.post("/personas/edit", data={"name": "hana", "text": "Calm."}).is_success
        for path, field, value, rest in WRONG:
            answer = device.post(path, data={field: value, **rest}).json()
            assert (answer.get("field"), answer.get("detail")) == (field, None), (path, answer)
            assert answer["error"].endswith("。") == (language == "ja"), answer
            assert not re.search(r"config\.toml|`|--|[a-z]_[a-z]|\[", answer["error"]), answer


def test_the_page_puts_the_label_before_a_refusal(phone, console):
    set_keys(console.home, [], {"language": "ja"})
    phone.goto("/r/main/schedule")
    phone.locator("[name=quiet]").fill("しばらく")
    press(phone, "保存")

    expect(phone.locator("#toast")).to_contain_text("離席とみなす時間: 30秒、10分")
    expect(phone.locator("[aria-invalid=true]")).to_have_value("しばらく")


@pytest.mark.parametrize("key", ["quiet", "schedule"])
def test_a_fault_that_was_in_the_file_is_not_laid_on_a_field(console, key):
    with console.device() as device:
        device.get("/settings")  # the console goes on with the last good config that it saw
        with console.home.config.open("a") as file:
            file.write(f'\n[residents.broken]\nagent = "none"\n{key} = "soon"\n')
        answer = device.post("/r/main/schedule", data={"quiet": "7m"}).json()

    assert "field" not in answer
    assert "config.toml has an error" in answer["error"]
    assert "residents.broken" in answer["detail"]


def test_an_engine_is_tested_with_the_values_on_the_screen(phone, console):
    before = console.home.config.read_text()
    phone.goto("/engines")
    card = phone.locator("#engine-local")
    with ScriptedEngine() as second:
        url = second.table(config(console).engines["local"].kind)["url"]
        unfold(card.locator("[name=url]")).fill(url)
        card.locator("[name=model]").fill("unsaved")
        press(card, "Test")
        expect(phone.locator("#toast")).to_contain_text("local answered")
        assert [call.body["model"] for call in second.calls()] == ["unsaved"]

    assert console.home.config.read_text() == before
    phone.reload()
    expect(card.locator("[name=url]")).to_have_value(url)


def test_a_key_never_goes_to_an_address_on_the_screen(console, engine):
    with console.device() as device, ScriptedEngine() as second:
        data = {"name": "keyed", "model": "with-key", "url": second.table()["url"]}
        assert device.post("/engines/test", data=data).is_success
        stale = device.post("/engines/test", data=data | {"_was.url": engine.table()["url"]})

        assert (stale.status_code, second.calls()) == (409, [])
    assert engine.calls()[-1].body["model"] == "with-key"


def test_the_paused_tile_leads_to_resume(phone, console):
    daemon = DaemonClient(console.home)
    daemon.pause("main", None, one_slot=False)
    phone.goto("/")
    phone.get_by_role("link", name="Paused").tap()
    expect(phone.locator("#paused")).to_contain_text("Nights are paused")
    press(phone, "Resume nights")

    expect(phone.locator("#paused")).to_have_text("Nights are on schedule again.")
    assert not any(each.paused for each in daemon.status().residents)
