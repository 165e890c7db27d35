"""Turn a panel's files into training cases, by running the merge's own code on them."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from depagg.align.panel import Panel
from depagg.conll.column import DEPREL, FORM
from depagg.conll.dialects import Dialect
from depagg.conll.sources import Source, source_of
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.corpus.blocks import Block, Corpus, read_block, read_panel
from depagg.corpus.inputs import sources_of
from depagg.corpus.schemes import convert_to_ud
from depagg.errors import DepaggError
from depagg.evaluation.pairing import pair_words
from depagg.merging.fit import copies_in, fit_weights, several_roots
from depagg.merging.model import Fitted
from depagg.merging.networks import Weights
from depagg.merging.pipeline import score, segmented
from depagg.options import Options, Reading
from depagg.ud.labels import base_relation
from scripts.panels import PanelFiles
from scripts.training.cases import NO_MATCH, Case
from scripts.training.disputes import Recorder
from scripts.training.subsets import partners, training_subsets

_READING = Reading(skip_invalid=True)
_SHORT_SHARE, _NO_UD_SHARE, _NO_UD_WORDS = 0.5, 0.15, 7500


class Gold:
    """A panel's gold, which remembers how each parse's words match its own."""

    def __init__(self, parse: Table) -> None:
        self.parse, self._matched = parse, {}

    def words_of(self, parse: Table) -> np.ndarray:
        """Return the gold word that each word of a parse is, or -1."""
        # Parsers often share a tokeniser, and a parser is in many cases.
        key = (
            parse.columns[FORM].hashes.tobytes(),
            parse.tokens.tobytes(),
            parse.sentences.tobytes(),
        )
        if key not in self._matched:
            matched, words = pair_words(self.parse, parse).system_word, np.full(parse.n_words, -1)
            words[matched[matched >= 0]] = np.flatnonzero(matched >= 0)
            self._matched[key] = words
        return self._matched[key]

    def n_right(self, parse: Table) -> int:
        relations = _relations_in([parse])
        truth = carried(self.parse, self.words_of(parse), relations)
        return int((truth == [parse.head, _relations(parse, relations)]).all(axis=0).sum())


def cases_of(
    name: str,
    files: PanelFiles,
    weights: Weights,
    seed: int,
    spacy: Path | None = None,
) -> list[Case]:
    """Return the cases of one panel, as a merge with these `weights` aligns them.

    The folder `spacy` may hold further parses of its text, which are converted to UD.
    """
    draw = random.Random(f"{seed} {name}")
    (gold, sources), cases = read_files(files.gold, files.systems), []
    las, alike, breaks = compared(gold, list(map(read_whole, sources)))
    chosen = [[sources[k] for k in each] for each in training_subsets(las, alike, breaks, draw)]
    if converted := spacy and sorted(spacy.glob(f"{name.rpartition('/')[2]}-*")):
        convert_to_ud(others := sources_of(converted, _READING))
        for each in partners(las, draw):
            natives = [sources[k] for k in each]
            chosen += [[*natives, draw.choice(others)], [*natives, *others]]
    for subset in chosen:
        try:
            whole = case_of(name, first_block(subset), gold, weights, seed)
        except DepaggError:  # a few answers of language models share too little text
            continue
        cases.append(whole)
        if draw.random() < _SHORT_SHARE:
            cases.append(whole.excerpt(10 ** draw.uniform(0.7, 3.6), draw))
        if whole.rated.is_ud and draw.random() < _NO_UD_SHARE:
            cases.append(whole.excerpt(_NO_UD_WORDS, draw).without_ud(draw.random() < 0.5))
    return [case.compact() for case in cases if case.candidates.exact.any()]


def first_cases_of(name: str, files: PanelFiles, weights: Weights, seed: int) -> list[Case]:
    """Return a few cases of random parsers: enough to learn how the full set is to be aligned."""
    draw, cases = random.Random(f"{seed} {name} first"), []
    paths = draw.sample(files.systems, min(len(files.systems), 5))
    gold, sources = read_files(files.gold, paths)
    for subset in sources, sources[:3], sources[-2:], sources[:1]:
        with suppress(DepaggError):
            cases.append(case_of(name, first_block(subset), gold, weights, seed).compact())
    return cases


def read_files(gold: Path, parses: Sequence[Path]) -> tuple[Gold, list[Source]]:
    truth = source_of(gold, "gold", _READING)
    return Gold(read_whole(truth)), sources_of(list(parses), _READING)


def first_block(sources: Sequence[Source]) -> Panel:
    """Return the first block as a fit takes it: without copies, in an order from the contents."""
    panel = read_panel(next(iter(Corpus(sources))), len(sources))
    order = sorted(copies_in(panel)[0], key=lambda k: panel.parses[k].head.tobytes())
    return panel.reordered(order)


@dataclass(frozen=True)
class _Recorded(Fitted):
    """A model whose judge keeps examples."""

    recorder: Recorder | None = None

    def judge(self, panel: Panel) -> Recorder | None:
        return self.recorder


def case_of(name: str, panel: Panel, gold: Gold, weights: Weights, seed: int) -> Case:
    """Fit and score a block as a merge does, and put the gold on the merged words."""
    model, rated, _ = fit_weights(panel, Options(), trained_weights=weights)
    gold_word = np.concatenate([*map(gold.words_of, panel.parses), [-1]])
    judge = model.judge(panel)
    recorder = judge and Recorder(judge, gold.parse, gold_word, np.random.default_rng(seed))
    model = _Recorded(**vars(model), recorder=recorder)
    scored = score(panel, segmented(panel, model), model, Options())
    merged_word = gold_word[np.maximum(scored.alignment.same, -1)].max(axis=0)
    n_gold = int(gold_word.max()) + 1
    return Case(
        name,
        scored.candidates,
        rated,
        [_without_words(parse) for parse in panel.parses],
        several_roots(panel),
        model.token_weights,
        *carried(gold.parse, merged_word, scored.arcs.relations),
        n_gold,
        np.array([2 * gold.n_right(x) / max(x.n_words + n_gold, 1) for x in panel.parses]),
        recorder.examples if recorder else {},
    )


def _without_words(parse: Table) -> Table:
    none, bounds = np.zeros(0, dtype=int), np.zeros(1, dtype=int)
    return Table({}, none, bounds, bounds, dialect=Dialect(role=parse.dialect.role))


def read_whole(source: Source) -> Table:
    return read_block(reduce(Block.joined, Corpus([source])), 0)[0]


def compared(gold: Gold, parses: Sequence[Table]) -> tuple[np.ndarray, np.ndarray, list]:
    """Compare whole parses on the gold's words.

    Returns their (K,) LAS, their (K, K) agreement, and their sentence breaks and then the gold's.
    """
    size, relations = gold.parse.n_words, _relations_in(parses)
    arcs, breaks = [], []
    for parse in parses:
        gold_word, word = gold.words_of(parse), np.full(size + 1, -1)
        word[gold_word] = np.arange(parse.n_words)
        arcs.append(carried(parse, word[:-1], relations))
        breaks.append(frozenset(gold_word[parse.sentences[:-1]].tolist()))
    las = [200 * gold.n_right(parse) / (parse.n_words + size) for parse in parses]
    table = np.array(arcs)
    alike = [((table == one).all(axis=1) & (one[0] != NO_MATCH)).mean(axis=1) for one in table]
    return np.array(las), np.array(alike), [*breaks, frozenset(gold.parse.sentences[:-1].tolist())]


def carried(parse: Table, word: np.ndarray, relations: Sequence[str]) -> np.ndarray:
    """Return (2, N) a parse's heads and relations on other words.

    `word` (N,) has the parse's word for each of those, or -1.
    """
    other = np.full(parse.n_words + 2, NO_MATCH)
    other[word[word >= 0]], other[ROOT] = np.flatnonzero(word >= 0), ROOT
    arcs = np.stack([other[parse.head], _relations(parse, relations)])
    return np.where(word >= 0, arcs[:, word], NO_MATCH)


def _relations_in(parses: Sequence[Table]) -> list[str]:
    return sorted({base_relation(x) for parse in parses for x in parse.columns[DEPREL].counts()})


def _relations(parse: Table, relations: Sequence[str]) -> np.ndarray:
    number = {relation: at for at, relation in enumerate(relations)}
    return parse.columns[DEPREL].array(lambda x: number.get(base_relation(x), NO_MATCH), int)
