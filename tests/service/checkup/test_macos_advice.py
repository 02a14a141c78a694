"""The advice that a Mac gets, from `doctor` and from an alert that fails."""

import errno
import socket

import pytest

from nezuban.alerts import sender
from nezuban.alerts.message import Message
from nezuban.checkup.examination import examine
from nezuban.checkup.macos import check_sleep, protected_area
from nezuban.config.channels import Ntfy
from nezuban.errors import NezubanError
from nezuban_common.macos import is_on_lan

pytestmark = pytest.mark.usefixtures("on_mac")
SETTINGS = "System-wide power settings:\nCurrently in use:\n displaysleep 10\n disksleep 10\n"


@pytest.mark.parametrize(
    ("said", "level", "words"),
    [
        (f"{SETTINGS} sleep    1 (sleep prevented by powerd)\n", "advice", "after 1 min"),
        (f"{SETTINGS} Sleep On Power Button 1\n sleep    0\n", "ok", "does not sleep"),
        (f" SleepDisabled\t\t1\n{SETTINGS} sleep    1\n", "ok", "never sleeps"),
        (None, "advice", "Cannot tell"),
    ],
)
def test_sleep_settings_are_read(on_mac, said, level, words):
    on_mac.answer("", said)
    on_mac.answer("ps", "Now drawing from 'AC Power'\n")

    assert [(found, words in text) for found, text in check_sleep()] == [(level, True)]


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
    on_mac.answer("", f"{SETTINGS} sleep 10\n")
    site.config["engines"] = {"box": {"kind": "ollama", "model": "m", "url": "http://box.local"}}
    site.configure(dir=str(site.user_home / "Library/Mobile Documents/notes"))

    advice = " ".join(found.text for found in examine(site.home) if found.level == "advice")

    for words in ("pmset -c sleep 0", "the lid", "iCloud Drive", '"box" seems to be on your local'):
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
