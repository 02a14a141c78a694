"""Read a transcript that was compressed with Zstandard, as far as it is intact."""

import io
import sys
from typing import TYPE_CHECKING, BinaryIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class Decompressed(io.RawIOBase):
    """The file's text, which ends early if the file is `damaged`.

    Seeking backwards decompresses again from the start.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._stream = zstd.ZstdFile(file)
        self._stopped = False
        self.damaged = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: "WriteableBuffer") -> int:
        try:
            return 0 if self._stopped else self._stream.readinto1(buffer)
        except (EOFError, zstd.ZstdError):
            self._stopped = self.damaged = True
            return 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            if self._stopped:  # after an error, the decompressor must begin again
                offset += self.tell() if whence == io.SEEK_CUR else 0
                whence = io.SEEK_END if whence == io.SEEK_END else io.SEEK_SET
                self._stopped = False
                self._stream.seek(0)
            return self._stream.seek(offset, whence)
        except (EOFError, zstd.ZstdError):
            self._stopped = self.damaged = True
            return self.tell()
