"""Put a transcript's turns into the archive, each entry once.

An entry with an identity is known by it wherever it turns up. A format without ids is aligned
instead: a prompt is the next stored turn of its session with the same prompt and first reply, and
any other entry is the nth with its text in that turn. Neither depends on a place in the file.
Such a turn that a fork has copied is found by its key: see forks.py.
"""

import sqlite3
from dataclasses import dataclass, field, replace

import msgspec

from nezuban_memory.archive.erasures import NO_ERASURES, Erasures
from nezuban_memory.archive.forks import KeyedTurn, is_shared, not_yet_stored, stored_text
from nezuban_memory.archive.summary import summarise
from nezuban_memory.archive.terms import index_text
from nezuban_memory.archive.turns import load_messages, pack
from nezuban_memory.transcripts.records import WORDS, Entry, Kind, Reading, digest, entry_hash


class Place(msgspec.Struct):
    """The turn that reading has reached, and how often each id-less entry has occurred in it.

    Alignment goes on from `aligned`. The file's first prompt, `head`, does not move it: after a
    compaction that may be a new summary which stands before older turns.
    """

    turn: int = 0
    head: int = 0
    aligned: int = 0
    position: float = 0
    occurrences: dict[int, int] = {}
    texts: dict[int, int] = {}  # the same by text alone, in a turn that a fork has copied
    in_copy: bool = False  # the turn is one that this transcript has copied from another


@dataclass
class Stretch:
    """Entries of one turn: from its opening, or, if not `opens`, going on from the last stretch."""

    session: str
    time: float
    opens: bool
    entries: list[Entry] = field(default_factory=list)
    copied: bool = False  # by a fork, from its parent


@dataclass
class Store:
    """Writes one transcript, inside the caller's transaction."""

    conn: sqlite3.Connection
    transcript: str
    reading: Reading
    place: Place
    erasures: Erasures = NO_ERASURES

    def add(self, stretches: list[Stretch]) -> int:
        """Store what is new, and count the new turns that are not nezuban's own."""
        reworded = set()
        for stretch in stretches:
            rest: Stretch | None = stretch
            while rest:
                self._enter(rest)
                part, rest = self._split_if_forgotten(rest)
                if self._add(part):
                    reworded.add(self.place.turn)
        new = index_turns(self.conn, sorted(reworded))
        self._note_session()
        return new

    def _enter(self, stretch: Stretch) -> None:
        # What a fork adds without a prompt, as a subagent does, is no part of its parent's turn.
        if stretch.opens or not self.place.turn or (self.place.in_copy and not stretch.copied):
            self.place.position = max(self.place.position, stretch.time)
            self.place.in_copy = False
            self.place.turn = self._turn_of(stretch)
            self.place.occurrences, self.place.texts = {}, {}
            if stretch.opens and self.place.head:
                self.place.aligned = self.place.turn
            elif stretch.opens:
                self.place.head = self.place.turn

    def _turn_of(self, stretch: Stretch) -> int:
        key, lineage = stretch.entries[0].turn_key, self.reading.lineage
        if key is None:
            return self._known_turn(stretch) or self._new_turn(stretch)
        forked_at = lineage.forked_at if stretch.copied else None
        keyed = KeyedTurn(self.conn, key, stretch.session, stretch.entries, stretch.time, forked_at)
        turn = keyed.joined_before()
        if not turn and (turn := self._known_turn(stretch)) and stretch.copied:
            return turn  # an earlier release has archived this copy as a turn of its own
        if not turn and (turn := keyed.in_other_sessions()) and not stretch.copied:
            self._take_over(turn, stretch)
        turn = turn or keyed.archived_without_key(lineage.sessions[1:], self.place.aligned)
        turn = turn or self._new_turn(stretch)
        keyed.record(turn)
        self.place.in_copy = stretch.copied
        return turn

    def _take_over(self, turn: int, stretch: Stretch) -> None:
        """Give a turn that was known only from a copy to its own session, with its own time."""
        self.conn.execute(
            "UPDATE turns SET session = ?, time = ?, position = ?, opening = ? WHERE id = ?",
            (
                self._session(stretch),
                stretch.time,
                self.place.position,
                entry_hash(stretch.entries[0]),
                turn,
            ),
        )
        self.conn.execute("UPDATE entries SET time = ? WHERE turn = ?", (stretch.time, turn))

    def _split_if_forgotten(self, stretch: Stretch) -> tuple[Stretch, Stretch | None]:
        """What the person says in a turn after forgetting it begins a turn of its own."""
        entries = stretch.entries
        for index, entry in enumerate(entries):
            said = entry.kind is Kind.PERSON and entry.mid_turn and not entry.extracted
            if said and entry.identity and self._came_after_forgetting(entry_hash(entry)):
                time = entry.time or stretch.time
                rest = replace(stretch, time=time, opens=True, entries=entries[index:])
                return replace(stretch, entries=entries[:index]), rest
        return stretch, None

    def _came_after_forgetting(self, key: int) -> bool:
        row = self.conn.execute(
            "SELECT 1 FROM turns WHERE id = ?1 AND forgotten"
            " AND NOT EXISTS (SELECT 1 FROM entries WHERE key = ?2 AND turn = ?1)",
            (self.place.turn, key),
        )
        return row.fetchone() is not None and key not in self.erasures.hashes

    def _add(self, stretch: Stretch) -> bool:
        """Whether its turn has gained words."""
        turn = self.place.turn
        ours, forgotten = self.conn.execute(
            "SELECT ours, forgotten FROM turns WHERE id = ?", (turn,)
        ).fetchone()
        entries = stretch.entries
        if self.reading.lineage.sessions and is_shared(self.conn, turn):
            entries = not_yet_stored(self.conn, turn, entries, self.place.texts)
        added = [
            entry
            for entry in entries
            if self._insert(entry, stretch, ours=bool(ours), erased=bool(forgotten))
        ]
        if not added or forgotten:
            return False
        self.conn.execute(
            "UPDATE turns SET tools = tools + ?, reply = coalesce(reply, ?) WHERE id = ?",
            (sum(entry.kind is Kind.TOOL_CALL for entry in added), _reply(added), turn),
        )
        return not ours and any(entry.kind in WORDS and not entry.ours for entry in added)

    def _note_session(self) -> None:
        reading = self.reading
        self.conn.execute(
            "UPDATE sessions SET transcript = ?, cwd = ?, model = ?, context_tokens = ?,"
            " context_window = ? WHERE name = ?",
            (
                self.transcript,
                reading.cwd,
                reading.model,
                reading.context_tokens,
                reading.context_window,
                reading.session,
            ),
        )

    def _known_turn(self, stretch: Stretch) -> int | None:
        first = stretch.entries[0]
        if first.extracted:
            # An earlier release stored only the entry around the words, and it may be forgotten.
            row = self.conn.execute(
                "SELECT turn FROM entries JOIN turns ON turns.id = turn"
                " WHERE key = ?1 OR (key = ?2 AND (forgotten OR NOT turns.ours))"
                " ORDER BY key != ?1",
                (extracted_key(entry_hash(first)), entry_hash(first)),
            )
        elif first.identity:
            row = self.conn.execute("SELECT turn FROM entries WHERE key = ?", (entry_hash(first),))
        else:
            row = self.conn.execute(
                "SELECT id FROM turns WHERE session = (SELECT id FROM sessions WHERE name = :name)"
                " AND opening = :opening AND id > :after AND id != :head"
                " AND coalesce(reply = :reply, 1) ORDER BY id LIMIT 1",
                {
                    "name": stretch.session,
                    "opening": entry_hash(first),
                    "after": self.place.aligned,
                    "head": self.place.head,
                    "reply": _reply(stretch.entries),
                },
            )
        return next((int(turn) for (turn,) in row), None)

    def _session(self, stretch: Stretch) -> int:
        self.conn.execute(
            "INSERT OR IGNORE INTO sessions (name, agent, subagent, transcript) VALUES (?,?,?,?)",
            (stretch.session, self.reading.agent, self.reading.subagent, self.transcript),
        )
        row = self.conn.execute("SELECT id FROM sessions WHERE name = ?", (stretch.session,))
        return int(row.fetchone()[0])

    def _new_turn(self, stretch: Stretch) -> int:
        first = stretch.entries[0]
        cursor = self.conn.execute(
            "INSERT INTO turns (session, time, position, opening, ours, forgotten)"
            " VALUES (?,?,?,?,?,?)",
            (
                self._session(stretch),
                stretch.time,
                self.place.position,
                entry_hash(first),
                first.ours and first.kind is Kind.PERSON,
                self.erasures.opens_forgotten_turn(first),
            ),
        )
        return cursor.lastrowid or 0

    def _insert(self, entry: Entry, stretch: Stretch, *, ours: bool, erased: bool) -> bool:
        time = stretch.time if stretch.copied else entry.time or stretch.time
        key = entry_hash(entry)
        if not entry.identity:
            nth = self.place.occurrences.get(key, 0) + (not entry.extracted)
            self.place.occurrences[key] = nth
            key = digest(self.place.turn, key, nth)
        if entry.extracted:
            key = extracted_key(key)
        if self.conn.execute("SELECT 1 FROM entries WHERE key = ?", (key,)).fetchone():
            return False
        ours |= entry.ours
        erased |= ours and self.erasures.may_be_quoted_at(time)
        layer = 2 if entry.kind in WORDS and not ours else 3
        text = stored_text(entry)
        body = None if erased else text if layer == 2 else pack(text)
        self.conn.execute(
            "INSERT INTO entries (key, turn, layer, kind, name, time, ours, body)"
            " VALUES (?,?,?,?,?,?,?,?)",
            (key, self.place.turn, layer, entry.kind, entry.name, time, ours, body),
        )
        return True


def index_turns(conn: sqlite3.Connection, turns: list[int]) -> int:
    """Summarise and index the turns' words, and count those that had none before.

    FTS5 writes a segment whenever another statement comes between, so it goes last.
    """
    new = 0
    rows = []
    for turn in turns:
        messages = load_messages(conn, turn)
        if conn.execute("SELECT spoken FROM turns WHERE id = ?", (turn,)).fetchone()[0]:
            conn.execute("DELETE FROM word_index WHERE rowid = ?", (turn,))
        else:
            new += 1
        conn.execute(
            "UPDATE turns SET spoken = 1, summary = ? WHERE id = ?", (summarise(messages), turn)
        )
        rows.append((turn, index_text("\n".join(message.text for message in messages))))
    conn.executemany("INSERT INTO word_index (rowid, words) VALUES (?, ?)", rows)
    return new


def extracted_key(key: int) -> int:
    """The key of the person's words that were taken from the entry with this key."""
    return digest(key, "words")


def _reply(entries: list[Entry]) -> int | None:
    return next((entry_hash(entry) for entry in entries if entry.kind is Kind.AGENT), None)
