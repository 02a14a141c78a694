"""Find what the person typed inside the text that an agent, or nezuban, has put around it.

Each function needs only an entry's text, so it also serves for entries that are already archived.
One that looks for words returns "" if the text is not of its kind.
"""

import re

import msgspec

from nezuban_memory.transcripts.escapes import without_escapes

_PASTE = re.compile(
    r'^<pasted_content id="([\w-]{1,40})">\n?(.*?)(?:(</pasted_content(?: id="\1")?>)|\Z)',
    re.DOTALL | re.MULTILINE,
)
_FROM_A_CHANNEL = re.compile(r'\s*(?:A message arrived from [^\n]{1,200}\n+)?<channel source="')
_CHANNEL = re.compile(
    r'<channel(?: [\w-]{1,80}="[^"]{0,2000}"){1,40} ?>(.*?)(?:</channel>|\Z)', re.DOTALL
)
_GOAL = re.compile(
    r'<codex_internal_context source="user_goal">\nUser set the goal: "(.*)"\n'
    r"User set goal status: .{1,40}\n</codex_internal_context>",
    re.DOTALL,
)
_COMMAND = re.compile(r"<command-name>(/[^<\s]{1,200})</command-name>")
_UNKNOWN_COMMAND = "Args from unknown skill: "
# Their argument is a setting's value or a name from a list.
_SETTINGS = re.compile(
    r"/(?:add-dir|color|config|effort|export|fast|mcp|model|output-style|permissions|plugin"
    r"|resume|theme)"
)
_REJECTION = re.compile(
    r"(?:The user doesn't want to proceed with this tool use"
    r"|Permission for this tool use was denied)"
    r"\.[^\n]{0,200}[Tt]he user said:\n(.*?)(?:\n\n(?:Note: The user's next|<system-reminder>).*)?",
    re.DOTALL,
)
_ANSWERED = re.compile(
    r"(?:User has answered your questions|Your questions have been answered|The user answered): "
    r'(".*")\. (?:You can now continue|Read the answers carefully)',
    re.DOTALL,
)
_ANSWER = re.compile(r'"="(.*?)(?:", "(?=[^\n]{0,2000}?"=")|"?\Z)', re.DOTALL)
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored", re.DOTALL)


class _CodexAnswer(msgspec.Struct, forbid_unknown_fields=True):
    answers: list[str]


class _CodexAnswers(msgspec.Struct, forbid_unknown_fields=True):
    answers: dict[str, _CodexAnswer]


class _GeminiAnswers(msgspec.Struct):
    answers: dict[str, str]


def as_typed(message: str, agent: str, folder: str, *, first_release: bool = False) -> str:
    """A message of the person's without an agent's tags, and without nezuban's backslashes."""
    if goal := _GOAL.fullmatch(message):
        return f"/goal {goal[1]}"
    words = channel_words(message) if message.rstrip().endswith("</channel>") else ""
    words = words or without_escapes(
        _without_paste_tags(message), agent, folder, first_release=first_release
    )
    return words if words.strip() else message


def _without_paste_tags(message: str) -> str:
    """Claude Code 2.1 sets a long paste apart with tags and blank lines."""
    pieces, start = [], 0
    for paste in _PASTE.finditer(message):
        if paste[3]:
            pasted = paste[2].removesuffix("\n").replace("<\\/pasted_content", "</pasted_content")
            pieces += [message[start : paste.start()].strip("\n"), pasted]
            start = paste.end()
    return "\n".join(filter(None, [*pieces, message[start:].strip("\n")])) if start else message


def channel_words(text: str) -> str:
    """What came to Claude Code through a channel, such as Telegram."""
    messages = _CHANNEL.findall(text) if _FROM_A_CHANNEL.match(text) else []
    return "\n\n".join(each.strip("\n") for each in messages).replace("<\\/channel", "</channel")


def command_words(text: str) -> str:
    """A Claude Code command as it was typed. A built-in one counts only if it was given words."""
    if text.startswith(_UNKNOWN_COMMAND):
        return text.removeprefix(_UNKNOWN_COMMAND)
    head, _, rest = text.lstrip().partition("<command-args>")
    name = _COMMAND.search(head) if head.startswith("<command-") else None
    if name is None:
        return ""
    arguments = rest.rsplit("</command-args>", 1)[0].strip()
    built_in = name.start() == 0  # for a prompt or a skill, <command-message> comes first
    if built_in and (not arguments or _SETTINGS.fullmatch(name[1])):
        return ""
    return f"{name[1]} {_without_paste_tags(arguments)}".rstrip()


def rejection_words(result: str) -> str:
    """What was typed while rejecting a tool call or a plan of Claude Code's."""
    found = _REJECTION.fullmatch(result)
    return found[1] if found else ""


def claude_answers(result: str) -> str:
    """The answers to Claude Code's questions, where only the tool's result is at hand."""
    found = _ANSWERED.match(result)
    return "\n".join(_ANSWER.findall(found[1])) if found else ""


def codex_answers(result: str) -> str:
    """The answers to Codex's questions, and the notes typed beside them."""
    try:
        questions = msgspec.json.decode(result, type=_CodexAnswers).answers.values()
    except msgspec.DecodeError:
        return ""
    answers = (answer for question in questions for answer in question.answers)
    return "\n".join(
        each.removeprefix("user_note: ") for each in answers if each != "None of the above"
    )


def gemini_answers(tool: str, result: str) -> str:
    """The answers to Gemini CLI's questions, or the feedback on its plan."""
    if tool == "exit_plan_mode" and (found := _PLAN_FEEDBACK.match(result)):
        return found[1]
    if tool != "ask_user":
        return ""
    try:
        return "\n".join(msgspec.json.decode(result, type=_GeminiAnswers).answers.values())
    except msgspec.DecodeError:
        return ""
