"""Solutions to 09-mesa-log.ipynb. Each part replaces the cell with that id."""

# %% guilty-step
guilty = next(step for step in range(41) if results(step) != results(0))

# %% repair
wrong = "bcsel %33, %39, %35"
right = "bcsel %33, %35, %39"
