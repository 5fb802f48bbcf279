"""`python -m benchmarks [AREA ...]` prints each figure beside its peer from the same run."""

import sys
from importlib import import_module

AREAS = ("core", "scaling", "optimizer", "logs", "spirv", "interpreter", "course", "explorer")

areas, sys.argv[1:] = sys.argv[1:] or AREAS, []
for area in areas:
    if area not in AREAS:
        raise SystemExit(f"there is no benchmark called {area}; there are: {', '.join(AREAS)}")
    print(f"\n== {area} ==", flush=True)
    import_module(f"benchmarks.{area}").main()
