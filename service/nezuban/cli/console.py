"""The `console` commands, which run the web console and say who may use it."""

import time

import click

from nezuban.app.console_switch import disable_console, enable_console
from nezuban.cli.common import json_option, print_json, say, when
from nezuban.cli.pair import refuse_inside_resident
from nezuban.config.load import load_config
from nezuban.console import tokens
from nezuban.home import Home


@click.group(invoke_without_command=True)
@click.pass_context
def console(context: click.Context) -> None:
    """Run the web console, or manage it.

    With no command, it runs here until Ctrl-C.
    """
    if context.invoked_subcommand is None:
        from nezuban.console.server import serve

        serve(
            Home.find(),
            ready=lambda settings: say(
                f"The console is at {settings.address}\n`nezuban pair` lets a device in."
            ),
        )


@console.command()
@click.option("--url", help="The address by which your phone reaches it.")
@json_option
def enable(url: str | None, *, as_json: bool) -> None:
    """Have the daemon run the console."""
    refuse_inside_resident("enable the console")
    enabled = enable_console(Home.find(), url)
    if as_json:
        print_json({"enabled": True, "running": enabled.running, "url": enabled.address})
    elif enabled.running:
        say(f"The console is at {enabled.address}\n`nezuban pair` lets a device in.")
    else:
        say("The console starts with the daemon. Run `nezuban up`, then `nezuban pair`.")


@console.command()
@json_option
def disable(*, as_json: bool) -> None:
    """Have the daemon end the console. Devices stay paired."""
    disable_console(Home.find())
    if as_json:
        print_json({"enabled": False})
    else:
        say("The daemon no longer runs the console.")


@console.command()
@json_option
def devices(*, as_json: bool) -> None:
    """List the paired devices and the API tokens."""
    home = Home.find()
    holders, zone = tokens.list_holders(home), load_config(home, thorough=False).zone
    if as_json:
        print_json({"devices": holders})
        return
    if not holders:
        say("No device is paired. Run `nezuban pair`.")
    for holder in holders:
        kind = "device" if holder.kind == "device" else f"token: {', '.join(holder.scopes)}"
        say(f"{holder.id}  {holder.name} ({kind}{', notifications on' * holder.push})")
        say(f"used {when(holder.used.astimezone(zone))}" if holder.used else "unused", indent=3)


@console.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    type=click.Choice(tokens.SCOPES),
    multiple=True,
    required=True,
    help="What it may do. Repeat it for more.",
)
@json_option
def token(name: str, scopes: tuple[str, ...], *, as_json: bool) -> None:
    """Make a token for the JSON API. It is shown once."""
    refuse_inside_resident("make a token")
    home = Home.find()
    home.create()
    holder, secret = tokens.issue(home, "api", name, scopes, time.time())
    if as_json:
        print_json({"id": holder.id, "scopes": holder.scopes, "token": secret})
    else:
        click.echo(secret)


@console.command()
@click.argument("number", metavar="ID", type=click.IntRange(1, 10**9))
@json_option
def revoke(number: int, *, as_json: bool) -> None:
    """Shut a device or a token out, at once."""
    home = Home.find()
    holder = tokens.revoke(home, number)
    if holder.push:
        from nezuban.app.alerts import announce_devices

        announce_devices(home)
    if as_json:
        print_json({"revoked": holder})
    else:
        say(f"{holder.name} is revoked.")
