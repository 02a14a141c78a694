"""The `hooks` commands, which add nezuban to a host's settings and take it out."""

from pathlib import Path

import click

from nezuban.cli.common import json_option, print_json, say
from nezuban.errors import UsageError
from nezuban.handoff.hosts import HOSTS
from nezuban.home import Home

_hosts_argument = click.argument(
    "names", nargs=-1, metavar="[HOST]...", type=click.Choice(list(HOSTS), case_sensitive=False)
)
_project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="For this project alone. Default: for all of yours.",
)


@click.group()
def hooks() -> None:
    """Archive and hand over sessions that run outside tmux."""


@hooks.command()
@_hosts_argument
@_project_option
@json_option
def install(names: tuple[str, ...], project: Path | None, *, as_json: bool) -> None:
    """Add nezuban to a host's settings, keeping all else in them.

    HOST is claude, codex, gemini, cursor or grok. Default: each that has a folder in your home.
    """
    from nezuban.handoff import installing

    hosts = [HOSTS[name] for name in dict.fromkeys(names)] or [
        host for host in HOSTS.values() if host.folder().is_dir()
    ]
    if not hosts:
        raise UsageError(f"cannot find a host in your home. Name one of: {', '.join(HOSTS)}.")
    changes = installing.install(Home.find(), hosts, project)
    if as_json:
        print_json({"hosts": changes})
        return
    for host, change in zip(hosts, changes, strict=True):
        say(f"{host.title}: {'installed' if change.changed else 'already installed'}")
        commands = f"Commands: {', '.join(change.commands)}" if change.commands else ""
        for line in filter(None, (change.settings, commands, host.advice)):
            say(line, indent=2)
    say("Sessions that start from now on are archived.")


@hooks.command()
@_hosts_argument
@_project_option
@json_option
def uninstall(names: tuple[str, ...], project: Path | None, *, as_json: bool) -> None:
    """Take nezuban out of a host's settings. The archives stay.

    HOST is claude, codex, gemini, cursor or grok. Default: all.
    """
    from nezuban.handoff import installing

    hosts = [HOSTS[name] for name in dict.fromkeys(names or HOSTS)]
    changes = installing.uninstall(Home.find(), hosts, project)
    if as_json:
        print_json({"hosts": changes})
        return
    removed = [change for change in changes if change.changed or change.commands]
    for change in removed:
        say(f"{HOSTS[change.host].title}: removed")
        say(change.settings, indent=2)
    if not removed:
        say("No hooks were there." + " For a project's own, add --project DIR." * (not project))
