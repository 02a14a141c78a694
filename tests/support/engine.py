"""A scripted model on loopback, which speaks both Ollama's protocol and OpenAI's.

It knows each step by its instructions, and answers from its input alone. These lines drive it:

    I like X. / I hate X.    a taste, stated outright      Had X again.   a taste that only shows
    I am X.                  background, a large change    (in character) the chunk is fiction
    I want X.                a way of working, stated

`answers[step]` replaces a step's reply, and `faults[step]` lists how its next calls go wrong.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from nezuban_memory.folder import MemoryFolder
from nezuban_memory.prompts.templates import LANGUAGES, load_templates
from tests.support.stubs.server import Stub

STEPS = (
    *("distill_chunk", "distill_merge", "distill_tastes", "distill_manner", "distill_diary"),
    *("distill_profile", "distill_preferences", "distill_match", "distill_rate"),
    "distill_sort",
    *("summarise_turn", "chat_fold", "chat_mood"),
)
SYNONYMS = {"noodle soup": "ramen"}


@dataclass(frozen=True)
class Call:
    step: str
    body: dict
    headers: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def given(self):
        return self.body["messages"][-1]["content"]


class ScriptedEngine(Stub):
    SCRIPTS = {}  # noqa: RUF012 - it has `answers` instead

    def __init__(self):
        super().__init__()
        self.answers = {}
        self.faults = defaultdict(list)
        self.on_call = lambda _call: None
        self._calls = []
        self._openings = {
            load_templates(MemoryFolder(Path("/nowhere"), "", language)).texts[step][:100]
            .partition("{")[0]: step.partition("_")[2]
            for language in LANGUAGES
            for step in STEPS
        }  # fmt: skip

    def table(self, kind="openai", **settings):
        """The [engines.NAME] table that leads here."""
        url = self.url + "/v1" * (kind == "openai")
        return {"kind": kind, "model": "scripted", "url": url, "retries": 0, **settings}

    def calls(self, step=None):
        return [call for call in list(self._calls) if step in {None, call.step}]

    def serve(self, exchange, path, body):
        system = body["messages"][0]["content"]
        step = next((s for start, s in self._openings.items() if system.startswith(start)), "chat")
        call = Call(step, body, {key.lower(): value for key, value in exchange.headers.items()})
        self._calls.append(call)
        self.on_call(call)
        fault = self.faults[step].pop(0) if self.faults[step] else None
        if isinstance(fault, tuple):
            message = f"refused {call.headers.get('authorization', 'you')}"
            exchange.send_json(fault[0], {"error": {"message": message}}, *fault[1:])
            return
        if fault == "hang":
            exchange.pause(None)
        answer = self.answers.get(step, ANSWERS[step])
        answer = answer(call.given) if callable(answer) else answer
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        _stream(exchange, path == "/api/chat", FAULTY_TEXTS.get(fault, text), fault)


FAULTY_TEXTS = {
    "junk": "Certainly! Here you are.",
    "empty": "",
    "loop": "".join(f"And round {n % 10} goes the wheel, as it did before. " for n in range(400)),
}


def _stream(exchange, ollama, text, fault):
    def send(row):
        line = json.dumps(row, ensure_ascii=False)
        exchange.wfile.write((f"{line}\n" if ollama else f"data: {line}\n\n").encode())

    exchange.start_stream()
    if fault == "html":
        exchange.wfile.write(b"<html>Welcome</html>\n")
        return
    for start in range(0, len(text), 16):
        delta = {"content": text[start : start + 16]}
        usage = {"prompt_tokens": exchange.tokens, "completion_tokens": start // 16}
        send({"message": delta} if ollama else {"choices": [{"delta": delta}], "usage": usage})
        if fault == "drop":
            return
        if fault == "drip":
            exchange.pause(0.1)
    reason = "length" if fault == "length" else "stop"
    if ollama:
        counts = {"prompt_eval_count": exchange.tokens, "eval_count": 20}
        send({"done": True, "done_reason": reason, **counts})
    else:
        send({"choices": [{"delta": {}, "finish_reason": reason}]})
        send({"choices": [], "usage": {"prompt_tokens": exchange.tokens, "completion_tokens": 20}})
        exchange.wfile.write(b"data: [DONE]\n\n")


def _inside(given, part=None):
    label = f' part="{part}"' if part else "[^>]*"
    return "\n".join(re.findall(rf"<memory{label}>\n(.*?)\n</memory>", given, re.DOTALL))


def _note(given):
    said = " ".join(line[:200] for line in re.findall(r"^Person: (.*)", given, re.MULTILINE))
    return {"note": said or "They listened.", "fiction": "(in character)" in given}


def _layers(given):
    facts = re.findall(r"I am ([^.]+)\.", _inside(given, "reports"))
    known = re.findall(r"^Background: (.*)", _inside(given, "profile"), re.MULTILINE)
    background = " ".join([*known, *(f"Is {fact}." for fact in facts)]) if facts else ""
    return {"style": "Short sentences.", "personality": "", "background": background}


def _tastes(given):
    verbs = {"I like": "Likes", "I hate": "Hates", "Had": "Likes", "I want": "Wants"}
    found = [
        {"text": f"{verbs[verb]} {thing}", "category": "Life", "stated": verb != "Had"}
        | {"chunks": [int(tag)], "kind": "way" if verb == "I want" else "taste"}
        for tag, note in re.findall(r"\[(\d+)\]([^\[]*)", _inside(given, "reports"))
        for verb, thing in re.findall(r"(I like|I hate|Had|I want) ([^.]+?)(?: again)?\.", note)
    ]
    return {"preferences": found}


def _likeness(given):
    def meaning(text):
        verb, _, thing = text.partition(" ")
        for word, same in SYNONYMS.items():
            thing = thing.replace(word, same)
        return verb, thing

    verb, thing = meaning(_inside(given, "new"))
    for number, known in re.findall(r"^(\d+)\. (.*)", _inside(given, "known"), re.MULTILINE):
        if meaning(known)[1] == thing:
            return {"relation": "same" if meaning(known)[0] == verb else "opposite"} | {
                "number": int(number)
            }
    return {"relation": "different", "number": 0}


def _rating(given):
    changes = re.findall(r"^(\d+)\. (\w+): .* => (.*)", _inside(given, "changes"), re.MULTILINE)
    return {
        "level": "large" if any(subject == "background" for _, subject, _ in changes) else "small",
        "summary": f"{len(changes)} changes.",
        "questions": [{"question": f"{text}?", "about": [int(n)]} for n, _, text in changes],
    }


ANSWERS = {
    "chunk": _note,
    "merge": _inside,
    "tastes": _inside,
    "manner": "They speak in short sentences.",
    "diary": lambda given: "Dear diary: " + re.sub(r"\[\d+\] ", "", _inside(given, "reports")),
    "profile": _layers,
    "preferences": _tastes,
    "match": _likeness,
    "rate": _rating,
    "sort": lambda given: {"ways": [int(n) for n in re.findall(r"(?m)^(\d+)\. Wants", given)]},
    "turn": lambda given: f"In short: {_inside(given)[:30]}",
    "fold": lambda given: f"{_inside(given, 'summary')} {_note(given)['note']}",
    "mood": lambda given: {"mood": "low", "behaviour": "sad" if "awful" in given else "normal"},
    "chat": lambda given: f"You said: {given[-100:]}",
}
