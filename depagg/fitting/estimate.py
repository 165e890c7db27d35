"""Fit every weight of a merge on one panel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.aggregators.families import best_weights, corrected
from depagg.aggregators.methods import METHODS, TRAINED, fit_method
from depagg.align.panel import Panel
from depagg.align.reference import copy_discounts
from depagg.arcs.arcs import Arcs
from depagg.arcs.confidence import UNCORRECTED
from depagg.arcs.types import choose_types
from depagg.arrays import Floats
from depagg.columns.sentence_ids import sent_id_scores
from depagg.columns.tags import VOTED_COLUMNS
from depagg.conll.parse import UPOS
from depagg.fitted.model import Fitted
from depagg.fitting.aligned import AlignedSample, several_roots
from depagg.fitting.copies import copies_in, with_copies
from depagg.fitting.labelled import ARCS, COLUMNS, WORDS, Observed
from depagg.fitting.parsers import Told, by_families, by_training
from depagg.fitting.recipe import Recipe
from depagg.fitting.segmenters import rate_tokenisers, weigh_breaks
from depagg.fitting.taggers import rate_taggers, with_popularity
from depagg.merging.pipeline import MergeOptions, score, segmented
from depagg.merging.scored import Scored
from depagg.trained.audit import audit
from depagg.trained.outlook import outlook_of
from depagg.trained.proposals import Proposals
from depagg.trained.scorer import TrainedScorer
from depagg.trained.weights import Weights, shipped_weights
from depagg.ud.roles import roles_to_save

_ONE_ROOT_SHARE = 0.9


def estimate(
    panel: Panel, names: Sequence[str], recipe: Recipe, observed: Observed | None
) -> tuple[Fitted, Scored | None]:
    """Fit a model. Whatever its method, the default's judges which parser is best.

    Also returns the panel as this model scores it under the default options, if the fit has that.
    """
    given = None if recipe.accuracies is None else np.array([recipe.accuracies[x] for x in names])
    default, scored = _default_model(
        panel, replace(recipe, method=TRAINED), observed, given, tuple(names)
    )
    if recipe.method == TRAINED:
        return default, scored if scored.alignment.panel is panel else None
    model = fit_weights(panel, recipe, shipped_weights(), observed, given)[0]
    if recipe.method == "vote":  # which has no ratings of its own
        families = replace(model.families, family=default.families.family)
        model = replace(model, families=families, accuracy=default.accuracy)
    return replace(model, names=default.names, outlook=default.outlook), None


def _default_model(
    panel: Panel,
    recipe: Recipe,
    observed: Observed | None,
    given: Floats | None,
    names: tuple[str, ...],
) -> tuple[Fitted, Scored]:
    """Fit the trained scorer on one of each set of copies, and judge the parsers by its scores."""
    distinct, which = copies_in(panel)
    if len(distinct) < panel.n_voters:
        panel = panel.reordered(distinct)
        observed = observed and Observed(observed.hits[:, distinct], observed.trials[:, distinct])
        given = None if given is None else np.bincount(which, given) / np.bincount(which)
    model, sample = fit_weights(panel, recipe, shipped_weights(), observed, given)
    model = with_copies(model, np.arange(len(distinct)), ())  # rounds the weights as they will be
    assert model.trained is not None
    scored = score(panel, segmented(panel, model), model, MergeOptions())
    chance = scored.scores.chances(scored.arcs.votes)
    found = audit(Proposals.of(scored.candidates), chance, model.token_weights)
    accuracy = found.accuracy if given is None else given * sample.usable_share
    scorer = TrainedScorer(model.families, model.trained)
    outlook = outlook_of(sample.rated.features, scorer, found._replace(accuracy=accuracy))
    families = replace(model.families, family=found.family)
    model = replace(model, families=families, accuracy=accuracy, outlook=outlook)
    return with_copies(model, which, names), scored


def fit_weights(
    panel: Panel,
    recipe: Recipe,
    trained_weights: Weights,
    observed: Observed | None = None,
    given: Floats | None = None,
) -> tuple[Fitted, AlignedSample]:
    """Return all the weights that a merge needs, and the alignment on which they were fitted.

    `given` (K,) are accuracies that the user knows.
    """
    equal: Floats = np.ones(panel.n_voters)
    weighted, settings = not METHODS[recipe.method].is_papers, recipe.settings

    def informed(accuracy: Floats, row: int) -> Floats:
        if observed is None:
            return accuracy
        hits, trials = observed.hits[row], observed.trials[row]
        return corrected(accuracy, hits, trials, settings.unlabelled_worth)

    # Tokens come first, since parsers can only be compared on common words.
    token_weights = break_weights = equal
    if weighted:
        tokens, rated = rate_tokenisers(panel, settings)
        token_weights = best_weights(tokens, informed(rated, WORDS))
        break_weights = copy_discounts(panel.parses[: panel.n_voters])
    sample = AlignedSample.of(panel, token_weights, break_weights, recipe.label_map, settings)
    alignment, arcs, agreement = sample.alignment, sample.arcs, sample.agreement
    tags = sample.candidates.columns[UPOS]
    types = choose_types(recipe.types, recipe.length_threshold, recipe.type_map, arcs, tags)
    votes = types.typed(arcs, tags)

    n_labelled = float(observed.trials[ARCS].max()) if observed else 0.0
    told = Told(
        lambda own: informed(own, ARCS), n_labelled / (n_labelled + settings.unlabelled_worth)
    )
    if given is not None:
        told = Told(lambda _: given, 1.0)
    if recipe.method == TRAINED:
        parsers = by_training(sample.rated, sample.voters, votes, told, trained_weights)
    else:
        parsers = by_families(sample, votes if weighted else arcs.votes, told, settings)
    families, accuracy = parsers.families, parsers.accuracy

    column_weights = np.tile(equal, (len(VOTED_COLUMNS), 1))
    paper_model = None
    if weighted:
        discount = agreement.copy_discount
        break_weights = weigh_breaks(panel, alignment.segmentation, parsers.splitters / discount)
        for row, column in enumerate(VOTED_COLUMNS):
            values, rated = rate_taggers(alignment, column, families.accuracy, discount, settings)
            weights = best_weights(values, informed(rated, COLUMNS.start + row))
            column_weights[row] = with_popularity(weights, discount, settings.popularity_share)
    else:
        paper_model = fit_method(recipe.method, votes, _categories_per_word(arcs))
        accuracy = paper_model.accuracy
    model = Fitted(
        names=(),
        method=recipe.method,
        families=families,
        paper_model=paper_model,
        arc_types=types,
        label_map=dict(recipe.label_map),
        token_weights=token_weights,
        break_weights=break_weights,
        column_weights=column_weights,
        sent_id_fit=sent_id_scores(panel, alignment.segmentation),
        one_root=bool(np.median(1 - several_roots(panel)) >= _ONE_ROOT_SHARE),
        usual_agreement=float(parsers.unlabelled.max()),
        correction=UNCORRECTED,
        accuracy=accuracy,
        agreement=np.where(agreement.original == agreement.original[:, None], 1.0, agreement.rate),
        sample_words=arcs.n_words,
        labelled_sentences=0,
        roles=roles_to_save(panel.parses[: panel.n_voters]),
        trained=parsers.trained,
    )
    return model, sample


def _categories_per_word(arcs: Arcs) -> int:
    """Any word of the sentence or the root, with any relation."""
    return round(float(np.diff(arcs.sentences)[arcs.word_sentence].mean()) * len(arcs.relations))
