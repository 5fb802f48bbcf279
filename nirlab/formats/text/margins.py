"""Finds NIR in text as people paste it: among other lines, and behind a prefix on each."""

from __future__ import annotations

import re
from functools import lru_cache

# The start of a line that can only be NIR, from inside a function.
_CODE = re.compile(
    r"(?<![\w%.])(?:(?:(?:con|div) +)?(?:1|8|16|32|64)(?:x\d+)? +(?:%\w+|ssa_\d+)(?:\.\S+)? += "
    r"|vec\d+ +(?:\d+ +)?(?:(?:con|div) +)?ssa_\d+ += |(?:(?:con|div) +)?block (?:b|block_)\d+:"
    r"|@[a-z]\w+ \( ?%\w|intrinsic \w+ \(|r\d+(?:\.[xyzw]+)? = \w+\S* -?(?:abs\()?(?:ssa_|r)\d"
    r"|if +(?:%\w+|ssa_\d+) .{0,60}\{|(?:(?:con|div) +)?loop +\{\s*$|decl_reg vec)"
)


def looks_like_nir(line: str) -> bool:
    return _CODE.search(line) is not None


@lru_cache(maxsize=64)
def margin_pattern(margin: str) -> re.Pattern[str]:
    """Matches the prefixes that are like this one. Times and thread numbers may differ."""
    parts = re.split(r"\d+", margin.strip())
    words = [r"\s*".join(map(re.escape, part.split())) for part in parts]
    return re.compile(r"\s*" + r"\s*\d++\s*".join(words) + " ?")
