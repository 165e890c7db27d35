"""The command that takes the page's saved answers back to depagg."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

# Options left at these values need no flag. The command line picks its own number of workers.
_DEFAULTS = {"decode": "tree", "roots": "auto"}
_LEFT_OUT = ("inputs", "output", "corrections", "jobs", "progress")


class NextStep(NamedTuple):
    """The text on either side of the saved file's name, which only the browser knows."""

    before: str
    after: str = ""
    is_python: bool = False


_IN_PYTHON = NextStep('depagg.merge(..., corrections=[..., "', '"])', is_python=True)


def merge_again(inputs: object, options: Mapping[str, object]) -> NextStep:
    """The same merge with one more corrections file. `options` are the keywords of `merge`."""
    given = options.get("corrections")
    earlier = list(given) if isinstance(given, list | tuple) else [given] if given else []
    files, flags = _files(inputs), _flags(options)
    if files is None or flags is None or not all(map(_is_path, earlier)):
        return _IN_PYTHON if earlier else NextStep('depagg.merge(..., corrections="', '")', True)
    output = options.get("output")
    flags += ["-o", _text(output) if _is_path(output) and output != "-" else "corrected.conllu"]
    flags += [word for path in earlier for word in ("--corrections", _text(path))]
    return NextStep(_joined(["depagg", "merge", *files, *flags, "--corrections"]) + " ")


def apply_to(treebank: str) -> NextStep:
    """Write the answers into a copy of the treebank, beside it."""
    path = PurePath(treebank)
    output = "corrected.conllu" if treebank == "-" else path.parent / f"corrected-{path.name}"
    before = _joined(["depagg", "apply", _not_a_flag(treebank)])
    return NextStep(f"{before} ", f" -o {_joined([str(output)])}")


def _files(inputs: object) -> list[str] | None:
    """None if some input is an object in memory."""
    if isinstance(inputs, Mapping) and all(map(_is_path, inputs.values())):
        return [f"{name}={_text(path)}" for name, path in inputs.items()]
    if isinstance(inputs, list | tuple) and all(map(_is_path, inputs)):
        return [_not_a_flag(_text(path)) for path in inputs]
    return None


def _flags(options: Mapping[str, object]) -> list[str] | None:
    """None if some option cannot be typed."""
    words = []
    for name, value in options.items():
        if name in _LEFT_OUT or value is None or value is False or value == _DEFAULTS.get(name):
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            if not (_is_path(each) or isinstance(each, int | float)):
                return None
            words += [f"--{name.replace('_', '-')}", *([] if each is True else [_text(each)])]
    return words


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _joined(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
