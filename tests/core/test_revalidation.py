"""Validation that follows a pass's events finds just what validating everything finds."""

import random
from contextlib import suppress

import pytest

import nirlab
from nirlab import Builder, Cursor
from nirlab.analysis.revalidation import Revalidator
from nirlab.analysis.validation import find_faults
from nirlab.ir import control_flow


def careless_edits(impl, rng, kept):
    """Edits that may or may not break the function. `kept` lasts from pass to pass."""
    instrs = list(impl.instrs)
    instr, other = rng.choice(instrs), rng.choice(instrs)
    near = instr.prev or instr
    place = rng.choice([Cursor.before, Cursor.after])(rng.choice([other, near]))
    users = [user for user in (*instrs, *impl.ifs) if user.srcs]
    constructs = impl.inside_out or [impl.body]
    return [
        lambda: instr.move(place),
        lambda: (instr.remove(), kept.append(instr)),
        lambda: kept and kept.pop().insert(place),
        lambda: rng.choice(rng.choice(users).srcs).set(other),
        lambda: instr.set_srcs(instr.srcs[::-1]),
        lambda: instr.set(bit_size=16),
        lambda: instr.set(op=rng.choice(["iadd", "continue"])) if instr.kind == "alu" else None,
        lambda: instr.replace_with(near),
        lambda: Builder(place).const(1),
        lambda: Builder(place).mov(near),
        lambda: Builder(Cursor.after(impl.end_block)).const(1),
        lambda: Builder(Cursor.after(instr.block)).jump(rng.choice(["break", "return"])),
        lambda: control_flow.split(place),
        lambda: control_flow.insert_if(place, near),
        lambda: control_flow.extract(rng.choice(constructs)),
        lambda: control_flow.reinsert(control_flow.extract(rng.choice(constructs)), place),
        lambda: control_flow.delete(rng.choice(constructs)),
        lambda: impl.locals and impl.shader.undeclare(impl.locals[0], impl),
        impl.renumber,
    ]


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_full_validation(seed):
    rng, verdicts = random.Random(seed), set()
    passes = "inline_functions,opt_deref" + ",lower_vars_to_ssa" * bool(seed)
    start = nirlab.trace(nirlab.random_shader(seed), passes)[-1].snapshot
    for _ in range(120):
        shader, kept = nirlab.Shader(start), []
        revalidator = Revalidator(shader)
        faults = revalidator.find_faults(())
        while not faults and any(shader.entrypoint.instrs):
            shader.journal.events = events = []
            with suppress(nirlab.EditError):
                rng.choice(careless_edits(shader.entrypoint, rng, kept))()
            faults = revalidator.find_faults(events)
            derived = shader.entrypoint._derived
            saved = derived.copy()
            derived.clear()  # The oracle works everything out afresh.
            assert faults == find_faults(shader), events
            derived.update(saved)
            verdicts.add(bool(faults))
    assert verdicts == {False, True}
