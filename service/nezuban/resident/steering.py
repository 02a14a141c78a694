"""Answers the dialog, or stops the turn, that a person saw from afar, and no other."""

from collections.abc import Callable
from functools import partial

from nezuban.activity import transitions
from nezuban.activity.dialogs import Dialog, token
from nezuban.activity.observing import Look
from nezuban.control.cards import Answer, Card, Choice
from nezuban.errors import NezubanError, RefusedError, UsageError
from nezuban.resident import commands
from nezuban.resident.delivery import drafts
from nezuban.resident.loop import ResidentLoop
from nezuban.state.queue import Message
from nezuban_supervisor.drivers.asks import AskKind
from nezuban_supervisor.polling import poll
from nezuban_supervisor.rollover.events import Turn
from nezuban_supervisor.screen.menu import Menu, Role, Row
from nezuban_supervisor.screen.rules import State
from nezuban_supervisor.tmux.chooser import ChoiceError, Chooser
from nezuban_supervisor.tmux.pane import plain_text

# A vi-like editor takes the first Esc for itself. Two close together would open a menu.
_ESCAPES = 3
_BETWEEN_ESCAPES = 3.0
_EITHER = "nothing was answered. Give either a choice or words."


def card(loop: ResidentLoop) -> Card | None:
    loop.glance()
    if (dialog := loop.watcher.dialog) is None:
        return None
    menu = dialog.menu
    is_question = bool(_find(menu, Role.FREE)) and not (
        dialog.ask and dialog.ask.kind is not AskKind.QUESTION
    )
    choices = tuple(
        Choice(
            key=_key(row),
            label=row.label,
            note=row.note,
            role=Role.OTHER if is_question or loop.sight.cause else row.role,
            ticked=row.ticked,
        )
        for row in menu.rows
        if row.role not in {Role.FREE, Role.DONE}
    )
    return Card(
        id=dialog.id,
        ask=dialog.ask,
        body=menu.body,
        choices=choices,
        cut=menu.cut,
        scrolls=menu.scrolls,
        takes_words=bool(_find(menu, Role.FREE) or _refusal(loop, menu)),
    )


def answer(loop: ResidentLoop, identifier: str, given: Answer) -> None:
    resident, words = loop.resident, plain_text(given.words).strip()
    loop.glance()
    dialog = loop.watcher.dialog
    rows = [row for row in dialog.menu.rows if _key(row) in given.choices] if dialog else []
    if dialog is None or dialog.id != identifier or len(rows) != len(given.choices):
        raise RefusedError("nothing was answered: that dialog is no longer open.").coded(
            "dialog_gone"
        )
    chooser = Chooser(resident.pane, lambda: _menu_of(loop, dialog))
    if given.dismiss and words and dialog.ask and dialog.ask.kind is not AskKind.QUESTION:
        given = Answer(words=words)  # they refuse it too
    if given.dismiss and words:
        raise UsageError(_EITHER).coded("words_and_choice")
    steps = [chooser.dismiss] if given.dismiss else _steps(loop, chooser, dialog.menu, rows, words)
    resident.current.apply(transitions.pressed_key, resident.clock())
    try:
        for step in steps:
            step()
    except ChoiceError as error:
        raise NezubanError(
            "cannot confirm the answer: the dialog did not respond as expected. Look at the screen."
        ).coded("unanswered") from error
    finally:
        resident.current.apply(transitions.answered_dialog)


def _steps(
    loop: ResidentLoop, chooser: Chooser, menu: Menu, rows: list[Row], words: str
) -> list[Callable[[], None]]:
    free, refusal = _find(menu, Role.FREE), _refusal(loop, menu)
    if any(row.ticked is not None for row in menu.rows) and (rows or words):
        return [partial(chooser.tick, [row.number for row in rows], words)]
    if len(rows) == 1 and not words:
        return [partial(chooser.choose, rows[0])]
    if words and not rows and free:
        return [partial(chooser.write, free, words)]
    if words and refusal and rows in ([], [refusal]):
        loop.dispatcher.prepare(message := Message(words))
        return [partial(chooser.choose, refusal), partial(loop.resident.queue.add, message)]
    code = "words_and_choice" if words and rows else "no_answer"
    raise UsageError(_EITHER).coded(code)


def interrupt(loop: ResidentLoop, turn: str) -> None:
    resident = loop.resident

    def runs() -> bool:
        loop.glance()
        return bool(turn) and loop.watcher.turn == turn and not commands.is_rolling(loop)

    if not runs():
        raise RefusedError("nothing was stopped: that turn is no longer running.").coded(
            "turn_gone"
        )
    resident.current.apply(transitions.pressed_key, resident.clock())
    before = loop.watcher.screen
    prompts = sum(turn.ended_at is None for turn in resident.current.activity.history)
    for _ in range(_ESCAPES):
        if resident.pane.press("Escape") and poll(lambda: not runs(), _BETWEEN_ESCAPES, every=0.1):
            if loop.watcher.dialog:  # the turn went on as far as that
                break
            if prompts == 1:  # others were typed ahead, and are the person's to send again
                _clear_returned_prompt(loop, before)
            return
    raise NezubanError("the agent did not stop when Esc was pressed. Look at the screen.").coded(
        "not_stopped"
    )


def _clear_returned_prompt(loop: ResidentLoop, before: Look) -> None:
    """Claude Code puts a prompt with no reply yet back in its box, where a phone cannot reach."""
    resident, watcher = loop.resident, loop.watcher
    if before.reading.box is None or before.reading.box.text:
        return

    def has_settled() -> bool:
        """Such a turn's end is in no transcript, so it stays open for a few seconds."""
        watcher.look()
        is_open = resident.current.signals.turn is Turn.RUNNING
        return watcher.reading.state is State.DRAFT or not is_open

    poll(has_settled, _BETWEEN_ESCAPES, every=0.1)
    box, untouched = watcher.reading.box, watcher.screen.keys_at == before.keys_at
    if box and untouched and watcher.reading.state is State.DRAFT:
        drafts.keep_copy(resident, box.text)
        drafts.lift(resident, own=True)


def _menu_of(loop: ResidentLoop, dialog: Dialog) -> Menu | None:
    loop.watcher.look()
    now = loop.watcher.dialog
    return now.menu if now and now.id == dialog.id else None


def _key(row: Row) -> str:
    return token(row.number, row.label)


def _find(menu: Menu, role: Role) -> Row | None:
    return next((row for row in menu.rows if row.role is role), None)


def _refusal(loop: ResidentLoop, menu: Menu) -> Row | None:
    """The choice after which the agent waits for words. At its start, "No" would end it."""
    return _find(menu, Role.NO) if loop.sight.came_up and not loop.sight.cause else None
