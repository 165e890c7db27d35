"""Made-up conventions: rewrite a parse or a gold, as if its treebank had other guidelines."""

import random
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from depagg.conll.column import DEPREL, FEATS, FORM, UPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.ud.labels import base_relation


@dataclass
class Word:
    form: str
    tag: str
    feats: str
    head: int  # a place in the sentence, ROOT or NO_HEAD
    relation: str


Convention = Callable[[list[Word]], None]  # which changes a sentence in place


def restyled(table: Table, conventions: Sequence[Convention]) -> Table:
    relations = table.columns[DEPREL].map(base_relation)
    cells = [table.columns[at].strings() for at in (FORM, UPOS, FEATS)]
    start = table.sentences[table.word_sentence]
    heads = np.where(table.head < 0, table.head, table.head - start).tolist()
    words = list(map(Word, *cells, heads, relations.strings()))
    for first, stop in pairwise(table.sentences.tolist()):
        for convention in conventions:
            convention(words[first:stop])
    head = np.array([word.head for word in words], dtype=np.int64)
    columns = {
        UPOS: Column.of(word.tag for word in words),
        FEATS: Column.of(word.feats for word in words),
        DEPREL: Column.of(word.relation for word in words),
    }
    return replace(table.with_columns(columns), head=np.where(head < 0, head, head + start))


def _dependents(words: list[Word], head: int, relations: str) -> list[int]:
    return [at for at, x in enumerate(words) if x.head == head and x.relation in relations.split()]


def punctuation_on(where: str, words: list[Word]) -> None:
    """Attach punctuation to the `root`, or to the `previous` or `next` word."""
    others = [at for at, word in enumerate(words) if word.relation != "punct"]
    for at, word in enumerate(words):
        if word.relation == "punct" and word.head != ROOT and not any(x.head == at for x in words):
            heads = {
                "root": [other for other in others if words[other].head == ROOT],
                "previous": [other for other in reversed(others) if other < at],
                "next": [other for other in others if other > at],
            }
            word.head = next(iter(heads[where]), word.head)


def promoted(relations: str, label: str, taking: str, words: list[Word]) -> None:
    """Let a function word head its own head, and take some of that word's dependents with it."""
    for at, function in [(x, _dependents(words, x, relations)) for x in range(len(words))]:
        if function:
            new, old = words[function[0]], words[at]
            for other in _dependents(words, at, taking):
                words[other].head = function[0]
            new.head, new.relation, old.head, old.relation = (
                old.head,
                old.relation,
                function[0],
                label,
            )


def head_final(relations: str, label: str, words: list[Word]) -> None:
    """Let the last part of a name or a list be its head, with all the others' dependents."""
    for at, parts in [(x, _dependents(words, x, relations)) for x in range(len(words))]:
        if parts and parts[-1] > at:
            new, old = words[parts[-1]], words[at]
            for word in words:
                word.head = parts[-1] if word.head == at else word.head
            new.head, new.relation, old.head, old.relation = (
                old.head,
                old.relation,
                parts[-1],
                label,
            )


def chained(relations: str, words: list[Word]) -> None:
    """Attach each such dependent to the one before it."""
    for parts in [_dependents(words, at, relations) for at in range(len(words))]:
        for earlier, later in pairwise(parts):
            words[later].head = earlier


def raised(relations: str, over: str, words: list[Word]) -> None:
    """Attach these dependents to their grandparent, if their head has one of some relations."""
    for word in words:
        if word.relation in relations.split() and word.head >= 0:
            above = words[word.head]
            if above.relation in over.split() and above.head >= 0:
                word.head = above.head


def relabelled(old: str, new: str, share: float, by: str, words: list[Word]) -> None:
    """Rename a relation on a share of its words, which their `ending` or their `head` picks."""
    for word in words:
        if word.relation == old and word.head >= 0:
            key = word.form[-1:] if by == "ending" else words[word.head].form.lower()
            if zlib.crc32(f"{old} {key}".encode()) < share * 2**32:
                word.relation = new


def retagged(old: str, new: str, words: list[Word]) -> None:
    for word in words:
        word.tag = new if word.tag == old else word.tag


def without_feature(name: str, words: list[Word]) -> None:
    for word in words:
        word.feats = "|".join(x for x in word.feats.split("|") if x.split("=")[0] != name) or "_"


_CLAUSAL = "nsubj csubj advmod advcl mark cc conj punct parataxis"
# Those of the scoreboard.
NAMED: dict[str, list[Convention]] = {
    "punctuation": [partial(punctuation_on, "previous")],
    "auxiliaries": [partial(promoted, "aux cop", "xcomp", _CLAUSAL)],
    "names": [partial(head_final, "flat appos", "compound")],
    "adpositions": [partial(promoted, "case", "obj", "")],
}
NAMED["all four"] = [each for own in NAMED.values() for each in own]

_RENAMINGS = """
    obl:nmod nmod:compound nmod:obl amod:acl amod:nmod det:amod det:nmod obj:obl obl:iobj
    obl:advmod advmod:obl advcl:conj conj:parataxis acl:amod xcomp:ccomp nsubj:dislocated mark:case
    case:mark aux:cop cop:aux compound:nmod compound:flat flat:compound nummod:amod obl:advcl
    advmod:discourse cc:mark appos:conj
"""
_RETAGGINGS = "AUX:VERB DET:PRON DET:ADJ PROPN:NOUN PART:ADV SCONJ:ADP ADV:ADJ NUM:NOUN PRON:DET"


def made_up(draw: random.Random) -> list[Convention]:
    """Return the conventions of a treebank that is a little or far off the usual ones."""
    taking = draw.choice(["", "nsubj csubj", _CLAUSAL])
    on_arcs = [
        partial(punctuation_on, draw.choice(["root", "previous", "next"])),
        partial(promoted, draw.choice(["aux", "cop", "aux cop"]), "xcomp", taking),
        partial(promoted, "case", draw.choice(["obj", "nmod"]), ""),
        partial(promoted, draw.choice(["mark", "det", "nummod", "amod"]), "nmod", ""),
        partial(head_final, draw.choice(["flat", "flat appos", "fixed"]), "compound"),
        partial(head_final, draw.choice(["conj", "conj parataxis"]), "conj"),
        partial(chained, draw.choice(["conj", "flat", "aux case mark", "amod det compound"])),
        partial(raised, "cc punct", "conj"),
        partial(raised, draw.choice(["nmod", "advmod", "obl"]), "obj obl xcomp amod nmod"),
    ]
    for pair in draw.sample(_RENAMINGS.split(), 9):
        how = draw.choice([1, 1, 0.5]), draw.choice(["ending", "head"])
        on_arcs.append(partial(relabelled, *pair.split(":"), *how))
    on_cells = [partial(retagged, *pair.split(":")) for pair in _RETAGGINGS.split()]
    on_cells += [partial(without_feature, x) for x in ("Gender", "Person", "PronType", "Voice")]
    n_on_arcs, n_on_cells = draw.choice([2, 4, 7, 11]), draw.randrange(4)
    return draw.sample(on_arcs, n_on_arcs) + draw.sample(on_cells, n_on_cells)
