import shutil
import subprocess
import sys

import pytest

SESSION = """
import sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("import nirlab")
print(sorted({"numpy", "networkx", "anywidget"} & set(sys.modules)))
for cell in sys.argv[1:]:
    shell.run_cell(cell)
"""


def in_ipython(*cells):
    command = [sys.executable, "-c", SESSION, *cells]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_nir_is_there_after_a_light_import():
    good = "%%nir mine\nimpl main {\n  32 %one = load_const (0x1)\n}"
    bad = "%%nir\nimpl main {\n  32 %0 = iadd %\n}"
    output = in_ipython(good, "print(mine)", bad, "%%nir two words\nx")
    assert output.startswith("[]\n")
    assert ".one = load_const (0x00000001)" in output
    assert "ParseError: line 2" in output
    assert "write `%%nir [name]`" in output
    assert "Traceback" not in output


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="glslang is not installed")
def test_glsl():
    cell = "%%glsl fragment red\nlayout(location=0) out vec4 c; void main() { c = vec4(1); }"
    assert "stage: fragment" in in_ipython(cell, "print('stage:', red.stage)")
