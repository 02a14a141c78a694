from pathlib import Path

import pytest

from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.catalog import (
    briefing_as_prompt,
    briefing_pointer,
    check_prompts,
    flush_prompt,
    is_ours,
)
from nezuban_memory.prompts.templates import LANGUAGES, load_templates
from nezuban_memory.strata.sections import ALL_HEADINGS, HEADINGS


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_flush_prompt_is_one_safe_line_that_names_the_note(new_folder, language):
    folder = new_folder("a", language=language)
    note = folder.inbox / "20270110-040000-a1b2c3-1.md"
    prompt = flush_prompt(folder, note)
    assert len(prompt) < 800
    assert prompt.isprintable()
    assert [word for word in prompt.split() if ".md" in word] == [str(note)]
    assert all(names[language] in prompt for key, names in ALL_HEADINGS.items() if key != "notes")
    assert "NOTHING" in prompt
    assert is_ours(prompt)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_built_in_template_is_a_valid_override_in_either_language(
    new_folder, language, monkeypatch, tmp_path
):
    other = next(each for each in LANGUAGES if each != language)
    texts = load_templates(new_folder("b", language=other)).texts
    monkeypatch.chdir(tmp_path)  # the flush's room depends on the length of the inbox's path
    folder = MemoryFolder(Path("Users/someone/.nezuban/residents/main"), "main", language)
    folder.create()
    folder.prompts_file.write_text("".join(f"{k} = '''{v}'''\n" for k, v in texts.items()))
    assert check_prompts(folder) == []
    assert load_templates(folder).texts == texts


def test_only_a_prompt_that_starts_with_our_prefix_is_ours(folder):
    assert is_ours(briefing_pointer(folder, folder.restarts / "b.md"))
    assert is_ours(f"<pasted id=1>\n{briefing_as_prompt(folder, 'text')}</pasted>")
    assert not is_ours("what does nezuban (flush): mean?")


def test_an_override_keeps_the_prefix_and_becomes_one_line(folder):
    text = 'Flush = """保存して\r\n{note}へ {"a": 1}"""\r\n'
    folder.prompts_file.write_bytes(text.encode("utf-8-sig"))
    note = folder.inbox / "{note}.md"
    assert flush_prompt(folder, note) == f'nezuban (flush): 保存して {note} へ {{"a": 1}}'


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("flush = 'save'", "Put one {note}"),
        ("flush = 'save {note} {nope}'", "{nope} is no placeholder"),
        ("flush = 'save {note} @me'", '"@"'),
        ("flush = 'save {note} and README.md'", '".md"'),
        ("flush = 'save {note} \\'", "backslash"),
        (f"flush = '{{note}} {'x' * 800}'", "Shorten it"),
        ("flush = 3", "no text"),
        ("flsh = 'save {note}'", 'Did you mean "flush"'),
        ("flush = ", "Mend it"),
        ("flush =\u3000'save {note}'", "ideographic space"),
    ],
)
def test_a_bad_override_is_reported_and_not_used(folder, text, fault):
    built_in = flush_prompt(folder, folder.inbox / "n.md")
    folder.prompts_file.write_text(text)
    assert fault in check_prompts(folder)[0]
    assert flush_prompt(folder, folder.inbox / "n.md") == built_in


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("length", [70, 130, 180, 280])
def test_a_long_path_shortens_the_flush_prompt_and_loses_no_heading(new_folder, language, length):
    folder, note = new_folder("a", language=language), Path("/" + "d" * length, "n.md")
    usual, crowded = (flush_prompt(folder, note, crowded=flag) for flag in (False, True))
    for prompt in (usual, crowded):
        assert len(prompt) < 800
        assert prompt.count("## ") == 7
    asks = load_templates(folder).say("flush_crowded")
    assert asks not in usual
    assert asks in crowded or length == 280


def test_without_carrying_the_flush_asks_for_older_questions_too(new_folder):
    prompt = flush_prompt(new_folder("a", carry=False), Path("/n.md"))
    assert all(names["en"] in prompt for names in HEADINGS.values())
    assert ("older ones too" in prompt, "arried" in prompt) == (True, False)


def test_the_persons_own_flush_keeps_its_invitation_unless_the_path_needs_the_room(folder):
    folder.prompts_file.write_text('flush = "Save to {note} now. {invitation}"')
    prompts = [flush_prompt(folder, Path("/" + "d" * length, "n.md")) for length in (170, 720)]
    assert [("Save to" in line, "propose" in line) for line in prompts] == [
        (True, True),
        (True, False),
    ]
