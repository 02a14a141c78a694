"""The advice that a Mac gets, from `doctor` and from an alert that fails."""

import errno
import os
import socket

import pytest

from nezuban.alerts import sender
from nezuban.alerts.message import Message
from nezuban.checkup import engines
from nezuban.checkup.examination import examine
from nezuban.checkup.macos import check_sleep, protected_area
from nezuban.config.channels import Ntfy
from nezuban.config.load import load_config
from nezuban.control import environment
from nezuban.errors import NezubanError
from nezuban_common.macos import is_on_lan
from tests.support.macos import Mac, system_error

pytestmark = pytest.mark.usefixtures("on_mac")


def profile(source, minutes):
    return f"{source}:\n Sleep On Power Button 1\n displaysleep 10\n sleep    {minutes}\n"


@pytest.mark.parametrize(
    ("custom", "disabled", "level", "words"),
    [
        (profile("AC Power", 1), 0, "advice", "pmset -c sleep 0"),
        (profile("AC Power", 0) + profile("UPS Power", 5), 0, "ok", "does not sleep"),
        (profile("AC Power", 1), 1, "ok", "never sleeps"),
        (None, 0, "advice", "Cannot tell"),
    ],
)
def test_a_desktops_sleep_settings_are_read(on_mac, custom, disabled, level, words):
    on_mac.answer("", f"System-wide power settings:\n SleepDisabled\t\t{disabled}\n")
    on_mac.answer("custom", custom)
    on_mac.answer("ps", "Now drawing from 'AC Power'\n")

    assert [(found, words in text) for found, text in check_sleep()] == [(level, True)]


@pytest.mark.parametrize(("source", "in_use"), [("AC Power", 0), ("Battery Power", 1)])
def test_a_laptop_that_took_the_advice_is_not_given_it_again(on_mac, source, in_use):
    on_mac.answer("", profile("Currently in use", in_use))
    on_mac.answer("custom", profile("Battery Power", 1) + profile("AC Power", 0))
    on_mac.supply(source)

    (settings, _), (_, lid) = check_sleep()

    assert settings == "ok"
    assert "external display" in lid


def test_protected_folders_are_known_by_any_spelling_and_through_links(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "Documents").mkdir()
    (tmp_path / "Dropbox").symlink_to(tmp_path / "Library/CloudStorage/Dropbox")
    places = ["documents/a", "Dropbox/a", "Library/Mobile Documents/a", "/Volumes/SSD", "code"]

    areas = [protected_area(tmp_path / place) for place in places]

    assert areas == [
        *("Documents", "cloud storage", "iCloud Drive", "external and network volumes", None)
    ]


def test_only_hosts_that_look_local_are_on_the_lan():
    near = ["http://192.168.1.9:11434", "https://NAS.local./", "http://nas", "gotify://10.0.0.2/t"]
    far = ["", "http://localhost", "http://127.0.0.1", "http://[::1]", "http://100.101.1.2"]
    far += ["http://[fd7a:115c:a1e0::1]", "https://ntfy.sh", "tgram://token/chat", "http://["]

    assert list(filter(is_on_lan, near + far)) == near


def test_doctor_advises_on_sleep_folders_and_the_network(site, on_mac, monkeypatch):
    monkeypatch.setenv("HOME", str(site.user_home))
    on_mac.answer("custom", profile("Battery Power", 0) + profile("AC Power", 10))
    site.config["engines"] = {"box": {"kind": "ollama", "model": "m", "url": "http://box.local"}}
    site.configure(dir=str(site.user_home / "Library/Mobile Documents/notes"))

    advice = " ".join(found.text for found in examine(site.home) if found.level == "advice")

    for words in (
        "pmset -c sleep 0",
        "lid open",
        "iCloud Drive",
        '"box" seems to be on your local',
    ):
        assert words in advice


@pytest.mark.parametrize("number", [errno.EHOSTUNREACH, errno.ECONNREFUSED])
def test_an_alert_with_no_route_names_local_network_access(monkeypatch, number):
    def connect(*_):
        raise OSError(number, "as macOS says it")

    monkeypatch.setattr(socket.socket, "connect", connect)
    message = Message(title="t", body="b", kind="test", resident="")

    with pytest.raises(NezubanError) as raised:
        sender._by_ntfy(Ntfy("http://127.0.0.1:9/", "topic", None), message)  # noqa: SLF001

    assert ("Local Network" in str(raised.value)) == (number == errno.EHOSTUNREACH)


def test_a_daemon_whose_environment_cannot_be_read_is_no_fault(site, monkeypatch):
    engine = {"kind": "openai", "model": "m", "url": "http://127.0.0.1:9", "key_env": "NEZUBAN_K"}
    site.config["engines"] = {"box": engine}
    site.configure()
    monkeypatch.setenv("NEZUBAN_K", "dummy")
    monkeypatch.setattr(environment, "daemon_pid", lambda _: os.getpid())

    with monkeypatch.context() as patch:
        Mac(patch).faults[None, "environ"] = system_error()
        assert list(engines.check_engines(site.home, load_config(site.home))) == []
