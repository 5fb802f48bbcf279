"""The index of a log: where its dumps are, and which of them show the same shader.

A hash names a shader's source. Where there is none, the text has to tell: a pass leaves most
kinds of line as they were, and another shader does not.
"""

from __future__ import annotations

import re
from array import array
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from nirlab.files import decode
from nirlab.formats.log.gaps import Gap, read_gap
from nirlab.formats.log.scan import HEADER, find_dumps, find_fenced
from nirlab.formats.log.store import Store
from nirlab.formats.text.margins import looks_like_nir
from nirlab.limits import MAX_SHADER_BYTES

_IDENTITY = re.compile(
    rb"shader: MESA_SHADER_(\w+)(?:\s*\n.*?source_\w+: +(.*))?"
    rb"(?:\s*\n(?:.*? )??name: +(.*))?(?:\s*\n(?:.*? )??label: +(.*))?"
)
_FIXED_FACTS = re.compile(rb"(?:workgroup.size|local-size): [1-9]\d*, \d+, \d+")
_LASTING_FACTS = re.compile(rb"\w+_lowered: true")
_NUMBERING = re.compile(rb"(?:%|ssa_|[#@]|block_)\d+|//.*|/\*.*?\*/")
_CANDIDATES = 6  # how many shaders without a hash may be in the works at once, in one stage
_SAMPLE_BYTES = 1 << 18


class Identity(NamedTuple):
    stage: bytes = b""
    hash: bytes = b""  # empty if it is missing or all zeros
    name: bytes = b""
    label: bytes = b""


@dataclass(slots=True, eq=False)
class Run:
    """One shader's way through the compiler."""

    identity: Identity
    dumps: list[int]  # positions in the index
    first_head: int  # hashes of the text above the first function
    last_head: int
    failed: bool = False


class Index:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.starts = array("q")
        self.runs: list[Run] = []
        self._by_hash: dict[tuple[bytes, bytes], list[Run]] = {}
        self._by_name: dict[Identity, Run] = {}
        self._sample = lru_cache(maxsize=4 * _CANDIDATES)(self._read_sample)
        self.gap = lru_cache(maxsize=64)(self._read_gap)
        found = find_dumps(store)
        upcoming = next(found, None)
        if upcoming is None:
            self._add_fragments()
            return
        self.starts.append(upcoming[0])
        while upcoming:
            _, head, failed = upcoming
            dump, upcoming = len(self.starts) - 1, next(found, None)
            self.starts.append(upcoming[0] if upcoming else store.size)
            self._place(dump, head).failed = failed

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def first_dumps(self) -> frozenset[int]:
        return frozenset(run.dumps[0] for run in self.runs)

    def read(self, dump: int, limit: int = MAX_SHADER_BYTES) -> bytes:
        """A dump, and whatever follows it up to the next."""
        start = self.starts[dump]
        return self.store.read(start, min(self.starts[dump + 1], start + limit))

    def _read_gap(self, dump: int) -> Gap:
        """What stands above a dump; for the position after the last, what ends the log."""
        end = self.starts[dump]
        start = max(self.starts[dump - 1] if dump else 0, end - 8 * _SAMPLE_BYTES)
        first_line = self.read(min(dump, len(self) - 1), 400).partition(b"\n")[0]
        anchor = re.search(HEADER + rb"|decl_|impl ", first_line)
        margin = decode(first_line[: anchor.start()]) if anchor else ""
        return read_gap(self.store.text(start, end), margin, dump < len(self))

    def _add_fragments(self) -> None:
        starts = [*find_fenced(self.store), self.store.size]
        for start, end in pairwise(starts):
            if any(map(looks_like_nir, self.store.text(start, end).splitlines())):
                self.starts.append(start)
        self.starts[:1] = array("q", [0])
        self.starts.append(self.store.size)
        self.runs = [Run(Identity(), [dump], 0, 0) for dump in range(len(self))]

    def _place(self, dump: int, head: bytes) -> Run:
        identity, digest = _identify(head), hash(head)
        siblings = self._by_hash.setdefault(identity[:2], [])
        run = self._same_source(identity, siblings) if identity.hash else None
        if run is None and (unhashed := self._by_hash.get((identity.stage, b""))):
            run = self._most_alike(dump, identity, unhashed)
        if run is None or (digest == run.first_head and self._starts_again(run, dump)):
            run = Run(identity, [], digest, digest)
            self.runs.append(run)
        if not siblings or siblings[-1] is not run:
            if run in siblings:
                siblings.remove(run)
            siblings.append(run)
            del siblings[:-_CANDIDATES]
        if identity.name and not identity.hash:
            self._by_name[identity] = run
        run.dumps.append(dump)
        run.identity, run.last_head = identity, digest
        return run

    def _same_source(self, identity: Identity, siblings: list[Run]) -> Run | None:
        for run in reversed(siblings):
            if not run.failed and (run.identity == identity or _may_become(run.identity, identity)):
                return run
        return None

    def _starts_again(self, run: Run, dump: int) -> bool:
        """Whether a dump with the head of the run's first is a second compilation's first."""
        first = run.dumps[0]
        if len(run.dumps) < 2:
            return False
        author = self.gap(dump).author
        if author is None or author != self.gap(first).author:
            return False
        if run.last_head != run.first_head:
            return True
        return _without_gap(self.read(dump)) == _without_gap(self.read(first))

    def _most_alike(self, dump: int, identity: Identity, unhashed: list[Run]) -> Run | None:
        named = self._by_name.get(identity)
        candidates = [
            run
            for run in dict.fromkeys([*reversed(unhashed), *([named] if named else [])])
            if not run.failed and _may_become(run.identity, identity)
        ]
        if not candidates:
            return None
        author = self.gap(dump).author
        scores = [self._likeness(run, dump) for run in candidates]
        best = max(scores)
        run = candidates[scores.index(best)]
        opens_alike = author is not None and self._opening(dump) == self._opening(run.dumps[0])
        return run if best >= (0.9 if opens_alike else 0.15 if author else 0.4) else None

    def _opening(self, dump: int) -> object:
        gap = self.gap(dump)
        return gap.idle[-1:], gap.author

    def _likeness(self, run: Run, dump: int) -> float:
        old, new = self._sample(run.dumps[-1]), self._sample(dump)
        if old.fixed_facts - new.fixed_facts or old.lasting_facts - new.lasting_facts:
            return 0
        return 2 * len(old.lines & new.lines) / (len(old.lines) + len(new.lines))

    def _read_sample(self, dump: int) -> _Sample:
        text = _without_gap(self.read(dump, _SAMPLE_BYTES))
        head, _, body = text.partition(b"impl ")
        lines = frozenset(_NUMBERING.sub(b"", body).translate(None, b" \t\r").split(b"\n"))
        return _Sample(set(_FIXED_FACTS.findall(head)), set(_LASTING_FACTS.findall(head)), lines)


class _Sample(NamedTuple):
    fixed_facts: set[bytes]
    lasting_facts: set[bytes]
    lines: frozenset[bytes]


def _without_gap(text: bytes) -> bytes:
    return text[: text.rfind(b"\n}") + 1] or text


@lru_cache(maxsize=1024)
def _identify(head: bytes) -> Identity:
    match = _IDENTITY.search(head, 0, 2000)
    if match is None:
        return Identity()
    stage, source, name, label = match.groups(b"")
    source = source.strip() if source.strip(b"{}0x, \r") else b""
    return Identity(stage, source, name.strip(), label.strip())


def _may_become(old: Identity, new: Identity) -> bool:
    """A shader can get its hash, name and label half way, and then keeps them."""
    return all(was in (b"", now) for was, now in zip(old, new, strict=True))
