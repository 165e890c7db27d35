"""Which answers a sentence of a corrections file gives, and which earlier ones it replaces.

An *answer* is one word's arc or one of its tags. It has a *name* such as `3a-5f0c21d7e9`: the
word's ID, a letter for the column, five digits for the occasion on which it was given, and five of
its value's checksum. A download lists the names of its answers, and of all that they replace. So no
clock is needed, and a cell that was retyped by hand afterwards is told by its checksum.

A review file lists checksums of the arcs and tags that it showed. If a word's arc was left open
and its tags are unchanged, they are *leftovers* of the merge, which give way to any answer.

`report/page/names.js` is the page's side of this, and must give the same names.
"""

import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from depagg.annotation.answers import Answer, answers_in
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, HEAD, LEMMA, TAG_COLUMNS, UPOS, XPOS
from depagg.conll.comments import comment_key, comment_value
from depagg.conll.table import Table

ARC = HEAD  # stands for HEAD and DEPREL together
_LETTERS = {ARC: "a", LEMMA: "l", UPOS: "u", XPOS: "x", FEATS: "f"}
_DIGITS = 5  # A change goes unseen once in a million times.

Cell = tuple[int, int]  # a word's place in its sentence, from 0, and ARC or one of TAG_COLUMNS


class History(NamedTuple):
    """What one sentence of a file says of its answers."""

    names: Mapping[Cell, Sequence[str]]  # An answer has several if several people gave it.
    replaces: frozenset[str]
    retyped: frozenset[Cell] = frozenset()  # by hand, after a page had saved the sentence
    is_as_cut: bool = False  # by the merge, so that no person chose its tokens and breaks
    page: str = ""  # that saved it, if it says so
    saved: str = ""  # when
    leftovers: frozenset[int] = frozenset()  # the places of the words whose tags are such
    is_recut: bool = False  # Its own comments show that it had other words when depagg wrote it.

    def without(self, replaced: frozenset[str]) -> dict[Cell, list[str]]:
        """Return the answers that still have a name when those `replaced` are gone.

        `NAME@PAGE` replaces only the copies that one page saved of an answer that it had loaded.
        """
        left = {}
        for cell, names in self.names.items():
            copy = "" if cell in self.retyped else f"@{self.page}"
            left[cell] = [name for name in names if replaced.isdisjoint((name, name + copy))]
        return {cell: names for cell, names in left.items() if names}


def comments_of(table: Table, sentence: int) -> dict[str, str]:
    """Return the values of one sentence's comments, by their keys."""
    first, stop = np.searchsorted(table.comment_sentence, [sentence, sentence + 1]).tolist()
    return {comment_key(line): comment_value(line) for line in table.comments[first:stop].strings()}


def is_download(table: Table, sentence: int) -> bool:
    """Whether a page saved this sentence. Those of 0.2.0 are numbered, and have no tags."""
    keys = comments_of(table, sentence).keys()
    is_numbered = "sentence_number" in keys and "depagg_review" not in keys
    has_tags = set(_cells_of(table, sentence, UPOS)) != {BLANK}
    return "depagg_answers" in keys or (is_numbered and not has_tags)


def history_of(table: Table, sentence: int) -> History:
    """Return a sentence's history. The table must be as it was written, with no slip mended."""
    comments, words = comments_of(table, sentence), answers_in(table, sentence)
    if "depagg_given" in comments:
        return _listed_history(comments, words, _cells_of(table, sentence, FORM))
    # Any other answers are named after all that their sentence gives.
    values = _values(words)
    occasion = " ".join(f"{_prefix(cell)}={value}" for cell, value in values.items())
    for at, word in enumerate(words):
        is_whole = word.is_checked and (at, UPOS) in values and not word.edited
        if is_whole and FEATS in table.facts.filled:
            values.setdefault((at, FEATS), BLANK)
    names = {cell: [_name(cell, occasion, value)] for cell, value in values.items()}
    shown = comments.get("depagg_shown", "").split()
    leftovers = frozenset(
        at
        for at, word in enumerate(words if shown else ())
        if not (word.is_checked or word.edited) and _tags_checksum(at + 1, word.tags) in shown
    )
    is_as_cut, is_recut = is_download(table, sentence), len(shown) not in (0, 1 + len(words))
    return History(names, frozenset(), is_as_cut=is_as_cut, leftovers=leftovers, is_recut=is_recut)


def shown_line(words: Sequence[Sequence[str]]) -> str:
    """Return a review file's comment for a sentence whose words have these ten cells."""
    arcs = _checksum("\t".join(f"{x[FORM]} {x[HEAD]} {x[DEPREL]}" for x in words))
    tags = (_tags_checksum(n, [x[at] for at in TAG_COLUMNS]) for n, x in enumerate(words, 1))
    return f"# depagg_shown = {arcs} {' '.join(tags)}"


def _tags_checksum(word_id: int, tags: Sequence[str]) -> str:
    return _checksum("\t".join([str(word_id), *map(in_order, tags)]))


def _listed_history(
    comments: Mapping[str, str], words: Sequence[Answer], forms: Sequence[str]
) -> History:
    """Compare what a download lists with what its cells hold today."""
    listed = comments["depagg_given"].split()
    page, saved = comments.get("depagg_page", ""), comments.get("depagg_saved", "")
    is_as_cut = "words-" + _checksum("\t".join(forms)) in listed
    by_prefix: defaultdict[str, list[str]] = defaultdict(list)
    for name in listed:
        by_prefix[name.partition("-")[0]].append(name)

    def unchanged(prefix: str, value: str) -> list[str]:
        return [name for name in by_prefix[prefix] if name.endswith(_checksum(value))]

    values = _values(words)
    for at, word in enumerate(words):
        moved, feats = f"{at + 1}m", _prefix((at, FEATS))
        if by_prefix[feats] and (at, UPOS) in values:
            values.setdefault((at, FEATS), BLANK)
        if not is_as_cut:  # The ID may be another word's, so only filled cells can be matched.
            continue
        if unchanged(feats, BLANK):
            values.setdefault((at, FEATS), BLANK)
        is_retyped = by_prefix[moved] and not unchanged(moved, _arc_value(word))
        if is_retyped and word.arc != (None, None):
            values[at, ARC] = _arc_value(word)
    names = {cell: unchanged(_prefix(cell), value) for cell, value in values.items()}
    retyped = frozenset(cell for cell, own in names.items() if not own)
    names |= {cell: [_name(cell, f"{page} {saved}", values[cell])] for cell in retyped}
    gone = {name for name in listed if name.partition("-")[0][-1:] in _LETTERS.values()}
    replaces = gone.difference(*names.values()).union(comments.get("depagg_replaces", "").split())
    return History(
        names, frozenset(replaces), retyped, is_as_cut, page, saved, is_recut=not is_as_cut
    )


def _values(words: Sequence[Answer]) -> dict[Cell, str]:
    """Return the checked arcs, and the tags that are filled or marked as edited."""
    values = {}
    for at, word in enumerate(words):
        if word.is_checked:
            values[at, ARC] = _arc_value(word)
        for column, tag in zip(TAG_COLUMNS, word.tags, strict=True):
            if tag != BLANK or column in word.edited:
                values[at, column] = tag
    return values


def _arc_value(word: Answer) -> str:
    return " ".join(BLANK if half is None else str(half) for half in word.arc)


def _cells_of(table: Table, sentence: int, column: int) -> list[str]:
    first, stop = table.sentences[sentence : sentence + 2].tolist()
    return table.columns[column][first:stop].strings()


def _name(cell: Cell, occasion: str, value: str) -> str:
    return f"{_prefix(cell)}-{_checksum(occasion)}{_checksum(value)}"


def _prefix(cell: Cell) -> str:
    return f"{cell[0] + 1}{_LETTERS[cell[1]]}"


def _checksum(text: str) -> str:
    # An editor may save accents either way, and features in any order.
    plain = in_order(unicodedata.normalize("NFC", text))
    return f"{zlib.crc32(plain.encode(errors='replace')):08x}"[:_DIGITS]


def in_order(features: str) -> str:
    return "|".join(sorted(features.split("|")))
