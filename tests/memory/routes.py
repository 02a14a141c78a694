"""Rows for each route by which the person's words reach an agent, in the real agents' shapes."""

import json
from datetime import timedelta

from tests.memory.talk import START

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was "
    "a file edit, the new_string was NOT written to the file). To tell you how to proceed, the "
    "user said:\n"
)


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def reply(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def command(name, arguments=""):
    tail = f"\n<command-args>{arguments}</command-args>" if arguments else ""
    return f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>{tail}"


def built_in(name, arguments=""):
    return (
        f"<command-name>/{name}</command-name>\n  <command-message>{name}</command-message>\n"
        f"  <command-args>{arguments}</command-args>"
    )


def channel(words):
    return f'<channel source="plugin:telegram:telegram" chat_id="1">\n{words}\n</channel>'


def pasted(words):
    return f'\n\n<pasted_content id="0261">\n{words}\n</pasted_content id="0261">\n'


def queued(prompt, **fields):
    attachment = {"type": "queued_command", "prompt": prompt, **fields}
    return {"type": "attachment", "attachment": attachment}


def tool(name, output, outcome=None, **fields):
    call = {"type": "tool_use", "id": f"call-{name}", "name": name, "input": {}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, **fields}
    asked = {"type": "assistant", "message": {"content": [call]}}
    return [asked, user([result], toolUseResult=outcome)]


def rejected(words):
    return tool("Bash", REJECTED + words, is_error=True)


def answered(answers, **outcome):
    pairs = ", ".join(f'"{question}"="{answer}"' for question, answer in answers.items())
    text = f"The user answered: {pairs}. Read the answers carefully."
    return tool("AskUserQuestion", text, {"questions": [], "answers": answers, **outcome})


def codex_message(role, text):
    return {"type": "response_item", "payload": {"type": "message", "role": role, "content": text}}


def codex_answer(*answers):
    output = json.dumps({"answers": {"clay": {"answers": answers}}})
    return {"type": "response_item", "payload": {"type": "function_call_output", "output": output}}


def gemini_result(name, output):
    answer = {"id": name, "name": name, "response": {"output": output}}
    return {"type": "user", "content": [{"functionResponse": answer}]}


def write_transcript(path, rows):
    """With fixed ids and times, so that more rows give the same file, grown."""
    lines = []
    for number, row in enumerate(rows):
        time = (START + timedelta(minutes=number)).isoformat()
        names = {
            "claude": {"sessionId": "claude", "uuid": f"{number:032}"},
            "codex": {},
            "gemini": {"id": f"m{number}"},
        }
        lines.append(json.dumps({**row, **names[path.stem], "timestamp": time}) + "\n")
    path.write_text("".join(lines))
    return path
