"""Small shaders as text."""

import nirlab

IO = """\
decl_var shader_in INTERP_MODE_NONE none {type} a
decl_var shader_in INTERP_MODE_NONE none {type} b
decl_var shader_out INTERP_MODE_NONE none {type} out
"""
PROLOGUE = """\
32 %100 = deref_var &a (shader_in {type})
32 %1 = @load_deref (%100)
32 %101 = deref_var &b (shader_in {type})
32 %2 = @load_deref (%101)
32 %102 = deref_var &out (shader_out {type})
"""


def text(body, stage="COMPUTE", header=""):
    return (
        f"shader: MESA_SHADER_{stage}\n{header}\ndecl_function main () (entrypoint)\n"
        f"impl main {{\n{body}\n}}\n"
    )


def shader(body, stage="COMPUTE", header=""):
    return nirlab.parse(text(body, stage, header))


def function_text(body, type="int", stage="VERTEX"):
    """The inputs a and b are %1 and %2, and %9 is stored to the output."""
    whole = f"block b0:\n{PROLOGUE.format(type=type)}{body}\n@store_deref (%102, %9) (wrmask=x)"
    return text(whole, stage, IO.format(type=type))


def function(body, type="int", stage="VERTEX"):
    return nirlab.parse(function_text(body, type, stage))


def compute(body, size=4):
    """%0 is 0, %1 is 1, %2 is the invocation and %3 its byte offset."""
    prologue = """
        32 %0 = load_const (0x0)
        32 %1 = load_const (0x1)
        32x3 %100 = @load_global_invocation_id
        32 %2 = mov %100.x
        32 %101 = load_const (0x2)
        32 %3 = ishl %2, %101
    """
    return shader(prologue + body, header=f"workgroup_size: {size}, 1, 1")


COUNT_DOWN = """
    32 %3 = load_const (0x0)
    32 %4 = load_const ({step})
    loop {{
        block b1:
        32 %5 = phi b0: %1, b4: %7
        32 %6 = phi b0: %3, b4: %9
        32 %9 = iadd %6, %2
        1 %8 = ige %3, %5
        if %8 {{
            block b2:
            break
        }} else {{
            block b3:
        }}
        block b4:
        32 %7 = isub %5, %4
    }}
    block b5:
"""
