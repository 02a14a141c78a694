"""Records an archive in which release 0.1.0 missed some of the person's words.

It was run once, with that release's packages on the path: python -m tests.compatibility.words
"""

import gzip
import json
import shutil
from datetime import UTC
from pathlib import Path

from nezuban_memory.archive.forget import forget
from nezuban_memory.archive.search import search

from nezuban_memory.archive.capture import capture
from nezuban_memory.archive.schema import open_archive
from nezuban_memory.folder import MemoryFolder
from tests.memory import routes
from tests.memory.routes import channel, command, pasted, reply, user
from tests.memory.talk import NOW

ARCHIVE = Path(__file__).with_name("words-0.1.0.db.gz")
ROOT = Path("/tmp/nezuban-release")  # noqa: S108 - the archive holds this path
BY_ENGINE = "An engine's summary."
ROWS = {
    "claude": [
        *(user(pasted("a secret\nplan")), reply("Kept."), user(command("ponder", "secret two"))),
        *(*routes.rejected("secret three"), user(channel("secret four"), isMeta=True)),
        *(user("hello"), reply("Hi."), user(command("ponder", "a kiln")), reply("Pondered.")),
        *(user(pasted("one\ntwo\nthree\nfour")), reply("Counted.")),
        *(user("\\/clear \\@a.txt"), *routes.rejected("blue glaze"), reply("Blue.")),
        *(*routes.answered({"Clay?": "Red", "Glaze?": 'Ash, "my, own"'}), reply("Ash.")),
        *(user("\\# summarised"), reply("Yes.")),
        *(user(pasted("nezuban (flush): save")), reply("Saved.")),
        *(user(channel("窯を見て"), isMeta=True), reply("Looked.")),
    ],
    "codex": [
        *(routes.codex_message("user", "\\!secret five"), routes.codex_answer("secret six")),
        *(routes.codex_message("user", "\\!ls"), routes.codex_answer("user_note: coarse")),
        routes.codex_message("assistant", "Listed."),
    ],
    "gemini": [
        {"type": "user", "content": "\\? why"},
        routes.gemini_result("ask_user", json.dumps({"answers": {"0": "shigaraki"}})),
        {"type": "gemini", "content": "Because."},
    ],
}


def record():
    folder = MemoryFolder(ROOT, "main", zone=UTC)
    ROOT.mkdir()
    for agent, rows in ROWS.items():
        capture(folder, routes.write_transcript(ROOT / f"{agent}.jsonl", rows), NOW)
    with open_archive(folder) as conn:
        conn.execute("UPDATE turns SET summary = ? WHERE id = 5", (BY_ENGINE,))
        ours = conn.execute("SELECT body, id FROM entries WHERE ours").fetchall()
    forget(folder, turns=["t1", "t7"])
    with open_archive(folder) as conn:  # as if the flush had come after the forgetting
        conn.executemany("UPDATE entries SET body = ? WHERE id = ?", ours)
    search(folder, "glaze", tools=True)
    ARCHIVE.write_bytes(gzip.compress(folder.archive.read_bytes(), mtime=0))
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    record()
