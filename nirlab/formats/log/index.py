"""The index of a log: where its dumps are, and which of them show the same shader."""

import re
from array import array
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from nirlab.errors import LimitError, NirlabError
from nirlab.files import decode
from nirlab.formats.log.gaps import Gap, read_gap
from nirlab.formats.log.likeness import (
    LOWERED,
    SAMPLE_BYTES,
    Sample,
    likeness,
    take_sample,
    without_gap,
)
from nirlab.formats.log.scan import HEADER, find_dumps, find_fenced
from nirlab.formats.log.store import CHUNK, Store
from nirlab.formats.text.margins import PASS_LINE, looks_like_nir
from nirlab.limits import MAX_SHADER_BYTES

_IDENTITY = re.compile(
    rb"shader: MESA_SHADER_(\w+)(?:\s*\n.*?source_\w+: +(.*))?"
    rb"(?:\s*\n(?:.*? )??name: +(.*))?(?:\s*\n(?:.*? )??label: +(.*))?"
)
_NUMBERED_NAME = re.compile(rb"(?:GLSL|TTN|ARB)\d+")  # Mesa gives each of these out once.
# What drivers and Mesa's helpers call the shaders that they make for themselves.
_INTERNAL_NAME = re.compile(rb"(?i)TTN\d*$|meta[_ -]|st/|blorp|(?:blit|clear|resolve)(?:[_ -]|$)")
_IDENTITY_BYTES = 1500
_CANDIDATES = 6  # how many shaders with one stage and hash may be in the works at once
_CALM = 3  # after this many dumps of one shader in a row, shaders are not taking turns
_LONGEST_GAP = 2 << 20
_MOST_DUMPS, _MOST_SHADERS = 5_000_000, 1_000_000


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
    opening: bytes = b""  # the line above its first dump
    first_head: int = 0  # hashes of the text above the first function
    last_head: int = 0
    last_above: bytes = b""  # the line above its last dump
    is_lowered: bool = False  # has the one flag in the header that no pass clears
    failed: bool = False


class Index:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.starts = array("q")
        self.runs: list[Run] = []
        self.gap = lru_cache(maxsize=64)(self._read_gap)
        self._recent: dict[tuple[bytes, bytes], list[Run]] = {}  # by stage and hash, latest last
        self._by_name: dict[Identity, Run] = {}
        self._sample = lru_cache(maxsize=4 * _CANDIDATES)(self._read_sample)
        self._latest: Run | None = None
        self._calm = 0  # how many dumps without a hash went to the same run, one after another
        found = chain(find_dumps(store), [(store.size, b"", b"")])
        start, head, above = next(found)
        self.starts.append(start)
        for dump, upcoming in enumerate(found):
            if upcoming[0] == self.starts[-1]:
                raise NirlabError(
                    f"{store.name or 'the text'}: line {store.line_at(upcoming[0])} holds several "
                    "dumps: lines must end in LF or CRLF"
                )
            if dump >= _MOST_DUMPS or len(self.runs) > _MOST_SHADERS:
                raise LimitError(
                    f"{store.name or 'the text'} holds more than the limit of {_MOST_DUMPS:,} "
                    f"dumps or {_MOST_SHADERS:,} shaders"
                )
            self.starts.append(upcoming[0])
            self._place(dump, head, above)
            _, head, above = upcoming
        if not self.runs:
            self._add_fragments()

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def first_dumps(self) -> frozenset[int]:
        return frozenset(run.dumps[0] for run in self.runs)

    def is_internal(self, run: Run) -> bool:
        """Whether the driver made the shader for itself."""
        if _INTERNAL_NAME.match(run.identity.name):
            return True
        return b"internal: true" in self.read(run.dumps[-1], _IDENTITY_BYTES)

    def read(self, dump: int, limit: int) -> bytes:
        """The start of a dump, or all of it and some of what follows."""
        start = self.starts[dump]
        return self.store.read(start, min(self.starts[dump + 1], start + limit))

    def size(self, dump: int) -> int:
        """How much to read for all of a dump. An application may print for hours after one."""
        start, end = self.starts[dump : dump + 2]
        if end - start > _LONGEST_GAP:
            has_begun = False
            for at in range(start, min(end, start + MAX_SHADER_BYTES), CHUNK):
                lines = self.store.text(at, min(at + CHUNK, end)).split("\n")
                if any(map(looks_like_nir, lines)):
                    has_begun = True
                elif has_begun and len(lines) > 3 and not any("decl_" in line for line in lines):
                    return min(at + CHUNK, end) - start
        return end - start

    def _read_gap(self, dump: int) -> Gap:
        """What stands above a dump; for the position after the last, what ends the log."""
        end = self.starts[dump]
        start = max(self.starts[dump - 1] if dump else 0, end - _LONGEST_GAP)
        first_line = self.read(min(dump, len(self) - 1), 400).partition(b"\n")[0]
        anchor = re.search(HEADER + rb"|decl_|impl ", first_line)
        margin = decode(first_line[: anchor.start()]) if anchor else ""
        return read_gap(self.store.text(start, end), margin, dump < len(self))

    def _add_fragments(self) -> None:
        """Text without a function is one fragment, or one for each fenced block of code."""
        if self.store.size > _LONGEST_GAP:
            raise NirlabError(
                f"{self.store.name or 'the text'} holds no NIR dump: no line has `impl main {{`. "
                "Mesa prints dumps only in a debug build, with NIR_DEBUG=print, to both stdout "
                "and stderr"
            )
        fences = pairwise([*find_fenced(self.store), self.store.size])
        starts = [
            start
            for start, end in fences
            if any(map(looks_like_nir, self.store.text(start, end).splitlines()))
        ]
        self.starts = array("q", [0, *starts[1:], self.store.size])
        self.runs = [Run(Identity(), [dump]) for dump in range(len(self))]

    def _place(self, dump: int, head: bytes, above: bytes) -> None:
        digest, run = hash(head), self._latest
        # The usual case, and what keeps a log of small dumps quick: one more pass on one shader.
        is_same = run and digest == run.last_head and above != run.opening and not run.failed
        if run and is_same and (run.identity.hash or self._calm > _CALM) and _names_pass(above):
            run.dumps.append(dump)
            run.last_above = above
            return
        identity = _identify(head[:_IDENTITY_BYTES])
        recent = self._recent.setdefault(identity[:2], [])
        is_lowered, run = LOWERED in head, None
        for candidate in reversed(recent) if identity.hash else ():
            if is_lowered >= candidate.is_lowered and _may_become(candidate, identity):
                run = candidate
                break
        if run is None and (unhashed := self._recent.get((identity.stage, b""))):
            run = self._without_hash(dump, identity, digest, above, unhashed)
        if run is None or (
            digest == run.first_head and above == run.opening and self._starts_again(run, dump)
        ):
            run = Run(identity, [], above, digest)
            self.runs.append(run)
        if not recent or recent[-1] is not run:
            if run in recent:
                recent.remove(run)
            recent.append(run)
            del recent[:-_CANDIDATES]
            self._calm = 0
        if identity.name and not identity.hash:
            self._by_name[identity] = run
        self._latest = run
        run.dumps.append(dump)
        run.is_lowered, run.last_above = is_lowered, above
        run.identity, run.last_head, run.failed = identity, digest, above.endswith(b" errors:")

    def _starts_again(self, run: Run, dump: int) -> bool:
        """Whether a dump that opens like the run's first is a second compilation's first."""
        if len(run.dumps) < 2 or not _names_pass(run.opening):
            return False
        if run.last_head != run.first_head:
            return True
        new, first = (without_gap(self.read(each, _LONGEST_GAP)) for each in (dump, run.dumps[0]))
        return new == first

    def _without_hash(
        self, dump: int, identity: Identity, digest: int, above: bytes, unhashed: list[Run]
    ) -> Run | None:
        named, latest = self._by_name.get(identity), unhashed[-1]
        if named and not named.failed and _NUMBERED_NAME.fullmatch(identity.name):
            return named
        self._calm += 1
        is_after_pass = _names_pass(above)
        if not is_after_pass and _is_title(above):
            if above in (latest.opening, latest.last_above):  # A driver shows each form once.
                return None
            if named is latest and not named.failed:  # However much it has been lowered.
                return named
        # While shaders do not take turns, a new pass most likely ran on the latest.
        is_plain = self._calm > _CALM and is_after_pass and above != latest.opening
        is_plain = is_plain and _may_become(latest, identity)
        if is_plain and (digest == latest.last_head or self._likeness(latest, dump) > 0.6):
            return latest
        # With no pass in between, nothing says that an earlier shader is still in the works.
        recent = unhashed[::-1] if is_after_pass else [latest]
        candidates = dict.fromkeys([*recent, *([named] if named else [])])
        scores = {
            run: self._likeness(run, dump) for run in candidates if _may_become(run, identity)
        }
        if not scores:
            return None
        run = max(scores, key=scores.__getitem__)
        is_expected = (is_after_pass or identity.name) and identity.hash == run.identity.hash
        if scores[run] < (0.25 if is_expected else 0.5):
            return None
        may_open = scores[run] < 0.9 and is_after_pass and above == run.opening
        return None if may_open and self._opens_alike(dump, run.dumps[0]) else run

    def _likeness(self, run: Run, dump: int) -> float:
        return likeness(self._sample(run.dumps[-1]), self._sample(dump))

    def _opens_alike(self, dump: int, other: int) -> bool:
        return self.gap(dump).idle[-1:] == self.gap(other).idle[-1:]

    def _read_sample(self, dump: int) -> Sample:
        return take_sample(self.read(dump, SAMPLE_BYTES))


@lru_cache(maxsize=1024)
def _names_pass(line: bytes) -> bool:
    return PASS_LINE.fullmatch(decode(line).lstrip("> \t")) is not None


def _is_title(line: bytes) -> bool:
    return line.startswith(b"NIR ") and line.endswith(b":")


@lru_cache(maxsize=1024)
def _identify(header: bytes) -> Identity:
    match = _IDENTITY.search(header)
    if match is None:
        return Identity()
    stage, source, name, label = match.groups(b"")
    source = source.strip() if source.strip(b"{}0x, \r") else b""
    return Identity(stage, source, name.strip(), label.strip())


def _may_become(run: Run, new: Identity) -> bool:
    """A shader can get its hash, name and label half way, and then keeps them."""
    _, source, name, label = old = run.identity
    return not run.failed and (
        old == new
        or (name in (b"", new.name) and source in (b"", new.hash) and label in (b"", new.label))
    )
