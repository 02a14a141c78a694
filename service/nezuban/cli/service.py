"""The `service` commands, which install, remove and show the units, and restart the daemon."""

import click

from nezuban.app.service import (
    BACKGROUND,
    Started,
    install_units,
    restart_daemon,
    uninstall_units,
    variables_not_passed,
)
from nezuban.cli.common import json_option, print_json, say
from nezuban.home import Home
from nezuban.units.managers import MANAGERS, NATIVE
from nezuban.units.plan import Role, make_plan
from nezuban.units.report import NO_LINGER, OUTSIDE, ServiceReport, describe_service


@click.group()
def service() -> None:
    """Keep nezuban running under launchd or systemd."""


def _report(home: Home, *, as_json: bool) -> None:
    report = describe_service(home)
    if as_json:
        print_json(report)
        return
    if report.manager is None:
        say(f"No service manager can be used: {report.why_no_manager}.")
    elif not report.installed:
        say(f"Not installed in {report.manager}. Install it: nezuban service install")
    for unit in report.units:
        process = f", pid {unit.pid}" if unit.pid else ""
        say(f"{unit.name}: {unit.state}{process}")
        say(unit.path if unit.installed else "Its file is missing.", indent=2)
        if not unit.enabled:
            say("Off until `nezuban up`.", indent=2)
    if not report.installed:
        pid = report.daemon_pid
        say(f"A plain daemon runs (pid {pid})." if pid else "The daemon is not running.")
    _warn(report)


def _warn(report: ServiceReport) -> None:
    for role in report.outside:
        say(OUTSIDE[role], colour="yellow")
    if report.linger is False:
        say(NO_LINGER, colour="yellow")


def _warn_of_variables(home: Home) -> None:
    if keys := variables_not_passed(home):
        say(
            f"The service is not given this shell's {', '.join(keys)}. "
            f"What an agent needs belongs in its `env` in {home.config}.",
            colour="yellow",
        )


def tell_started(home: Home, started: Started) -> None:
    if started.way == BACKGROUND:
        say(f"Started the daemon in the background, not as a service: {started.why_no_service}.")
        say("After a reboot, run `nezuban up` again.", colour="yellow")
    else:
        say(f"Started the daemon as a {started.way} service.")
        _warn(describe_service(home))
        _warn_of_variables(home)


@service.command()
@json_option
def install(*, as_json: bool) -> None:
    """Write the units and start them. Running agents go on."""
    home = Home.find()
    install_units(home)
    _report(home, as_json=as_json)
    if not as_json:
        _warn_of_variables(home)


@service.command()
@json_option
def uninstall(*, as_json: bool) -> None:
    """Stop and remove the units. Memory and config stay."""
    home = Home.find()
    removed = uninstall_units(home)
    if not as_json:
        say("Removed the units." if removed else "There are no units to remove.")
    _report(home, as_json=as_json)


@service.command()
@json_option
def status(*, as_json: bool) -> None:
    """Show both units, and what is amiss with them."""
    _report(Home.find(), as_json=as_json)


@service.command()
@json_option
def restart(*, as_json: bool) -> None:
    """Restart the daemon, as after an upgrade. The agents go on."""
    home = Home.find()
    restart_daemon(home)
    if not as_json:
        say("Restarted the daemon. No agent was touched.")
    _report(home, as_json=as_json)


@service.command("print")
@click.option(
    "--manager",
    "kind",
    type=click.Choice(list(MANAGERS)),
    default=NATIVE,
    help="Default: launchd on macOS, else systemd.",
)
@click.option("--unit", "only", type=click.Choice([*map(str, Role)]), help="Print this one, bare.")
@json_option
def print_(kind: str, only: str | None, *, as_json: bool) -> None:
    """Print the units that `install` would write."""
    plan = make_plan(Home.find())
    manager = MANAGERS[kind](plan.name)
    units = [
        {"role": role, "path": manager.path(role), "text": manager.render(plan, role)}
        for role in Role
        if only in {None, role}
    ]
    if as_json:
        print_json({"manager": kind, "units": units})
        return
    heading = "" if only else "# {path}\n"
    click.echo("\n".join((heading + "{text}").format(**unit) for unit in units), nl=False)


@service.command(hidden=True)
def tmux() -> None:
    """Become the tmux server. Its unit runs this."""
    from nezuban.units.tmux_unit import become_tmux_server

    become_tmux_server(Home.find())
