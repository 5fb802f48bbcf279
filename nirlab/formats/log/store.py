"""A log's bytes, left on disk and read piece by piece."""

import gzip
import io
import os
import tempfile
import threading
import weakref
from array import array
from contextlib import suppress
from pathlib import Path
from typing import IO

from nirlab.errors import LimitError, NirlabError
from nirlab.files import PathLike, decode, reading
from nirlab.limits import MAX_LOG_BYTES
from nirlab.progress import Progress

CHUNK = 1 << 20
_BEST_COMPRESSION = 1032  # that gzip can reach
_TAIL = 1 << 12
_COUNTED = 1 << 16  # The number of lines is kept for each stretch of this many bytes.


class Store:
    """Random access to what a log held when it was opened."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        weakref.finalize(self, stream.close)
        self.name = name
        self.size = stream.seek(0, os.SEEK_END)
        self.notices: list[str] = []
        _check_size(self.size, name)
        self._stream = stream
        self._lock = threading.RLock()
        self._lines_before = array("q", [0])

    def read(self, start: int, end: int) -> bytes:
        with self._lock:
            self._stream.seek(start)
            return self._stream.read(min(end, self.size) - start)

    def text(self, start: int, end: int) -> str:
        return decode(self.read(start, end))

    def line_at(self, offset: int) -> int:
        """The number of the line that holds a byte. Lines are counted only as far as needed."""
        counts, stretch = self._lines_before, offset // _COUNTED
        with self._lock, Progress("counting lines", unit="B") as progress:
            for start in range((len(counts) - 1) * _COUNTED, stretch * _COUNTED, _COUNTED):
                progress.advance(_COUNTED)
                counts.append(counts[-1] + self.read(start, start + _COUNTED).count(b"\n"))
        return counts[stretch] + self.read(stretch * _COUNTED, offset).count(b"\n") + 1


class _LiveStore(Store):
    """A file that its writer may still append to, or write again on the next run."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        super().__init__(stream, name)
        self._written = os.fstat(stream.fileno()).st_mtime_ns
        self._tail = self._read_tail()

    def _read_tail(self) -> bytes:
        return super().read(max(self.size - _TAIL, 0), self.size)

    def read(self, start: int, end: int) -> bytes:
        now = os.fstat(self._stream.fileno())
        is_untouched = (now.st_mtime_ns, now.st_size) == (self._written, self.size)
        if not is_untouched and (now.st_size <= self.size or self._read_tail() != self._tail):
            raise NirlabError(f"{self.name} was overwritten after it was opened: open it again")
        return super().read(start, end)


def store_text(text: str, name: str) -> Store:
    text = io.StringIO(text, newline=None).read() if "\r" in text else text
    return Store(io.BytesIO(text.encode(errors="replace")), name)


def store_file(path: PathLike) -> Store:
    with reading(path) as stream:
        if isinstance(stream, io.BufferedReader) and Path(path).expanduser().is_file():
            return _LiveStore(io.FileIO(os.dup(stream.fileno())), str(path))
        if isinstance(stream, gzip.GzipFile) and Path(path).expanduser().is_file():
            _refuse_early(stream, str(path))
        return store_stream(stream, str(path))


def _refuse_early(stream: gzip.GzipFile, name: str) -> None:
    """Measures a log that looks too large before copying it, which would first fill the disk."""
    packed = os.fstat(stream.fileno()).st_size
    if packed * _BEST_COMPRESSION < MAX_LOG_BYTES:
        return
    with suppress(EOFError), Progress(f"measuring {Path(name).name}", unit="B") as progress:
        while chunk := stream.read1(CHUNK):
            progress.advance(len(chunk))
            _check_size(stream.tell(), name)
            sample = os.lseek(stream.fileno(), 0, os.SEEK_CUR)
            if sample >= CHUNK and stream.tell() / sample * packed < 0.75 * MAX_LOG_BYTES:
                break
    stream.rewind()


def store_stream(stream: io.BufferedIOBase, name: str) -> Store:
    """A compressed log or a pipe is copied to a temporary file, since it cannot be wound back."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the store closes it)
    notices = []
    try:
        with Progress(f"reading {Path(name).name}", unit="B") as progress:
            while chunk := stream.read1(CHUNK):
                _check_size(copy.tell() + len(chunk), name)
                progress.advance(_write(copy, chunk, name))
    except EOFError:
        notices.append("the compressed file is cut off; it was read as far as it goes")
    except BaseException:
        with suppress(OSError):  # Closing tries once more to write what is left.
            copy.close()
        raise
    store = Store(copy, name)
    store.notices += notices
    return store


def _write(copy: IO[bytes], chunk: bytes, name: str) -> int:
    try:
        copy.write(chunk)
        copy.flush()
    except OSError as error:
        raise NirlabError(
            f"cannot copy {name} to {tempfile.gettempdir()}: {error.strerror}. "
            "Set TMPDIR to a folder with room for all of it"
        ) from None
    return len(chunk)


def _check_size(size: int, name: str) -> None:
    if size > MAX_LOG_BYTES:
        raise LimitError(f"{name} holds more than the limit of {MAX_LOG_BYTES >> 30} GB for a log")
