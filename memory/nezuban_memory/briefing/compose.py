"""Choose what goes into a briefing, within its budget."""

from dataclasses import dataclass

from nezuban_memory.archive.recall import recent_turns
from nezuban_memory.briefing.ledger import ledger_part
from nezuban_memory.briefing.lines import LinesPart
from nezuban_memory.briefing.page import Page
from nezuban_memory.briefing.profile import profile_part
from nezuban_memory.briefing.small_talk import is_small_talk
from nezuban_memory.briefing.work import work_part
from nezuban_memory.carry.reading import read_carried
from nezuban_memory.carry.records import STEERING_MARK
from nezuban_memory.distillation.schema import profile_path
from nezuban_memory.errors import BadInputError, MemoryFaultError
from nezuban_memory.folder import MemoryFolder
from nezuban_memory.masking import mask
from nezuban_memory.prompts.fence import disarm
from nezuban_memory.prompts.templates import load_templates
from nezuban_memory.strata.catalog import scan_cards
from nezuban_memory.strata.collation import both_ends, collate, named
from nezuban_memory.strata.files import find_name

_LEAST_BUDGET = 500
_MOST_STRATA = 3
_MOST_TURNS = 20
_LONG_TURN = 0.15
_LEDGER_SHARE = 0.08
_PROFILE_SHARE = 0.14
_COLLATION_SHARE = 0.25
_TURNS_SHARE = 0.15
_WORK_SHARE = 0.2
# These two are shares of the limit.
_PROJECT_SHARE = 0.4
_STRATA_FLOOR = 0.2
_FIRST_KINDS = ("rule", "todo", "question")
_CROWDED = 0.8  # of the lines' room
_WHOLE = 10**9


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a person may decide about a briefing.

    `strata` names files to bring in beside the newest. `keywords` are collated with `context`
    lines. `chat` is for pasting where no command can be run. With `session`, the turns are those
    of that session and its predecessors alone. `work` adds the state of the work at the last
    restart, which a start that is composed beforehand cannot know.
    """

    agenda: str = ""
    strata: tuple[str, ...] = ()
    keywords: str = ""
    context: int = 1
    chat: bool = False
    session: str | None = None
    work: bool = False


@dataclass(frozen=True)
class LinesFit:
    """`crowded` lines are near their room. `left_out` counts rules, to-dos and questions."""

    crowded: bool = False
    left_out: int = 0


def compose_briefing(
    folder: MemoryFolder,
    *,
    budget: int = 9500,
    agenda: str | None = None,
    session: str | None = None,
    limit: int | None = None,
) -> str:
    """What the next agent is given, in at most `budget` UTF-16 units.

    With a `limit`, the carried lines and the newest stratum may take it that far.
    """
    choices = Choices(agenda=agenda or "", session=session, work=True)
    return compose_page(folder, choices, budget, limit).fitted()


def compose_page(
    folder: MemoryFolder, choices: Choices, budget: int, limit: int | None = None
) -> Page:
    """Share out the budget.

    The rules, agenda, work, rut forecasts, collation, ledger, profile, index and commands have
    their room. The carried lines, the newest stratum and the chosen ones come next; recent turns
    and further strata share what is left, and are whole or absent.
    """
    if budget < _LEAST_BUDGET:
        raise BadInputError(
            f"cannot brief in {budget} characters: the rules alone need more. "
            f"Allow at least {_LEAST_BUDGET}."
        )
    limit = max(budget, limit or 0)
    page = _gather(folder, budget, limit, choices)
    names = [card.name for card in page.strata]
    leading = {names.index(find_name(names, each)) for each in choices.strata}
    if page.strata:  # behind a rescue or a fragment, also the last that was saved in full
        leading |= {0, next((place for place, card in enumerate(page.strata) if not card.mark), 0)}
    _fit_lines(page, leading, limit)
    _fit_leading_strata(page, leading)
    _add_turns(page, keep_free=page.spare() // 2)
    _add_strata(page)
    _add_turns(page, keep_free=0)
    return page


def lines_fit(folder: MemoryFolder, budget: int, limit: int) -> LinesFit:
    """How the carried lines stand to the room that the usual briefing has for them."""
    page = compose_page(folder, Choices(work=True), budget, limit)
    if page.lines is None:
        return LinesFit()
    shown, needed = (
        sum(line.kind in _FIRST_KINDS for line in lines)
        for lines in (page.lines.shown, page.lines.lines)
    )
    return LinesFit(page.lines.size() > page.lines_room * _CROWDED, needed - shown)


def _gather(folder: MemoryFolder, budget: int, limit: int, choices: Choices) -> Page:
    agenda = disarm(mask(choices.agenda.strip()))
    page = Page(folder, load_templates(folder), budget, agenda, choices.chat)
    try:
        cards, page.unreadable = scan_cards(folder)
        page.strata = [c for c in cards if c.mark != STEERING_MARK or c.name in choices.strata]
        page.carried = read_carried(folder)
    except MemoryFaultError:
        page.unreadable.append(str(folder.strata))
    if lines := page.carried.open:
        page.lines = LinesPart(folder, page.words, lines)
    try:
        page.turns = recent_turns(folder, _MOST_TURNS + 1, choices.session)
        passed_over = (turn.is_automatic or is_small_talk(turn) for turn in page.turns)
        page.last = next((n for n, passed in enumerate(passed_over) if not passed), 0)
    except MemoryFaultError:
        page.unreadable.append(str(folder.archive))
    try:
        room = int(budget * _LEDGER_SHARE) * (3 if choices.chat else 1)
        page.ledger, unreadable = ledger_part(
            folder, page.words, room, chat=choices.chat, project_room=int(limit * _PROJECT_SHARE)
        )
        page.unreadable += unreadable
    except (MemoryFaultError, OSError):
        page.unreadable.append(str(folder.ledger))
    try:
        rules = [line.text for line in lines if line.kind == "rule"]
        page.profile = profile_part(folder, page.words, int(budget * _PROFILE_SHARE), rules=rules)
    except MemoryFaultError:
        page.unreadable.append(str(profile_path(folder)))
    if choices.work:
        page.work = work_part(folder, page.words, int(budget * _WORK_SHARE))
    if choices.keywords:
        page.collation = _collation(page, choices)
    return page


def _collation(page: Page, choices: Choices) -> str:
    passages = collate(page.folder, choices.keywords, choices.context)
    if not passages:
        raise BadInputError(
            f'cannot collate "{choices.keywords}": no stratum holds it. Try others.'
        ).coded("start_keywords", field="keywords", keywords=choices.keywords)
    oldest, newest = both_ends(passages, int(page.budget * _COLLATION_SHARE))
    keywords = named(choices.keywords)
    parts = [page.words.say("collated", keywords=keywords), *oldest]
    if left := len(passages) - len(oldest) - len(newest):
        command = page.folder.command_line("strata collate", "--", keywords)
        parts.append(page.words.say("collated_more", count=left, command=command))
    return "\n\n".join([*parts, *newest])


def _fit_lines(page: Page, leading: set[int], limit: int) -> None:
    """Stretch the page as far as is needed and allowed, and give the carried lines their room.

    Rules, to-dos and questions take all but a floor for the leading strata. Decisions share the
    rest with those strata, and leave a little for recent turns.
    """
    page.rooms = dict.fromkeys(leading, _WHOLE)
    whole = page.spare()
    page.rooms = dict.fromkeys(leading, 0)
    strata = max(0, page.spare() - whole)
    lines = page.lines.size() if page.lines else 0
    turns = int(page.budget * _TURNS_SHARE) if page.turns else 0
    if lines > whole:
        page.stretch = min(lines + turns - whole, limit - page.budget)
    if page.lines is None:
        return
    floor = min(strata, int(limit * _STRATA_FLOOR))
    page.lines_room = limit - page.ceiling + page.spare() - floor
    if lines <= whole + page.stretch:
        page.lines.fill(lines)
        return
    first = min(page.lines.size(_FIRST_KINDS), page.lines_room)
    rest = max(0, page.lines_room - first - turns)
    page.lines.fill(first + max(rest // 2, rest - (strata - floor)))


def _fit_leading_strata(page: Page, leading: set[int]) -> None:
    page.rooms = dict.fromkeys(leading, _WHOLE)
    if page.spare() >= 0:
        return
    page.rooms = dict.fromkeys(page.rooms, 0)
    shortest_first = sorted(page.rooms, key=page.body_size)
    for waiting, place in zip(range(len(page.rooms), 0, -1), shortest_first, strict=True):
        keep_free = max(0, page.spare() - page.spare() // waiting)
        page.rooms[place] = page.ceiling
        while page.rooms[place] and (over := keep_free - page.spare()) > 0:
            room = min(page.rooms[place], page.body_size(place))
            page.rooms[place] = max(0, room - max(over, 20))


def _add_turns(page: Page, keep_free: int) -> None:
    """In the last round a long turn is only named, so that it does not bar the ones before it."""
    while (place := page.turns_shown) < min(len(page.turns), _MOST_TURNS):
        page.turns_shown += 1
        length = sum(len(message.text) for message in page.turns[place].messages)
        if not keep_free and page.spare() < 0 and length > page.budget * _LONG_TURN:
            page.only_named.add(place)
        if page.spare() < max(keep_free, 0):
            page.turns_shown -= 1
            return


def _add_strata(page: Page) -> None:
    for place in range(min(len(page.strata), _MOST_STRATA)):
        if place not in page.rooms:
            page.rooms[place] = _WHOLE
            if page.spare() < 0:
                del page.rooms[place]
                return
