"""`service install`, `uninstall`, `status`, `restart` and `print`."""

import click

from nezuban.cli.common import json_option, print_json, say
from nezuban.config.load import load_config
from nezuban.control.background import end_daemon, start_in_background
from nezuban.control.lock import daemon_pid
from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban.units import installer
from nezuban.units.base import NoManagerError, ServiceManager
from nezuban.units.finding import MANAGERS, NATIVE, find_manager, has_unit_files, installed_manager
from nezuban.units.plan import Role, left_behind, make_plan
from nezuban.units.report import NO_LINGER, OUTSIDE, ServiceReport, describe_service


@click.group()
def service() -> None:
    """Keep nezuban running under launchd or systemd."""


def _manager_of_units(home: Home) -> ServiceManager | None:
    """Raises if there are units, and their manager is out of reach."""
    return find_manager(home) if has_unit_files(home) else installed_manager(home)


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
    residents = [r for r in load_config(home).residents.values() if r.has_pane]
    if keys := [key for key in left_behind() if any(key not in r.env for r in residents)]:
        say(
            f"The service is not given this shell's {', '.join(keys)}. "
            f"What an agent needs belongs in its `env` in {home.config}.",
            colour="yellow",
        )


def start_daemon(home: Home, *, use_service: bool, quiet: bool) -> str:
    """Start it in the best way that this machine has, and return that way's name."""
    why = "--no-service was given"
    if use_service:
        try:
            manager = find_manager(home)
            installer.start(home, manager)
        except NoManagerError as error:
            why = error.why
        except (NezubanError, OSError) as error:
            why = str(error).rstrip(".")
        else:
            if not quiet:
                say(f"Started the daemon as a {manager.name} service.")
                _warn(describe_service(home))
                _warn_of_variables(home)
            return manager.name
    start_in_background(home)
    if not quiet:
        say(f"Started the daemon in the background, not as a service: {why}.")
        say("After a reboot, run `nezuban up` again.", colour="yellow")
    return "background"


@service.command()
@json_option
def install(*, as_json: bool) -> None:
    """Write the units and start them. Running agents go on."""
    home = Home.find()
    installer.install(home, find_manager(home))
    _report(home, as_json=as_json)
    if not as_json:
        _warn_of_variables(home)


@service.command()
@json_option
def uninstall(*, as_json: bool) -> None:
    """Stop and remove the units. Memory and config stay."""
    home = Home.find()
    manager = _manager_of_units(home)
    if manager:
        installer.uninstall(home, manager)
    if not as_json:
        say("Removed the units." if manager else "There are no units to remove.")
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
    if manager := _manager_of_units(home):
        installer.start(home, manager)
    elif daemon_pid(home):
        load_config(home)  # the daemon that runs may hold the last good one
        end_daemon(home)
        start_in_background(home)
    else:
        raise NezubanError("cannot restart the daemon: it is not running. Run `nezuban up`.")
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
