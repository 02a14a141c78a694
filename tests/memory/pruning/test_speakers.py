"""A paste is split by speaker however its source marks them, and nowhere else."""

import pytest

from nezuban_memory.pruning.splitting import split_talk

WORDS = ("Where is the ferry?", "In the harbour.", "And the fog?", "Gone by noon.")
SIGNS = [
    ("## User\n\n", "## Assistant\n\n"),
    ("### 🧑 User (10:02)\n", "### 🤖 Claude (10:03)\n"),
    ("**You**\n", "**ChatGPT**\n"),
    ("_**User**_\n", "_**Assistant**_\n"),
    ("## Prompt:\n", "## Response:\n"),
    ("You said\n", "Gemini said\n"),
    ("【ユーザー】\n", "【アシスタント】\n"),
    ("User:\n", "## Assistant: "),
    ("> ", "● "),
    ("> ", "⏺ "),
    ("❯\u00a0", "● "),
    ("› ", "• "),
    (" > ", "✦ "),
    ("    > ", "    ● "),
    ("\x1b[2m> \x1b[0m", "\x1b[37m●\x1b[0m "),
]


@pytest.mark.parametrize(("person", "agent"), SIGNS)
@pytest.mark.parametrize("ending", ["\n", "\n\n", " \r\n"])
def test_each_message_is_a_block(person, agent, ending):
    signs = [sign.replace("\n", ending) for sign in (person, agent)] * 2
    messages = [f"{sign}{words}{ending}" for sign, words in zip(signs, WORDS, strict=True)]
    split = split_talk("".join(messages))
    assert (split.method, split.blocks) == ("speakers", messages)


@pytest.mark.parametrize(
    "messages",
    [
        ["> One line,\n> and another.\n\n", "● You wrote:\n  > One line\n  ● a list\n"],
        ["> Show the log.\n", "● Here:\n  User: a\n  Claude: b\n"],
        ["User: Quote it.\n", "Claude: So:\n> a quotation\n● a list\n"],
        ["User: Show it.\n", "Claude: So:\n```yaml\nuser: admin\n```\n"],
        ["## User\nShow it.\n", "## Assistant\n```md\n## User\n```\n- User\n"],
        ["```\nUser: All of it\n", "Claude: is in a code block.\n```\n"],
    ],
)
def test_what_a_message_quotes_begins_no_block(messages):
    blocks = split_talk("".join(messages)).blocks
    assert blocks[-1] == messages[-1]
    assert "".join(blocks[:-1]) == messages[0]
    assert len(blocks) == 2 + messages[0].startswith("```")


@pytest.mark.parametrize(
    "text",
    [
        "> a quotation\n\ntext\n\n> another\n• a list\n",
        "● 鍋\n● 蓋\n",
        "## Agent\nWhat it is.\n\n## Model\nWhat it runs.\n",
        "## User guide\ntext\n## Assistant settings\ntext\n",
    ],
)
def test_a_document_is_no_conversation(text):
    assert split_talk(text).method == "paragraphs"
