"""Solutions to 03-liveness.ipynb. Each part replaces the cell with that id."""

# %% live-in
live_in = {"B0": "k", "B1": "a b k", "B2": "c k", "B3": "b c k", "B4": "b c k", "B5": "c"}


# %% pressure
@nirlab.shader
def blend(x: int, y: int) -> int:
    if y > 0:
        y = y * y
    a = x * 3
    b = x ^ 5
    c = x + 7
    return a * y + b * c
