import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.recall import recall, recent_turns
from nezuban_memory.stats import get_session
from nezuban_memory.transcripts.formats import READERS, read_entries
from nezuban_memory.transcripts.records import Reading
from tests.memory.talk import NOW, SAMPLES, said, write_rows

NOT_TYPED = ("<command-name>", "<local-command", "<task-notification>", "[Request interrupted")


def claude_words(path):
    """The words of a recorded sample, picked out without the reader."""
    for row in map(json.loads, path.read_text().splitlines()):
        if row.get("attachment", {}).get("type") == "queued_command":
            texts = [row["attachment"]["prompt"]]
        elif isinstance(outcome := row.get("toolUseResult"), dict) and "answers" in outcome:
            texts = list(outcome["answers"].values())
        elif row["type"] in {"user", "assistant"}:
            content = row["message"]["content"]
            texts = [content] if isinstance(content, str) else [b.get("text") for b in content]
        else:
            continue
        if not any(map(row.get, ("isMeta", "isCompactSummary", "isApiErrorMessage"))):
            yield from (text for text in texts if text and not text.startswith(NOT_TYPED))


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("claude*")), ids=lambda path: path.stem)
def test_claude_code_loses_and_doubles_no_words(folder, path):
    assert capture(folder, path, NOW).bad_lines == 0
    assert said(folder) == list(claude_words(path)) != []


def test_a_prompt_absorbed_in_mid_turn_stays_in_that_turn(folder):
    capture(folder, SAMPLES / "claude-2.1.358-queued.jsonl", NOW)
    assert [(m.role, m.text[:4]) for m in recent_turns(folder, 1)[0].messages] == [
        ("person", "work"),
        ("person", "Save"),
        ("agent", "OK"),
    ]


def test_a_subagent_is_a_session_of_its_own_and_not_among_the_recent_turns(folder):
    session = capture(folder, SAMPLES / "claude-2.1.358-subagent.jsonl", NOW).session
    assert get_session(folder, session).subagent
    assert recall(folder).turns == ()


def test_reminders_and_images_are_detail_of_the_prompt_that_they_came_with(folder, talk):
    image = {"type": "image", "source": {"media_type": "image/png", "data": "AAAA"}}
    reminder = "<system-reminder>be brief</system-reminder>"
    talk.turn([image, {"type": "text", "text": f"{reminder}\nlook <b>here</b>\n{reminder}"}])
    talk.into(folder)
    assert said(folder) == ["look <b>here</b>", "Noted."]
    assert said(folder, "image", "system") == ["data:image/png;base64,AAAA", reminder, reminder]


def test_context_is_the_latest_message_counted_once(folder, talk):
    for tokens in (500, 900, 900):
        usage = {"input_tokens": 10, "cache_read_input_tokens": tokens, "output_tokens": 5}
        talk.row("assistant", message={"model": "m1", "content": "hi", "usage": usage})
    talk.row("assistant", message={"model": "<synthetic>", "content": "API Error", "usage": {}})
    talk.into(folder)
    session = get_session(folder, "s1")
    assert (session.model, session.context_tokens, session.context_window) == ("m1", 915, None)


def test_codex_keeps_one_of_each_message_and_none_of_the_posers(folder):
    session = capture(folder, SAMPLES / "codex-0.177.3.jsonl", NOW).session
    prompts = [text.partition(":")[0] for text in said(folder, "person")]
    assert prompts == ["WRITE", "WRITE", "ESCALATE", "E400", "HANG", "hello"]
    assert Counter(said(folder, "agent")) == {"Tool finished.": 3, "OK.": 2}
    assert len(said(folder, "tool_call")) == len(said(folder, "tool_result")) == 3
    found = get_session(folder, session)
    assert (found.model, found.context_window) == ("gpt-6.3-astra", 258400)
    assert found.context_tokens > 15_000


def test_codex_keeps_a_prompt_that_was_really_sent_twice(folder, tmp_path):
    event = {"type": "event_msg", "payload": {"type": "user_message", "message": "go"}}
    item = {
        "type": "response_item",
        "payload": {"type": "message", "role": "user", "content": "go"},
    }
    capture(folder, write_rows(tmp_path / "r.jsonl", [event, item, event, item]), NOW)
    assert said(folder) == ["go", "go"]


def test_gemini_keeps_one_of_each_row_that_it_appends_again(folder):
    session = capture(folder, SAMPLES / "gemini-0.72.0.jsonl", NOW).session
    prompts = [text.partition(":")[0] for text in said(folder, "person")]
    assert prompts == ["WRITE", "WRITE", "SHELL1", "HANGhello"]
    assert said(folder, "agent") == ["Tool finished."] * 3
    assert len(said(folder, "tool_call")) == len(said(folder, "tool_result")) == 3
    assert get_session(folder, session).context_tokens == 21018


def test_a_gemini_reply_that_grows_is_not_doubled(folder, tmp_path):
    rows = [{"id": "a", "type": "gemini", "content": text} for text in ("One.", "One. Two.")]
    path = write_rows(
        tmp_path / "g.jsonl", [{"sessionId": "g", "projectHash": "p"}, *rows, rows[1]]
    )
    capture(folder, path, NOW)
    assert "".join(said(folder)) == "One. Two."


def test_what_gemini_writes_again_at_a_compression_is_not_doubled(folder, tmp_path):
    def turn(key, prompt, **reply):
        yield {"id": f"u{key}", "type": "user", "content": [{"text": prompt}]}
        yield {"id": f"g{key}", "type": "gemini", "content": [{"text": "OK."}], **reply}

    live = {"tokens": {"total": 9}}
    rows = [{"sessionId": "g", "projectHash": "p"}, *turn(1, "kept", **live)]
    rows += [{"$set": {"sessionId": "g"}}, *turn(2, "<state_snapshot>s</state_snapshot>")]
    rows += [*turn(3, "kept"), {"$patch": {"removeIds": ["u1", "g1"]}}, *turn(4, "after", **live)]
    rows += [{"$set": {"sessionId": "g"}}, *turn(5, "resumed", **live)]
    capture(folder, write_rows(tmp_path / "g.jsonl", rows), NOW)
    assert said(folder) == ["kept", "OK.", "after", "OK.", "resumed", "OK."]


def test_cursor_has_its_session_from_the_file_name(folder, tmp_path):
    rows = [
        {"role": "user", "message": {"content": "<files>a</files><user_query>\nhi\n</user_query>"}},
        {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": "ls"}, "yo"]}},
    ]
    captured = capture(folder, write_rows(tmp_path / "c1.jsonl", rows * 2), NOW)
    assert (captured.agent, captured.session, captured.turns) == ("cursor", "c1", 2)
    assert said(folder) == ["hi", "yo"] * 2


def test_grok_has_its_session_from_the_folder_name(folder, tmp_path):
    rows = [
        {"type": "system", "content": "rules"},
        {"type": "user", "content": "<user_info>a Mac</user_info>"},
        {"type": "user", "content": [{"type": "text", "text": "<user_query>hi</user_query>"}]},
        {"type": "reasoning", "summary": [{"text": "hmm"}]},
        {"type": "assistant", "content": "yo", "tool_calls": [{"name": "ls", "arguments": "-l"}]},
        {"type": "tool_result", "content": "a b"},
    ]
    captured = capture(folder, write_rows(tmp_path / "k1" / "chat_history.jsonl", rows), NOW)
    assert (captured.agent, captured.session) == ("grok", "k1")
    assert said(folder) == ["hi", "yo"]
    assert said(folder, "thinking", "tool_call", "tool_result") == ["hmm", "-l", "a b"]


ROWS = [
    json.loads(line)
    for name in ("claude-2.1.358-queued", "codex-0.177.3", "gemini-0.72.0")
    for line in (SAMPLES / f"{name}.jsonl").read_text().splitlines()
]
ODD = [None, 7, 1e400, 10**400, True, "", "text", [], [None, [1]], {}, {"type": []}]


def damaged(value, random):
    if random.random() < 0.12:
        return random.choice(ODD)
    if isinstance(value, dict):
        return {key: damaged(each, random) for key, each in value.items()}
    return [damaged(each, random) for each in value] if isinstance(value, list) else value


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.randoms(use_true_random=True))
def test_a_field_of_any_type_breaks_no_reader(random):
    for agent, reader in READERS.items():
        reading = Reading(agent, "s")
        for sample in ROWS:
            row = {key: damaged(value, random) for key, value in sample.items()}
            assert reader.recognises(row) in {True, False}
            assert all(isinstance(entry.text, str) for entry in read_entries(row, reading))
