"""`nirlab opt` puts imports off until they are used. That must change no result."""

import subprocess
import sys
from pathlib import Path

import pytest

import nirlab

HURRY = "from nirlab.cli.hurry import hurry; hurry()"
EVERY_OPCODE = """
import random, sys
from nirlab.ir.folding import fold
from nirlab.ir.opcodes import opcode
from nirlab.ir.semantics import MEANINGS

rng = random.Random(0)
for op in sorted(MEANINGS):
    for size in (16, 32, 64) * 3:
        shapes = [(t.bit_size or size, t.num_components or 2) for t in opcode(op).inputs]
        print(op, fold(op, *[(b, tuple(map(rng.getrandbits, [b] * n))) for b, n in shapes]))
print("numpy.linalg" in sys.modules)
"""


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True)


def test_every_opcode_folds_alike():
    *plain, loaded = python("-c", EVERY_OPCODE).splitlines()
    hurried = python("-c", HURRY + EVERY_OPCODE)
    assert hurried.splitlines() == [*plain, "False"]
    assert len(plain) > 1_000
    assert loaded == "True"


@pytest.mark.parametrize("name", ["unroll.nir", "textured.nir", "gcd.spv"])
def test_the_program_prints_what_python_gives(name):
    path = nirlab.example(name)
    assert python("-m", "nirlab", "opt", path) == str(nirlab.trace(nirlab.load(path)).result)


def packages_that_import_for_effect():
    root = Path(nirlab.__file__).parent
    files = [path for path in root.rglob("*.py") if "noqa: F401" in path.read_text("utf-8")]
    return sorted({".".join(path.parent.relative_to(root).parts) for path in files})


@pytest.mark.parametrize("name", packages_that_import_for_effect())
def test_a_package_that_registers_handlers_is_imported_whole(name):
    script = (
        f"import sys, nirlab.{name}\n"
        f"print(*sorted(m for m in sys.modules if m.startswith('nirlab.{name}.')))"
    )
    plain = python("-c", script)
    assert len(plain.split()) > 3
    assert python("-c", f"{HURRY}\n{script}") == plain
