"""Fit every weight of a merge on one panel."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.passages import copy_discounts
from depagg.align.segmentation import segment
from depagg.align.words import Alignment, align_words
from depagg.arrays import Floats, Ints
from depagg.conll.column import TAG_COLUMNS, UPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import ROOT
from depagg.conll.write import to_bytes
from depagg.errors import DepaggError
from depagg.evaluation.judge import SHAPE_CLASSES, classes
from depagg.learning.calibration import UNCORRECTED
from depagg.merging.arcs import SHAPE_TYPES, Arcs, ArcTypes, arcs_of, choose_types
from depagg.merging.candidates import Candidates
from depagg.merging.comments import sent_id_scores
from depagg.merging.labelled import Observed, told_by
from depagg.merging.labels import Labels
from depagg.merging.model import TELLING_WORDS, Fitted
from depagg.merging.networks import Weights, shipped_weights
from depagg.merging.outlook import audit, outlook_of
from depagg.merging.pipeline import merge_panel, score, segmented, writes_conllu
from depagg.merging.rating import RatedPanel, rated_panel
from depagg.merging.scored import Scored
from depagg.merging.tags import vote_columns
from depagg.merging.trained import TrainedScorer
from depagg.merging.weighing import (
    Tokenisers,
    Told,
    by_families,
    by_training,
    usable_share,
    weigh_splitters,
    weigh_taggers,
)
from depagg.options import PAPER_METHODS, TRAINED, Options
from depagg.ud.schemes import ONLY_WORDS, foreign_labels, roles_to_save
from depagg.votes.families import Agreement, Families
from depagg.votes.paper import fit_paper_model

ARCS, WORDS = 0, 1
COLUMNS = slice(2, None)
_ONE_ROOT_SHARE = 0.9  # the merge has one root if the median parser has in this many sentences
# A multiple of this step divides exactly among up to 16 copies, so their votes add up to the same.
_COPY_STEP = 720_720 / 2.0**44


def estimate(
    panel: Panel, names: Sequence[str], options: Options, observed: Observed | None
) -> tuple[Fitted, Scored | None]:
    """Fit a model.

    Also returns the panel as the model scores it under the default options, to save scoring it
    again. That is None unless the method is the trained one and no two files are copies.
    """
    given = None if options.accuracies is None else np.array([options.accuracies[x] for x in names])
    if options.method != TRAINED:
        model = fit_weights(panel, options, observed, given).model
        return replace(model, names=tuple(names)), None

    # The fit sees one of each set of identical files, so that copies change nothing at all.
    distinct, which = copies_in(panel)
    has_copies = len(distinct) < panel.n_voters
    if has_copies:
        panel = panel.reordered(distinct)
        observed = observed and observed.of_parsers(distinct)
        given = None if given is None else np.bincount(which, given) / np.bincount(which)
    model, rated, usable = fit_weights(panel, options, observed, given)
    model = _with_copies(model, np.arange(len(distinct)))  # rounds the weights as they will be
    assert model.trained is not None
    assert rated is not None

    # The parsers are then judged by what the scorer makes of their arcs.
    scored = score(panel, segmented(panel, model), model, Options())
    found = audit(scored.candidates, scored.scores.chances(scored.arcs.votes), model.token_weights)
    if given is not None:
        found = found._replace(accuracy=given * usable)
    model = replace(
        model,
        families=replace(model.families, family=found.family),
        accuracy=found.accuracy,
        outlook=outlook_of(rated.features, TrainedScorer(model.families, model.trained), found),
    )
    return replace(_with_copies(model, which), names=tuple(names)), None if has_copies else scored


def model_of_words(panel: Panel) -> Fitted:
    """Return the model of a text that has no parser. Its one input decides the tokens alone."""
    one, none = np.ones(1), np.zeros(1)
    return Fitted(
        names=(ONLY_WORDS,),
        method=TRAINED,
        families=Families(accuracy=none, weight=one[None], share=one, family=none),
        paper_model=None,
        trained=None,
        arc_types=ArcTypes("none", SHAPE_TYPES["none"], Options.length_threshold),
        label_map={},
        roles=(ONLY_WORDS,),
        token_weights=one,
        break_weights=one,
        column_weights=np.ones((len(TAG_COLUMNS), 1)),
        sent_id_fit=one,
        one_root=True,
        usual_agreement=0.0,
        correction=UNCORRECTED,
        accuracy=none,
        agreement=one[None],
        sample_words=panel.parses[-1].n_words,
        labelled_sentences=0,
    )


class WeighedPanel(NamedTuple):
    model: Fitted  # without names or an outlook
    rated: RatedPanel | None  # under the trained method
    usable_share: Floats  # (K,) of each parser's words, those that have an arc on the merged ones


def fit_weights(
    panel: Panel,
    options: Options,
    observed: Observed | None = None,
    given: Floats | None = None,
    trained_weights: Weights | None = None,
) -> WeighedPanel:
    """Find all the weights that a merge needs.

    `given` (K,) are accuracies that the user knows. `trained_weights` replace the shipped ones.
    """
    by_paper = options.method in PAPER_METHODS  # These leave all but the arcs to a plain vote.
    equal: Floats = np.ones(panel.n_voters)

    # Tokens come first, since parsers can only be compared on common words.
    token_weights = break_weights = equal
    if not by_paper:
        tokenisers, on_tokens = Tokenisers.of(panel), told_by(observed, WORDS)
        break_weights = copy_discounts(panel.voters)
        token_weights = tokenisers.weights(break_weights, on_tokens)
    alignment = align_words(panel, segment(panel, token_weights, break_weights))
    labels = Labels(panel, options.renames)
    candidates, agreement, types = _unrated_candidates(alignment, labels, options)
    arcs, discount = candidates.arcs, agreement.copy_discount

    told = told_by(observed, ARCS) if given is None else Told(lambda _: given, 1.0)
    strange = np.array([bool(found) for found in foreign_labels(labels.counts[: panel.n_voters])])
    rated = None
    if options.method == TRAINED:
        rated = rated_panel(candidates, several_roots(panel), labels.is_ud, strange)
        weights = trained_weights or shipped_weights()
        parsers = by_training(rated, candidates.votes, panel.voters, told, weights)
    else:
        # Under a paper's method the types belong to its own model, so `families` goes without.
        rated_on = candidates._replace(votes=arcs.votes) if by_paper else candidates
        parsers = by_families(rated_on, agreement, strange, panel.voters, told)
    rating, usable = parsers.families.accuracy, usable_share(candidates)
    accuracy = rating * usable

    column_weights, paper_model = np.tile(equal, (len(TAG_COLUMNS), 1)), None
    if by_paper:
        paper_model = fit_paper_model(options.method, candidates.votes, _categories_per_word(arcs))
        if options.method != "vote":  # which has no ratings of its own
            accuracy = paper_model.accuracy
    else:
        # Now that relatives are known, they vouch for their tokeniser only once.
        token_weights = tokenisers.weights(parsers.families.share, on_tokens)
        as_splitters = parsers.as_splitters / discount
        break_weights = weigh_splitters(panel, alignment.segmentation, as_splitters)
        for row, column in enumerate(TAG_COLUMNS):
            on_column = told_by(observed, COLUMNS.start + row)
            column_weights[row] = weigh_taggers(alignment, column, rating, discount, on_column)
    model = Fitted(
        names=(),
        method=options.method,
        families=parsers.families,
        paper_model=paper_model,
        trained=parsers.trained,
        arc_types=types,
        label_map=dict(options.renames),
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
        roles=roles_to_save(panel.voters),
    )
    return WeighedPanel(model, rated, usable)


def _unrated_candidates(
    alignment: Alignment, labels: Labels, options: Options
) -> tuple[Candidates, Agreement, ArcTypes]:
    """Return the arcs, with the tags of a plain vote; the parsers' agreement; and the types."""
    arcs = arcs_of(alignment, labels, writes_conllu(alignment.panel, Options()))
    if not arcs.votes.n_candidates:
        raise DepaggError("no parser has an arc on these words", "Check that the files are parsed.")
    agreement = Agreement.of(arcs.votes)
    columns = vote_columns(alignment, np.tile(agreement.copy_discount, (len(TAG_COLUMNS), 1)), None)
    types = choose_types(options, arcs, columns[UPOS])
    return Candidates.of(alignment, arcs, columns, types), agreement, types


def several_roots(panel: Panel) -> Floats:
    """(K,) the share of each parser's sentences that have more than one root."""
    shares = []
    for parse in panel.voters:
        n_roots = np.bincount(parse.word_sentence[parse.head == ROOT])
        shares.append(np.sum(n_roots > 1) / max(parse.n_sentences, 1))
    return np.array(shares)


def _categories_per_word(arcs: Arcs) -> int:
    """How many arcs an average word could have: any head in its sentence, with any relation."""
    return round(float(np.diff(arcs.sentences)[arcs.word_sentence].mean()) * len(arcs.relations))


def copies_in(panel: Panel) -> tuple[list[int], Ints]:
    """Return the first of each set of identical voters, and (K,) the set that each voter is in."""
    distinct: list[int] = []
    which = []
    for file, parse in enumerate(panel.voters):
        for number, first in enumerate(distinct):
            if _are_copies(panel.parses[first], parse):
                which.append(number)
                break
        else:
            which.append(len(distinct))
            distinct.append(file)
    return distinct, np.array(which)


def _are_copies(one: Table, other: Table) -> bool:
    return (
        one.n_words >= TELLING_WORDS
        and one.dialect.role == other.dialect.role
        and np.array_equal(one.head, other.head)
        and to_bytes(one) == to_bytes(other)
    )


def _with_copies(model: Fitted, which: Ints) -> Fitted:
    """Widen a trained model to K files, given (K,) `which` of its files each is a copy of."""
    families, trained, outlook = model.families, model.trained, model.outlook
    assert trained is not None
    _, first_copy, n_copies = np.unique(which, return_index=True, return_counts=True)

    def split(weights: Floats) -> Floats:
        """Share each weight, along the last axis, among the copies."""
        rounded = np.maximum(np.round(weights / _COPY_STEP), 1) * _COPY_STEP
        shares: Floats = (rounded / n_copies)[..., which]
        return shares

    return replace(
        model,
        families=replace(
            families,
            accuracy=families.accuracy[which],
            weight=split(families.weight.T).T,
            share=split(families.share),
            family=first_copy[families.family.astype(np.int64)][which].astype(np.float64),
        ),
        trained=replace(
            trained,
            draft_weights=split(trained.draft_weights),
            root_bound=trained.root_bound[which],
        ),
        token_weights=split(model.token_weights),
        break_weights=split(model.break_weights),
        column_weights=split(model.column_weights),
        sent_id_fit=model.sent_id_fit[which],
        accuracy=model.accuracy[which],
        outlook=outlook and replace(outlook, chance_best=outlook.chance_best[which]),
        agreement=model.agreement[np.ix_(which, which)],
        roles=tuple(model.roles[each] for each in which) if model.roles else (),
    )


def accuracy_by_class(panel: Panel, model: Fitted, breakdown: str) -> list[dict[str, float]]:
    """For each parser, in percent, how often its arc is that of the parsers outside its family.

    The figures are by class of word, which `breakdown` derives from the merged arcs. Classes that
    have no order of their own come commonest first.
    """
    merged = merge_panel(panel, model, Options())
    arcs, votes, families = merged.arcs, merged.arcs.votes, model.families
    relations = Column.of(arcs.relations)[merged.decoded.relation]
    word_class = classes(breakdown, merged.decoded.head, relations)
    size = word_class.counts()
    shown = SHAPE_CLASSES.get(breakdown) or sorted(size, key=lambda name: (-size[name], name))
    # A little of every voice, for when the heavy parsers are all in the judged family.
    weight = families.weight.mean(axis=1) + 0.1 * families.share / families.share.sum()
    estimates = []
    for parser, family in enumerate(families.family):
        judges = families.family != family
        if not judges.any():
            judges = np.arange(len(weight)) != parser
        best = votes.best(votes.support(weight * judges))
        agrees = (best >= 0) & (arcs.table[parser] == votes.category[best])
        hits = word_class[agrees].counts()
        estimates.append(
            {name: 100 * hits.get(name, 0) / size[name] for name in shown if name in size}
        )
    return estimates
