"""Finds where each dump starts. This is the only code that goes over all of a log."""

import re
from collections.abc import Iterator

from nirlab.formats.log.store import CHUNK, Store
from nirlab.formats.text import margins
from nirlab.progress import Progress

HEADER = margins.HEADER.encode()
_IMPL = re.compile(rb"impl +(\S+) [^\n{]{0,999}\{(?=[ \t]*[\r\n]|[ \t]*\Z)")
_DECLARATION = re.compile(rb"decl_(?:var|function|overload|reg) ")
_FENCE = re.compile(rb"^[> \t]*(?:```|~~~)", re.MULTILINE)
_LONGEST_HEAD = 16 << 20
_OVERLAP = 1 << 15  # how far back the declarations of a dump without a header are looked for

# Where a dump starts; its head, which is the text above its first function; and the line above it.
Found = tuple[int, bytes, bytes]


def find_dumps(store: Store) -> Iterator[Found]:
    """A function starts a dump if it is the first after a header, or repeats a function's name."""
    names: dict[bytes, None] = {}
    done = base = scanned = 0  # the end of the last `impl` line; the window's start; and its end
    with Progress("indexing the log", store.size, "B") as progress:
        while scanned < store.size:
            window = store.read(base, scanned + max(CHUNK, scanned - base))
            progress.advance(base + len(window) - scanned)
            scanned = base + len(window)
            stop = len(window) if scanned == store.size else window.rfind(b"\n") + 1
            after = max(done - base, 0)
            for impl in _IMPL.finditer(window, after, stop):
                at, end = impl.span()
                start = window.rfind(HEADER, after, at)
                if start < 0 and (not names or impl[1] in names):
                    start = _start_without_header(window, after, at)
                if start >= 0:
                    yield _found(window, base, start, at)
                    names = {}
                names[impl[1]] = None
                after = end
            done = base + after
            pending = window.rfind(HEADER, after)
            if len(window) - pending > _LONGEST_HEAD:
                pending = -1
            if pending >= 0 and scanned == store.size:  # The log stops before the first function.
                yield _found(window, base, pending, len(window))
            base += max((pending if pending >= 0 else len(window)) - _OVERLAP, 0)


def _found(window: bytes, base: int, start: int, end: int) -> Found:
    start = window.rfind(b"\n", 0, start) + 1
    above = window[window.rfind(b"\n", 0, start - 1) + 1 : start] if start else b""
    return base + start, window[start:end], above[-100:].rstrip()


def _start_without_header(window: bytes, after: int, impl: int) -> int:
    """The first declaration after the function before, if there is one."""
    closing = max(window.rfind(b"block ", after, impl), after)
    declaration = _DECLARATION.search(window, closing, impl)
    return declaration.start() if declaration else impl


def find_fenced(store: Store) -> list[int]:
    """Where each fenced block of a Markdown text starts."""
    return [fence.start() for fence in _FENCE.finditer(store.read(0, store.size))][::2]
