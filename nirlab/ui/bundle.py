"""Joins JavaScript modules into the one that a widget or a page needs.

A module may use `import { a, b } from "./path.js";`, and `export` before a declaration. The entry
module ends with its `export default`.
"""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


@cache
def bundle(entry: Path) -> str:
    """The module at `entry`, after all that it imports, each in a scope of its own."""
    texts: dict[Path, str] = {}
    imports: dict[Path, list[Path]] = {}
    pending = [entry.resolve()]
    for path in pending:
        if path not in texts:
            texts[path] = path.read_text(encoding="utf-8")
            imports[path] = [_target(path, found) for found in _IMPORT.finditer(texts[path])]
            pending += imports[path]
    *libraries, main = TopologicalSorter(imports).static_order()
    names = {path: f"module{number}" for number, path in enumerate(libraries)}

    def linked(path: Path) -> str:
        return _IMPORT.sub(lambda m: f"const {m[1]} = {names[_target(path, m)]};", texts[path])

    scopes = [
        f"const {names[path]} = (() => {{\n{_EXPORT.sub('', linked(path))}"
        f"return {{ {', '.join(_EXPORT.findall(texts[path]))} }};\n}})();\n"
        for path in libraries
    ]
    return "".join(scopes) + linked(main)


def stylesheet(*names: str) -> str:
    """The theme and the graph styles, then the named files of `static/`."""
    files = ("theme.css", "graph.css", *names)
    return "".join((STATIC / name).read_text(encoding="utf-8") for name in files)


def _target(importer: Path, statement: re.Match[str]) -> Path:
    return (importer.parent / statement[2]).resolve()
