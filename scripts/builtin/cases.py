"""Cases for training the joining: merges of some of a panel's parsers, beside the gold."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.conll.column import FEATS, FORM, UPOS
from depagg.conll.table import Table
from depagg.errors import DepaggError
from depagg.learning.analysis import Analysis, table_of
from depagg.learning.encoder import forms_of
from depagg.learning.opinion import Opinion
from depagg.learning.parser import Parser
from depagg.merging.fit import fit_weights
from depagg.merging.pipeline import score, segmented
from depagg.options import Options
from depagg.ud.labels import RELATIONS
from scripts.builtin.garbling import Garbling
from scripts.builtin.restyling import Convention, made_up, restyled
from scripts.panels import PanelFiles, opening, rewritten
from scripts.training.cases import NO_MATCH
from scripts.training.reading import Gold, carried, compared, first_block, read_files, read_whole
from scripts.training.subsets import training_subsets

WORDS = 5000  # of each text, since all must be encoded
_N_ALONE, _N_GROUPS, _MOST_PARSERS = 5, 8, 10
_N_RESTYLED_ALONE, _N_RESTYLED_GROUPS = 6, 2
_SHORT_SHARE = 0.25
_N_GARBLED, _GARBLED_WORDS = 8, 2000


class Case(NamedTuple):
    panel: str
    is_restyled: bool
    merge: Analysis  # with all of UD's relations
    # On the merged words, with NO_MATCH and blanks where the gold has other words.
    gold: Table
    gold_relation: np.ndarray
    garbling: Garbling | None = None  # of the text, for the built-in parser only

    def opinion_of(self, parser: Parser) -> Opinion:
        words = self.merge.table
        return self.garbling.opinion_of(parser, words) if self.garbling else parser.opinion(words)

    def accuracy_of(self, analysis: Analysis) -> float:
        has_head = analysis.head == self.gold.head
        return np.mean(has_head & (analysis.relation == self.gold_relation))

    def excerpt(self, n_words: float) -> "Case":
        """Return the first sentences, as if they were the whole text."""
        is_kept = self.gold.sentences[:-1] < n_words
        merge, gold = self.merge.of_sentences(is_kept), self.gold.take(np.flatnonzero(is_kept))
        return self._replace(
            merge=merge, gold=gold, gold_relation=self.gold_relation[: gold.n_words]
        )

    def without_parsers(self) -> "Case":
        table = self.merge.table
        words = Analysis.of_words(table.sentences, table.columns[FORM], labels_roots=True)
        return self._replace(merge=replace(words, relations=self.merge.relations))


def cases_of(name: str, whole: PanelFiles, seed: int) -> list[Case]:
    """Return the cases of one panel, or none if it is not in UD."""
    draw, cases = random.Random(f"{seed} {name} joining"), []
    with opening(whole, WORDS) as files:
        gold, sources = read_files(files.gold, files.systems)
        las, alike, breaks = compared(gold, list(map(read_whole, sources)))
        ranked = np.argsort(-las, kind="stable").tolist()
        places = np.unique(np.linspace(0, len(ranked) - 1, _N_ALONE).round().astype(int))
        alone = [[ranked[place]] for place in places]
        groups = training_subsets(las, alike, breaks, draw)
        groups = [each for each in groups if 1 < len(each) <= _MOST_PARSERS]
        groups = [ranked[:3], *draw.sample(groups, min(len(groups), _N_GROUPS - 1))]
        for subset in alone + groups:
            with suppress(DepaggError):  # a few answers of language models share too little text
                cases += _case(name, first_block([sources[k] for k in subset]), gold, False)
        # The better parsers have more to lose.
        subsets = draw.choices(alone, range(len(alone), 0, -1), k=_N_RESTYLED_ALONE)
        for subset in subsets + draw.choices(groups, k=_N_RESTYLED_GROUPS) if cases else []:
            chosen = replace(files, systems=[files.systems[k] for k in subset])
            with suppress(DepaggError):
                cases += _restyled_case(chosen, made_up(draw))
    short = [x.excerpt(10 ** draw.uniform(1, 3.3)) for x in cases if draw.random() < _SHORT_SHARE]
    plain = [case for case in cases if not case.is_restyled][:1]
    plain += [case.excerpt(10 ** draw.uniform(1, 3.3)) for case in plain]
    return cases + short + [case.without_parsers() for case in plain] + garbled(cases, draw)


def garbled(cases: Sequence[Case], draw: random.Random) -> list[Case]:
    """Return some cases again, as if the parsers knew the language and the built-in did not."""
    garbling, found = Garbling.drawn(draw), [case.excerpt(_GARBLED_WORDS) for case in cases]
    # Cases that have much the same sentences cost little more to encode than one does.
    sentences = [set(map(tuple, forms_of(case.merge.table))) for case in found]
    alike = [
        x for x, own in zip(found, sentences, strict=True) if 2 * len(own & sentences[0]) > len(own)
    ]
    return [x._replace(garbling=garbling) for x in draw.sample(alike, min(len(alike), _N_GARBLED))]


def _restyled_case(files: PanelFiles, conventions: Sequence[Convention]) -> list[Case]:
    with rewritten(files, lambda table: restyled(table, conventions)) as changed:
        gold, sources = read_files(changed.gold, changed.systems)
        return _case(files.name, first_block(sources), gold, is_restyled=True)


def _case(name: str, panel: Panel, gold: Gold, is_restyled: bool) -> list[Case]:
    """Return the case of a block, unless its merge is not in UD."""
    model = fit_weights(panel, Options()).model
    scored = score(panel, segmented(panel, model), model, Options())
    if not scored.labels.is_ud:
        return []
    merge = scored.analysis(model).with_relations(RELATIONS)
    merge = merge.of_sentences(np.ones(merge.table.n_sentences, dtype=bool))  # without the panel
    gold_word = np.concatenate([*map(gold.words_of, panel.parses), [-1]])
    word = gold_word[np.maximum(scored.alignment.same, -1)].max(axis=0)
    head, relation = carried(gold.parse, word, merge.relations)
    sentence = merge.table.word_sentence
    head[(head >= 0) & (sentence[head] != sentence)] = NO_MATCH
    cells = {at: gold.parse.columns[at][word].replaced(word < 0, "_") for at in (UPOS, FEATS)}
    return [Case(name, is_restyled, merge, table_of(merge.table.sentences, cells, head), relation)]
