"""What is peculiar to opencode, which is read by its pane alone."""

import threading
import time
from contextlib import contextmanager

import psutil
import pytest

from tests.service.agents.talk import flushes

pytestmark = pytest.mark.agent


@contextmanager
def starved(process):
    """Lets it run for half of the time, as a busy machine would."""
    enough = threading.Event()

    def starve():
        while not enough.wait(0.03):
            process.suspend()
            time.sleep(0.03)
            process.resume()

    thread = threading.Thread(target=starve)
    thread.start()
    try:
        yield
    finally:
        enough.set()
        thread.join()


def test_a_flush_right_behind_the_first_prompt_is_not_lost(site, house):
    """While it opens its first session, opencode looks idle and may drop a paste."""
    stub = house("opencode")
    # tmux wakes a pane's own process as soon as it is suspended, so a shell stands between.
    command = site.config["residents"]["main"]["command"]
    site.configure(command=["sh", "-c", '"$@"; exit', "sh", *command])
    [opencode] = psutil.Process(site.start().status()["pid"]).children()

    with starved(opencode):
        site.call("send", name="main", text="let us make a plan", command=False, queue=False)
        assert site.status()["state"] != "idle" or "OK." in site.screen()
        site.call("roll_over", name="main", order={"restart": False})
    record = site.ended("manual")

    assert (record["outcome"], record["reason"]) == ("saved", None)
    assert stub.requests()[0].prompt.strip() == "let us make a plan"
    assert len(flushes(stub)) == 1
