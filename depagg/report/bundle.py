"""Join the page's JavaScript modules into one script, so that neither it nor depagg needs node.

A page opened from a file cannot import. The modules keep to named imports from their own folder
and to exported declarations, which eslint.config.js enforces.
"""

import re
from collections.abc import Callable
from graphlib import TopologicalSorter

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|class|function|async function) (\w+))", re.MULTILINE)


def bundle(entry: str, source_of: Callable[[str], str]) -> str:
    """Return `entry` and all that it imports, each in its own scope, and after its imports."""
    sources: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        if (name := waiting.pop()) not in sources:
            sources[name] = source_of(name)
            imports[name] = [module for _, module in _IMPORT.findall(sources[name])]
            waiting += imports[name]
    order = TopologicalSorter(imports).static_order()
    return "\n".join(["const modules = {};", *(_scoped(name, sources[name]) for name in order)])


def _scoped(name: str, source: str) -> str:
    exported = ", ".join(name for _, name in _EXPORT.findall(source))
    body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];\n', source))
    return f'modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'
