"""Solutions to 04-into-ssa.ipynb. Each part replaces the cell with that id."""

# %% phis
phis = {"B1": "x", "B4": "x w"}


# %% three-phis
@nirlab.shader
def three(x: int) -> int:
    if x < 0:
        x = -x
    while x > 9:
        if x % 2 == 1:
            x += 1
        x = x >> 1
    return x
