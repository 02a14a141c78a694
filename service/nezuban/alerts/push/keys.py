"""The key that signs pushes (VAPID, RFC 8292), and encryption for a subscriber (RFC 8291).

The key is in console.db beside the subscriptions, which are of no use without it.
"""

import time
from contextlib import suppress
from pathlib import Path

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid, b64urldecode, b64urlencode

from nezuban.config.channels import Push
from nezuban.console_db import open_console
from nezuban.home import Home
from nezuban_memory.errors import MemoryFaultError

_VALID = 12 * 3600  # a service allows a day, by its own clock
_REUSED = 3600  # Apple asks for no more than one new signature an hour


def public_key(home: Home) -> str:
    """What a browser subscribes with. The pair is made at the first call."""
    with open_console(home) as conn:
        while not (row := conn.execute("SELECT public FROM push_key").fetchone()):
            pair = Vapid()
            pair.generate_keys()
            point = pair.public_key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
            conn.execute(
                "INSERT INTO push_key SELECT ?, ? WHERE NOT EXISTS (SELECT * FROM push_key)",
                (pair.private_pem().decode(), b64urlencode(point)),
            )
    return str(row[0])


def can_encrypt_for(p256dh: str, auth: str) -> bool:
    with suppress(ValueError):
        point = b64urldecode(p256dh.encode())
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        return len(point) == 65 and len(b64urldecode(auth.encode())) == 16
    return False


def encrypted(channel: Push, content: bytes) -> bytes:
    sealed: bytes = http_ece.encrypt(
        content,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=b64urldecode(channel.p256dh.encode()),
        auth_secret=b64urldecode(channel.auth.encode()),
    )
    return sealed


def authorization(channel: Push, service: str) -> str:
    """The header for a push. On a full disk it is signed anew each time."""
    home, now, key = Home(Path(channel.home)), time.time(), (service, channel.contact)
    with suppress(MemoryFaultError), open_console(home) as conn:
        if row := conn.execute(
            "SELECT header FROM push_signatures "
            "WHERE service = ? AND contact = ? AND at BETWEEN ? AND ?",
            (*key, now - _REUSED, now),
        ).fetchone():
            return str(row[0])
    claims = {"aud": service, "sub": channel.contact, "exp": int(now) + _VALID}
    header: str = Vapid.from_pem(channel.private_key.encode()).sign(claims)["Authorization"]
    with suppress(MemoryFaultError), open_console(home) as conn:
        conn.execute(
            "INSERT OR REPLACE INTO push_signatures VALUES (?, ?, ?, ?)", (*key, header, now)
        )
    return header
