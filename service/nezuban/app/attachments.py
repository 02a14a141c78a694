"""Takes in a photo or a file that is to go with a message."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from nezuban.config.model import Config
from nezuban.errors import UsageError
from nezuban.home import Home
from nezuban.memory import memory_folder
from nezuban.state.queue import MessageQueue
from nezuban.state.store import Store
from nezuban_memory.archive.attachments import check_count, discard_unsent, store_upload
from nezuban_memory.limits import MB


def upload(home: Home, config: Config, resident: str, name: str, chunks: Iterable[bytes]) -> Path:
    """Store it for a message to refer to. It is deleted in time if none does."""
    if not config.residents[resident].has_pane:
        raise UsageError(
            f"cannot attach a file for {resident}: it has no agent to read it. Send text alone."
        ).coded("attachment_no_agent", name=resident)
    folder = memory_folder(home, config, resident)
    with closing(Store(home.state)) as store:
        queued = [queued.message.text for queued in MessageQueue(store, resident).all]
    discard_unsent(folder, queued, time.time())
    return store_upload(folder, name, chunks)


def upload_files(home: Home, config: Config, resident: str, files: Sequence[Path]) -> list[str]:
    """Returns their stored names."""
    check_count(len(files))
    return [upload(home, config, resident, file.name, _chunks(file)).name for file in files]


def _chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            while chunk := file.read(MB):
                yield chunk
    except OSError as error:
        raise UsageError(
            f"cannot attach {path}: {error.strerror}. Check the path and its permissions."
        ) from error
