"""Rate a day's changes, and put those that need the person's word as questions."""

from collections.abc import Sequence
from typing import get_args

from nezuban_memory.budget import shorten
from nezuban_memory.distillation.integrating import Proposal
from nezuban_memory.distillation.questions import plain_question
from nezuban_memory.distillation.reply_shapes import Asking, Level, Rating
from nezuban_memory.distillation.steps import Steps
from nezuban_memory.persona import read_persona
from nezuban_memory.prompts.fence import fence

_ORDER = (*get_args(Level), "never")
_VOICE = 400


def rate(steps: Steps, proposals: Sequence[Proposal], confirm: str) -> Rating:
    """Each change that must wait has a question of its own, and no other has one."""
    persona = read_persona(steps.folder)
    voice = [fence(shorten(persona, _VOICE), part="voice")] if persona else []
    listed = _listed(proposals, steps.room("distill_rate", *voice))
    rating = steps.shaped("distill_rate", Rating, *voice, fence(listed, part="changes"))
    level: Level = rating.level
    if level == "small" and any(proposal.replaces for proposal in proposals):
        level = "medium"
    everything = _ORDER.index(level) >= _ORDER.index(confirm)
    held = [
        number
        for number, proposal in enumerate(proposals, 1)
        if proposal.guarded or (everything and (confirm == "small" or not _is_stated(proposal)))
    ]
    # A question about several changes does not say what a yes to one of them approves.
    worded = {each.about: each.question.strip() for each in reversed(rating.questions)}
    questions = (Asking(worded.get((n,)) or _plain(steps, proposals[n - 1]), (n,)) for n in held)
    return Rating(level, rating.summary.strip(), tuple(questions))


def _plain(steps: Steps, proposal: Proposal) -> str:
    return plain_question(steps.words, proposal.subject, proposal.before, proposal.after)


def _is_stated(proposal: Proposal) -> bool:
    """Said outright, and at no other preference's cost."""
    return bool(proposal.taste and proposal.taste.stated and not proposal.replaces)


def _listed(proposals: Sequence[Proposal], room: int) -> str:
    """If all do not fit, the longest lose their middles. The person is shown them whole."""
    longest = 1000
    while True:
        text = "\n".join(
            f"{number}. {each.subject}: {shorten(each.before or '-', longest)}"
            f" => {shorten(each.after, longest)}"
            for number, each in enumerate(proposals, 1)
        )
        if len(text.encode()) <= room or longest < 20:
            return text
        longest = longest * 3 // 4
