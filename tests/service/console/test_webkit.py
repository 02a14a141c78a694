"""The main path in WebKitGTK, which shares its engine with Safari and nothing else with iOS."""

import os
import shutil
import subprocess

import pytest
from selenium.webdriver import WebKitGTK, WebKitGTKOptions, WebKitGTKService
from selenium.webdriver.common.by import By

from tests.support.programs import bare_env
from tests.support.site import until

DRIVER = shutil.which("WebKitWebDriver")
pytestmark = [
    pytest.mark.skipif(
        not (DRIVER and shutil.which("Xvfb")),
        reason="WebKitWebDriver or Xvfb is missing; scripts/test installs them where apt exists",
    ),
    pytest.mark.filterwarnings("ignore:setting remote_server_addr"),  # Selenium's, about itself
]


@pytest.fixture
def webkit(site, monkeypatch):
    """The site ends the screen, the driver and the browser, since they carry its HOME."""
    monkeypatch.setenv("no_proxy", "*")
    reading, writing = os.pipe()
    screen = ["Xvfb", "-displayfd", str(writing), "-nolisten", "tcp"]
    site.spawn(screen, pass_fds=[writing], stderr=subprocess.DEVNULL)
    os.close(writing)
    with os.fdopen(reading) as announced:
        env = bare_env(site.user_home) | {"DISPLAY": f":{announced.readline().strip()}"}
    browser = WebKitGTK(WebKitGTKOptions(), WebKitGTKService(DRIVER, env=env))
    browser.set_window_size(390, 860)
    yield browser
    browser.quit()


def test_pair_send_reply_and_card(site, webkit):
    def text(selector):
        script = "return Array.from(document.querySelectorAll(arguments[0]), (e) => e.innerText)"
        return "\n".join(webkit.execute_script(script, selector)).strip()

    def find(selector):
        return until(lambda: webkit.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    site.configure()
    site.open()
    webkit.get(site.url)
    find("[name=code]").send_keys(site.code())
    find("form button").click()
    find(".tabs [href='/r/main']").click()

    find(".composer textarea").send_keys("窯は950度で焼く。")
    find(".composer .primary").click()
    until(lambda: text(".reply") == "Noted.", "the reply")
    assert text(".said") == "窯は950度で焼く。"

    site.talk("/ask make test", command=True, then="blocked")
    until(lambda: text(".dialog > pre") == "make test", "the card")
    allow = find(".dialog fieldset:enabled .primary")
    webkit.execute_script("arguments[0].scrollIntoView({block: 'center'})", allow)
    allow.click()
    site.wait_to_see("You chose Yes.")
    until(lambda: not text(".dialog"), "the card's end")
