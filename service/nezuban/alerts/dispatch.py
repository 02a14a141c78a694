"""Hands a message to a short-lived process, so that the daemon loads no HTTP library."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Literal

import msgspec

from nezuban.alerts.message import Message, trial_message
from nezuban.config.alerts import AlertsConfig
from nezuban.config.channels import Channel

START_UP = 10.0  # allowed to the sender before its own timeout begins


class Job(msgspec.Struct, frozen=True):
    """`receipt` is a file to create on success, for a daemon that did not live to hear of it."""

    channel: Channel
    message: Message
    timeout: float
    receipt: str | None = None


class Failure(msgspec.Struct, frozen=True):
    """Why a message was not taken, and what to do. `wait` is the pause that a server asked for."""

    text: str
    code: Literal["gone", "busy", "refused", "other"] = "other"
    wait: float = 0


def dispatch(job: Job) -> str | None:
    """None if the channel took the message; otherwise why not, and what to do."""
    return failure.text if (failure := attempt(job)) else None


def attempt(job: Job) -> Failure | None:
    try:
        sender = subprocess.Popen(
            [sys.executable, "-P", "-m", "nezuban.alerts.sender"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # libraries log whole URLs
            cwd="/",
            start_new_session=True,
        )
    except OSError as error:
        return Failure(f"cannot start the sender: {error.strerror}. Run `nezuban doctor`.")
    with sender:
        try:
            said = sender.communicate(msgspec.json.encode(job), job.timeout + START_UP)[0]
        except subprocess.TimeoutExpired:
            with suppress(OSError):
                os.killpg(sender.pid, signal.SIGKILL)
            return Failure(too_slow(job))
    if sender.returncode == 0:
        return None
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(said, type=Failure)
    return Failure(
        said.decode(errors="replace")
        or f"the sender ended with status {sender.returncode}. Run `nezuban doctor`."
    )


def too_slow(job: Job) -> str:
    return f"no answer in {job.timeout:g}s. Check the channel, or raise alerts.timeout."


def try_channels(
    settings: AlertsConfig, language: str, devices: Mapping[str, Channel] | None = None
) -> dict[str, str | None]:
    """Send a test message by every channel at once, and return each one's error."""
    channels = {**settings.channels(), **(devices or {})}
    message, timeout = trial_message(language), float(settings.timeout)
    with ThreadPoolExecutor(max(1, len(channels))) as pool:
        errors = pool.map(dispatch, [Job(each, message, timeout) for each in channels.values()])
        return dict(zip(channels, errors, strict=True))
