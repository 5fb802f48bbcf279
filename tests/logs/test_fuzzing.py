"""Whatever is read, and whatever is then done with it, only a NirlabError may come out.

For a long run, set NIRLAB_FUZZ_EXAMPLES; the seed is then random.
"""

import os
import re
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nirlab
from nirlab.tracing.diff import diff
from nirlab.tracing.logs import read_log
from tests.logs.samples import ERAS, GCD

LONG_RUN = int(os.environ.get("NIRLAB_FUZZ_EXAMPLES", 0))
GOTOS = (
    "impl f {\nblock b0:\n1 %0 = undefined\ngoto b1 if %0 else b0\nblock b1:\ngoto b2\nblock b2:\n}"
)
FAILED = "NIR validation failed after nir_x\n1 errors:\n" + GCD.replace(
    "break", "break\nerror: x (y:1)"
)
SEEDS = [*ERAS.values(), GCD, GOTOS, f"nir_a\n{GCD}nir_b\n{FAILED}"]
TOKEN = re.compile(r"\w+|\s+|.")
WORDS = sorted({word for seed in SEEDS for word in TOKEN.findall(seed)})
WORDS += ["99999999999999999999", "0", "17", "\0", "٣", "²", "...", "```", "1e999", "continue"]
LINES = sorted({line for seed in SEEDS for line in seed.splitlines(True)})


def mutated(choose):
    """A sample with a few lines or tokens deleted, added or replaced."""
    text = choose.choice(SEEDS)
    for _ in range(choose.randint(1, 3)):
        by_line = choose.random() < 0.5
        parts = text.splitlines(True) if by_line else TOKEN.findall(text)
        start = choose.randint(0, len(parts))
        others = choose.choice([parts or [""], LINES if by_line else WORDS])
        new = [choose.choice(others) for _ in range(choose.randint(0, 1))]
        parts[start : start + choose.choice([0, 1, 1, 1, 2, 9])] = new
        text = "".join(parts[choose.choice([0] * 9 + [start]) :])
    return text


def exercise(text):
    with suppress(nirlab.NirlabError):
        str(nirlab.parse(text))
    with suppress(nirlab.NirlabError):
        for trace in read_log(text):
            for step in trace:
                assert all(isinstance(notice, str) for notice in step.notices)
                assert "impl " in str(step.shader)
                diff((step.previous or step).snapshot, step.snapshot)
                if not step.faults:
                    nirlab.trace(step.shader, "optimize")


@settings(
    max_examples=LONG_RUN or 400,
    derandomize=not LONG_RUN,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=True).map(mutated) | st.text())
def test_only_nirlab_errors_come_out(text):
    exercise(text)
