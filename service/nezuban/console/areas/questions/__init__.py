"""The questions that distillation asks, each answered where it stands."""

from collections.abc import Iterator

from starlette.responses import Response

from nezuban.console.area import Area, Link, Waiting
from nezuban.console.refusals import TurnedAwayError
from nezuban.console.tokens import digest
from nezuban.console.visit import Visit, path_of
from nezuban_memory.distillation.questions import agree, decline, waiting_questions
from nezuban_memory.distillation.schema import questions_waiting
from nezuban_memory.folder import MemoryFolder

_PAGE = "questions/page.html"


def _waiting(visit: Visit, folder: MemoryFolder) -> Iterator[Waiting]:
    if count := questions_waiting(folder):
        text = visit.t("questions.waiting", count=count)
        yield Waiting(text, f"{path_of(folder.name)}/questions")


area = Area(links=[Link("diary", 20, "questions.tab", "/r/{name}/questions")], waiting=_waiting)


def _questions(visit: Visit) -> dict[str, object]:
    waiting = waiting_questions(visit.folder)
    return {"questions": [(each, digest(repr(each))) for each in waiting]}


@area.get("/r/{name}/questions")
def page(visit: Visit) -> Response:
    return visit.page(_PAGE, **_questions(visit))


def _answered(visit: Visit, word: str) -> Response:
    return visit.done(visit.t(word), questions=visit.block(_PAGE, "questions", **_questions(visit)))


@area.post("/r/{name}/questions/yes")
def yes(visit: Visit) -> Response:
    """A later night can replace a question, and a yes is only for what was shown."""
    if visit.text("seen") not in {digest(repr(each)) for each in waiting_questions(visit.folder)}:
        raise TurnedAwayError(409, "questions.changed")
    agree(visit.folder, visit.text("id"))
    return _answered(visit, "questions.applied")


@area.post("/r/{name}/questions/no")
def no(visit: Visit) -> Response:
    decline(visit.folder, visit.text("id"))
    return _answered(visit, "questions.dropped")


@area.post("/r/{name}/questions/correct")
def correct(visit: Visit) -> Response:
    decline(visit.folder, visit.text("id"), visit.text("text"))
    return _answered(visit, "questions.corrected")
