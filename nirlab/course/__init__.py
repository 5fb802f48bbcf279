"""For teaching: textbook graphs, algorithms step by step, exercises and cell magics.

Each name is imported when it is first used, because `import nirlab` registers the magics.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "Verdict": "verdicts",
    "grade": "exercises",
    "grade_moves": "exercises",
    "flow_graph": "lessons",
    "explore_graph": "lessons",
    "watch": "lessons",
    "watch_copies": "lessons",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'nirlab.course' has no attribute {name!r}", name=name)
    return getattr(import_module(f"nirlab.course.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
