"""Opens the console on what the demo has left, until the person ends it."""

import signal
import sys
import time
import webbrowser
from contextlib import suppress
from datetime import UTC, datetime

from nezuban.app.console_switch import free_port, is_listening
from nezuban.app.settings import set_keys
from nezuban.config.load import load_config
from nezuban.console.codes import new_code, pairing_link
from nezuban.demo.nights import NAME, Say
from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban_memory.ledger.candidates import propose
from nezuban_memory.ledger.entries import Wording
from nezuban_supervisor.polling import poll

_CANDIDATE = Wording(
    content="The lighthouse is to be repainted.",
    category="project",
    evidence="An example that the demo added, for you to approve or reject.",
)


def show_console(home: Home, say: Say) -> None:
    set_keys(home, ["console"], {"enabled": True, "port": free_port()})
    config = load_config(home)
    propose(memory_folder(home, config, NAME), _CANDIDATE, datetime.now(UTC))
    if not poll(lambda: is_listening(config.console), 30):
        raise NezubanError("the demo's console did not start. Run `nezuban console` to see why.")
    link = pairing_link(config.console.address, new_code(home, time.time()))
    with suppress(KeyboardInterrupt):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)  # so that the home is taken down
        say(f"\nThe console is open on this demo:\n{link}")
        say("Send it /ask, as a command, to see a dialog. Ctrl-C ends it and deletes it all.")
        if sys.stdout.isatty() and sys.platform == "darwin":  # elsewhere it may open in this pane
            webbrowser.open(link)
        while True:
            signal.pause()
