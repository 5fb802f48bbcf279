"""Solutions to 07-out-of-ssa.ipynb. Each part replaces the cell with that id."""

# %% rotation
moves = [("d", "a"), ("a", "b"), ("b", "c"), ("c", "d")]

# %% channels
moves = [("v.z", "v.x"), ("v.x", "v.y"), ("v.y", "s")]
