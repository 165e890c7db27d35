"""`release`: write finished sentences as the train, dev and test files of a UD treebank."""

import io
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depagg.annotation.finished import Finished, read_finished
from depagg.annotation.search import Sought, sought_sentences
from depagg.arrays import Bools, Ints
from depagg.conll.checksums import Holds
from depagg.conll.column import DEPS, TAG_COLUMNS
from depagg.conll.outputs import with_copies, writing
from depagg.conll.overwriting import is_passed_over, refuse_clashes
from depagg.conll.sources import refuse_double_stdin
from depagg.conll.table import Table
from depagg.conll.write import sentence_texts
from depagg.corpus.sink import without_deps
from depagg.errors import DepaggError, count, first_few, quote
from depagg.merging.selection import Selection
from depagg.options import Input
from depagg.releasing.documents import filled_ids, in_documents
from depagg.releasing.earlier import Earlier
from depagg.releasing.faults import Verdict, by_universal_rules, by_validator
from depagg.releasing.splitting import FREE, SETS, split
from depagg.ud import tidy, validator

_NAME = re.compile(r"([a-z]{2,3})_[a-z0-9]+")
_OF_ANY_RELEASE = re.compile(r".*-ud-(train|dev|test)\b.*\.conllu.*")
_NOT_RELEASED = "not-to-release"  # UD ignores this folder of a repository.
_ID_LINE = re.compile(r"^# sent_id = .*", re.MULTILINE)


class Release(NamedTuple):
    sets: dict[str, Table]  # those that have sentences
    unfinished: list[str]
    verdict: Verdict
    warnings: list[str]


def set_path(folder: str, name: str, part: str) -> str:
    return os.path.join(folder, f"{name}-ud-{part}.conllu")


def _withdrawn_path(folder: str, name: str, part: str) -> str:
    """Where a set's sentences wait while the finished work lacks them."""
    return os.path.join(folder, _NOT_RELEASED, f"{name}-withdrawn-from-{part}.conllu")


def release_treebank(
    given: Sequence[Input], folder: str, name: str, encoding: str | None
) -> Release:
    """Split and check the finished sentences, and write them even if they have faults."""
    paths = [path(folder, name, part) for path in (set_path, _withdrawn_path) for part in SETS]
    language = _language_of(name)
    refuse_double_stdin(given)
    _refuse_folder(folder, paths)
    refuse_clashes(paths, given)
    work = read_finished(given, encoding)
    table, documents, order = in_documents(work)
    table, whole = _tidied(table), np.flatnonzero(work.is_whole)
    sentences, places = sought_sentences(table.take(whole)), work.places(work.is_whole)

    earlier = Earlier(paths, sentences)
    repeats = [sentence.chars.casefold() for sentence in sentences]
    sizes, sets = np.diff(table.sentences)[whole], np.full(table.n_sentences, FREE)
    sets[whole] = split(repeats, sizes, documents[whole].tolist(), earlier.sets)
    warnings = work.warnings + earlier.warnings(sets[whole], places)

    texts = _valid_texts(table, work, warnings)
    filled = filled_ids(table, work.file.strings(), earlier.ids)
    ids = _unique_ids(sentences, earlier.ids, [filled[at] for at in whole], places, warnings)
    for at, sent_id in zip(whole.tolist(), ids, strict=True):
        texts[at] = f"# sent_id = {sent_id}".join(_ID_LINE.split(texts[at], maxsplit=1))
    members = {part: order[sets[order] == at] for at, part in enumerate(SETS) if at in sets}
    files = {part: _selected(texts, order, sets == SETS.index(part)) for part in members}

    if validator.is_installed():
        verdict = by_validator(work, files, members, language)
    else:
        verdict = by_universal_rules(work, table)
    contents = [files.get(part, b"") for part in SETS] + earlier.withdrawn
    copies = _write(dict(zip(paths, contents, strict=True)))
    tables = {part: table.take(own) for part, own in members.items()}
    warnings = with_copies(warnings + verdict.warnings, copies)
    return Release(tables, work.places(~work.is_whole), verdict, warnings)


def _language_of(name: str) -> str:
    if not (found := _NAME.fullmatch(name)):
        hint = "Give the language's ISO code and the treebank's name in lower case, as in bxr_mine."
        raise DepaggError(f"--name is {quote(name)}", hint)
    return found[1]


def _refuse_folder(folder: str, paths: Sequence[str]) -> None:
    """Refuse what is no folder, or holds sets that this release would neither read nor replace."""
    if (
        folder in ("", "-")
        or "\0" in folder
        or (os.path.lexists(folder) and not os.path.isdir(folder))
    ):
        raise DepaggError(
            f"the output {quote(folder)} is not a folder", "Name one for the release."
        )
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if _OF_ANY_RELEASE.fullmatch(name) and not is_passed_over(name) and path not in paths:
            hint = (
                "Give its name to --name, or write to another folder. To keep its split under a "
                f"new name, rename the files to end like {os.path.basename(paths[0])}."
            )
            raise DepaggError("this is part of a release with another name", hint, path)


def _tidied(table: Table) -> Table:
    """Return the sentences as --valid writes a person's: in UD's form, and otherwise the same."""
    every = np.ones(table.n_words, dtype=bool)
    given = tidy.GivenCells(every, every, dict.fromkeys(TAG_COLUMNS, every))
    table = tidy.with_valid_cells(replace(table, extra={}), given)
    return tidy.with_valid_comments(table, ends_paragraph=False)


def _valid_texts(table: Table, work: Finished, warnings: list[str]) -> list[str]:
    """Return each sentence's lines. Add to `warnings` what UD's format has no room for."""
    texts = [text.removesuffix("\n\n") for text in sentence_texts(table)]
    has_deps = np.logical_or.reduceat(~table.columns[DEPS].blank, table.sentences[:-1])
    if has_deps[work.is_whole].any() and (lacking := work.places(work.is_whole & ~has_deps)):
        texts = [without_deps(text.encode()).decode() for text in texts]
        warnings.append(
            "DEPS and empty nodes are left out, since UD wants them in all sentences or in none, "
            f"and {lacking[0]} has no DEPS"
        )
    if extra := ", ".join(work.table.extra):
        warnings.append(f"UD allows ten columns, so these are left out: {extra}")
    return texts


def _unique_ids(
    sentences: Sequence[Sought],
    released: Sequence[str | None],
    filled: Sequence[str],
    places: Sequence[str],
    warnings: list[str],
) -> list[str]:
    """Return an ID for each sentence. One that lacks its own, or shares it, keeps its last one."""
    written = [sentence.sent_id for sentence in sentences]
    uses = Counter(written)
    wanted = [
        own if own and uses[own] == 1 else old or new
        for own, old, new in zip(written, released, filled, strict=True)
    ]
    order = sorted(range(len(wanted)), key=lambda at: (wanted[at] != released[at], not wanted[at]))
    lines = "".join(f"# sent_id = {wanted[at]}\n" for at in order)
    ids = tidy.SentenceIds().filled(lines.encode())[1][np.argsort(order)].strings()
    rows = zip(places, written, ids, strict=True)
    if changes := [f"{place} to {quote(new)}" for place, own, new in rows if own and own != new]:
        warnings.append(
            f"changed the `# sent_id` of {count(len(changes), 'sentence')}, since another has it "
            f"too: {first_few(changes)}"
        )
    return ids


def _selected(texts: Sequence[str], order: Ints, is_selected: Bools) -> bytes:
    """Return some of the sentences, each still under its `# newdoc` and `# newpar`."""
    output = io.BytesIO()
    selection = Selection(output.write)
    for at in order.tolist():
        selection.add(texts[at], is_selected[at])
    selection.flush(holding=0)
    return output.getvalue()


def _write(contents: Mapping[str, bytes]) -> list[str]:
    """Write all the files or none, and remove those left empty. Return the copies that are kept."""
    outputs = []
    with writing(at_once=True) as open_output:
        for path, text in contents.items():
            if text or os.path.exists(path):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                outputs.append(open_output(path))
                outputs[-1].holds = Holds.WORK
                outputs[-1].write(text)
    for path, text in contents.items():
        if not text:
            Path(path).unlink(missing_ok=True)
    return [output.copy for output in outputs if output.copy]
