"""Talking to a real agent, and reading what its model was given."""

import json
import shlex

from benchmarks.delivery.turns import turn_of
from nezuban.home import own_command
from tests.support.site import until

SEARCH_COMMAND = f"RUN:{shlex.join(own_command())} search -r main kiln"  # as the briefing words it


def ask(site, stub, text, name="main", then="idle"):
    """Send a prompt and wait for its turn. Returns the turn's first request."""
    before = len(stub.requests())
    # An agent that is read by its pane alone takes nothing until that has been still a moment.
    site.call("send", name=name, text=text, command=False, queue=True)
    until(lambda: stub.requests()[before:], f"a request for {text!r}")
    if then:
        site.wait_for(then, name)
    return stub.requests()[before]


def given(request):
    return json.dumps(request.body, ensure_ascii=False)


def start(site):
    site.start()
    until(lambda: (now := site.status())["briefed"] and now["state"] == "idle", "the briefing")


def heard(stub):
    """The words of each turn that was not nezuban's own, without the space at their ends."""
    texts = [turn_of(r.body).text.strip() for r in stub.requests() if not r.tool_results]
    return [text for text in texts if "nezuban (" not in text]


def flushes(stub):
    return [request for request in stub.requests() if request.flush and not request.tool_results]


def tool_result(site, stub, script):
    """Have the model call a tool. Returns what it was given back."""
    ask(site, stub, script)
    until(lambda: stub.requests()[-1].tool_results, "the tool's result")
    body = stub.requests()[-1].body
    return json.dumps((body.get("input") or body["contents"])[-1], ensure_ascii=False)


def first_steps(site):
    """What `up` tells the person to do by hand, unwrapped."""
    return " ".join(site.run("up").stdout.split()).split("Once, by hand: ")[1:]


def signals(site, name="main"):
    return json.loads((site.home.run_of(name) / "run.json").read_text())["signals"]
