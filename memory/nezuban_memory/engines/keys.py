"""An engine's key, read afresh for each call."""

import os

from nezuban_memory.engines.protocol import AttemptError
from nezuban_memory.engines.settings import EngineSettings
from nezuban_memory.files import as_text


def read_key(settings: EngineSettings) -> str:
    """Empty if the engine needs none."""
    if path := settings.key_file:
        try:
            if path.stat().st_mode & 0o077:
                raise AttemptError(
                    f"others can read {path}. Run chmod 600 on it", again=False, fault="key"
                )
            key = as_text(path.read_bytes()).strip()
        except OSError as error:
            raise AttemptError(
                f'its key file {path} cannot be read ({error.strerror}). Check "key_file"',
                again=False,
                fault="key",
            ) from error
    elif settings.key_env:
        key = os.environ.get(settings.key_env, "").strip()
    else:
        return ""
    if not (key.isascii() and key.isprintable() and len(key.split()) == 1):
        raise AttemptError(
            f"{path or settings.key_env} holds no key, or more than a key. Put the key alone there",
            again=False,
            fault="key",
        )
    return key
