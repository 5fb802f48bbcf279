"""Makes a process quick to start. On a small shader, starting takes longer than the work."""

import gc
import os
import sys

# Docstrings, linear algebra and helpers: a third of the time that NumPy takes to import.
_RARE_IN_NUMPY = (
    *("numpy._core._add_newdocs", "numpy._core.einsumfunc", "numpy._typing"),
    *("numpy.lib", "numpy.linalg", "numpy.matrixlib", "numpy.typing"),
)
# The modules of these packages register their handlers as they are imported.
_FILL_TABLES = ("nirlab.formats.spirv", "nirlab.interpreter", "nirlab.ir.semantics")


def hurry() -> None:
    # NumPy would start threads for linear algebra, which nothing here uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    sys.set_lazy_imports_filter(_may_wait)
    sys.set_lazy_imports("all")


def _may_wait(importer: str | None, module: str, names: tuple[str, ...] | None) -> bool:
    """Whether an import may wait for its first use."""
    importer = importer or ""
    package, standard = importer.partition(".")[0], sys.stdlib_module_names
    if package not in ("nirlab", "numpy"):
        return package in standard
    if module.partition(".")[0] in standard:
        return True
    is_rare = any(f"{module}.{name}".startswith(_RARE_IN_NUMPY) for name in names or [""])
    return is_rare or (package == "nirlab" and not importer.startswith(_FILL_TABLES))
