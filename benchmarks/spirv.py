"""The SPIR-V reader: its cost beside the text reader's, and how that grows. Needs glslang."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import nirlab
from benchmarks.growth import measure_growth
from benchmarks.timing import Job, seconds
from nirlab.formats.glsl import find_glslang
from nirlab.formats.spirv import read_spirv

# A shape: what wraps the code, what each step opens, what it closes, and the smaller size.
_SHAPES = {
    "one block": ("{}", "h = h * 33u + {n}u;", "", 1000),
    "ifs in a row": ("{}", "if (h > {n}u) h ^= 5u; else h++;", "", 300),
    "nested ifs": ("{}", "if (h > {n}u) {{ h--;", "}", 90),
    "continues": ("while (h < 99u) {{ {} }}", "if (h == {n}u) continue; h++;", "", 300),
    "switch cases": ("switch (h) {{ {} }}", "case {n}u: h *= 3u;", "", 300),
}


def _module(glslang: str, shape: str, scale: int) -> bytes:
    wrapper, opening, closing, size = _SHAPES[shape]
    steps = range(size * scale)
    body = wrapper.format("\n".join(opening.format(n=n) for n in steps) + closing * len(steps))
    text = f"#version 450\nbuffer B {{ uint x; }};\nvoid main() {{ uint h = x; {body} x = h; }}"
    with tempfile.TemporaryDirectory() as folder:
        command = [glslang, "--stdin", "-S", "comp", "-V", "--amb", "-o", "out.spv"]
        subprocess.run(command, input=text.encode(), cwd=folder, capture_output=True, check=True)
        return Path(folder, "out.spv").read_bytes()


def _reading(module: bytes) -> Job:
    return Job(partial(read_spirv, module))


def main() -> None:
    glslang = find_glslang()
    if glslang is None:
        print("SPIR-V: skipped, since glslang is not installed")
        return
    print("SPIR-V reader   instructions  µs each  ÷ parsing its text  ÷ a tenth: time  memory")
    for shape in _SHAPES:
        small, large = (_module(glslang, shape, scale) for scale in (1, 10))
        shader = read_spirv(large)
        count = sum(len(block.instrs) for block in shader.entrypoint.blocks)
        cost = seconds(partial(read_spirv, large))
        to_text = cost / seconds(partial(nirlab.parse, str(shader)))
        time, memory = measure_growth(_reading, (small, large))
        ratios = f"{to_text:19.1f} {time.ratio:16.1f} {memory.ratio:7.1f}"
        print(f"{shape:15} {count:12,} {1e6 * cost / count:8.1f} {ratios}")
