"""Photos and files from the page, the API and the command line."""

import re
import socket
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from nezuban.control.client import DaemonClient
from nezuban_memory.archive.attachments import LARGEST
from nezuban_memory.companion.conversation import history
from nezuban_supervisor.rollover.state import Order
from tests.memory.talk import Talk
from tests.service.console.distilled import add_companion
from tests.support.engine import ScriptedEngine
from tests.support.images import images_in, is_upright, photo, screenshot
from tests.support.site import until

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
PASTE = """([bytes]) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
  document.querySelector(".composer textarea").dispatchEvent(event);
}"""


def pick(page, files):
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.locator("#pick").set_input_files(chosen)


def send(page, text=""):
    page.locator(".composer textarea").fill(text)
    page.locator(".composer > button").tap()


def upload(api, content, headers=None, **query):
    query = {"resident": "main", **query}
    return api.post("/api/v1/attachments", params=query, content=content, headers=headers)


def names_in(folder):
    return sorted(path.name.partition("-")[2] for path in folder.glob("*"))


@pytest.mark.agent
def test_an_iphones_photo_reaches_claude_codes_model_and_shows_in_the_talk(claude_console, api):
    page = claude_console
    pick(page, {"IMG_0001.HEIC": photo()})
    send(page, "この窯、どう思う？")

    request = until(api.requests)[0]
    [image] = images_in(request)
    assert (image.format, is_upright(image)) == ("JPEG", True)
    bubble = page.locator("#turns .said")
    expect(bubble).to_have_text("この窯、どう思う？")
    expect(bubble.get_by_alt_text("IMG_0001.jpg")).to_have_js_property("naturalHeight", 640)
    expect(page.locator("#tray li")).to_have_count(0)
    page.goto(f"/r/main/detail?id={page.locator('article').last.get_attribute('id')}&q=窯")
    expect(page.get_by_alt_text("IMG_0001.jpg")).to_be_visible()
    expect(page.locator(".said mark")).to_have_text("窯")


def test_files_outlast_a_reload_the_queue_and_a_rollover(site, new_page):
    site.configure()
    site.open()
    site.talk("/ask", command=True, then="blocked")
    page = new_page(site)
    page.goto("/r/main")
    page.evaluate(PASTE, [list(screenshot())])
    pick(page, {"<b onclick=x>.svg": SVG, "unwanted.txt": b"no"})
    expect(page.locator("#tray li[aria-busy=false]")).to_have_count(3)
    page.locator("#tray button").last.tap()

    page.reload()
    expect(page.locator("#tray li")).to_have_count(2)
    send(page)

    expect(page.locator(".said.queued img")).to_have_js_property("naturalWidth", 120)
    DaemonClient(site.home).roll_over("main", Order())
    site.press("1")
    assert site.ended("manual")["briefed"]
    expect(page.locator("#turns .said img")).to_have_js_property("naturalWidth", 120)
    assert "image.png" in "".join(site.screen().split())  # of the new agent
    with page.expect_download() as download:
        page.locator("#turns .said").get_by_text("b_onclick_x.svg").tap()
    assert download.value.path().read_bytes() == SVG
    assert names_in(site.folder().attachments) == ["b_onclick_x.svg", "image.png"]
    page.reload()
    expect(page.locator("#tray li")).to_have_count(0)


def test_a_message_waits_for_its_upload_and_stays_if_that_fails(console, phone):
    held = []
    phone.route(re.compile(r"/attachments\?name=[^&]*$"), lambda route: held.append(route))  # noqa: PLW0108
    phone.goto("/r/main")

    def send_with_upload_held():
        pick(phone, {"late.txt": b"late"})
        send(phone, "With the late file.")
        until(lambda: phone.locator("#tray li").count() and held, "the upload")
        return held.pop()

    send_with_upload_held().abort()
    expect(phone.locator("#toast")).to_contain_text("did not arrive whole")
    expect(phone.locator(".composer textarea")).to_have_value("With the late file.")

    send_with_upload_held().continue_()
    bubbles = phone.locator("#turns .said", has_text="With the late file.")
    expect(bubbles.locator("a")).to_have_text("late.txt")
    expect(bubbles).to_have_count(1)


def test_a_refusal_is_japanese_on_a_japanese_page_and_keeps_the_text(site, new_page):
    site.config["language"] = "ja"
    site.configure()
    page = new_page(site.open())
    page.goto("/r/main")
    toast, video = page.locator("#toast"), site.root / "動画.mov"
    with video.open("wb") as file:
        file.truncate(LARGEST + 1)

    page.locator("#pick").set_input_files(video)
    expect(toast).to_contain_text("動画.mov は上限の 50 MB を超えています")
    pick(page, {"壊れた.jpg": b"not a photo"})
    expect(toast).to_contain_text("壊れた.jpg は画像として読めません")
    pick(page, {"メモ.txt": b"text"})
    expect(page.locator("#tray li[aria-busy=false]")).to_have_count(1)
    next(site.folder().uploads.iterdir()).unlink()
    send(page, "これを見て")
    expect(toast).to_contain_text("メモ.txt がもう残っていないため")
    expect(page.locator(".composer textarea")).to_have_value("これを見て")


def test_a_send_from_earlier_turns_goes_to_the_newest(console, phone):
    talk = Talk(console.root, "earlier", datetime(2020, 1, 1, tzinfo=UTC))
    talk.turn("An old turn.").turn("Another.").into(console.folder())
    turn = console.json("search", "-r", "main", "Another")["hits"][0]["id"]
    phone.goto(f"/r/main?before={turn}")
    send(phone, "From an earlier page.")
    expect(phone.locator("#turns .said").last).to_have_text("From an earlier page.")
    expect(phone.locator(".composer textarea")).to_have_value("")


def test_a_shortcut_that_is_repeated_sends_its_photo_once(console):
    api = console.api("send")
    assert upload(console.api("status"), b"x").status_code == 403

    def run_shortcut():
        shared = [(photo(), "IMG 7", "image/heic"), (b"%PDF-", "領収書", "application/pdf")]
        lines = [
            upload(api, content, {"Content-Type": kind}, name=name).json()["reference"]
            for content, name, kind in shared
        ]
        body = {"resident": "main", "text": "\n".join(["Shared.", *lines])}
        return api.post("/api/v1/send", json=body, headers={"Idempotency-Key": "k"})

    assert [run_shortcut().status_code for _ in range(2)] == [200, 200]
    console.run("send", "main", "After sharing.", "--queue")
    console.wait_to_see("you: After sharing.")
    assert console.screen().count("you: Shared.") == 1
    assert {"IMG_7.jpg", "領収書.pdf"} <= set(names_in(console.folder().attachments))


def test_a_wrong_upload_is_explained(console):
    api = console.api("send")
    form = api.post("/api/v1/attachments?resident=main", files={"file": b"x"})
    for answer, words in [
        (form, "whole body"),
        (upload(api, b""), "it is empty"),
        (upload(api, b"x", resident="other"), "no agent"),
        (upload(api, (bytes(LARGEST // 2) for _ in range(3))), "limit of 50 MB"),
    ]:
        assert (answer.status_code, words in answer.json()["error"]) == (400, True)


def test_an_upload_is_on_disk_as_it_arrives_and_one_that_is_cut_off_leaves_nothing(console):
    uploads, token = console.folder().uploads, console.api("send").headers["Authorization"]
    head = (
        f"POST /api/v1/attachments?resident=main HTTP/1.1\r\nHost: 127.0.0.1:{console.port}\r\n"
        f"Authorization: {token}\r\nContent-Length: 9000000\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", console.port)) as connection:
        connection.sendall(head.encode() + bytes(6_000_000))
        until(lambda: sum(path.stat().st_size for path in uploads.glob(".*")) > 5_000_000)
    until(lambda: not list(uploads.glob(".*")), "the removal of the part")


def test_only_a_converted_image_is_served_to_be_shown(console):
    device = console.device()

    def served(name, content):
        stored = device.post("/r/main/attachments", params={"name": name}, content=content).json()
        headers = device.get(f"/r/main/attachments/{quote(stored['stored'])}").headers
        assert device.get(f"/r/other/attachments/{quote(stored['stored'])}").status_code == 404
        return headers["content-type"], headers["content-disposition"].partition(";")[0]

    for name in ("a.svg", "頁.html", "a.js"):
        assert served(name, SVG) == ("application/octet-stream", "attachment")
    assert served("a.html", screenshot() + SVG) == ("image/png", "inline")
    assert device.get("/r/main/attachments/..%2F..%2Farchive.db").status_code == 404


def test_the_command_line_sends_a_file_alone_and_keeps_none_that_was_refused(site):
    site.configure_pane_only()
    site.start()
    (site.work / "a b.txt").write_text("text")
    attach, kept = ("--attach", "a b.txt"), site.folder().attachments

    assert "nothing to send" in site.run("send", status=2).stderr
    assert "does not exist" in site.run("send", "--attach", "none", status=2).stderr
    assert "limit is 10" in site.run("send", *attach * 11, status=2).stderr
    assert "to a command" in site.run("send", "/ask", "--command", *attach, status=2).stderr
    site.talk("/ask", command=True, then="blocked")
    site.run("send", *attach, status=3)
    assert names_in(kept) == []

    site.press("1")
    site.run("send", "main", "--queue", *attach)
    path = until(lambda: next(kept.glob("*-a_b.txt"), None))
    until(lambda: f"you:[attached:{path}]" in "".join(site.screen().split()), "the path")


def test_a_message_to_a_companion_by_the_api_is_answered_once(site):
    with ScriptedEngine() as engine:
        add_companion(site, engine)
        site.open()
        api, [name] = site.api("send"), site.config["residents"]
        for _ in range(2):
            answer = api.post("/api/v1/send", json={"text": "Hi"}, headers={"Idempotency-Key": "k"})
            assert answer.json() == {"sent": True, "queued": False}

        def roles():
            return [each.role for turn in history(site.folder(name), 9) for each in turn.messages]

        until(lambda: roles() == ["person", "agent"], "the reply")
