"""The process that sends one message: a job on standard input, any error on standard output.

Addresses and tokens are secrets, and libraries, servers and commands repeat them in their
complaints. So every error is put in our own words.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from nezuban.alerts.dispatch import Job, too_slow
from nezuban.alerts.message import Message
from nezuban.config.channels import TOKEN_VARIABLE, Apprise, Command, Ntfy, Push
from nezuban.errors import NezubanError
from nezuban_common.macos import LOCAL_NETWORK_ADVICE, is_macos, is_on_lan, may_lack_network_access
from nezuban_memory.files import read_text

_NEEDS_TOKEN = f"Give a token that may write to the topic, in ntfy_token_file or {TOKEN_VARIABLE}."
_ADVICE = {401: _NEEDS_TOKEN, 403: _NEEDS_TOKEN, 429: "Its limit is reached; wait, or raise it."}


def _token(channel: Ntfy) -> str:
    if channel.token_file is None:
        source, token = TOKEN_VARIABLE, os.environ.get(TOKEN_VARIABLE, "").strip()
    else:
        source, path = channel.token_file, Path(channel.token_file)
        token = read_text(path).strip()
        if path.stat().st_mode & 0o077:
            raise NezubanError(f"others have access to {path}. Run `chmod 600` on it.")
        if not token:
            raise NezubanError(f"{path} is empty. Put the token in it.")
    if not all("!" <= char <= "~" for char in token):
        raise NezubanError(f"{source} holds more than a token. Leave only the token in it.")
    return token


def _by_ntfy(channel: Ntfy, message: Message) -> None:
    import httpx

    token = _token(channel)
    content = {
        "topic": channel.topic,
        "title": message.title,
        "message": message.body,
        "priority": 2 if message.news else 4,
        "click": message.link,
    }
    try:
        reply = httpx.post(
            channel.server,
            content=msgspec.json.encode(content),
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=None,  # noqa: S113 - the whole process has one
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise NezubanError(
                "the server's certificate is not trusted. Mend it, or set SSL_CERT_FILE."
            ) from error
        if may_lack_network_access(error):
            raise NezubanError(
                f"there is no route to the server. {LOCAL_NETWORK_ADVICE}."
            ) from error
        raise NezubanError(
            f"cannot reach the server ({type(error).__name__}). Check alerts.ntfy and the network."
        ) from error
    if not reply.is_success:
        advice = _ADVICE.get(reply.status_code, "Check alerts.ntfy and the server.")
        raise NezubanError(f"the server answered HTTP {reply.status_code}. {advice}")
    with suppress(ValueError, LookupError, TypeError):
        if reply.json()["event"] == "message":
            return
    raise NezubanError("what answered is not an ntfy server. Check alerts.ntfy and the network.")


def _by_apprise(channel: Apprise, message: Message) -> None:
    try:
        import apprise
    except ImportError as error:
        raise NezubanError(
            "Apprise is not installed. Install nezuban again with its `apprise` extra: "
            'in the checkout, run `uv tool install --reinstall ".[apprise]"`.'
        ) from error
    services = apprise.Apprise()
    if not services.add(channel.url):
        raise NezubanError("Apprise cannot use this URL. Compare it with Apprise's documentation.")
    if not services.notify(
        title=message.title,
        body=message.body if message.link in message.body else f"{message.body}\n{message.link}",
        body_format=apprise.NotifyFormat.TEXT,
        notify_type=apprise.NotifyType.INFO if message.news else apprise.NotifyType.WARNING,
    ):
        # Apprise does not say why, so the address must decide.
        more = f" {LOCAL_NETWORK_ADVICE}." if is_macos() and is_on_lan(channel.url) else ""
        raise NezubanError(
            f"the service did not take the message. Check the URL and the network.{more}"
        )


def _by_command(channel: Command, message: Message) -> None:
    environment = {
        key: value for key, value in os.environb.items() if key != TOKEN_VARIABLE.encode()
    }
    for name, value in {
        "TITLE": message.title,
        "TEXT": message.body,
        "KIND": message.kind,
        "RESIDENT": message.resident,
        "LINK": message.link,
    }.items():
        environment[f"NEZUBAN_ALERT_{name}".encode()] = value.encode()
    program, *arguments = channel.words
    try:
        status = subprocess.run(
            [os.path.expanduser(program), *arguments],  # noqa: PTH111 - Path would drop a "./"
            input=f"{message.body}\n".encode(),
            stdout=subprocess.DEVNULL,
            env=environment,
            check=False,
        ).returncode
    except OSError as error:
        raise NezubanError(
            f"cannot run the program: {error.strerror}. "
            "Make the first word of alerts.command the whole path of an executable file."
        ) from error
    if status:
        raise NezubanError(f"it ended with status {status}. Run it by hand to see why.")


def _say(error: str) -> None:
    with suppress(OSError):
        os.write(1, error.encode(errors="replace"))


def _give_up(job: Job) -> None:
    """End this process and whatever it started, even if the daemon is gone."""
    _say(too_slow(job))
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> int:
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    timer = threading.Timer(job.timeout, _give_up, (job,))
    timer.start()
    try:
        match job.channel:
            case Ntfy():
                _by_ntfy(job.channel, job.message)
            case Apprise():
                _by_apprise(job.channel, job.message)
            case Command():
                _by_command(job.channel, job.message)
            case Push():
                from nezuban.alerts.push.sending import push

                if failure := push(job.channel, job.message):
                    _say(msgspec.json.encode(failure).decode())
                    return 1
    except NezubanError as error:
        _say(str(error))
        return 1
    except Exception as error:  # noqa: BLE001 - its words may hold a secret
        _say(f"unexpected {type(error).__name__}. Check the address and any proxy settings.")
        return 1
    finally:
        timer.cancel()
    if job.receipt:
        with suppress(OSError):
            Path(job.receipt).touch(0o600)
    return 0


if __name__ == "__main__":
    sys.exit(main())
