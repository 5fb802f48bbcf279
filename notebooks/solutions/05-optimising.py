"""Solutions to 05-optimising.ipynb. Each part replaces the cell with that id."""

# %% order
passes = [
    "lower_vars_to_ssa",
    "opt_constant_folding",
    "opt_dead_cf",
    "opt_cse",
    "opt_algebraic",
    "opt_dce",
]


# %% unroll
@nirlab.shader
def power(base: int, n: int) -> int:
    result = 1
    for i in range(4):
        if i < n:
            result *= base
    return result
