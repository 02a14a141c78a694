"""What the HTTP engines share: a streamed POST, and its failures in plain words."""

import email.utils
import socket
import ssl
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import httpx
import msgspec

from nezuban_memory.budget import one_line
from nezuban_memory.engines.keys import read_key
from nezuban_memory.engines.protocol import (
    AttemptError,
    Fault,
    JunkError,
    Request,
    Stream,
    too_slow,
)
from nezuban_memory.engines.settings import EngineSettings
from nezuban_memory.engines.stopping import on_stop
from nezuban_memory.masking import MASK

_CONNECT_SECONDS = 10
_LONGEST_LINE = 1 << 22
_REFUSALS: dict[int, tuple[Fault, str]] = {
    401: ("key", "Check its key"),
    403: ("key", "Check its key"),
    404: ("not_found", 'Check its "url" and "model"'),
    429: ("rate", "It is rate-limited, so try later"),
}


class ServedEngine:
    """A subclass gives the path, the request's body, and a reader of the reply's lines."""

    def __init__(self, name: str, settings: EngineSettings, url: str) -> None:
        self.name = name
        self.settings = settings
        self._url = url
        # Plain HTTP is for nearby servers: no proxy sees it, and no certificates are loaded.
        secure = url.lower().startswith("https:")
        self._client = httpx.Client(
            verify=secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=secure,
            timeout=httpx.Timeout(settings.timeout, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def body(self, request: Request) -> dict[str, Any]:
        raise NotImplementedError

    def read(self, lines: Iterator[bytes]) -> Stream:
        raise NotImplementedError

    def stream(self, request: Request) -> Stream:
        key = read_key(self.settings)
        headers = {"content-type": "application/json"}
        if key:
            headers["authorization"] = f"Bearer {key}"
        deadline = time.monotonic() + self.settings.timeout
        content = msgspec.json.encode(self.body(request))
        try:
            with (
                _stoppable() as tracing,
                self._client.stream(
                    "POST", self._url, content=content, headers=headers, extensions=tracing
                ) as answer,
            ):
                lines = self._lines(answer, deadline, key)
                if answer.status_code != 200:
                    raise _refusal(answer, b"\n".join(lines))
                yield from self.read(lines)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise AttemptError(
                f'{self._url} cannot be reached ({error}). Start the server, or mend its "url"',
                fault="unreachable",
            ) from error
        except httpx.TimeoutException as error:
            raise too_slow(self.settings) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise AttemptError(
                f"its reply broke off ({error}). See the server's log", fault="broke_off"
            ) from error
        except msgspec.MsgspecError as error:
            raise JunkError(
                f'it does not speak the {self.settings.kind} protocol. Check its "kind" and "url"',
                fault="protocol",
            ) from error

    def _lines(
        self, answer: httpx.Response, deadline: float, key: str
    ) -> Generator[bytes, None, None]:
        """Split as bytes, since httpx would also split at a U+2028 inside a JSON string."""

        def clean(line: bytes) -> bytes:  # some servers quote the key in an error
            quoted = key and (answer.status_code != 200 or b'"error"' in line)
            return line.replace(key.encode(), MASK.encode()) if quoted else line

        rest = b""
        for data in answer.iter_bytes():
            *lines, rest = (rest + data).split(b"\n")
            yield from (clean(line) for line in lines if line.strip())
            if time.monotonic() > deadline:
                raise too_slow(self.settings)
            if len(rest) > _LONGEST_LINE:
                raise JunkError('it sends a line without end. Check its "url"', fault="protocol")
        if rest.strip():
            yield clean(rest)


@contextmanager
def _stoppable() -> Iterator[dict[str, Any]]:
    """Extensions for one request, by which a stop shuts its connection before any answer."""
    with ExitStack() as stack:

        def trace(event: str, info: dict[str, Any]) -> None:
            if event.endswith(".connect_tcp.complete"):
                # A copy, since TLS takes the socket itself over.
                line = stack.enter_context(info["return_value"].get_extra_info("socket").dup())
                stack.enter_context(on_stop(lambda: line.shutdown(socket.SHUT_RDWR)))

        yield {"trace": trace}


def chat_messages(request: Request) -> list[dict[str, str]]:
    said = [{"role": said.role, "content": said.text} for said in request.messages]
    return [{"role": "system", "content": request.system}, *said]


def error_words(error: object) -> str:
    """The message within the several shapes that servers give to an error."""
    if isinstance(error, list) and error:
        return error_words(error[0])
    if isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        return error_words(inner)
    if isinstance(error, str) and error.startswith(("{", "[")):
        with suppress(msgspec.DecodeError):
            return error_words(msgspec.json.decode(error))
    return one_line(str(error), 200).rstrip(".")


def _refusal(answer: httpx.Response, body: bytes) -> AttemptError:
    status = answer.status_code
    again = status in {408, 429} or status >= 500
    usual: tuple[Fault, str] = (
        ("server", "See the server's log") if again else ("rejected", "Check its settings")
    )
    fault, step = _REFUSALS.get(status, usual)
    return AttemptError(
        f"it answered {status} ({error_words(body.decode(errors='replace'))}). {step}",
        again=again,
        wait=_retry_after(answer.headers.get("retry-after", "")),
        fault=fault,
    )


def _retry_after(value: str) -> float | None:
    with suppress(ValueError):
        return max(0, float(value))
    with suppress(ValueError):
        return max(0, email.utils.parsedate_to_datetime(value).timestamp() - time.time())
    return None
