"""Fit every weight of a merge on one panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from depagg.aggregators.families import (
    best_weights,
    corrected,
    hedged_weights,
    rate,
    weigh,
    with_types,
)
from depagg.aggregators.kinship import Agreement
from depagg.aggregators.methods import fit_method
from depagg.align.panel import Panel
from depagg.align.reference import copy_discounts
from depagg.align.segmentation import segment
from depagg.align.words import Alignment, align_words
from depagg.arcs.arcs import Arcs, arcs_of
from depagg.arcs.confidence import UNCORRECTED
from depagg.arcs.evidence import text_merit
from depagg.arcs.labels import Labels
from depagg.arcs.settings import PARSING, ParsingSettings
from depagg.arcs.shapes import WordShapes
from depagg.arcs.types import choose_types
from depagg.arrays import Floats, any_in_runs, on_grid
from depagg.columns.sentence_ids import sent_id_scores
from depagg.columns.tags import VOTED_COLUMNS, vote_columns
from depagg.conll.parse import NO_HEAD, ROOT, UPOS, Parse
from depagg.conll.spans import Spans
from depagg.errors import DepaggError
from depagg.fitted.model import Fitted
from depagg.fitting.labelled import ARCS, COLUMNS, WORDS, Observed
from depagg.fitting.schemes import below_natives, with_natives_first
from depagg.fitting.segmenters import rate_tokenisers, weigh_breaks
from depagg.fitting.taggers import rate_taggers, with_popularity
from depagg.options import LENGTH_THRESHOLD
from depagg.schemes.foreign import foreign_labels
from depagg.schemes.roles import roles_to_save

_ONE_ROOT_SHARE = 0.9


@dataclass(frozen=True)
class Recipe:
    """The user's choices for a fit."""

    method: str = "families"
    types: str = "none"
    length_threshold: int = LENGTH_THRESHOLD
    type_map: Mapping[str, str] | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    accuracies: Mapping[str, float] | None = None
    settings: ParsingSettings = PARSING


@dataclass(frozen=True)
class AlignedSample:
    """The parsers' arcs on common words, before any of them is rated."""

    alignment: Alignment
    labels: Labels
    arcs: Arcs
    agreement: Agreement
    copy_discount: Floats  # (K,) 1/n for each of n parsers with the same arcs
    tags: Spans


def estimate(
    panel: Panel, names: Sequence[str], recipe: Recipe, observed: Observed | None
) -> Fitted:
    equal: Floats = np.ones(panel.n_voters)
    weighted, settings = recipe.method == "families", recipe.settings
    observed = observed or Observed(*np.zeros((2, 6, panel.n_voters)))

    def informed(accuracy: Floats, row: int) -> Floats:
        hits, trials = observed.hits[row], observed.trials[row]
        return corrected(accuracy, hits, trials, settings.unlabelled_worth)

    # Tokens come first, since parsers can only be compared on common words.
    token_weights = break_weights = equal
    if weighted:
        tokens, rated = rate_tokenisers(panel, settings)
        token_weights = best_weights(tokens, informed(rated, WORDS))
        break_weights = copy_discounts(panel.parses[: panel.n_voters])
    sample = _aligned(panel, token_weights, break_weights, recipe)
    alignment, arcs, agreement = sample.alignment, sample.arcs, sample.agreement

    unlabelled = _rated(sample, settings)
    accuracy = informed(unlabelled, ARCS)
    if recipe.accuracies is not None:
        accuracy = np.array([recipe.accuracies[name] for name in names])
    families = weigh(agreement, accuracy)

    column_weights = np.tile(equal, (len(VOTED_COLUMNS), 1))
    if weighted:
        # Labelled words are scored within the gold's sentences, so they say nothing of splitting.
        splitters = hedged_weights(agreement, unlabelled if recipe.accuracies is None else accuracy)
        break_weights = weigh_breaks(
            panel, alignment.segmentation, splitters / sample.copy_discount
        )
        for row, column in enumerate(VOTED_COLUMNS):
            values, rated = rate_taggers(
                alignment, column, accuracy, sample.copy_discount, settings
            )
            weights = best_weights(values, informed(rated, COLUMNS.start + row))
            column_weights[row] = with_popularity(
                weights, sample.copy_discount, settings.popularity_share
            )
    types = choose_types(recipe.types, recipe.length_threshold, recipe.type_map, arcs, sample.tags)
    votes = types.typed(arcs, sample.tags)
    paper_model = None if weighted else fit_method(recipe.method, votes, _categories_per_word(arcs))
    one_root = np.median([_one_root_share(parse) for parse in panel.parses[: panel.n_voters]])
    families = with_types(families, agreement, votes) if weighted else families
    is_told = recipe.accuracies is not None or observed.trials.any()
    return Fitted(
        names=tuple(names),
        method=recipe.method,
        families=families if is_told else with_natives_first(families, panel),
        paper_model=paper_model,
        arc_types=types,
        label_map=dict(recipe.label_map),
        token_weights=token_weights,
        break_weights=break_weights,
        column_weights=column_weights,
        sent_id_fit=sent_id_scores(panel, alignment.segmentation),
        one_root=bool(one_root >= _ONE_ROOT_SHARE),
        usual_agreement=float(unlabelled.max()),
        correction=UNCORRECTED,
        accuracy=paper_model.accuracy if paper_model else accuracy * _usable_share(alignment),
        agreement=np.where(agreement.original == agreement.original[:, None], 1.0, agreement.rate),
        sample_words=arcs.n_words,
        labelled_sentences=0,
        roles=roles_to_save(panel.parses[: panel.n_voters]),
    )


def _aligned(
    panel: Panel, token_weights: Floats, break_weights: Floats, recipe: Recipe
) -> AlignedSample:
    alignment = align_words(panel, segment(panel, token_weights, break_weights))
    labels = Labels(panel, recipe.label_map)
    arcs = arcs_of(alignment, labels, any(parse.dialect.is_conllu for parse in panel.parses))
    if not arcs.votes.n_candidates:
        raise DepaggError("no parser has an arc on these words", "Check that the files are parsed.")
    agreement = Agreement.of(arcs.votes, recipe.settings)
    _, which, copies = agreement.distinct
    copy_discount = on_grid(1 / copies[which])
    tags = vote_columns(alignment, np.tile(copy_discount, (len(VOTED_COLUMNS), 1)), None)[UPOS]
    return AlignedSample(alignment, labels, arcs, agreement, copy_discount, tags)


def _rated(sample: AlignedSample, settings: ParsingSettings) -> Floats:
    """(K,) accuracies, from agreement and from how much each parser's arcs tell of the words."""
    panel = sample.alignment.panel
    shapes = WordShapes.of(sample.alignment.segmentation.forms, sample.tags)
    merit = text_merit(sample.arcs, shapes, sample.copy_discount, settings)
    # Finer labels tell more about the words without being any more right.
    is_foreign = [bool(found) for found in foreign_labels(sample.labels.counts[: panel.n_voters])]
    merit[is_foreign] = merit.min()
    return below_natives(rate(sample.agreement, merit), panel)


def _categories_per_word(arcs: Arcs) -> int:
    """Any word of the sentence or the root, with any relation."""
    return round(float(np.diff(arcs.sentences)[arcs.word_sentence].mean()) * len(arcs.relations))


def _one_root_share(parse: Parse) -> float:
    roots = np.bincount(parse.word_sentence[parse.head == ROOT], minlength=parse.n_sentences)
    return float(np.mean(roots <= 1)) if parse.n_sentences else 1.0


def _usable_share(alignment: Alignment) -> Floats:
    """(K,) in the sentences that a parser has, the share of words with an arc of its own."""
    voters, segmentation = slice(alignment.panel.n_voters), alignment.segmentation
    usable = alignment.exact[voters] & (alignment.head[voters] != NO_HEAD)
    present = any_in_runs(alignment.same[voters] >= 0, segmentation.sentences)
    share: Floats = usable.sum(axis=1) / np.maximum(present @ np.diff(segmentation.sentences), 1)
    return share
