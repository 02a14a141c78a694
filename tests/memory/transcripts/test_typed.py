"""Every word of the person's is archived as theirs, and nothing else is."""

import json

import pytest

from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.transcripts.tail import read_tail
from nezuban_memory.transcripts.typed import as_typed
from tests.memory import routes
from tests.memory.routes import built_in, channel, command, pasted, queued, reply, user
from tests.memory.talk import KEY, NOW, said


def turns(folder):
    return [[each.text for each in turn.messages] for turn in reversed(recent_turns(folder, 20))]


def read(folder, tmp_path, agent, rows):
    """Twice, under two names, which must add nothing."""
    for place in ("first", "copy"):
        (tmp_path / place).mkdir()
        path = routes.write_transcript(tmp_path / place / f"{agent}.jsonl", rows)
        capture(folder, path, NOW)
    return path


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (user(command("ponder", "a kiln\nby the <b>川</b>")), "/ponder a kiln\nby the <b>川</b>"),
        (user(command("standup")), "/standup"),
        (user("<system-reminder>って何？"), "<system-reminder>って何？"),
        (user("<task-notification> が何度も出る"), "<task-notification> が何度も出る"),
        (user("[Request interrupted by user] と出た"), "[Request interrupted by user] と出た"),
        (user(built_in("goal", "finish the bowl")), "/goal finish the bowl"),
        (user(channel("窯を見て"), isMeta=True), "窯を見て"),
        (user(f"{channel('one')}\n{channel('two')}\nA notice.", isMeta=True), "one\n\ntwo"),
        (user(channel("no flag")), "no flag"),
        (user(pasted("  1\n2\n\n3")), "  1\n2\n\n3"),
        (user(pasted("\\/clear \\@a.txt")), "/clear @a.txt"),
    ],
)
def test_words_that_set_claude_code_working_open_a_turn(folder, tmp_path, row, words):
    path = read(folder, tmp_path, "claude", [user("hi"), reply("Hello."), row, reply("Done.")])

    assert turns(folder) == [["hi", "Hello."], [words, "Done."]]
    assert read_tail(path, 0, 1000)[-1].words[0].text == words


@pytest.mark.parametrize("prompt", ["hi", "nezuban (flush): save"])
@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (routes.rejected("use the\nblue glaze"), "use the\nblue glaze"),
        (routes.answered({"Clay?": "Red", "Glaze?": 'my "own"'}), 'Red\nmy "own"'),
        (routes.answered({"Clay?": "Red"}, annotations={"Clay?": {"notes": "wet"}}), "Red\nwet"),
        ([queued(pasted("1\n2"))], "1\n2"),
        ([queued(channel("by phone"), isMeta=True)], "by phone"),
        ([queued(command("ponder", "later"))], "/ponder later"),
        ([{"type": "system", "content": built_in("rename", "the kiln")}], "/rename the kiln"),
        ([{"type": "system", "content": "Args from unknown skill: a typo"}], "a typo"),
    ],
)
def test_words_in_mid_turn_stay_in_it_unless_it_is_ours(folder, tmp_path, prompt, rows, words):
    path = read(folder, tmp_path, "claude", [user(prompt), *rows, reply("Done.")])

    assert turns(folder) == [[*(["hi"] if prompt == "hi" else []), words, "Done."]]
    (turn,) = read_tail(path, 0, 1000)
    assert (turn.words[-2].text, turn.waiting) == (words, {})


def test_what_only_looks_like_the_persons_words_is_not(folder, tmp_path):
    rows = [
        user(built_in("clear")),
        user(built_in("model", "opus")),
        user(command("glaze", "chosen by the model"), isMeta=True),
        user(f"A skill that mentions {channel('an example')}", isMeta=True),
        *routes.tool("Bash", routes.REJECTED + "printed", is_error=False),
        *routes.tool("WebFetch", 'The user answered: "a"="b". Read the answers carefully.'),
        *routes.tool("Read", channel("in a file")),
        *routes.rejected(" "),
    ]
    read(folder, tmp_path, "claude", [user("hi"), *rows])

    assert said(folder) == ["hi"]


def test_a_secret_among_such_words_is_masked(folder, tmp_path):
    read(folder, tmp_path, "claude", [user(command("use", KEY)), *routes.rejected(f"take {KEY}")])

    assert [words.split()[0] for words in said(folder)] == ["/use", "take"]
    assert KEY not in "".join(said(folder, "person", "event", "tool_result"))


def test_codex_gives_its_answers_notes_and_goals(folder, tmp_path):
    goal = (
        '<codex_internal_context source="user_goal">\nUser set the goal: "a bowl"\n'
        'User set goal status: "active".\n</codex_internal_context>'
    )
    rows = [
        routes.codex_message("user", "\\!ls"),
        *[routes.codex_answer("Red", "user_note: but coarse")] * 2,
        routes.codex_answer("None of the above", "user_note: 信楽"),
        routes.codex_message("user", goal),
    ]
    read(folder, tmp_path, "codex", rows)

    assert turns(folder) == [["!ls", *["Red\nbut coarse"] * 2, "信楽"], ["/goal a bowl"]]


def test_gemini_gives_what_was_typed_and_keeps_its_expansion_as_detail(folder, tmp_path):
    answer = routes.gemini_result("ask_user", json.dumps({"answers": {"0": "信楽"}}))
    plan = "Plan rejected. User feedback: dry it\n\nThe plan is stored at: plan.md"
    rows = [
        {
            "type": "user",
            "content": "Ponder: a kiln",
            "displayContent": [{"text": "/ponder a kiln"}],
        },
        *[answer] * 2,
        routes.gemini_result("exit_plan_mode", plan),
        routes.gemini_result("read_file", json.dumps({"answers": {"0": "in a file"}})),
    ]
    read(folder, tmp_path, "gemini", rows)

    assert turns(folder) == [["/ponder a kiln", "信楽", "dry it"]]
    assert said(folder, "system") == ["Ponder: a kiln"]


@pytest.mark.parametrize(
    ("agent", "recorded", "typed"),
    [
        *(
            ("claude", f"\\{text}", text)
            for text in ("/clear", "!ls", "# 見出し", "& y", "Exit", ":wq!", "\u200b /clear")
        ),
        (
            "claude",
            "\\@a.txt, \\@src. 見て。\\@srcを \u200b\\@~",
            "@a.txt, @src. 見て。@srcを \u200b@~",
        ),
        ("claude", f"look: {pasted('a')}\n and{pasted('b')}", "look: \na\n and\nb"),
        ("claude", pasted("x <\\/pasted_content> y"), "x </pasted_content> y"),
        ("claude", pasted("1\nsee \\@a.txt "), "1\nsee @a.txt"),
        ("claude", channel("\\/x \\@a.txt"), "\\/x \\@a.txt"),
        *(("claude", f"{text} ", text) for text in ("?", "take 2", "on :80", "C:\\", "a\n$x")),
        ("codex", "\\/new ", "/new"),
        ("gemini", "\\? me\\@kiln.jp (\\@property) 見て\\@a", "? me@kiln.jp (@property) 見て@a"),
        ("gemini", "\\quit", "quit"),
    ],
)
def test_what_was_added_to_a_message_is_taken_off(tmp_path, agent, recorded, typed):
    (tmp_path / "src").mkdir()

    assert as_typed(recorded, agent, str(tmp_path)) == typed


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        *(
            (agent, text)
            for agent in ("claude", "codex", "gemini")
            for text in (
                *("\\n is a newline", "\\exit now", "a \\/ b\n\\# c", "\\\\/x", "\\$HOME"),
                *("C:\\@dir", "\\\\@a.txt", "e.g.\\@ this", "a word ", "two: spaces:  ", "\nx\n"),
                *('<pasted_content id="1">\nnever closed', f"what is {channel('this')}"),
            )
        ),
        ("claude", "my $r = \\@list; f(\\@a, \\@b); \\@ifnextchar[{a.b} me\\@kiln.jp"),
        ("claude", "\\? is a literal"),
        ("codex", "\\# and me\\@kiln.jp"),
        ("gemini", "\\# is a literal"),
    ],
)
def test_the_persons_own_backslashes_and_tags_are_kept(tmp_path, agent, text):
    assert as_typed(text, agent, str(tmp_path)) == text


def test_what_the_first_release_escaped_is_the_same_for_every_agent():
    for agent in ("codex", "gemini"):
        typed = as_typed("\\@a.txt me\\@kiln.jp", agent, "", first_release=True)
        assert typed == "@a.txt me\\@kiln.jp"
