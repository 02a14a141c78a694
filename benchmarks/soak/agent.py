"""The soak's stand-in agent. It logs all that happens to it, and imports nothing of nezuban.

The person reaches it through a FIFO, so every key on its terminal is nezuban's.
With --settings it speaks Claude Code's hooks and transcript; without, it has only its pane.
"""

import codecs
import fcntl
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
import tty
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

WIDTH = 72  # tmux gives a window 80 columns if its client goes before its size is known
KEY = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|\x1b\[(?!200~)[0-9;]*[@-~]|[^\x1b]", re.DOTALL)
DIALOG = ["Do you want to proceed?", " 1. Yes", " 2. No"]
API_ERROR = "API Error: overloaded"
LONGEST_SHOWN = 30  # rows; a longer paste is folded, as the real agents do
CHIP = re.compile(r"\[Pasted text #(\d+)\]")
HOLLOW_NOTES = {
    "headings_note": "# 今日\n\n## Where things stand\n\n## To do\n\n## Open questions\n".encode(),
    "front_matter_note": b"---\ntitle: The day's work\ntags: [kiln]\n---\n",
    "binary_note": bytes(range(256)) * 2,
}
LIFE = os.urandom(6).hex()


def log(event, **fields):
    with Path("agent.jsonl").open("a") as file:
        file.write(json.dumps({"at": time.time(), "life": LIFE, "event": event, **fields}) + "\n")


def leave(how):
    log("end", how=how)
    os._exit(0)


def wrap(text):
    rows = []
    for line in text.replace("\t", "    ").split("\n"):
        rows.append("")
        used = 0
        for character in line:
            if used + cells(character) > WIDTH:
                rows.append("")
                used = 0
            rows[-1] += character
            used += cells(character)
    return rows


def cells(character):
    """Too many for some scripts, which only makes their rows shorter."""
    if character.isascii():
        return 1
    return 0 if unicodedata.category(character) in {"Mn", "Me", "Cf"} else 2


def hold_lock():
    """A lock outlives its life only in a process that is still running."""
    for path in Path().glob("*.lock"):
        with path.open() as old:
            try:
                fcntl.flock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                log("survivor", of=path.stem)
        path.unlink()
    lock = os.open(f"{LIFE}.lock", os.O_CREAT | os.O_RDWR)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock


class Agent:
    def __init__(self, settings):
        self.lock = hold_lock()
        self.hooks = json.loads(Path(settings).read_bytes())["hooks"] if settings else {}
        self.transcript = Path(f"transcripts/{LIFE}.jsonl").resolve()
        self.box, self.drawn, self.unprinted = "", 0, []
        self.unsaved, self.queued, self.spoilers, self.folded = [], [], [], []
        self.briefed = self.in_dialog = False
        self.turn, self.wake_at = None, 0  # a generator, which yields the seconds to wait

    def hook(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": LIFE, **fields}
        payload["transcript_path"] = str(self.transcript)
        # The first entry is the one that signals; a second one only adds background.
        return "".join(
            subprocess.run(
                ["/bin/sh", "-c", entry["hooks"][0]["command"]],
                input=json.dumps(payload),
                capture_output=True,
                text=True,
                check=False,
            ).stdout
            for entry in self.hooks.get(event, [])[:1]
        )

    def record(self, role, text):
        self.unprinted += wrap(f"you: {text}" if role == "user" else text)
        if not self.hooks:
            return
        now = time.time() + float(Path("clock").read_text().split()[-1])
        row = {
            "type": role,
            "uuid": os.urandom(8).hex(),
            "sessionId": LIFE,
            "cwd": str(Path.cwd()),
            "timestamp": datetime.fromtimestamp(now, UTC).isoformat(),
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
            "isApiErrorMessage": text == API_ERROR,
        }
        with self.transcript.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def draw(self):
        first, *rest = wrap(self.box)
        footer = "working (esc to interrupt)" if self.turn else "stand-in agent"
        rule = "─" * (WIDTH + 4)
        rows = [rule, f"> {first}", *(f"  {row}" for row in rest), rule, footer]
        if self.in_dialog:
            rows = DIALOG
        up = f"\x1b[{self.drawn - 1}A" if self.drawn else ""
        os.write(1, (f"\r{up}\x1b[J" + "\r\n".join([*self.unprinted, *rows])).encode())
        self.drawn, self.unprinted = len(rows), []

    def dialog(self, seconds):
        """The person answers it after that long."""
        self.in_dialog = True
        log("dialog")
        yield seconds
        self.in_dialog = False

    def start(self):
        if (planned := Path("dialog-at-start")).exists():
            seconds = float(planned.read_text())
            planned.unlink()
            yield from self.dialog(seconds)
        if self.hooks:
            self.take_briefing(self.hook("SessionStart", source="startup"))

    def take_briefing(self, text):
        self.briefed = True
        log("briefed", words=sorted(set(re.findall(r"idea\w{10}", text))))

    def answer(self, prompt, word=None, dialog=0):
        self.hook("UserPromptSubmit", prompt=prompt)
        self.record("user", prompt)
        self.draw()
        if word:
            self.unsaved.append(word)
            log("idea", word=word)
        yield 0.05
        if dialog:
            yield from self.dialog(dialog)
        reply = "Noted."
        if prompt.startswith("nezuban (flush)"):
            reply = yield from self.flush(Path(re.search(r"/\S+\.md", prompt)[0]))
        elif prompt.startswith("nezuban (briefing)"):
            self.take_briefing(Path(re.search(r"/\S+\.txt", prompt)[0]).read_text())
        self.record("assistant", reply)
        self.hook("StopFailure" if reply == API_ERROR else "Stop", last_assistant_message=reply)

    def flush(self, note):
        spoiler = self.spoilers.pop(0) if self.spoilers else None
        if spoiler == "flush_dialog":
            yield from self.dialog(2)
        if spoiler == "no_note":
            return "Saved."
        if spoiler in HOLLOW_NOTES:
            log("hollow", note=note.stem, kind=spoiler)
            note.write_bytes(HOLLOW_NOTES[spoiler])
            return "Saved."
        if spoiler == "partial_note":
            note.write_text("# Half a note\n")
        if spoiler in {"api_error", "partial_note"}:
            return API_ERROR
        log("wrote", note=note.stem, words=self.unsaved)
        bullets = "".join(f"- {word}\n" for word in self.unsaved)
        note.write_text(f"# Today\n\n## Where things stand\n{bullets}" if bullets else "NOTHING")
        self.unsaved = []
        return "Saved."

    def paste(self, text):
        if len(wrap(text)) > LONGEST_SHOWN:
            self.folded.append(text)
            text = f"[Pasted text #{len(self.folded)}]"
        self.box += text

    def take_box(self):
        text, self.box = CHIP.sub(lambda chip: self.folded[int(chip[1]) - 1], self.box), ""
        return text

    def press(self, key):
        if self.in_dialog:
            log("key_in_dialog", key=key[0])
        elif key[1] is not None:
            self.paste(key[1].replace("\r", "\n"))
            log("pasted", text=key[1][:80])
        elif key[0] == "\r" and self.box.strip():
            text = self.take_box()
            log("submitted", text=text)
            self.queued.append(self.answer(text))
        elif key[0] == "\x7f":
            self.box = re.sub(rf"(?s)({CHIP.pattern}|.)\Z", "", self.box)
        elif key[0] == "\x15":
            self.box = self.box[: self.box.rfind("\n") + 1]
        elif key[0].isprintable():
            self.box += key[0]

    def obey(self, order):
        """An order that comes at a bad moment is dropped, and the person gives it again."""
        if self.turn or self.queued or not self.briefed or order["word"] in self.unsaved:
            return
        if order["do"] == "draft":
            if not self.box:
                self.box = f"half of {order['word']}\nand a second line"
                self.draw()
                log("draft", word=order["word"])
            return
        if order.get("evening") and "nezuban" not in self.box:
            log("box_taken", text=self.take_box())
        self.spoilers = order.get("spoilers", self.spoilers)
        if order.get("orphan"):
            command = ["/bin/sh", "-c", "(trap '' HUP TERM; exec sleep 3600) &"]
            subprocess.run(command, pass_fds=[self.lock], start_new_session=True, check=False)
        word = order["word"]
        self.queued.append(self.answer(f"Remember {word}.", word, order.get("dialog", 0)))

    def advance(self):
        while self.turn or self.queued:
            if not self.turn:
                self.turn, self.wake_at = self.queued.pop(0), 0
            if time.monotonic() < self.wake_at:
                return
            if (seconds := next(self.turn, None)) is None:
                self.turn = None
                log("idle")
            else:
                self.wake_at = time.monotonic() + seconds

    def run(self):
        tty.setraw(0)
        os.write(1, b"\x1b[?2004h")
        orders, pending = os.open("orders", os.O_RDWR), ""
        decoder = codecs.getincrementaldecoder("utf-8")()  # a read can end inside a character
        self.queued.append(self.start())
        while True:
            self.advance()
            self.draw()
            wait = max(0, self.wake_at - time.monotonic()) if self.turn else None
            ready = select.select([0, orders], [], [], wait)[0]
            if 0 in ready:
                pending += decoder.decode(os.read(0, 65536) or leave("hangup"))
                while key := KEY.match(pending):
                    pending = pending[key.end() :]
                    self.press(key)
            if orders in ready:
                for line in os.read(orders, 65536).splitlines():
                    self.obey(json.loads(line))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: leave("terminated"))
    signal.signal(signal.SIGHUP, lambda *_: leave("hangup"))
    log("start", pid=os.getpid())
    try:
        Agent(sys.argv[-1] if "--settings" in sys.argv else None).run()
    except OSError as error:
        leave(f"hangup ({error.strerror})")
