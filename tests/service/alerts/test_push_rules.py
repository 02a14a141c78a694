"""What may be pushed to, and in what words. Nothing here is sent."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from nezuban.alerts.message import Message
from nezuban.alerts.push.keys import public_key
from nezuban.alerts.push.sending import LARGEST_PAYLOAD, payload
from nezuban.alerts.push.subscriptions import Subscription, push_channels, subscribe
from nezuban.config.load import parse_config
from nezuban.config.push import contact_for, service_of
from nezuban.console import tokens
from nezuban.errors import NezubanError
from nezuban.home import Home
from tests.support.push_service import decrypt, to_bytes


@pytest.mark.parametrize(
    ("endpoint", "allowed"),
    [
        ("https://web.push.apple.com/QGx", True),
        ("https://fcm.googleapis.com:443/fcm/send/a:b", True),
        ("https://updates.push.services.mozilla.com/wpush/v2/gAA", True),
        ("https://wns2-par02p.notify.windows.com/w/?token=a%2b", True),
        ("https://push.example.org/a", True),
        ("https://push.example.org:8443/a", False),
        ("http://web.push.apple.com/QGx", False),
        ("https://web.push.apple.com:8443/QGx", False),
        ("https://web.push.apple.com.example.org/QGx", False),
        ("https://web.push.apple.com@example.org/QGx", False),
        ("https://example.org\\.push.apple.com/QGx", False),
        ("https://example.org/https://web.push.apple.com/", False),
        ("https://web.push.apple.com/QGx\n", False),
        ("https://localhost/a", False),
    ],
)
def test_an_endpoint_is_https_at_a_known_or_named_service(endpoint, allowed):
    assert bool(service_of(endpoint, ("https://Push.example.org/",))) is allowed


@pytest.mark.parametrize(
    "line",
    [
        'push_services = ["push.example.org"]',
        'push_services = ["http://push.example.org"]',
        'push_services = ["https://push.example.org/path"]',
        'push_contact = "me@example.org"',
        'push_contact = "mailto:me@localhost"',
    ],
)
def test_a_wrong_setting_is_refused_with_an_example(tmp_path, line):
    with pytest.raises(NezubanError, match=rf"alerts\.{line.split()[0]}: .* such as"):
        parse_config(Home(tmp_path), f"[alerts]\n{line}")


def test_the_contact_is_never_a_name_that_apple_refuses():
    assert contact_for("", "https://mac.example.ts.net:8443") == "https://mac.example.ts.net"
    assert contact_for("mailto:me@example.org", "https://a.example.org") == "mailto:me@example.org"
    private = (
        "http://127.0.0.1:8740",
        "https://localhost",
        "https://mac.local",
        "https://10.0.0.2",
    )
    assert contact_for(*private) == "mailto:nezuban@example.com"


def test_a_subscription_is_a_channel_with_no_alerts_table_until_its_device_is_revoked(tmp_path):
    home = Home(tmp_path)
    config = parse_config(home, "")
    assert (push_channels(home, config), list(tmp_path.iterdir())) == ({}, [])
    holder, _ = tokens.issue(home, "device", "iPhone", tokens.SCOPES, 1)
    assert public_key(home) == public_key(home)

    subscribe(home, holder.id, Subscription("https://web.push.apple.com/a", "", "", ""))
    assert list(push_channels(home, config)) == [f"push:{holder.id}"]

    assert tokens.revoke(home, holder.id).push
    assert push_channels(home, config) == {}


@pytest.mark.parametrize("body", ["寝ず番" * 400, '"\n' * 1700, "😀" * 870])
def test_a_long_message_is_cut_to_fit_between_two_characters(body):
    data = payload(Message(title="nezuban", body=body, kind="test"), "https://m.example")

    shown = json.loads(data)["notification"]["body"]
    assert LARGEST_PAYLOAD / 2 < len(data) <= LARGEST_PAYLOAD
    assert body.startswith(shown.removesuffix("…"))


def test_the_tests_own_decryption_reads_the_example_in_rfc_8291():
    body = (
        "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmY"
        "WAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexS"
        "gSxsj_Qulcy4a-fN"
    )
    secret = int.from_bytes(to_bytes("q1dXpw3UpT5VOmu_cf_v6ih07Aems3njxI-JWgLcM94"))
    key = ec.derive_private_key(secret, ec.SECP256R1())

    plain = decrypt(to_bytes(body), key, to_bytes("BTBZMqHH6r4Tts7J_aSIgg"))

    assert plain == b"When I grow up, I want to be a watermelon"
