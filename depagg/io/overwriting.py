"""Refuse an output that would replace a person's answers or a parser's output."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from depagg.errors import DepaggError
from depagg.io.inputs import read_chunks, read_text
from depagg.io.lookalikes import is_in_series, is_named_as_output
from depagg.io.outputs import split_compression
from depagg.io.paths import DESCRIPTOR, STDOUT, paths_among, refuse_clashes

RECORDS = ".depagg"  # the folder of records in an output folder of shards

_NUMBERED = re.compile(rb"#\s*sentence_number\s*=")
_TAGGED_ROW = re.compile(rb"^[0-9]+\t[^\t]*\t[^\t]*\t[^_\t]", re.MULTILINE)
_ROW = re.compile(r"^[0-9]+\t.*\t|Doubt=|#\s*sentence_number", re.MULTILINE)
_CHECKSUM = re.compile(r"^# depagg_checksum = (.*)\n", re.MULTILINE)
_DOUBTS = re.compile(r"\|?\b(Doubt|Rivals)=[^|\n]*|(?<=\t)_$", re.MULTILINE)
_OTHER_PATH = "Write to another path, or delete this one if it is not needed."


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
