"""The `questions` commands, which list and answer what distillation asks."""

import click

from nezuban.cli.common import json_option, memory_option, print_json, say
from nezuban.cli.observed import only_the_person, report, show, show_changes
from nezuban.errors import UsageError
from nezuban_memory.distillation.questions import agree, decline, waiting_questions
from nezuban_memory.folder import MemoryFolder


@click.group()
def questions() -> None:
    """Answer what distillation asks of you."""


@questions.command("list")
@memory_option
@json_option
def list_(*, folder: MemoryFolder, as_json: bool) -> None:
    """List the questions that wait, with what each decides."""
    waiting = waiting_questions(folder)
    if as_json:
        print_json({"questions": waiting})
        return
    for question in waiting:
        show(f"{question.id} {question.text}", 0)
        for change in question.changes:
            if len(question.changes) > 1:
                show(f"{change.id} alone:")
            show_changes([change])
    how = f"Answer: nezuban questions answer -r {folder.name} ID --yes, --no or --correct TEXT"
    say(how if waiting else "No question waits.")


@questions.command()
@click.argument("reference", metavar="ID")
@memory_option
@click.option("--yes", is_flag=True, help="Apply its changes.")
@click.option("--no", is_flag=True, help="Drop them.")
@click.option("--correct", metavar="TEXT", help="Drop them, and keep your words instead.")
@json_option
def answer(  # noqa: PLR0913 - one argument for each option
    reference: str, *, folder: MemoryFolder, yes: bool, no: bool, correct: str | None, as_json: bool
) -> None:
    """Answer one question, or one change of it."""
    only_the_person()
    if yes == (no or correct is not None):
        raise UsageError("cannot tell your answer. Give one of --yes, --no and --correct TEXT.")
    if yes:
        agree(folder, reference)
    else:
        decline(folder, reference, correct)
    outcome = "applied" if yes else "corrected" if correct else "dropped"
    report({"outcome": outcome}, f"{outcome.capitalize()}.", as_json=as_json)
