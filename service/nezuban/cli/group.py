"""Finds a command by its name, runs it, and reports its errors.

A command's module is imported only when that command runs.
"""

import gc
import importlib
import os
import sys

import click

# Section of --help, then command, then "module:function".
COMMANDS = {
    "Every day": {
        "up": "residents:up",
        "status": "status:status",
        "attach": "pane:attach",
        "send": "pane:send",
        "queue": "queue:queue",
        "routine": "routine:routine",
        "flush-now": "rollover:flush_now",
        "history": "rollover:history",
        "console": "console:console",
        "pair": "pair:pair",
        "demo": "demo:demo",
    },
    "Residents": {
        "add": "residents:add",
        "remove": "residents:remove",
        "switch": "switch:switch",
        "start": "residents:start",
        "stop": "rollover:stop",
        "down": "residents:down",
        "screen": "pane:screen",
        "skip": "schedule:skip",
        "pause": "schedule:pause",
        "unpause": "schedule:unpause",
        "reopen": "rollover:reopen",
    },
    "Memory": {
        "briefing": "briefing:briefing",
        "search": "lookup:search",
        "recall": "lookup:recall",
        "detail": "lookup:detail",
        "carry": "carry:carry",
        "strata": "strata:strata",
        "memory": "ledger:memory",
        "prune": "prune:prune",
        "stats": "archive:stats",
        "import": "archive:import_",
        "export": "archive:export",
        "forget": "archive:forget",
        "backup": "backup:backup",
        "restore": "backup:restore",
        "mcp": "mcp:mcp",
    },
    "Getting to know you": {
        "chat": "chat:chat",
        "persona": "persona:persona",
        "distill": "distill:distill",
        "diary": "diary:diary",
        "profile": "profile:profile",
        "preferences": "preferences:preferences",
        "questions": "questions:questions",
        "traces": "traces:traces",
        "summarise": "distill:summarise",
        "engines": "engines:engines",
    },
    "Outside tmux": {
        "hooks": "hooks:hooks",
        "handoff": "handoff:handoff",
    },
    "Upkeep": {
        "doctor": "doctor:doctor",
        "rehearse": "rehearse:rehearse",
        "monitor": "monitor:monitor",
        "service": "service:service",
        "alerts": "alerts:alerts",
        "daemon": "daemon:daemon",
        "reload": "daemon:reload",
        "logs": "daemon:logs",
        "classify": "classify:classify",
    },
}
_TARGETS = {name: target for section in COMMANDS.values() for name, target in section.items()}
# For hooks, so not in --help.
_TARGETS |= {"prompt-background": "agent_hooks:background", "briefing-part": "agent_hooks:part"}
# What people try first, and the command that does it.
_GUESSES = {"restart": "flush-now", "save": "flush-now", "list": "status", "init": "up"}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return list(_TARGETS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:  # noqa: ARG002
        if cmd_name not in _TARGETS:
            return None
        module, _, function = _TARGETS[cmd_name].partition(":")
        gc.disable()  # imports make no garbage, and looking for some costs a tenth of the run
        command: click.Command = getattr(
            importlib.import_module(f"{__package__}.{module}"), function
        )
        gc.freeze()
        gc.enable()
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _TARGETS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            typed = args[0].lower()
            near = get_close_matches(typed, _TARGETS, n=2, cutoff=0.8)
            meant = [_GUESSES[typed]] if typed in _GUESSES else near
            if meant and not typed.startswith("-"):
                commands = " or ".join(f'"{word}"' for word in meant)
                ctx.fail(f'there is no command "{args[0]}". Did you mean {commands}?')
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(n, c.get_short_help_str(70)) for n, c in commands.items() if c]
                )


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nezuban")
def nezuban() -> None:
    """Has your resident coding agent save each night, checks it, restarts it and briefs it."""


def run() -> int:
    """Run the command that the process's arguments name, and return its exit status."""
    try:
        status = nezuban.main(prog_name="nezuban", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "nezuban"
        return _complain(f"{error.format_message()} See `{command} --help`.", 2)
    except click.Abort:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:  # noqa: BLE001 - no traceback reaches a user
        from nezuban.errors import exit_status, explain

        return _complain(explain(error), exit_status(error))
    return status if isinstance(status, int) else 0


def _complain(message: str, status: int) -> int:
    line = f"nezuban: {message}"
    if sys.stderr.isatty():
        from shutil import get_terminal_size

        from nezuban.cli.wrapping import wrap

        line = wrap(line, get_terminal_size().columns)
    click.echo(line, err=True)
    if "--json" in sys.argv:
        import json

        click.echo(json.dumps({"error": message}, ensure_ascii=False))
    return status
