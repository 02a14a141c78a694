"""Opens the console on what the demo has left, until the person ends it."""

import signal
import sys
import time
import webbrowser
from contextlib import suppress

from nezuban.app.console_switch import free_port, is_listening
from nezuban.app.settings import set_keys
from nezuban.config.load import load_config
from nezuban.console.codes import new_code, pairing_link
from nezuban.demo.examples import add_examples
from nezuban.demo.nights import NAME, Say
from nezuban.errors import NezubanError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban_supervisor.polling import poll


def show_console(home: Home, say: Say) -> None:
    set_keys(home, ["console"], {"enabled": True, "port": free_port()})
    config = load_config(home)
    add_examples(home, memory_folder(home, config, NAME))
    if not poll(lambda: is_listening(config.console), 30):
        raise NezubanError("the demo's console did not start. Run `nezuban console` to see why.")
    link = pairing_link(config.console.address, new_code(home, time.time()))
    with suppress(KeyboardInterrupt):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)  # so that the home is taken down
        say(f"\nThe console is open on this demo:\n{link}")
        say(
            "A dialog waits for you on Talk, and /ask, sent as a command, opens another. "
            "The carried lines, the diary entry, the routine and the candidate are invented "
            "examples: no model wrote them. Ctrl-C ends it and deletes it all."
        )
        if sys.stdout.isatty() and sys.platform == "darwin":  # elsewhere it may open in this pane
            webbrowser.open(link)
        while True:
            signal.pause()
