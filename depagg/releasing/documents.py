"""Gather finished sentences into their documents, in the order of the text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from depagg.align.arrangement import merged_orders
from depagg.align.sentences import sentence_ids
from depagg.annotation.finished import Finished
from depagg.arrays import Ints
from depagg.conll.column import Column
from depagg.conll.comments import DOCUMENT_SENT_ID, comment_key
from depagg.conll.table import Table
from depagg.ud.tidy import COUNTED_ID

_NUMBERED_ID = re.compile(r"(.+)-(\d+)()")
# `s7` comes after `s7-1`, which has pushed it along in a draft, and before its own rest, `s7-2`.
_PLAIN = 1.5


class Document(NamedTuple):
    name: str  # that its sentences' IDs may start with
    newdoc: str  # the line that opens it; empty if the sentences only seem to belong together
    number: int = 0  # tells apart those that have no name of their own


def in_documents(work: Finished) -> tuple[Table, Ints, Ints]:
    """Return the table with one `# newdoc` for each document, each sentence's, and their order."""
    ids = sentence_ids(work.table)
    members = defaultdict[Document, list[int]](list)
    for at, document in enumerate(_documents(work, ids)):
        members[document].append(at)
    numbers, order, openings = np.zeros(len(ids), dtype=np.int64), list[int](), {}
    for number, (document, own) in enumerate(members.items()):
        numbers[own] = number
        if document.newdoc:
            order += _in_text_order(work, own, [_place_in(document, ids[at]) for at in own])
            openings[order[-len(own)]] = document.newdoc
    # After a `# newdoc`, a sentence of no document would seem to belong to that one.
    others = np.setdiff1d(np.arange(len(ids)), order).tolist()
    return _opened(work.table, openings), numbers, np.array(others + order)


def filled_ids(table: Table, files: Sequence[str], taken: Iterable[str | None]) -> list[str]:
    """Return each sentence's ID. Those that lack one are named as a draft names a sentence's parts.

    So `story-s4-2` follows `story-s4`. An ID stays empty if its document has none in that file.
    """
    ids = sentence_ids(table)
    runs = defaultdict[str, list[list[int]]](lambda: [[]])
    for at, (file, newdoc) in enumerate(zip(files, table.comment_values("newdoc"), strict=True)):
        if newdoc is not None:
            runs[file].append([])
        runs[file][-1].append(at)
    used = {*ids, *taken}
    for run in chain(*runs.values()):
        name, parts = next((ids[at] for at in run if ids[at]), ""), count(1)
        for at in run:
            if ids[at]:
                name, parts = ids[at], count(2)
            elif name:
                ids[at] = next(x for n in parts if (x := f"{name}-{n}") not in used)
                used.add(ids[at])
    return ids


def _documents(work: Finished, ids: Sequence[str]) -> list[Document]:
    """Return each sentence's document.

    A `# newdoc` opens one, and so does an ID such as `story-s7`. It goes on in its file, and in the
    next if that has any `# newdoc`. A download has none, so there only the IDs tell.
    """
    lines = zip(work.table.comment_sentence.tolist(), work.table.comments.strings(), strict=True)
    newdocs = {at: line for at, line in lines if comment_key(line) == "newdoc"}
    names, marking = work.table.comment_values("newdoc"), {work.first_file[at] for at in newdocs}
    documents, by_id = list[Document](), dict[str, Document]()
    starts = defaultdict[str, dict[int, Document]](dict)  # IDs may run on through documents
    current, current_file, follows_ids = None, "", True
    for at, (file, sent_id) in enumerate(zip(work.first_file, ids, strict=True)):
        found = DOCUMENT_SENT_ID.fullmatch(sent_id)
        named, number = (found[1], int(found[2])) if found else ("", 0)
        if at in newdocs:
            name = names[at] or ""
            # Every batch may have a document 1.
            is_own = name and (name == named or not COUNTED_ID.fullmatch(name.encode()))
            current, current_file = Document(name, newdocs[at], at), file
            current = by_id.setdefault(name, current) if is_own else current
            starts[named][number], follows_ids = current, name == named
        elif named and (follows_ids or file not in marking):
            start = max((each for each in starts[named] if each <= number), default=None)
            new = Document(named, f"# newdoc id = {named}")
            current = by_id.setdefault(named, new) if start is None else starts[named][start]
            current_file, follows_ids = file, True
        if current and (named or file in marking or (file == current_file and work.runs_on[at])):
            documents.append(current)
        else:
            stem = sent_id.rstrip("0123456789")
            documents.append(by_id.get(stem.removesuffix("-")) or Document(stem or file, ""))
        if sent_id:
            by_id.setdefault(sent_id, documents[-1])
    return documents


def _place_in(document: Document, sent_id: str) -> tuple[int, float] | None:
    """Return a sort key for an ID that counts the sentences of a document."""
    found = DOCUMENT_SENT_ID.fullmatch(sent_id)
    if not found and sent_id.startswith(f"{document.name}-"):
        found = _NUMBERED_ID.fullmatch(sent_id)
    return (int(found[2]), float(found[3] or _PLAIN)) if found else None


def _in_text_order(
    work: Finished, sentences: list[int], places: Sequence[tuple[int, float] | None]
) -> list[int]:
    """Order a document's sentences as each file has them, and otherwise by their IDs' places."""
    keys, last, files = {}, (0, 0.0), defaultdict[object, set[str]](set)
    for at, place in zip(sentences, places, strict=True):
        last = place or last
        # Of two with one ID, the later is from a text that has grown, and so stands before.
        keys[at] = last, -at if place else at
        if place and work.runs_on[at]:
            files[place].add(work.first_file[at])
    if not any(places) or any(len(own) > 1 for own in files.values()):  # Each batch counts anew.
        return sentences
    by_ids = sorted(sentences, key=keys.__getitem__)
    by_file = defaultdict[str, dict[int, int]](dict)
    for rank, at in enumerate(by_ids):
        for file, index in work.indexes[at].items():
            by_file[file][index] = rank
    orders = [np.array([own[index] for index in sorted(own)]) for own in by_file.values()]
    return [by_ids[at] for at in merged_orders(orders, len(by_ids), np.ones(len(orders)), int)]


def _opened(table: Table, openings: dict[int, str]) -> Table:
    """Return the table with a `# newdoc` on just these sentences."""
    lines = list(zip(table.comment_sentence.tolist(), table.comments.strings(), strict=True))
    lines = [(at, x) for at, x in lines if comment_key(x) != "newdoc" or openings.get(at) == x]
    lines = [*(openings.items() - set(lines)), *lines]
    lines.sort(key=lambda each: comment_key(each[1]) != "global.columns")
    sentences = np.array([at for at, _ in lines], dtype=np.int64)
    return table.with_comments(Column.of(line for _, line in lines), sentences)
