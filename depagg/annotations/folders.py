"""Turn the files, folders and objects that hold annotation into sources."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from depagg.corpus.shards import is_folder, listing
from depagg.corpus.sources import Input, Source, source_of
from depagg.errors import DepaggError, count, quote
from depagg.options import Reading

_CONLL_SUFFIX = re.compile(r"\.conll[-\w]*", re.IGNORECASE)
# UD's repositories keep drafts and sources there.
_NOT_RELEASED = "not-to-release"


def annotated_sources(
    given: Sequence[Input], role: str, encoding: str | None, is_treebank: bool = False
) -> tuple[list[Source], list[str]]:
    """Return a source for each file, folder's file or object, and warnings.

    Objects are named after their `role`.
    """
    sources, warnings = [], []
    for number, origin in enumerate(given, 1):
        name = role if len(given) == 1 else f"{role}{number}"
        files, remarks = files_of(source_of(origin, name, Reading(encoding=encoding)), is_treebank)
        sources += files
        warnings += remarks
    return sources, warnings


def files_of(source: Source, is_treebank: bool = False) -> tuple[list[Source], list[str]]:
    """Return a folder's CoNLL files in the order of their names, or else the source, and warnings.

    A folder of a person's work may still be empty, but what is passed over in it is named.
    A treebank's folder is expected to hold other files.
    """
    if not is_folder(source):
        return [source], []
    files = {} if _is_empty(source.file) else listing(source)
    names = sorted(filter(_is_conll, files), key=_in_natural_order)
    sources = [source_of(files[name], name, source.reading) for name in names]
    if is_treebank and not names:
        hint = "Name the file itself, or let its name end in .conllu."
        raise DepaggError("this folder has no CoNLL file", hint, source.file)
    if not is_treebank and (others := sorted(files.keys() - names)):
        some = ", ".join(map(quote, others[:5])) + (", …" if others[5:] else "")
        remark = f"{count(len(others), 'file')} not read, for lack of an ending like .conllu"
        return sources, [f"{source.file}: {remark}: {some}"]
    return sources, [] if names else [f"{source.file}: this folder has no files yet"]


def _is_empty(folder: str) -> bool:
    return os.access(folder, os.R_OK) and all(name[0] == "." for name in os.listdir(folder))


def _is_conll(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(_CONLL_SUFFIX.fullmatch(path.suffix)) and _NOT_RELEASED not in path.parts


def _in_natural_order(name: str) -> tuple[str, str]:
    """Return a key by which `round2` comes before `round10`, and `a` before `a (1)`."""
    stem = os.path.splitext(name)[0]
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), stem), name
