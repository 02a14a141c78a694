"""What the ledger hands out, and the checks on what goes in."""

import datetime as dt
import re
import zlib

import msgspec

from nezuban_memory.budget import one_line
from nezuban_memory.dates import parse_date
from nezuban_memory.errors import BadInputError, LedgerRefusedError
from nezuban_memory.ledger.document import Block
from nezuban_memory.ledger.vocabulary import Category, category_name, find_category
from nezuban_memory.masking import mask

STALE_AFTER = dt.timedelta(365)

_LONGEST = 4000
_TITLE_LENGTH = 50
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """A candidate or a confirmed entry.

    `revision` changes with its text. `expired` and `stale` hold for the day that was asked about.
    A candidate is `orphaned` once the entry that it replaces or removes is gone.
    """

    id: int
    confirmed: bool
    category: Category
    date: dt.date | None
    title: str
    content: str
    scope: str
    exception: str
    expires: str
    evidence: str
    check: str
    approved: str
    replaces: int | None
    removes: int | None
    revision: str
    expired: bool = False
    stale: bool = False
    orphaned: bool = False

    @property
    def own_title(self) -> str:
        """Its title, unless that is only the start of its content."""
        return "" if self.title == _title_of(self.content) else self.title


class Wording(msgspec.Struct, frozen=True, kw_only=True):
    """Fields to set. None leaves one as it is, and "" empties it."""

    content: str | None = None
    category: str | None = None
    title: str | None = None
    scope: str | None = None
    exception: str | None = None
    expires: str | None = None
    evidence: str | None = None
    check: str | None = None


def read_entry(block: Block, number: int, filed: Category | None, today: dt.date | None) -> Entry:
    """`filed` is the category of a confirmed entry's file. A secret typed by hand is masked."""
    day, title = block.dated_title()
    day = day or parse_date(block.get("date"))
    loose = "\n".join(line for part in block.unknown for line in part.lines).strip()
    content = block.get("content") or loose or title
    last_day = parse_date(block.get("expires"))
    vouched = parse_date(block.get("approved")) or day
    said = [line for part in block.parts if part.key != "id" for line in part.lines]
    return Entry(
        id=number,
        confirmed=block.confirmed,
        category=filed or find_category(block.get("category")) or "unsure",
        date=day,
        title=mask(title) or _title_of(mask(content)),
        content=mask(content),
        scope=mask(block.get("scope")),
        exception=mask(block.get("exception")),
        expires=mask(block.get("expires")),
        evidence=mask(block.get("evidence")),
        check=mask(block.get("check")),
        approved=mask(block.get("approved")),
        replaces=number_in(block.get("replaces")),
        removes=number_in(block.get("removes")),
        revision=f"{zlib.crc32(repr([block.heading, said]).encode()):08x}",
        expired=bool(today and last_day and last_day < today),
        stale=bool(filed and today and vouched and today - vouched > STALE_AFTER),
    )


def number_in(text: str) -> int | None:
    found = re.match(r"#?(\d{1,9})\b", text)
    return int(found[1]) if found else None


def reword(block: Block, wording: Wording, language: str, today: dt.date) -> None:
    """Set the given fields. A title that was made from the content follows the content."""
    given = {k: _checked(k, v) for k, v in msgspec.structs.asdict(wording).items() if v is not None}
    if given.get("content") == "":
        raise BadInputError("cannot remember an empty text. Say what should be remembered.").coded(
            "ledger_empty", field="content"
        )
    if given.get("expires"):
        given["expires"] = str(_last_day(given["expires"]))
    if given.pop("category", None) is not None and not block.confirmed:
        block.put("category", category_name(category_of(wording), language), language)
    day, old_title = block.dated_title()
    title = given.pop("title", None)
    if title is None and "content" in given and old_title in {"", _title_of(block.get("content"))}:
        title = ""
    for key, value in given.items():
        block.put(key, value, language)
    if title is not None:
        title = " ".join(title.split()) or _title_of(block.get("content")) or old_title
        block.heading = f"## {day or today}: {title}"


def category_of(wording: Wording) -> Category:
    if category := find_category(wording.category or ""):
        return category
    raise BadInputError(
        f'there is no category "{wording.category}". Use user, fiction, project or unsure.'
    ).coded("ledger_unsure", field="category")


def _title_of(content: str) -> str:
    return one_line(content, _TITLE_LENGTH)


def _checked(key: str, value: str) -> str:
    text = _CONTROL.sub("", re.sub(r"\r\n?", "\n", value))
    if len(text) > _LONGEST:
        raise BadInputError(
            f"cannot remember {len(text):,} characters of {key}: the most is {_LONGEST:,}. "
            "Shorten it, or keep the long text in references/."
        ).coded("ledger_long", field=key, size=len(text), most=_LONGEST)
    if mask(text) != text:
        raise LedgerRefusedError(
            f"cannot remember this {key}: it holds what looks like a key or password. "
            "Say where the secret is kept instead."
        ).coded("ledger_secret", field=key)
    return "\n".join(line.rstrip() for line in text.split("\n")).strip()


def _last_day(text: str) -> dt.date:
    if day := parse_date(text):
        return day
    raise BadInputError(
        f'cannot read "{text}" as the day of expiry. Write it as 2027-03-31.'
    ).coded("ledger_date", field="expires", text=text)
