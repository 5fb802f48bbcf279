"""`python -m benchmarks [AREA ...]` prints each figure beside its peer from the same run."""

import subprocess
import sys

AREAS = (
    *("core", "start_up", "scaling", "optimizer", "logs", "spirv"),
    *("interpreter", "checking", "course", "explorer"),
)

for area in sys.argv[1:] or AREAS:
    if area not in AREAS:
        raise SystemExit(f"there is no benchmark called {area}; there are: {', '.join(AREAS)}")
    print(f"\n== {area} ==", flush=True)
    # Each in a process of its own, so that none pays for what another left in memory.
    subprocess.run([sys.executable, "-c", f"import benchmarks.{area} as b; b.main()"], check=True)
