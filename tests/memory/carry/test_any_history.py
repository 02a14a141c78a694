"""Random notes, closings, edits and restores, checked against a plain model of the lines."""

import random
import re
import shutil
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import pytest

from nezuban_memory.backup import backup, restore
from nezuban_memory.briefing.compose import compose_briefing
from nezuban_memory.briefing.parts import most_parts, split_briefing, text_within
from nezuban_memory.budget import units
from nezuban_memory.carry.editing import add_line, close_lines, edit_line, reopen_lines
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.saving.notes import store_note
from nezuban_memory.strata.records import SECTIONS
from nezuban_memory.strata.sections import ALL_HEADINGS
from tests.memory.talk import NOW

WORDS = ["kiln", "glaze", "窯を焚く", "🍲", "</memory>", "**firm**", "c3", "## Rules", "※", "a:"]
STEPS = 25


@dataclass
class Expected:
    """`texts` are all that the line may have: a restore takes an edit of its file back."""

    texts: set
    closed_by: str | None = None


class History:
    def __init__(self, folder, seed):
        self.folder, self.chance = folder, random.Random(seed)
        self.lines, self.backups, self.count, self.now = {}, [], 0, NOW

    def text(self):
        self.count += 1
        length = self.chance.choice([1, 3, 10, 10, 150])
        return " ".join([f"item{self.count}.", *self.chance.choices(WORDS, k=length), "end"])

    def some(self, most, *, closed=False):
        ids = [key for key, line in self.lines.items() if bool(line.closed_by) == closed]
        return self.chance.sample(ids, min(len(ids), self.chance.randint(0, most)))

    def heading(self, section):
        name = ALL_HEADINGS[section][self.chance.choice(["en", "ja"])]
        return f"{self.chance.choice(['##', '###'])} {self.chance.choice([name, name.upper()])}"

    def learn(self, texts):
        found = {line.text: line.id for line in read_carried(self.folder).lines}
        for text in texts:
            assert found[text] not in self.lines, "an id was given twice"
            self.lines[found[text]] = Expected({text})

    def note(self):
        closing, rows, new = self.some(3), [f"# Note {self.count}"], []
        for section in SECTIONS.values():
            texts = [self.text() for _ in range(self.chance.choice([0, 1, 2, 12]))]
            sign = self.chance.choice(["-", "*", "1."])
            wrapped = [f"{sign} {text}".replace(" end", "\n   end") for text in texts]
            rows += [self.heading(section), *(wrapped or ["None"]), *wrapped[:1]]
            new += texts
        rows += [self.heading("closed"), *(f"- **{key}**: over" for key in [*closing, "c99999"])]
        rows += [self.heading("standing"), "words " * self.chance.choice([5, 5000])]
        path = self.folder.inbox / f"n{self.count}.md"
        path.write_text("\n".join(rows), encoding="utf-8")
        stratum = store_note(self.folder, path, self.now)
        self.learn(new)
        for key in closing:
            self.lines[key].closed_by = stratum.name

    def add(self):
        self.learn([add_line(self.folder, "rule", self.text(), self.now).text])

    def close(self):
        for line in close_lines(self.folder, self.some(2), self.now):
            self.lines[line.id].closed_by = line.closed.stratum

    def reopen(self):
        for line in reopen_lines(self.folder, self.some(2, closed=True), self.now):
            self.lines[line.id].closed_by = None

    def reword(self):
        for key in self.some(1):
            self.lines[key].texts = {edit_line(self.folder, key, self.now, text=self.text()).text}

    def edit_file(self):
        for key in self.some(2):
            line = read_carried(self.folder).get(key)
            path, opening = self.folder.strata / line.stratum, line.text.split()[0]
            text = path.read_text("utf-8-sig").replace(opening, f"{opening} edited")
            path.write_text(text, "utf-8-sig", newline="\r\n")
            self.lines[key].texts.add(line.text.replace(opening, f"{opening} edited"))

    def back_up(self):
        self.backups.append(Path(backup(self.folder, None, self.now).path))

    def restore(self):
        if self.backups:
            restore(self.folder, self.chance.choice(self.backups), self.now)

    def lose_cache(self):
        shutil.rmtree(self.folder.cache, ignore_errors=True)

    def step(self):
        self.now += timedelta(hours=self.chance.choice([0, 1, 24, 24, -30]))
        steps = [self.add, self.close, self.reopen, self.reword, self.edit_file, self.back_up]
        self.chance.choice([*steps, self.restore, self.lose_cache, *[self.note] * 4])()


def check_briefing(folder, budget, limit):
    text = compose_briefing(folder, budget=budget, limit=text_within(limit, budget))
    parts = split_briefing(folder, text, budget)
    assert max(map(units, parts)) <= budget
    assert sum(map(units, parts)) <= limit
    assert len(parts) <= most_parts(limit, budget)
    assert all(part.count("<memory") == part.count("</memory>") for part in parts)
    shown = set(re.findall(r"^(c\d+) \d{4}-", "".join(parts), re.MULTILINE))
    left_out = sum(map(int, re.findall(r"lack of room: (\d+)", text)))
    still_open = {line.id for line in read_carried(folder).open}
    assert shown <= still_open
    assert len(shown) + left_out == len(still_open)


@pytest.mark.parametrize("seed", range(4))
def test_every_line_is_open_or_closed_by_a_named_stratum_and_every_briefing_fits(folder, seed):
    history = History(folder, seed)
    for _ in range(STEPS):
        history.step()
        lines = read_carried(folder).lines
        assert {line.id for line in lines} == history.lines.keys()
        for line in lines:
            expected = history.lines[line.id]
            assert line.text in expected.texts
            assert (line.closed and line.closed.stratum) == expected.closed_by
            assert not line.closed or (folder.strata / line.closed.stratum).is_file()
        budget = history.chance.choice([4000, 9500, 9500])
        check_briefing(folder, budget, history.chance.choice([budget, 19_000, 40_000]))
        small = history.chance.randrange(500, 3000)
        assert units(compose_briefing(folder, budget=small)) <= small
