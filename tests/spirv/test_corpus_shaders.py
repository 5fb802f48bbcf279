import json
import re
from collections import Counter

import numpy as np

import nirlab
from nirlab.formats.spirv import read_spirv
from tests.corpus import over_corpus
from tests.spirv.tools import assert_sound, needs_glslang, needs_tools, optimized


def assert_gives_mesas_result(shader, folder):
    assert_sound(shader)
    if not (folder / "run.json").exists():
        return
    expected = json.loads((folder / "run.json").read_text())
    src, dst = (np.array(expected[name], expected["dtype"]) for name in ("src", "dst"))
    for form in (shader, nirlab.trace(shader, "optimize").result):
        run = nirlab.run(form, {0: src, 1: np.zeros_like(dst)}, expected["workgroups"])
        np.testing.assert_allclose(run.buffers[1], dst, rtol=1e-3 * (dst.dtype.kind == "f"))


@over_corpus("shaders/*/shader.spv")
def test_a_module_gives_mesas_result(path):
    assert_gives_mesas_result(nirlab.load(path), path.parent)


@needs_tools
@over_corpus("shaders/*/shader.spv")
def test_an_optimized_module_gives_mesas_result(path):
    assert_gives_mesas_result(read_spirv(optimized(path.read_bytes())), path.parent)


@needs_glslang
@over_corpus("shaders/*/shader.comp", "shaders/*/shader.vert", "shaders/*/shader.frag")
def test_the_source_gives_the_code_of_its_module(path):
    def operations(shader):
        return Counter(instr.op for impl in shader.impls for instr in impl.instrs)

    shader = nirlab.load(path)
    assert shader.header.source.text == path.read_text()
    assert operations(shader) == operations(nirlab.load(path.with_name("shader.spv")))


@over_corpus("shaders/*/shader.spv")
def test_declarations_are_those_of_mesa(path):
    def declarations(shader):
        variables = {
            (re.sub(r"#\d+", "", var.name), var.mode, var.type, var.location, var.qualifiers)
            for var in shader.variables
        }
        return variables, {impl.name: impl.params for impl in shader.impls}

    ours, mesas = nirlab.load(path), nirlab.load(path.with_name("raw.nir"))
    (our_variables, our_functions), (variables, functions) = map(declarations, (ours, mesas))
    assert our_variables >= variables  # Mesa drops some that are unused.
    assert our_functions == functions
    assert (ours.stage, ours.workgroup_size) == (mesas.stage, mesas.workgroup_size)
