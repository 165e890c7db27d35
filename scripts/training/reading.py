"""Turn a panel's files into training cases."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np

from depagg.align.panel import Panel
from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, ROOT, Parse
from depagg.conll.read import Piece, read_piece
from depagg.corpus.blocks import Block, Corpus, read_block, read_panel
from depagg.corpus.sources import source_of, sources_of
from depagg.errors import DepaggError
from depagg.evaluation.matching import match_words
from depagg.fitting.aligned import several_roots
from depagg.fitting.estimate import estimate
from depagg.fitting.recipe import Recipe
from depagg.merging.pipeline import MergeOptions, choose, score, segmented
from depagg.options import Reading
from depagg.running.block import scorable_text
from depagg.trained.proposals import Proposals
from depagg.ud.labels import base_relation
from scripts.panels import PanelFiles
from scripts.training.cases import NO_MATCH, Case
from scripts.training.disputes import disputes_of
from scripts.training.subsets import training_subsets

_READING = Reading(skip_invalid=True)
_MOST_WORDS = 15_000
_SHORT_SHARE, _NO_UD_SHARE = 0.5, 0.15


def cases_of(name: str, files: PanelFiles, seed: int) -> list[Case]:
    draw, gold, cases = random.Random(f"{seed} {name}"), _whole(files.gold), []
    las, alike = _scores(gold, list(map(_whole, files.systems)))
    for subset in training_subsets(las, alike, draw):
        try:
            whole = _case(name, _first_block([files.systems[k] for k in subset]), gold, seed)
        except DepaggError:  # a few answers of language models share too little text
            continue
        cases.append(replace(whole.excerpt(_MOST_WORDS, draw), disputes=whole.disputes))
        if draw.random() < _SHORT_SHARE:
            cases.append(whole.excerpt(10 ** draw.uniform(0.7, 3.6), draw))
        if whole.is_ud and draw.random() < _NO_UD_SHARE:
            cases.append(whole.excerpt(_MOST_WORDS / 2, draw).without_ud(draw.random() < 0.5))
    return [case for case in cases if case.proposals.exact.any() and len(case.accuracy) > 1]


def _whole(path: Path) -> Parse:
    return read_block(reduce(Block.joined, Corpus([source_of(path, "", _READING)])), 0)[0]


def _first_block(paths: Sequence[Path]) -> Panel:
    panel = read_panel(next(iter(Corpus(sources_of(paths, _READING)))), len(paths))
    # An order from the contents, as in a fit: the subsets come best first.
    return panel.reordered(sorted(range(len(paths)), key=lambda k: panel.parses[k].head.tobytes()))


def _scores(gold: Parse, parses: Sequence[Parse]) -> tuple[np.ndarray, np.ndarray]:
    """(K,) LAS, and (K, K) the share of the gold's words on which two parsers agree."""
    relations = sorted({base_relation(x) for p in (gold, *parses) for x in _labels(p)[0]})
    truth = np.stack([gold.head, _relations(gold, relations)])
    arcs = np.array([_carried(p, match_words(gold, p).system_word, relations) for p in parses])
    sizes = np.array([parse.n_words + gold.n_words for parse in parses])
    alike = [((arcs == one).all(axis=1) & (one[0] != NO_MATCH)).mean(axis=1) for one in arcs]
    return 200 * (arcs == truth).all(axis=1).sum(axis=1) / sizes, np.array(alike)


def _case(name: str, panel: Panel, gold: Parse, seed: int) -> Case:
    """The segmentation and the tags are those of `families`, which needs no training."""
    options = MergeOptions(trees=False)
    model = estimate(panel, list(map(str, range(panel.n_voters))), Recipe("families"), None)
    scored = score(panel, segmented(panel, model), model, options)
    text = scorable_text(choose(scored, model, options), model, options)
    matched = match_words(gold, read_piece(Piece("merge", Dialect(), text))).system_word
    gold_word = np.full(scored.arcs.n_words, -1)
    gold_word[matched[matched >= 0]] = np.flatnonzero(matched >= 0)
    head, relation = _carried(gold, gold_word, scored.arcs.relations)
    proposals = Proposals.of(scored.candidates)
    disputes = disputes_of(scored.alignment, model, gold, seed)
    return Case(
        name, proposals, head, relation, several_roots(panel), scored.labels.is_ud, disputes
    )


def _carried(parse: Parse, word: np.ndarray, relations: Sequence[str]) -> np.ndarray:
    """(2, N) a parse's heads and relations on other words. `word` has its word for each, or -1."""
    other = np.full(parse.n_words + 2, NO_MATCH)
    other[word[word >= 0]], other[ROOT] = np.flatnonzero(word >= 0), ROOT
    arcs = np.stack([other[parse.head], _relations(parse, relations)])
    return np.where(word >= 0, arcs[:, word], NO_MATCH)


def _relations(parse: Parse, relations: Sequence[str]) -> np.ndarray:
    number = {relation: at for at, relation in enumerate(relations)}
    labels, which = _labels(parse)
    return np.array([number.get(base_relation(label), NO_MATCH) for label in labels])[which]


def _labels(parse: Parse) -> tuple[list[str], np.ndarray]:
    return parse.columns[DEPREL].distinct()
