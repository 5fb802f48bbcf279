import pytest

import nirlab
from nirlab import Builder, Cursor
from nirlab.ir import control_flow
from nirlab.ir.readonly import write
from tests.core.shaders import LOOP, loop_shader


def faults(shader):
    with pytest.raises(nirlab.ValidationError) as caught:
        nirlab.validate(shader)
    return [" ".join(str(fault).split()) for fault in caught.value.faults]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (
            "iadd %7, %1",
            "iadd %6, %1",
            "%8 = iadd %6, %1 (0x1) %6 is defined in b5, which does not dominate b7",
        ),
        ("iadd %3, %3", "iadd %6, %3", "%6 is used before it is defined"),
        ("iadd %3, %3", "iadd %3", "iadd takes 2 sources, not 1"),
        ("iadd %3, %3", "iadd %3, %5", "source 1 has 1 bits, and iadd needs 32"),
        ("iadd %3, %3", "odd %3.y", "reads a channel that its value does not have"),
        ("b5: %6, b6: %3", "b5: %6", "no source for its predecessor b6"),
        ("b5: %6, b6: %3", "b5: %6, b6: %3, b0: %0", "a source from b0 with no edge"),
        ("b5: %6, b6: %3", "b5: %6, b6: %6", "defined in b5, which does not dominate b6"),
        ("b5: %6, b6: %3", "b5: %6, b6: %5", "%5 is 1x1, and the result 32x1"),
        ("32 %9 = phi", "32 %10 = ineg %0\n32 %9 = phi", "a phi must come before"),
        ("(%9, %0)", "(%9)", "@store_output takes 2 sources"),
        ("wrmask=x", "wrmask=xy", "names a channel that %9 does not have"),
        ("break", "break\n@nop", "a jump must be the last"),
        ("wrmask=x)", "wrmask=x)\ncontinue", "no loop around this continue"),
        ("32 %6 = iadd %3, %3", "32 %6 = @load_deref (%3)", "%3 is not a deref"),
        ("32 %6 = iadd %3, %3", "32 %6 = @load_reg (%3)", "%3 is not a register"),
    ],
)
def test_a_fault_in_text_is_reported_against_its_instruction(old, new, fault):
    assert any(fault in found for found in faults(nirlab.parse(LOOP.replace(old, new))))


def test_every_fault_is_reported():
    shader, impl, v = loop_shader()
    v[1].remove()
    v[4].remove()
    with pytest.raises(nirlab.ValidationError) as caught:
        nirlab.validate(shader)
    assert [fault.node for fault in caught.value.faults] == [impl.ifs[0].id, v[5].id, v[8].id]


def test_a_source_that_two_instructions_share():
    shader, _, v = loop_shader()
    copy = Builder.after(v[8]).mov(v[8].srcs[0])
    assert copy.srcs[0] is not v[8].srcs[0]
    nirlab.validate(shader)
    write(copy, "srcs", v[8].srcs[:1])
    assert "%10 = mov %7 its source %7 belongs to another instruction too" in faults(shader)[0]


def test_code_that_was_extracted_and_forgotten():
    shader, impl, v = loop_shader()
    control_flow.extract(Cursor.after(v[9]), Cursor.after(impl.body))
    assert "was extracted but not deleted" in faults(shader)[0]
