"""Reads what a dialog says, and the choices that it lists one under another."""

import re
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from nezuban_supervisor.screen.capture import Screen
from nezuban_supervisor.screen.rules import RuleSet

# A label that wraps may squeeze out the spaces before it.
_MARKED = re.compile(r" *[❯›●>](?: +(?=\S)|(?=\d+\.))")
_NUMBERED = re.compile(r" *(?:[❯›●>↑↓] *)?(?P<number>\d{1,2})\.(?: +|(?=[A-Z]))(?=\S)")
_FIELD = re.compile(r" +> ")  # a question that has no choices
_SUBMITS = re.compile(r" *Enter to submit\b")  # a review of the answers, with no list
_TICK = re.compile(r"\[(?P<state>[ x✔✓])\] +")
_SIDES = re.compile(r"^( {0,2}(?:[│┃] )*)[│┃](.*?)[ │]*$")
_BORDER = re.compile(r" *[╭╰]?[─╌▔━]{10,}[╮╯]? *")
_SCROLLS = re.compile(r" *[▲▼]$| *[↑↓] +\d")
_ASIDE = re.compile(r" {2,}")
# A pending tool's dot blinks, and a question's tab gains a tick as it is answered.
_UNSTEADY = re.compile(r"[\s\u2800-\u28ff✢✳✶✻✽⏺·●•◦✔✓□☐☒]")
_YES = re.compile(r"(?:Yes|Yes, proceed|Allow once)(?: \(\w\))?")
_NO = re.compile(r"No\b")


class Role(StrEnum):
    """What choosing a row does."""

    OTHER = "other"
    YES = "yes"  # this once
    NO = "no"
    FREE = "free"  # it takes typed words
    DONE = "done"  # it hands in what has been ticked


class Row(Struct, frozen=True, kw_only=True):
    """One choice. `ticked` is None unless several can be chosen."""

    number: int = 0
    label: str
    note: str = ""
    marked: bool = False
    ticked: bool | None = None
    role: Role = Role.OTHER


class Menu(Struct, frozen=True, kw_only=True):
    """A dialog as the screen shows it, without its frame."""

    body: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    foot: str = ""
    cut: bool = False  # some of the body is out of view
    scrolls: bool = False  # some of the choices are

    @property
    def outline(self) -> str:
        """The same for as long as it asks the same, whatever is marked, ticked or typed."""
        return _UNSTEADY.sub("", "".join(self.body))

    @property
    def marked(self) -> Row | None:
        return next((row for row in self.rows if row.marked), None)


def read_menu(rules: RuleSet, screen: Screen, *, has_box: bool = False) -> Menu:
    """While there is an input box, keys would go to that, so no choice is offered."""
    rows, whole = _dialog_rows(rules, screen.rows)
    rows = [_unframed(row) for row in rows if not _BORDER.fullmatch(_unframed(row))]
    scrolls = any(map(_SCROLLS.match, rows))
    rows = [row for row in rows if row.strip() not in {"▲", "▼"}]
    first, last = (len(rows), len(rows)) if has_box else _span(rules, rows)
    choices = _choices(rules, rows[first:last])
    if not has_box and not any(map(_MARKED.match, rows)) and _SUBMITS.match("".join(rows[-1:])):
        first, choices = -1, (Row(label="Submit", marked=True),)
    body = "\n".join(rows[:first]).strip("\n")
    return Menu(
        body=tuple(re.sub(r"\n{3,}", "\n\n", body).split("\n")),
        rows=choices,
        foot="\n".join(rows[last:]),
        cut=not whole or bool(rules.hidden_lines and rules.hidden_lines.search(body)),
        scrolls=scrolls,
    )


def _dialog_rows(rules: RuleSet, rows: Sequence[str]) -> tuple[Sequence[str], bool]:
    """From where the dialog begins, and whether that is in view.

    What an agent quotes is indented, so no command can pose as a beginning.
    """
    start = rules.dialog_start or rules.entry_start
    for place in reversed(range(len(rows))):
        if start.match(rows[place]) and not _NUMBERED.match(rows[place]):
            rest = rows[place:]
            is_prompt = _MARKED.match(rows[place]) and "" in rest
            return rest[rest.index("") :] if is_prompt else rest, True
    return rows, not rows or not rows[0]


def _unframed(row: str) -> str:
    return _SIDES.sub(lambda match: match[2], row)


def _span(rules: RuleSet, rows: Sequence[str]) -> tuple[int, int]:
    """Where the choices stand: around the last marked row, at its text's column or deeper."""
    marked = [place for place, row in enumerate(rows) if _MARKED.match(row)]
    place = max(marked, key=lambda at: (_is_choice(rules, rows[at]), at), default=None)
    if place is None:
        return len(rows), len(rows)
    column = len(rows[place]) - len(rows[place].lstrip()) + 2

    def belongs(at: int) -> bool:
        if not rows[at]:  # some lists are spaced out, but a first choice has none before it
            after = _NUMBERED.match("".join(rows[at + 1 : at + 2]))
            return after is not None and after["number"] != "1"
        return not rows[at][: column - bool(_NUMBERED.match(rows[at]))].strip(" ↑↓")

    first, last = place, place + 1
    while first and belongs(first - 1):
        first -= 1
    while last < len(rows) and belongs(last):
        last += 1
    if numbered := [at for at in range(first, last) if _NUMBERED.match(rows[at])]:
        return numbered[0], last
    if rules.free_choice and _FIELD.match(rows[place]):
        return place, last
    # Without numbers, a row cannot be told from the rest of one that was wrapped.
    roles = {_role(rules, _bare(row)) for row in rows[first:last]}
    return (first, last) if last - first <= 2 and roles != {Role.OTHER} else (len(rows), len(rows))


def _is_choice(rules: RuleSet, row: str) -> bool:
    return bool(_NUMBERED.match(row)) or _role(rules, _bare(row)) is Role.DONE


def _bare(row: str) -> str:
    return _MARKED.sub("", row, count=1).strip() if _MARKED.match(row) else row.strip()


def _choices(rules: RuleSet, rows: Sequence[str]) -> tuple[Row, ...]:
    numbers = [match for row in rows if (match := _NUMBERED.match(row))]
    column = min((match.end("number") for match in numbers), default=0)
    ticks = any(_TICK.match(match.string, match.end()) for match in numbers)
    groups: list[list[str]] = []
    for row in rows:
        match = _NUMBERED.match(row)
        begins = (
            match.end("number") <= column + 1 if match else not (numbers or _FIELD.match(rows[0]))
        )
        if begins or not groups or (ticks and _role(rules, _bare(row)) is Role.DONE):
            groups.append([])
        groups[-1].append(row)
    return tuple(_choice(rules, *group) for group in groups)


def _choice(rules: RuleSet, row: str, *more: str) -> Row:
    match = _NUMBERED.match(row)
    text = row[match.end() :] if match else _bare(row)
    tick = _TICK.match(text)
    label, *aside = _ASIDE.split(text[tick.end() :] if tick else text, maxsplit=1)
    role = _role(rules, label)
    return Row(
        number=int(match["number"]) if match else 0,
        label=label,
        note=" ".join(line.strip() for line in (*aside, *more) if not _SCROLLS.match(line)),
        marked=bool(_MARKED.match(row)),
        ticked=tick["state"] != " " if tick else None,
        role=Role.OTHER if match and role is Role.DONE else role,  # that row has no number
    )


def _role(rules: RuleSet, label: str) -> Role:
    if rules.free_choice and rules.free_choice.match(label):
        return Role.FREE
    if rules.done_choice and rules.done_choice.match(label):
        return Role.DONE
    return Role.YES if _YES.fullmatch(label) else Role.NO if _NO.match(label) else Role.OTHER
