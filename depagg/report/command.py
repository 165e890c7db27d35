"""The command that takes the page's saved answers back to depagg."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from depagg.options import Options, ParseKeywords, flag_of, listed, negated, options_of

# The corrections come last, and the command line picks its own number of workers.
_NOT_REPEATED = ("corrections", "jobs", "progress")


class NextStep(NamedTuple):
    """The text on either side of the saved file's name, which only the browser knows."""

    before: str
    after: str = ""
    is_python: bool = False
    folder: str = ""  # of corrections, into which the file is to go
    names_file: bool = True  # else that folder brings it in


def merge_again(inputs: object, output: object, options: Options, name: str = "merge") -> NextStep:
    """Return the same merge, with one more corrections file, or with its folder of them."""
    earlier, files, flags = options.correction_files, _files(inputs), _flags(options)
    folders = [_text(each) for each in earlier if _is_path(each) and os.path.isdir(_text(each))]
    folder = folders[-1] if folders else ""
    # A file that is given after the folder would overrule the new one, so that is named last.
    names_file = not (folder and _is_path(earlier[-1]) and _text(earlier[-1]) == folder)
    within = folder and f"{folder.rstrip('/')}/"
    if files is None or flags is None or not all(map(_is_path, earlier)):
        opening, closing = (f'[..., "{within}', '"]') if earlier else ('"', '"')
        before = f"depagg.{name}(..., corrections={opening}"
        return NextStep(before, f"{closing})", True, folder, names_file)
    flags += ["-o", _text(output) if _is_path(output) and output != "-" else "corrected.conllu"]
    for path in earlier:
        flags += ["--corrections", _text(path)]
    command = _joined(["depagg", name, *files, *flags])
    if names_file:
        command += f" --corrections {within and _joined([within])}"
    return NextStep(command, "", False, folder, names_file)


def apply_to(treebank: str) -> NextStep:
    """Return the command that writes the answers into a copy of the treebank, beside it."""
    path = PurePath(treebank)
    output = "corrected.conllu" if treebank == "-" else path.parent / f"corrected-{path.name}"
    before = _joined(["depagg", "apply", _not_a_flag(treebank)])
    return NextStep(f"{before} ", f" -o {_joined([str(output)])}")


def _files(inputs: object) -> list[str] | None:
    """Return the inputs as they are typed; None if one is an object in memory."""
    if isinstance(inputs, Mapping) and all(map(_is_path, inputs.values())):
        return [f"{name}={_text(path)}" for name, path in inputs.items()]
    if isinstance(inputs, list | tuple) and all(map(_is_path, inputs)):
        return [_not_a_flag(_text(path)) for path in inputs]
    return None


def _flags(options: Options) -> list[str] | None:
    """Return the options that are not at their defaults as flags; None if one cannot be typed."""
    implied = ("roots",) if options.valid else ()
    words = []
    for name, declared in options_of(ParseKeywords).items():
        value = getattr(options, name)
        if name in _NOT_REPEATED or name in implied or value == declared.default:
            continue
        for each in listed(value) if declared.repeats else [value]:
            if not (_is_path(each) or isinstance(each, int | float)):
                return None
            flag = flag_of(name, declared)
            if isinstance(each, bool):
                words.append(flag if each else negated(flag))
            else:
                words += [flag, _text(each)]
    return words


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _joined(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
