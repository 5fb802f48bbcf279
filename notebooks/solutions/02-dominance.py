"""Solutions to 02-dominance.ipynb. Each part replaces the cell with that id."""

# %% idoms
idom = {"B": "A", "C": "B", "D": "B", "E": "B", "F": "E", "G": "B"}

# %% frontiers
frontier = {"B": "B", "C": "E G", "E": "B G", "G": ""}

# %% one-edge
new_edge = ("U", "T")
