"""Writes the pages that come from the code: uv run python scripts/generate_docs.py."""

from collections.abc import Iterator
from pathlib import Path

import click

from nezuban.cli.group import COMMANDS, nezuban
from nezuban.wording import STEPS
from nezuban_supervisor.rollover.machine import NEXT
from nezuban_supervisor.rollover.state import Phase

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by scripts/generate_docs.py. Change the code, not this page. -->"


def _describe(command: click.Command, context: click.Context) -> Iterator[str]:
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    yield f"### `{usage}`\n"
    for paragraph in (command.help or "").split("\n\n"):
        yield " ".join(paragraph.replace("\b", "").split()) + "\n"
    options = (each for each in command.params if isinstance(each, click.Option))
    records = filter(None, (option.get_help_record(context) for option in options))
    if lines := [f"- `{flag}`: {' '.join(text.split())}" for flag, text in records]:
        yield "\n".join(lines) + "\n"


def _walk(command: click.Command | None, parent: click.Context, name: str) -> Iterator[str]:
    if command is None or command.hidden:
        return
    context = command.make_context(name, [], parent, resilient_parsing=True)
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield from _describe(command, context)
    if isinstance(command, click.Group):
        for child, inner in command.commands.items():
            yield from _walk(inner, context, child)


def commands() -> str:
    root = click.Context(nezuban, info_name="nezuban")
    rules = "[Configuration](configuration.md#scripts) has the rules for `--json` and exits."
    parts = [f"# Commands\n\n{NOTICE}\n\n{rules}\n"]
    for title, names in COMMANDS.items():
        parts.append(f"## {title}\n")
        for name in names:
            parts.extend(_walk(nezuban.get_command(root, name), root, name))
    return "\n".join(parts)


def states() -> str:
    lines = [f"    [*] --> {Phase.WAITING}"]
    for phase in Phase:
        lines += [f"    {phase} --> {to}" for to in Phase if to in NEXT.get(phase, ())]
    rows = [f"| `{phase}` | {words} |" for phase, words in STEPS.items()]
    return "\n".join(
        [
            f"# The steps of a rollover\n\n{NOTICE}\n",
            "These are the `steps` of a record. [How a night works](night.md) explains them.\n",
            *("```mermaid", "stateDiagram-v2", *lines, "```\n"),
            *("| Step | What nezuban is doing |", "|---|---|", *rows, ""),
        ]
    )


PAGES = {"commands.md": commands, "night-states.md": states}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
