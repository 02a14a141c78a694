"""Cards, Stop and the queue in a phone's browser, with the real agents behind them."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.service.agents.talk import given, start
from tests.support.site import until

pytestmark = pytest.mark.agent

LONG = "\n".join(f"touch made-{number}" for number in range(70))
COLOURS = [{"label": "赤", "description": "warm"}, {"label": "Blue", "description": "cool"}]
OWN_WORDS = "どちらでもなく、緑にして"


def question(text, **more):
    return {"question": text, "header": "Pick", "multiSelect": False, "options": COLOURS, **more}


def tool(name, **arguments):
    return f"[[tool {name} {json.dumps(arguments, ensure_ascii=False)}]]"


def keyword_tool(name, **arguments):
    return f"TOOL:{name} {json.dumps(arguments, ensure_ascii=False)}"


class Talk:
    def __init__(self, site, stub, page):
        self.site, self.stub, self.page = site, stub, page
        self.card = page.locator(".dialog")

    def say(self, text):
        box = self.page.get_by_role("textbox", name="Message")
        box.fill(text)
        self.page.get_by_role("button", name="Send", exact=True).tap()
        expect(box).to_have_value("")

    def tap(self, name):
        with self.page.expect_response("**/answer") as posted:
            self.card.get_by_role("button", name=re.compile(rf"^{name}\b")).first.tap()
        assert posted.value.ok, posted.value.text()

    def write(self, words):
        self.card.get_by_role("textbox").fill(words)
        self.tap("Answer")

    def model_hears(self, *texts):
        until(lambda: all(text in given(self.stub.requests()[-1]) for text in texts), texts)
        self.rests()

    def rests(self):
        expect(self.card).to_have_count(0)
        self.site.wait_for("idle")

    def stop(self, hang):
        before = len(self.stub.requests())
        self.say(hang)
        until(lambda: self.stub.requests()[before:], "the request")
        self.page.get_by_role("button", name="Stop").tap()
        expect(self.page.locator("#toast")).to_have_text("Stopped.")
        expect(self.page.locator("#doings")).to_have_text("Interrupted")
        self.site.wait_for("idle")


@pytest.fixture
def talk_to(site, house, new_page):
    def talk_to(agent, *flags):
        stub = house(agent, *flags)
        start(site)
        until(site.listens, "the console's start")
        page = new_page(site)
        page.goto("/r/main")
        return Talk(site, stub, page)

    return talk_to


@pytest.mark.parametrize("agent", ["claude", "claude-2.0"])
def test_claude_codes_commands_edits_and_questions_are_answered_from_cards(site, talk_to, agent):
    talk = talk_to(agent, "--permission-mode", "default")

    talk.say(f"[[bash {LONG}]]")
    expect(talk.card.locator("pre").first).to_have_text(LONG)
    expect(talk.card.get_by_role("heading")).to_be_in_viewport()
    expect(talk.page.locator(".terminal")).to_be_hidden()
    talk.tap("Allow")
    until((site.work / "made-69").exists, "the command")
    talk.rests()

    quoting = "cat > refused <<END\n$ touch allowed\nEND"
    talk.say(f"[[bash touch allowed]][[bash {quoting}]]")
    expect(talk.card.locator("> pre:not(.drawn)")).to_have_text("touch allowed")
    talk.tap("Allow")
    expect(talk.card.locator("> pre:not(.drawn)")).to_have_text(quoting)
    talk.tap("Refuse")
    talk.rests()

    notes = site.work / "notes.txt"
    notes.write_text("one\ntwo\n")
    edit = tool("Edit", file_path=str(notes), old_string="two", new_string="<b>二</b>")
    talk.say(tool("Read", file_path=str(notes)) + edit)
    expect(talk.card.locator(".diff del")).to_have_text("two")
    expect(talk.card.locator(".diff ins")).to_have_text("<b>二</b>")
    talk.write("漢数字はやめて")
    talk.model_hears("漢数字はやめて")
    assert notes.read_text() == "one\ntwo\n"
    assert not (site.work / "refused").exists()

    asked = [question("どの色？"), question("Which else?", multiSelect=True)]
    talk.say(tool("AskUserQuestion", questions=asked))
    expect(talk.card.locator(".content")).to_have_text("どの色？")
    talk.write(OWN_WORDS)
    expect(talk.card.locator(".content")).to_have_text("Which else?")
    talk.card.get_by_label("Blue").check()
    talk.write("紫も")
    talk.tap("Submit answers")
    talk.model_hears(OWN_WORDS, "Blue, 紫も")

    talk.stop("[[hang]] Claude Code 2.1 puts this back in its box.")


def test_words_on_a_plan_that_fills_the_screen_reach_the_model(talk_to):
    talk = talk_to("claude", "--permission-mode", "plan")
    plan = "".join(f"{number}. Step {number}\n" for number in range(1, 60))
    written = tool("Write", file_path="{found}", content=plan)
    talk.say(r'[[find (/[^ "]*/plans/[\w-]+\.md)]]' + written + tool("ExitPlanMode"))
    expect(talk.card.locator(".prose li")).to_have_count(59)
    talk.write(words := "Please make it shorter. " * 8 + "Thanks.")
    talk.model_hears(words)


def test_a_turn_is_stopped_a_queued_message_changed_and_a_failed_one_tried_again(site, talk_to):
    talk = talk_to("claude", "--permission-mode", "default")
    page = talk.page
    talk.say("[[slow 200]]")
    talk.say("Never mind this.")
    talk.say("A frist draft.")
    expect(page.locator(".waits > small")).to_have_text(
        ["It will be sent when this turn ends.", "It will be sent after the one above."]
    )
    page.get_by_role("button", name="Cancel").first.tap()
    expect(page.locator(".waits")).to_have_count(1)
    page.get_by_role("link", name="Edit").tap()
    page.get_by_label("Message").fill("A second draft.")
    page.get_by_role("button", name="Save").tap()
    expect(page.locator(".waits")).to_contain_text("A second draft.")
    page.get_by_role("button", name="Stop").tap()
    talk.model_hears("A second draft.")
    assert not any(text in given(talk.stub.requests()[-1]) for text in ("Never mind", "frist"))

    talk.stub.script(default="[[http 400]]")
    talk.say("This one fails.")
    expect(page.locator(".failure")).to_contain_text(
        re.compile(r"failed\s+Prompt is too long.*send a \w")
    )
    talk.stub.script(default="[[say Now it works.]]")
    page.get_by_role("button", name="Try again").tap()
    expect(page.locator(".reply").last).to_have_text("Now it works.")
    expect(page.locator(".failure")).to_have_count(0)

    talk.stub.script(default="[[http 400]]")
    talk.say('Use password = "hunter2hunter2x" there.')
    page.get_by_role("button", name="Try again").tap()
    expect(page.locator("#toast")).to_contain_text("held a secret")


def test_codex_is_answered_and_stopped(site, talk_to):
    talk = talk_to("codex")
    escalated = {"sandbox_permissions": "require_escalated", "justification": "It writes."}
    talk.say(keyword_tool("exec_command", cmd=LONG, **escalated))
    expect(talk.card.locator("pre").first).to_have_text(LONG)
    talk.tap("Allow")
    until((site.work / "made-69").exists, "the command")
    talk.rests()

    outside = "/var/empty/notes.txt"
    lines = "".join(f"+line {number}\n" for number in range(12))
    patch = f"*** Begin Patch\n*** Add File: {outside}\n{lines}*** End Patch"
    talk.say(keyword_tool("exec_command", cmd=f"apply_patch <<'END'\n{patch}\nEND"))
    expect(talk.card.locator(".diff ins")).to_have_count(12)
    talk.tap("Refuse")
    talk.rests()

    talk.say("ESCALATE")
    expect(talk.card.get_by_role("heading")).to_have_text("Run this command?")
    talk.write("ファイルは作らないで")
    talk.model_hears("ファイルは作らないで")
    assert not (site.work / "escalated.txt").exists()

    talk.stop("HANG")

    site.talk("/plan", command=True)
    asked = {"id": "a", "header": "Pick", "question": "どの色？", "options": COLOURS}
    talk.say(keyword_tool("request_user_input", questions=[asked]))
    expect(talk.card.locator(".content")).to_have_text("どの色？")
    talk.write(OWN_WORDS)
    talk.model_hears(OWN_WORDS)


def test_gemini_cli_is_answered_and_stopped(site, talk_to):
    talk = talk_to("gemini")
    talk.say("RUN:touch allowed")
    expect(talk.card).to_contain_text("touch allowed")
    talk.tap("Allow")
    until((site.work / "allowed").exists, "the command")
    talk.rests()

    talk.say(keyword_tool("run_shell_command", command=LONG))
    expect(talk.card).to_contain_text("first 44 lines hidden")  # once its layout has settled
    expect(talk.card).to_contain_text("shows only a part")
    talk.tap("Refuse")
    talk.rests()
    assert not (site.work / "made-0").exists()

    named = {"question": "Its name?", "header": "Name", "type": "text"}
    asked = [question("どの色？", type="choice", multiSelect=True), named]
    talk.say(keyword_tool("ask_user", questions=asked))
    talk.card.get_by_label("Blue").check()
    talk.tap("Answer")
    expect(talk.card).to_contain_text("Its name?")
    talk.write(OWN_WORDS)
    talk.tap("Submit")
    talk.model_hears(OWN_WORDS, '\\"Blue\\"')

    talk.stop("HANG")
