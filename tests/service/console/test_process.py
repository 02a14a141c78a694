"""The console as a process: under the daemon, by hand, and in the demo."""

import re
import signal
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

from nezuban.app.console_switch import free_port
from nezuban.home import own_command
from tests.support.site import is_alive, until


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_it_ends_with_the_daemon_even_with_a_page_open(site, number):
    site.configure()
    pid = site.open().console_pid()
    with site.device().stream("GET", "/r/main/live", headers={"Accept": "text/event-stream"}) as s:
        lines = s.iter_lines()
        assert next(lines).startswith("data: ")
        site.stop_daemon(number)
        until(lambda: not is_alive(pid), "the console's end")
    assert (site.home.logs / "console.out").read_text() == ""


def test_it_follows_the_config_and_binds_to_loopback(site):
    site.config["console"]["enabled"] = False
    site.write_config()
    site.start()
    assert not site.json("pair")["running"]
    assert site.json("console", "enable")["running"]
    first = site.console_pid()
    assert {c.laddr.ip for c in psutil.Process(first).net_connections()} == {"127.0.0.1"}
    site.port = free_port()
    site.config["console"] = {"enabled": True, "port": site.port}
    site.write_config()
    site.call("reload")
    until(site.listens)
    assert not is_alive(first)
    site.run("console", "disable")
    until(lambda: not site.listens())


def test_a_port_that_is_taken_is_reported_and_tried_again(site):
    def notices():
        return [notice["text"] for notice in site.call("status")["notices"]]

    site.write_config()
    with socket.create_server(("127.0.0.1", site.port)):
        assert "cannot listen" in site.run("console", status=1).stderr
        site.start()
        assert f"port {site.port}" in until(notices)[0]
    until(lambda: not notices())
    assert site.device().get("/").is_success


def test_the_daemon_loads_no_web_library(site):
    code = "import sys, nezuban.daemon.main, nezuban.cli.daemon; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=site.env, text=True).split()
    assert "nezuban.daemon.console_host" in loaded
    assert not {"starlette", "uvicorn", "jinja2"} & set(loaded)


def test_devices_are_listed_and_revoked(site):
    made = site.json("console", "token", "口述", "--scope", "send", "--scope", "status")
    [listed] = site.json("console", "devices")["devices"]
    assert (listed["name"], listed["scopes"]) == ("口述", ["status", "send"])
    site.run("console", "revoke", made["id"])
    assert site.json("console", "devices") == {"devices": []}
    assert "no device or token" in site.run("console", "revoke", made["id"], status=2).stderr


def test_the_demo_opens_the_console_on_its_nights_and_leaves_nothing(site):
    demo = site.spawn([*own_command(), "demo", "--console"], stdout=subprocess.PIPE, text=True)
    line = next(line for line in demo.stdout if "/pair#" in line)
    address, code = re.fullmatch(r"(.+)/pair#(.+)", line.strip()).groups()
    with httpx.Client(base_url=address, headers={"Origin": address}, trust_env=False) as client:
        assert client.post("/pair", data={"code": code}, timeout=60).is_success
        nights = client.get("/r/demo/nights", timeout=60).text
        assert all(word in nights for word in ("Saved", "Rescued"))
        assert "added 2 and closed 1" in client.get("/r/demo/lines", timeout=60).text
        assert "No model wrote it" in client.get("/r/demo/diary", timeout=60).text
        card = re.compile(r"<pre>order-paint.*>Allow</button>", re.DOTALL)
        until(lambda: card.search(client.get("/r/demo", timeout=60).text), "the dialog's card")
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
        with pytest.raises(httpx.TransportError):
            client.get("/")
