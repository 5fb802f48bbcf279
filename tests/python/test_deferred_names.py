"""Python resolves lazy imports, annotations and type aliases only when they are first used."""

import runpy

import pytest

import nirlab


def defined(tmp_path, text):
    (path := tmp_path / "shaders.py").write_text(f"import nirlab\n{text}")
    return runpy.run_path(str(path))["f"]


@pytest.mark.parametrize(
    ("outside", "annotation", "result", "argument"),
    [
        ("lazy from math import sqrt", "float", "sqrt(a)", 4.0),
        ("lazy import math", "float", "math.sqrt(a)", 4.0),
        ("lazy from nirlab import vec2", "vec2", "a.y", [1, 2]),
        ("lazy import numpy as np", "np.float32", "a", 2.0),
        ("lazy from nirlab import vec2", "'vec2'", "a.y", [1, 2]),
        ("type Pair = nirlab.array[float, 2]", "Pair", "a[1]", [1, 2]),
        ("type Real = float", "Real[2]", "a[1]", [1, 2]),
        ("type Real = float", "nirlab.array[Real, 2]", "a[1]", [1, 2]),
        ("type Real = float\ntype Length = Real", "Length", "a", 2.0),
        ("", "float[2]", "a[1]", [1, 2]),
    ],
)
def test_a_shader_sees_through_them(tmp_path, outside, annotation, result, argument):
    text = f"{outside}\n@nirlab.shader\ndef f(a: {annotation}) -> float:\n    return {result}\n"
    assert defined(tmp_path, text)(argument) == 2


@pytest.mark.parametrize(
    "outside", ["", "type Real = flaot", "type Real = Real", "type Real = nirlab.array[Real, 2]"]
)
def test_a_bad_annotation_is_pointed_at(tmp_path, outside):
    with pytest.raises(nirlab.ParseError, match="line 4, column 10"):
        defined(tmp_path, f"{outside}\n@nirlab.shader\ndef f(a: Real) -> int:\n    return 0\n")


def test_a_pass_may_be_annotated_with_names_that_are_not_imported(tmp_path):
    text = "@nirlab.shader_pass\ndef f(shader: Shader, answer: Answer = False): ...\n"
    assert defined(tmp_path, text).with_options(answer=True).options == {"answer": True}
