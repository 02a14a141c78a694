"""The `pair` command, which shows a code that lets a device into the console."""

import sys
import time
from datetime import UTC, datetime

import click

from nezuban.app.access import require_person
from nezuban.app.console_switch import is_listening
from nezuban.cli.common import json_option, print_json, say
from nezuban.config.load import load_config
from nezuban.console.codes import LIFETIME, new_code, pairing_link
from nezuban.home import Home


def refuse_inside_resident(doing: str) -> None:
    require_person(doing, "the console can answer its dialogs and approve its memory")


@click.command()
@json_option
def pair(*, as_json: bool) -> None:
    """Show a code that lets one device into the console."""
    refuse_inside_resident("pair a device")
    home = Home.find()
    settings = load_config(home, thorough=False).console
    home.create()
    now = time.time()
    code = new_code(home, now)
    link, running = pairing_link(settings.address, code), is_listening(settings)
    if as_json:
        expires = datetime.fromtimestamp(int(now + LIFETIME), UTC)
        print_json({"code": code, "url": link, "expires": expires, "running": running})
        return
    if settings.url and sys.stdout.isatty():
        import segno

        segno.make(link, micro=False, error="l").terminal(compact=True, border=2)
    click.echo(link)
    say(f"Open that, or type {code} on the console's first page.", colour="green")
    say(f"It works once, within {LIFETIME / 60:.0f} minutes.")
    if not settings.url:
        say("For a phone and its QR code, give the console an address: see docs/phone.md.")
    if not running:
        say("The console is not running. Run `nezuban console enable`.", colour="yellow")
