"""A push service on loopback, and its subscribers.

It checks and decrypts as RFC 8030, 8291 and 8292 say, without the libraries that nezuban uses.
"""

import base64
import hmac
import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

SILENCE = "silence"


def to_text(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def to_bytes(text):
    return base64.urlsafe_b64decode(text + "==")


def _point(data):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), data)


def _hkdf(salt, secret, info, size):
    return hmac.digest(hmac.digest(salt, secret, "sha256"), info + b"\1", "sha256")[:size]


def decrypt(body, private_key, auth):
    own = private_key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    salt, record_size, key_size = body[:16], int.from_bytes(body[16:20]), body[20]
    theirs, record = body[21 : 21 + key_size], body[21 + key_size :]
    assert len(record) <= record_size, "a push is one record"
    shared = private_key.exchange(ec.ECDH(), _point(theirs))
    secret = _hkdf(auth, shared, b"WebPush: info\0" + own + theirs, 32)
    key = _hkdf(salt, secret, b"Content-Encoding: aes128gcm\0", 16)
    nonce = _hkdf(salt, secret, b"Content-Encoding: nonce\0", 12)
    padded = AESGCM(key).decrypt(nonce, record, None).rstrip(b"\0")
    assert padded.endswith(b"\2")
    return padded[:-1]


def verified_claims(authorization, server_key):
    token, key = re.fullmatch(r"vapid t=([\w.-]+), ?k=([\w-]+)", authorization).groups()
    assert key == server_key, "it was signed with another key than the subscription's"
    head, claims, signature = map(to_bytes, token.split("."))
    assert json.loads(head) == {"typ": "JWT", "alg": "ES256"}
    assert len(signature) == 64
    pair = utils.encode_dss_signature(*map(int.from_bytes, (signature[:32], signature[32:])))
    signed = token.rpartition(".")[0].encode()
    _point(to_bytes(key)).verify(pair, signed, ec.ECDSA(hashes.SHA256()))
    return json.loads(claims)


class Subscriber:
    """Each push is answered with the next of `answers`, and after those is taken."""

    def __init__(self, service, server_key):
        self.endpoint = f"{service.url}/send/{os.urandom(12).hex()}"
        self.server_key = server_key
        self.private_key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self.answers = []
        self.tries = []  # each with its `headers`, `claims`, `payload` and `at`
        self.shown = []
        self.hang_up = threading.Event()  # it ends a silence, still with no answer

    @property
    def keys(self):
        public = self.private_key.public_key()
        point = public.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        return {"p256dh": to_text(point), "auth": to_text(self.auth)}

    @property
    def fields(self):
        return {"endpoint": self.endpoint, "server_key": self.server_key, **self.keys}

    @property
    def bodies(self):
        return [notification["body"] for notification in self.shown]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            subscriber = service.subscribers[service.url + self.path]
            tried = self._checked(subscriber, body)
        except Exception as error:  # noqa: BLE001 - it fails the test when the service closes
            service.faults.append(repr(error))
            self.send_error(400)
            return
        answer = subscriber.answers.pop(0) if subscriber.answers else 201
        subscriber.tries.append(tried)
        if answer == SILENCE:
            subscriber.hang_up.wait()
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        if status == 201:
            subscriber.shown.append(json.loads(tried["payload"])["notification"])
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _checked(self, subscriber, body):
        claims = verified_claims(self.headers["Authorization"], subscriber.server_key)
        assert claims["aud"] == self.server.url
        assert time.time() < claims["exp"] < time.time() + 86400
        assert re.fullmatch(r"(mailto:.+@|https://)[\w-]+(\.[\w-]+)+", claims["sub"])
        assert self.headers["Content-Encoding"] == "aes128gcm"
        assert int(self.headers["TTL"]) > 0
        assert len(body) <= 4096
        payload = decrypt(body, subscriber.private_key, subscriber.auth)
        return {"headers": self.headers, "claims": claims, "payload": payload, "at": time.time()}

    def log_message(self, *_):
        pass


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.subscribers, self.faults = {}, []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def subscribe(self, server_key):
        subscriber = Subscriber(self, server_key)
        self.subscribers[subscriber.endpoint] = subscriber
        return subscriber

    def switch_on(self, device):
        """As the page does, for a client of the console."""
        subscriber = self.subscribe(device.get("/push").json()["key"])
        device.post("/push/on", data=subscriber.fields).raise_for_status()
        return subscriber

    def __exit__(self, *_):
        for subscriber in self.subscribers.values():
            subscriber.hang_up.set()
        self.shutdown()
        self.server_close()
        assert not self.faults
