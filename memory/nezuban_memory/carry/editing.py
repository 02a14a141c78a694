"""Apply the person's changes to the carried lines. Each is stored as a stratum of its own."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from nezuban_memory.carry.folding import Carried, tag_of
from nezuban_memory.carry.numbering import carry_fields, last_number, raise_last_number
from nezuban_memory.carry.reading import find_line, read_carried
from nezuban_memory.carry.records import STEERING_MARK, Action, Line
from nezuban_memory.controls import without_controls
from nezuban_memory.errors import BadInputError
from nezuban_memory.files import write_new
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.strata.bullets import without_labels
from nezuban_memory.strata.files import strata_lock
from nezuban_memory.strata.front_matter import Fields, header_lines
from nezuban_memory.strata.records import SECTIONS, Kind, Label
from nezuban_memory.strata.sections import ALL_HEADINGS

LONGEST_LINE = 2000


def add_line(folder: MemoryFolder, kind: Kind, text: str, now: datetime) -> Line:
    """Add a line. An open one that says the same is kept instead, and takes this kind."""
    text = _one_line(text)
    with _changing(folder, now) as change:
        if line := change.carried.repeated_by(text):
            label = change.carried.label_of(line.id, "reworded")
            bullets = [(SECTIONS[kind], line.text, label)] if kind != line.kind else []
            return next(iter(change.store("reworded", bullets)), line)
        number = max(change.carried.last_number, last_number(folder)) + 1
        raise_last_number(folder, number)
        label = Label(f"c{number}", tag_of(now, text))
        return change.store("added", [(SECTIONS[kind], text, label)])[0]


def edit_line(
    folder: MemoryFolder,
    reference: str,
    now: datetime,
    *,
    text: str | None = None,
    kind: Kind | None = None,
) -> Line:
    """Give a line other words or another kind. It keeps its id and its date."""
    with _changing(folder, now) as change:
        line = find_line(folder, change.carried, reference)
        if line.closed:
            raise BadInputError(
                f"cannot edit {line.id}: it is closed. "
                f"Run `nezuban carry reopen -r {folder.name} {line.id}` first."
            ).coded("line_closed", id=line.id)
        text, kind = line.text if text is None else _one_line(text), kind or line.kind
        if (text, kind) == (line.text, line.kind):
            return line
        change.refuse_twin(line, text)
        label = change.carried.label_of(line.id, "reworded")
        return change.store("reworded", [(SECTIONS[kind], text, label)])[0]


def close_lines(
    folder: MemoryFolder, references: Sequence[str], now: datetime, why: str = ""
) -> list[Line]:
    """Close all of them or none. One that is closed already stays as it is."""
    why = _one_line(why.strip() or load_templates(folder).say("carry_why"), "why")
    with _changing(folder, now) as change:
        lines = change.find(references)
        bullets = [
            ("closed", f"{line.id}: {why}", change.carried.label_of(line.id))
            for line in lines
            if not line.closed
        ]
        return [*change.store("closed", bullets), *(line for line in lines if line.closed)]


def reopen_lines(folder: MemoryFolder, references: Sequence[str], now: datetime) -> list[Line]:
    with _changing(folder, now) as change:
        lines = change.find(references)
        bullets = []
        for line in (line for line in lines if line.closed):
            change.refuse_twin(line, line.text)
            label = change.carried.label_of(line.id, "reopened")
            bullets.append((SECTIONS[line.kind], line.text, label))
        return [*change.store("reopened", bullets), *(line for line in lines if not line.closed)]


def keep_ids(folder: MemoryFolder, before: Carried, imported: list[str], now: datetime) -> None:
    """After an import, give back any id that an imported line has taken. The strata are locked."""
    change = _Changing(folder, now)
    kept = (line.id for line in before.lines if change.carried.get(line.id))
    if any(change.carried.label_of(each) != before.label_of(each) for each in kept):
        change.write(load_templates(folder).say("carry_imported"), "", {"carry_imported": imported})


class _Changing:
    """One change, made while the strata are locked."""

    def __init__(self, folder: MemoryFolder, now: datetime) -> None:
        self._folder = folder
        self._now = now.astimezone(folder.zone)
        self.carried: Carried = read_carried(folder)

    def find(self, references: Sequence[str]) -> list[Line]:
        return list(dict.fromkeys(find_line(self._folder, self.carried, r) for r in references))

    def refuse_twin(self, line: Line, text: str) -> None:
        if (twin := self.carried.repeated_by(text)) and twin.id != line.id:
            raise BadInputError(
                f"cannot carry those words as {line.id}: {twin.id} already has them. "
                "Keep that line, or close it first."
            ).coded("line_twin", id=twin.id)

    def store(self, action: Action, bullets: list[tuple[str, str, Label]]) -> list[Line]:
        """Write each (section, text, label), and return the lines as they are afterwards."""
        if not bullets:
            return []
        folder = self._folder
        ids = [label.id for _, _, label in bullets]
        body = "".join(
            f"\n## {ALL_HEADINGS[section][folder.language]}\n"
            + "".join(f"- {text} {label}\n" for own, text, label in bullets if own == section)
            for section in dict.fromkeys(section for section, _, _ in bullets)
        )
        self.write(load_templates(folder).say(f"carry_{action}", ids=", ".join(ids)), body, {})
        after = read_carried(folder)
        return [find_line(folder, after, identifier) for identifier in ids]

    def write(self, title: str, body: str, more: Fields) -> None:
        now = self._now
        fields: Fields = {
            "saved": now.isoformat(timespec="milliseconds"),
            "title": title,
            "tags": [],
            "mark": STEERING_MARK,
            **carry_fields(self.carried, now, by_person=True),
            **more,
        }
        text = f"---\ndate: {now.date()}\n{header_lines(fields)}---\n{body}"
        write_new(self._folder.strata, f"{now:%Y%m%d-%H%M%S}-carry", ".md", text)


@contextmanager
def _changing(folder: MemoryFolder, now: datetime) -> Iterator[_Changing]:
    if not folder.carry:
        raise BadInputError(
            f"cannot change the carried lines of {folder.name}: they are turned off. "
            "Take `carry = false` out of its table in config.toml."
        ).coded("lines_off")
    with strata_lock(folder):
        yield _Changing(folder, now)


def _one_line(text: str, field: str = "text") -> str:
    line = " ".join(without_labels(without_controls(" ".join(text.split()))).split())
    line = mask(re.sub(r"^(?:[-*+] )?(?:\[[ xX✓]\] *)*", "", line))
    if not line:
        raise BadInputError("cannot carry an empty line. Give its text.").coded(
            "line_empty", field=field
        )
    if len(line) > LONGEST_LINE:
        raise BadInputError(
            f"cannot carry a line of {len(line):,} characters: the most is {LONGEST_LINE:,}. "
            "Shorten it, or put the long text in a stratum."
        ).coded("line_long", length=len(line), most=LONGEST_LINE, field=field)
    return line
