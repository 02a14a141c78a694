"""Carries out the person's `approve 3`, as the agent's own prompt signal reports it."""

from nezuban.notice_texts import Kind
from nezuban.resident.resident import Resident
from nezuban_memory.ledger.messages import decide, is_decision
from nezuban_supervisor.screen.matching import spelling, visible

_ROW_LAG = 0.5


def disown(resident: Resident, text: str) -> None:
    """Call before typing for a sender who may not decide, such as the agent itself."""
    if is_decision(visible(text)):
        resident.current.relayed.append(spelling(text))


def hear(resident: Resident) -> None:
    run = resident.current
    while run.signals.unread:
        text = run.signals.unread[0]
        if is_decision(text) and _may_be_a_tick(resident, text):
            return
        if spelling(text) in run.relayed:
            run.relayed.remove(spelling(text))
        elif is_decision(text):
            _carry_out(resident, text)
        del run.signals.unread[0]


def _may_be_a_tick(resident: Resident, text: str) -> bool:
    """A scheduled prompt's hook looks like the person's. Its row, a moment later, tells."""
    receipt = resident.current.signals.receipt_for(text)
    if receipt is None or receipt.recorded or receipt.rejected:
        return False
    return receipt.ended_at is None or resident.clock() - receipt.ended_at < _ROW_LAG


def _carry_out(resident: Resident, text: str) -> None:
    results = decide(resident.folder, text, resident.now())
    resident.log.info("decision", result=" ".join(result.text for result in results))
    resident.close(Kind.DECISION)
    if refusals := [result.text for result in results if not result.done]:
        resident.post(Kind.DECISION, error=" ".join(refusals))


def announce_candidates(resident: Resident) -> None:
    if resident.settings.alert_candidates:
        from nezuban_memory.ledger.candidates import count_pending

        if count_pending(resident.folder):
            resident.post(Kind.CANDIDATES)
            return
    resident.close(Kind.CANDIDATES)
