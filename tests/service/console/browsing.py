"""A console under a real daemon, and Chromium at the size of an iPhone."""

import os
import shutil
import time

import httpx
import pytest

from nezuban.app.console_switch import free_port, is_listening
from nezuban.config.console import ConsoleConfig
from nezuban.config.load import load_config
from nezuban.console import codes, tokens
from nezuban.memory import memory_folder
from tests.support.programs import bare_env
from tests.support.site import Site, until

IPHONE = {
    "viewport": {"width": 390, "height": 760},
    "is_mobile": True,
    "has_touch": True,
    "user_agent": "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Mobile Safari/604.1",
}
_BROWSERS = (
    os.environ.get("NEZUBAN_TEST_BROWSER") or "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def launch(playwright, scratch):
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("there is no Chromium; scripts/test installs it where apt exists")
    return playwright.chromium.launch(
        executable_path=path, env=bare_env(scratch), args=["--disable-gpu", "--disable-quic"]
    )


class ConsoleSite(Site):
    def __init__(self, root):
        super().__init__(root)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.config |= {"timezone": "UTC", "console": {"enabled": True, "port": self.port}}

    def open(self, **options):
        self.write_config()
        self.start(**options)
        until(self.listens, "the console's start")
        return self

    def listens(self):
        return is_listening(ConsoleConfig(port=self.port))

    def console_pid(self):
        return until(lambda: self.logged("console started"), "the console's start")[-1]["pid"]

    def folder(self, name="main"):
        folder = memory_folder(self.home, load_config(self.home, thorough=False), name)
        folder.create()
        return folder

    def code(self):
        return codes.new_code(self.home, time.time())

    def stranger(self, **headers):
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def device(self):
        """A client that posts as a paired browser does, without using up the pairing rate."""
        holder, secret = tokens.issue(self.home, "device", "Test", tokens.SCOPES, time.time())
        cookie = f"nezuban-{tokens.digest(str(self.home.root))[:8]}"
        client = self.stranger(Origin=self.url, Cookie=f"{cookie}={secret}")
        client.holder, client.cookie = holder, {"name": cookie, "value": secret, "url": self.url}
        return client

    def api(self, *scopes):
        holder, secret = tokens.issue(self.home, "api", "Test", scopes, time.time())
        client = self.stranger(Authorization=f"Bearer {secret}")
        client.holder = holder
        return client
