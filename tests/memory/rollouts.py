"""Codex rollouts and their forks, in the shapes that releases 0.92, 0.130 and 0.177 write."""

import json
import sys
import uuid
from datetime import timedelta

from tests.memory.talk import START

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def timed_id(time):
    """A UUID of version 7."""
    return str(uuid.UUID(f"{int(time.timestamp() * 1000):012x}7{uuid.uuid4().hex[13:]}"))


class Rollout:
    """Times are minutes after START. Without `turn_ids` it is written as 0.92 does."""

    def __init__(self, folder, minute=0, *, turn_ids=True, **meta):
        self.time = START + timedelta(minutes=minute)
        self.id, self.turn_ids = timed_id(self.time), turn_ids
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"rollout-{self.id}.jsonl"
        self.row("session_meta", id=self.id, timestamp=self.time.isoformat(), **meta)

    def row(self, kind, **payload):
        row = {"timestamp": self.time.isoformat(), "type": kind, "payload": payload}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
        return self

    def begin(self, minute):
        self.time = START + timedelta(minutes=minute)
        if self.turn_ids:
            self.row("event_msg", type="task_started", turn_id=timed_id(self.time))
        return self

    def message(self, role, text):
        content = [{"type": "input_text" if role == "user" else "output_text", "text": text}]
        self.row("response_item", type="message", role=role, content=content)
        kind = "user_message" if role == "user" else "agent_message"
        return self.row("event_msg", type=kind, message=text)

    def turn(self, minute, prompt, reply="OK.", *, output=None):
        self.begin(minute).message("user", prompt)
        self.time += timedelta(seconds=5)
        if output:
            self.row("response_item", type="function_call", name="sh", arguments="ls", call_id="c")
            self.row("response_item", type="function_call_output", output=output, call_id="c")
        self.message("assistant", reply)
        return self.row("event_msg", type="task_complete") if self.turn_ids else self

    def fork(self, minute, rows=None, **meta):
        """A new rollout that repeats this one, or its first `rows`, at the time of the fork."""
        folder = self.path.parent
        fork = Rollout(folder, minute, turn_ids=self.turn_ids, forked_from_id=self.id, **meta)
        for row in map(json.loads, self.path.read_bytes().splitlines()[:rows]):
            fork.row(row["type"], **row["payload"])
        return fork

    def compress(self):
        packed = self.path.with_suffix(".jsonl.zst")
        packed.write_bytes(zstd.compress(self.path.read_bytes()))
        self.path.unlink()
        return packed
