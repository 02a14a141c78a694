"""A short seeded soak, and proof that its checker can fail."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from benchmarks.soak import checker
from benchmarks.soak.evidence import read_evidence
from benchmarks.soak.run import Soak

# A stuck night and a gap in the archive take two minutes each to show.
pytestmark = pytest.mark.timeout(600)
PLANTED = "/a planted message 👍🏽"


@pytest.fixture(scope="module")
def soaked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("soak")
    Soak(folder, nights=30, seed=580, fault_rate=0.2, kill_every=6).run()
    return folder


def test_a_short_soak_breaks_no_promise(soaked):
    evidence = read_evidence(soaked)

    assert {name: found for name, found in checker.check(evidence).items() if found} == {}
    assert len(evidence.logged("night")) == 30
    assert any(night["faults"] for night in evidence.logged("night"))
    assert evidence.logged("kill")


def test_the_short_soak_sends_messages_writes_hollow_notes_and_locks_the_archive(soaked):
    evidence = read_evidence(soaked)
    nights = evidence.logged("night")
    sent = [message for night in nights for message in night["messages"]]
    lives = [life for lives in evidence.lives.values() for life in lives]

    assert {m["queue"] for m in sent if m["answer"] in {"sent", "queued"}} == {True, False}
    assert checker.events(lives, "hollow")
    assert any("lock_for_night" in n["faults"] and n["until"] > n["after"] for n in nights)


class Copy:
    """A copy of the soak's files, and one night in it that was calm."""

    def __init__(self, source, folder):
        self.folder = shutil.copytree(
            source, folder, ignore=shutil.ignore_patterns("run", "orders")
        )
        evidence = read_evidence(self.folder)
        self.night = checker.calm_nights(evidence)[0]
        self.name = self.night["resident"]
        records = evidence.records[self.name]
        self.record = next(r for r in records if r["number"] == self.night["until"])
        lives = evidence.lives[self.name]
        self.note = f"{self.record['id']}-{self.record['attempts']}"
        at = next(n for n, life in enumerate(lives) if self.note in checker.notes_asked([life]))
        self.life = lives[at][0]["life"]
        self.agent_log = self.folder / "work" / self.name / "agent.jsonl"
        self.memory = self.folder / "nz" / "residents" / self.name

    def edit(self, path, change):
        entries = change([json.loads(line) for line in path.read_text().splitlines()])
        path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))

    def happens(self, event, **fields):
        """In the life that was flushed that night, just after its start."""

        def insert(entries):
            at = next(n for n, entry in enumerate(entries) if entry["life"] == self.life) + 1
            return [
                *entries[:at],
                {"at": 0, "life": self.life, "event": event, **fields},
                *entries[at:],
            ]

        self.edit(self.agent_log, insert)

    def soak_says(self, event, **fields):
        self.edit(
            self.folder / "soak.jsonl",
            lambda entries: [e | fields if e["event"] == event else e for e in entries],
        )

    def journal_says(self, **fields):
        with closing(sqlite3.connect(self.folder / "nz" / "state.db")) as database, database:
            state = json.dumps(self.record | fields)
            database.execute(
                "UPDATE rollovers SET state = ? WHERE id = ?", [state, self.record["id"]]
            )

    def message_was(self, answer, *, arrivals=0, listed=None):
        message = {"text": PLANTED, "queue": answer == "queued", "answer": answer}
        queue = [{"text": PLANTED, "state": listed}] if listed else []

        def add(entries):
            for entry in entries:
                if entry == self.night:
                    entry["messages"].append(message)
                elif entry["event"] == "queue":
                    entry["messages"] += queue
            return entries

        self.edit(self.folder / "soak.jsonl", add)
        for _ in range(arrivals):
            self.happens("submitted", text=f"\\{PLANTED}")

    def routine_comes(self, text, times):
        """Wherever a prompt with this text came, it comes so many times."""

        def repeat(entries):
            for entry in entries:
                is_it = entry["event"] == "submitted" and entry["text"].endswith(text)
                yield from [entry] * (times if is_it else 1)

        self.edit(self.agent_log, repeat)

    def make_note_hollow(self):
        def change(entry):
            written = entry["event"] == "wrote" and entry["note"] == self.note
            return entry | {"event": "hollow", "kind": "headings_note"} if written else entry

        self.edit(self.agent_log, lambda entries: map(change, entries))

    def drop_from_archive(self, kind):
        with closing(sqlite3.connect(self.folder / "work/ash/archived.db")) as database, database:
            database.execute(
                "DELETE FROM entries WHERE id ="
                " (SELECT min(id) FROM entries WHERE kind = ? AND NOT ours)",
                [kind],
            )

    def forget_idea(self):
        for path in self.memory.glob("strata/*.md"):
            path.write_text(path.read_text().replace(self.night["word"], ""))

    def restart_again(self):
        """A life, ended by SIGTERM, between that night's and the next."""

        def insert(entries):
            at = max(n for n, entry in enumerate(entries) if entry["life"] == self.life) + 1
            return [
                *entries[:at],
                {"life": "x", "event": "end", "how": "terminated"},
                *entries[at:],
            ]

        self.edit(self.agent_log, insert)

    def grow(self, nights=checker.SETTLED_AFTER, **gains):
        """One more daemon, which gains so much each night."""
        more = [
            {"event": "sample", "pid": 0} | {key: 10**8 + gain * n for key, gain in gains.items()}
            for n in range(nights)
        ]
        self.edit(self.folder / "soak.jsonl", lambda entries: entries + more)


PLANTS = [
    ("lost_ideas", Copy.forget_idea),
    ("lost_drafts", lambda copy: copy.happens("draft", word="draft0123456789")),
    ("false_saved", lambda copy: (copy.memory / "strata" / f"{copy.note}.md").unlink()),
    ("false_saved", lambda copy: copy.journal_says(verdict="nothing")),
    ("false_briefed", Copy.restart_again),
    ("keys_in_dialogs", lambda copy: copy.happens("key_in_dialog", key="\r")),
    (
        "drafts_sent",
        lambda copy: copy.happens("submitted", text="nezuban (flush): draft0123456789"),
    ),
    ("doubled_prompts", lambda copy: copy.happens("submitted", text=f"/{copy.note}.md")),
    ("doubled_prompts", lambda copy: copy.happens("submitted", text=f"/{copy.note}0.md")),
    ("doubled_prompts", lambda copy: copy.happens("briefed", words=[])),
    ("doubled_restarts", Copy.restart_again),
    ("leaked_processes", lambda copy: copy.happens("survivor", of="x")),
    ("leaked_processes", lambda copy: copy.soak_says("left", processes=["sleep 3600"])),
    ("stuck_nights", lambda copy: copy.soak_says("night", stuck="the night's end")),
    ("failed_calm_nights", lambda copy: copy.journal_says(restarted=False)),
    ("failed_calm_nights", lambda copy: copy.soak_says("night", word="idea0123456789")),
    ("lost_messages", lambda copy: copy.message_was("sent")),
    ("lost_messages", lambda copy: copy.message_was("sent", listed="set_aside")),
    ("lost_messages", lambda copy: copy.message_was("queued")),
    ("lost_messages", lambda copy: copy.message_was("queued", listed="waiting")),
    ("doubled_messages", lambda copy: copy.message_was("sent", arrivals=2)),
    ("doubled_messages", lambda copy: copy.message_was("unknown", arrivals=2)),
    ("missed_routines", lambda copy: copy.routine_comes("Sweep the floor.", 0)),
    ("missed_routines", lambda copy: copy.routine_comes("Open the shop.", 0)),
    ("doubled_routines", lambda copy: copy.routine_comes("Sweep the floor.", 2)),
    ("doubled_routines", lambda copy: copy.routine_comes("Open the shop.", 2)),
    ("hollow_saved", Copy.make_note_hollow),
    ("unarchived_turns", lambda copy: copy.drop_from_archive("person")),
    ("unarchived_turns", lambda copy: copy.drop_from_archive("agent")),
    ("growth", lambda copy: copy.grow(rss=1 << 20, files=0)),
    ("growth", lambda copy: copy.grow(rss=0, shared=-50_000, files=0)),
    ("growth", lambda copy: copy.grow(rss=0, files=1)),
]


@pytest.mark.parametrize(("kind", "plant"), PLANTS)
def test_the_checker_finds_a_planted_fault(soaked, tmp_path, kind, plant):
    copy = Copy(soaked, tmp_path / "copy")
    before = checker.check(read_evidence(copy.folder))[kind]

    plant(copy)

    assert len(checker.check(read_evidence(copy.folder))[kind]) > len(before)


def test_a_daemon_that_has_not_settled_is_not_judged_by_its_growth(soaked, tmp_path):
    copy = Copy(soaked, tmp_path / "copy")

    copy.grow(rss=1 << 20, files=1, nights=checker.SETTLED_AFTER - 1)

    assert checker.check(read_evidence(copy.folder))["growth"] == []


@pytest.mark.parametrize(
    ("answer", "fate"),
    [
        ("sent", {"arrivals": 1}),
        ("queued", {"arrivals": 1}),
        ("queued", {"listed": "set_aside"}),
        ("refused", {}),
        ("unknown", {}),
    ],
)
def test_a_message_that_arrived_or_was_never_promised_is_no_fault(soaked, tmp_path, answer, fate):
    copy = Copy(soaked, tmp_path / "copy")
    before = checker.check(read_evidence(copy.folder))

    copy.message_was(answer, **fate)

    assert checker.check(read_evidence(copy.folder)) == before


def test_every_check_has_a_planted_fault():
    assert {kind for kind, _ in PLANTS} == {each.__name__ for each in checker.CHECKS}
