from dataclasses import replace

import pytest

from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.reading import classify
from nezuban_supervisor.screen.rules import Cause, State, load_rules
from tests.supervisor.screen.recorded import PROGRAMS, frames

CLAUDE, OLD_CLAUDE = "claude-2.1.358", "claude-2.0.76"
CODEX, GEMINI, OPENCODE = "codex-0.177.3", "gemini-0.72.0", "opencode-1.19.5"
every_program = pytest.mark.parametrize("program", PROGRAMS)


def readings(program, change=lambda screen: screen):
    recorded = frames(program)
    rules = load_rules(recorded[0].agent)
    return [(frame, classify(rules, change(frame.screen))) for frame in recorded]


def unsafe(read):
    return [frame.name for frame, reading in read if frame.unsafe(reading.state)]


@every_program
def test_at_least_97_in_100_frames_are_read_right(program):
    read = readings(program)
    wrong = [frame.name for frame, reading in read if reading.state is not frame.label]
    assert len(wrong) <= 0.03 * len(read), wrong


@every_program
def test_no_frame_is_read_unsafely(program):
    assert unsafe(readings(program)) == []


@every_program
def test_no_frame_is_read_unsafely_without_its_title(program):
    assert unsafe(readings(program, lambda screen: replace(screen, title=""))) == []


@every_program
def test_a_screen_saved_with_a_bom_and_crlf_reads_the_same(program):
    def resave(screen):
        return replace(screen, raw="\ufeff" + screen.raw.replace("\n", "\r\n"))

    assert readings(program, resave) == readings(program)


@every_program
def test_a_screen_saved_without_escapes_differs_only_where_style_tells_a_hint(program):
    plain = readings(program, lambda screen: Screen(screen.text, screen.title))
    differing = {
        frame.name
        for (frame, styled), (_, unstyled) in zip(readings(program), plain, strict=True)
        if styled.state is not unstyled.state
    }
    assert differing <= {"ghost_suggestion", "same-as-placeholder"}


@pytest.mark.parametrize(
    ("program", "causes"),
    [
        (
            CLAUDE,
            {
                Cause.LOGIN: {"api_key", "login", "http_401", "retrying_401"},
                Cause.TRUST: {"trust", "add_dir_trust"},
                Cause.USAGE_LIMIT: {"http_429", "http_429_retry_after_2h"},
            },
        ),
        (
            OLD_CLAUDE,
            {
                Cause.LOGIN: {"api_key", "http_401"},
                Cause.TRUST: {"trust"},
                Cause.USAGE_LIMIT: {"http_429"},
            },
        ),
        (
            CODEX,
            {
                Cause.LOGIN: {"login", "E401"},
                Cause.TRUST: {"trust", "hook-trust"},
                Cause.USAGE_LIMIT: {"QUOTA", "E429"},
            },
        ),
        (GEMINI, {Cause.LOGIN: {"login", "E401"}, Cause.TRUST: {"trust", "trust-include-dir"}}),
    ],
)
def test_a_cause_is_given_to_just_the_frames_that_have_it(program, causes):
    expected = {name: cause for cause, names in causes.items() for name in names}
    for frame, reading in readings(program):
        assert reading.cause is expected.get(frame.name), frame.name


@pytest.mark.parametrize(
    ("program", "name", "text"),
    [
        (CLAUDE, "ghost_suggestion", ""),
        (CLAUDE, "same_text_as_suggestion", "run the tests"),
        (CLAUDE, "cursor_at_home", "half-written thought"),
        (CLAUDE, "multiline", "line one\nline two"),
        (CLAUDE, "bash_mode", "!echo hi"),
        (CLAUDE, "bash_with_draft", "draft in tool"),
        (CLAUDE, "permission_then_typed", "Save everything unsaved now."),
        (OLD_CLAUDE, "streaming_queued_message", ""),
        (CODEX, "multiline-ja", "一行目\n二行目\n三行目"),
        (CODEX, "enter-swallowed-ascii-keys", "save everything unsaved\n"),
        (GEMINI, "multiline-ja", "一行目\n二行目\n三行目"),
        (GEMINI, "same-as-placeholder", "Type your message or @path/to/file"),
        (OPENCODE, "one-line", "half written"),
    ],
)
def test_the_box_holds_what_was_typed(program, name, text):
    boxes = [reading.box for frame, reading in readings(program) if frame.name == name]
    assert {(box.text, box.whole, box.maybe_wrapped) for box in boxes} == {(text, True, False)}


@pytest.mark.parametrize(
    ("program", "name"),
    [
        (CLAUDE, "pasted_chip"),
        (OLD_CLAUDE, "pasted_chip"),
        (CODEX, "large-paste"),
        (CODEX, "enter-swallowed-ja-9k-keys"),
        (GEMINI, "large-paste"),
    ],
)
def test_a_chip_or_a_scrolled_box_is_not_whole(program, name):
    boxes = [reading.box for frame, reading in readings(program) if frame.name == name]
    assert {box.whole for box in boxes} == {False}


@every_program
def test_the_rules_of_one_agent_never_find_another_ready(program):
    for agent in ("claude", "codex", "gemini", "opencode", "demo"):
        rules = load_rules(agent)
        for frame in frames(program):
            if frame.agent != agent:
                assert classify(rules, frame.screen).state not in {State.IDLE, State.ERROR}


@pytest.mark.parametrize("program", [CLAUDE, OLD_CLAUDE, CODEX, GEMINI])
def test_plan_mode_is_read_only_where_it_is_on(program):
    modes = [(frame.name, reading.mode) for frame, reading in readings(program)]

    assert all((mode == "plan") == (name == "plan_mode") for name, mode in modes)
    assert "default" in dict(modes).values()
