"""Refuse an output that would replace an input, a person's answers or a parser's output."""

import hashlib
import json
import os
import re
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO

from depagg.conll.inputs import read_chunks, read_text
from depagg.conll.outputs import DESCRIPTOR, STDOUT, split_compression
from depagg.errors import DepaggError, quote

RECORDS = ".depagg"  # the folder of records in an output folder of shards

_NUMBERED = re.compile(rb"#\s*sentence_number\s*=")
_TAGGED_ROW = re.compile(rb"^[0-9]+\t[^\t]*\t[^\t]*\t[^_\t]", re.MULTILINE)
_ROW = re.compile(r"^[0-9]+\t.*\t|Doubt=|#\s*sentence_number", re.MULTILINE)
_CHECKSUM = re.compile(r"^# depagg_checksum = (.*)\n", re.MULTILINE)
_DOUBTS = re.compile(r"\|?\b(Doubt|Rivals)=[^|\n]*|(?<=\t)_$", re.MULTILINE)
_OTHER_PATH = "Write to another path, or delete this one if it is not needed."

_PARTS = re.compile(r"[0-9]+|[A-Z]?[a-z]+|.", re.DOTALL)
_OUTPUT_WORDS = re.compile(
    r"merg|combin|ensembl|consensus|depagg|aggreg|silver|result|final|reject|kept|filter|corrected"
    r"|(?<![a-z])(?:agg|all|best|fixed|out|output|rest|voted?)(?![a-z])"
)


def refuse_overwriting(
    outputs: Sequence[object], inputs: Iterable[object], review_file: object = None
) -> None:
    """Refuse outputs that clash, hold answers, or look like one more of the inputs.

    An earlier output passes. The first of `inputs` is one whose comments the output may have.
    """
    sources = paths_among(inputs)
    refuse_clashes([*outputs, review_file], sources)
    targets = paths_among(outputs)
    refuse_shard_clashes(paths_among([*outputs, review_file]), sources)
    for path in targets:
        if os.path.isdir(path):
            _refuse_parsers_folder(path, targets, sources)
        elif _opening(path):
            if _holds_answers(path) and not any(map(_holds_answers, sources[:1])):
                cause = "this output would overwrite a file of checked sentences"
                raise DepaggError(cause, _OTHER_PATH, path)
            if is_in_series(path, sources):
                raise like_an_input(path, _OTHER_PATH)
    _refuse_edited_review(review_file)


def like_an_input(path: str, hint: str) -> DepaggError:
    return DepaggError("this output would overwrite what looks like one more input", hint, path)


def refuse_shard_clashes(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse an output that has the path of a shard, or of its record, in an output folder."""
    folders = [Path(path) for path in inputs if os.path.isdir(path)]
    real = {path: Path(os.path.realpath(path)) for path in outputs if folders}
    for path, place in real.items():
        for within in (place.relative_to(x) for x in real.values() if x in place.parents):
            plain = split_compression(str(within))[0]
            names = {plain, plain.removesuffix(".tsv")}
            if within.parts[0] == RECORDS or any(_has_shard(f, n) for f in folders for n in names):
                raise DepaggError("a merged shard has this path", "Give it another name.", path)


def _has_shard(folder: Path, name: str) -> bool:
    path = folder / name
    beside = os.listdir(path.parent) if path.parent.is_dir() else []
    return any(split_compression(x)[0] == path.name and (path.parent / x).is_file() for x in beside)


def _refuse_parsers_folder(path: str, outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse a folder with files named like the shards, unless an earlier merge wrote them."""
    if os.path.isdir(os.path.join(path, RECORDS)) or is_named_as_output(path, inputs):
        return
    shards = {name for each in inputs if os.path.isdir(each) for name in _files(each)}
    found = [file for name, file in _files(path).items() if name in shards]
    refuse_clashes(found, inputs)
    stamps = {(status.st_size, status.st_mtime_ns) for status in map(Path.stat, found)}
    if stamps and not any(stamps & _recorded_stamps(output) for output in outputs):
        raise like_an_input(path, _OTHER_PATH)


def _files(folder: str) -> dict[str, Path]:
    """Return the files below a folder, by their relative paths without compression."""
    files = filter(Path.is_file, Path(folder).rglob("[!.]*"))
    return {split_compression(str(file.relative_to(folder)))[0]: file for file in files}


def _recorded_stamps(folder: str) -> set[tuple[int, ...]]:
    """Return the size and time of each file that a merge into this folder wrote, here or not."""
    stamps: set[tuple[int, ...]] = set()
    for record in Path(folder, RECORDS).glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            stamps.update(map(tuple, json.loads(record.read_bytes())["outputs"]))
    return stamps


def sealed_review(content: bytes, target: object) -> bytes:
    """Return a review file with its checksum, by which the next run tells whether it was edited.

    Refuses if that would lose anything at `target`, which may have been edited during the merge.
    """
    text = content.decode()
    _refuse_edited_review(target, text)
    first, newline, rest = text.partition("\n")
    return f"{first}\n# depagg_checksum = {_checksum(text)}\n{rest}".encode() if newline else b""


def _refuse_edited_review(target: object, new: str | None = None) -> None:
    """Refuse to replace a review file that has changed since it was written.

    One without a checksum, as release 0.2.0 wrote them, must have just the `new` sentences.
    """
    if not isinstance(target, str | os.PathLike) or not _opening(path := os.fspath(target)):
        return
    old = read_text(path, "latin-1")
    if found := _CHECKSUM.search(old):
        cause, is_safe = "has been edited", found[1] == _checksum(_CHECKSUM.sub("", old, 1))
    elif "Doubt=" in old:
        cause, is_safe = "may have been edited", new is None or _sentences(old) == _sentences(new)
    else:
        cause, is_safe = "is no review file", not _ROW.search(old)
    if not is_safe:
        hint = f"{_OTHER_PATH} To use its answers, give it to --corrections."
        raise DepaggError(f"--review-file would overwrite this file, which {cause}", hint, path)


def _checksum(text: str) -> str:
    return hashlib.sha256(text.strip().encode()).hexdigest()[:16]


def _sentences(review: str) -> set[str]:
    return set(_DOUBTS.sub("", review.strip()).split("\n\n"))


def _holds_answers(path: str) -> bool:
    """Return whether a file is a review file or the page's, which 0.2.0 saved without tags."""
    opening = _opening(path)
    is_marked = b"depagg_answers" in opening or b"Doubt=" in opening
    return bool(_NUMBERED.search(opening)) and (is_marked or not _TAGGED_ROW.search(opening))


def _opening(path: str) -> bytes:
    """Return the start of a text file; nothing for a pipe, or for what cannot be read."""
    if path == STDOUT or DESCRIPTOR.fullmatch(path) or not os.path.isfile(path):
        return b""
    with suppress(DepaggError), closing(read_chunks(path, "latin-1")) as chunks:
        return next(chunks, b"")
    return b""


def refuse_clashes(outputs: Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse an output that is an input, inside one, or another output."""
    paths = list(filter(None, paths_among(inputs)))
    sources = {_identity(path, sys.stdin) for path in paths} - {STDOUT}
    folders = {Path(os.path.realpath(path)) for path in paths if os.path.isdir(path)}
    taken: set[object] = set()
    for path in paths_among(outputs):
        if not path or "\0" in path:
            raise DepaggError(f"an output's path is {quote(path)}", "Name a file.")
        if path == os.devnull:
            continue
        is_stdout = path in (STDOUT, "/dev/stdout")
        identity = _identity(STDOUT if is_stdout else path, sys.stdout)
        if identity in sources:
            name = "standard output" if is_stdout else path
            raise DepaggError("this output is also an input", "Write to another path.", name)
        if folders and not is_stdout and folders.intersection(Path(os.path.realpath(path)).parents):
            raise DepaggError("this output is inside an input", "Write to another folder.", path)
        if identity in taken and is_stdout:
            hint = "Give one of them a file, for example with -o."
            raise DepaggError("two outputs would both go to stdout", hint)
        if identity in taken:
            raise DepaggError("two outputs have this path", "Give each its own.", path)
        taken.add(identity)


def paths_among(things: Iterable[object]) -> list[str]:
    """Those things that are paths, and the paths of those that are files open on disk."""
    paths = []
    for thing in things:
        if isinstance(thing, str | os.PathLike):
            paths.append(os.fspath(thing))
        elif isinstance(name := getattr(thing, "name", None), str) and os.path.isfile(name):
            paths.append(name)
    return paths


def _identity(path: str, standard: IO[str]) -> object:
    """Return a key that all names of one file share. `-` names the `standard` stream."""
    if path == STDOUT:
        with suppress(OSError, ValueError, AttributeError):
            if stat.S_ISREG((status := os.fstat(standard.fileno())).st_mode):
                return status.st_dev, status.st_ino
        return STDOUT
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def is_named_as_output(path: str, inputs: Sequence[str]) -> bool:
    """Return whether a name or its folder has a word, such as `merged`, that the inputs lack."""

    def words(each: str) -> set[str]:
        name, folder = os.path.basename(each), os.path.basename(os.path.dirname(each))
        return set(_OUTPUT_WORDS.findall(f"{folder}/{name}".lower()))

    own = words(os.path.abspath(path))
    return bool(own) and sum(own <= words(os.path.abspath(each)) for each in inputs) < 2


def is_in_series(path: str, inputs: Sequence[str]) -> bool:
    """Return whether a path continues two or more inputs, as p0 does p1 and p2, or a b and c."""
    own = _PARTS.findall(os.path.abspath(path))
    others = [_PARTS.findall(each) for each in set(map(os.path.abspath, inputs))]
    for at, part in enumerate(own):
        rest = own[:at], own[at + 1 :]
        varied = [x[at] for x in others if len(x) == len(own) and (x[:at], x[at + 1 :]) == rest]
        if part.isdecimal() and sum(map(str.isdecimal, varied)) >= 2:
            return True
        steps = [abs(ord(x) - ord(part)) for x in varied if len(x) == len(part) == 1]
        if part.isalpha() and len(steps) >= 2 and 1 in steps:
            return True
    return False


def opens_wildcard(path: str, following: Sequence[str]) -> bool:
    """Return whether a shell could have made this path and the inputs after it from one pattern.

    They then come in order, from one folder or with one name from neighbouring folders.
    """
    folder, name = os.path.split(os.path.normpath(path))
    run = [path]
    for each in following:
        its_folder, its_name = os.path.split(os.path.normpath(each))
        if its_folder != folder and (its_name, each.count(os.sep)) != (name, path.count(os.sep)):
            break
        run.append(each)
    # Shells sort by bytes, or by a locale that passes over case and punctuation.
    orders = sorted(run), sorted(run, key=str.lower), sorted(run, key=_letters)
    return len(run) > 2 and run in orders and not is_named_as_output(path, run[1:])


def _letters(path: str) -> str:
    return "".join(filter(str.isalnum, path)).lower()
