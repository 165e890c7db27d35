"""The way from a panel to merged arcs: align, describe, score, decode."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, segment
from depagg.align.words import Alignment, align_words
from depagg.annotations.sentences import CheckedWord
from depagg.arcs.arcs import Arcs, arcs_of
from depagg.arcs.candidates import describe
from depagg.arcs.decode import Decoded, decode, in_cycle
from depagg.arcs.held import Held
from depagg.arcs.holding import decode_holding, held_confidence
from depagg.arcs.labels import NO_LABEL, Labels
from depagg.arrays import Bools, Floats, Ints
from depagg.columns.tags import vote_columns
from depagg.conll.parse import FORM, NO_HEAD
from depagg.conll.spans import Spans
from depagg.errors import DepaggError
from depagg.fitted.model import Fitted
from depagg.merging.scored import Scored


@dataclass(frozen=True)
class MergeOptions:
    """The user's choices for applying a model."""

    trees: bool = True
    roots: str = "auto"
    to: str | None = None
    keep_arcs: bool = False
    keep_columns: int | None = None
    valid: bool = False

    def reordered(self, order: list[int]) -> "MergeOptions":
        kept = self.keep_columns
        return replace(self, keep_columns=order.index(kept) if kept in order else kept)

    def writes_conllu(self, panel: Panel) -> bool:
        return self.to == "conllu" if self.to else any(p.dialect.is_conllu for p in panel.parses)

    def scores_as_default(self, panel: Panel) -> bool:
        """Whether `score` gives what it does under the default options."""
        is_same_format = self.writes_conllu(panel) == MergeOptions().writes_conllu(panel)
        return is_same_format and self.keep_columns is None

    def wants_one_root(self, panel: Panel, model: Fitted) -> bool:
        if self.roots != "auto":
            return self.roots == "one"
        if model.trained and model.trained.many_roots:
            return False
        return self.writes_conllu(panel) or model.one_root


@dataclass(frozen=True)
class Merged:
    alignment: Alignment
    labels: Labels
    arcs: Arcs
    columns: dict[int, Spans]  # FORM to FEATS
    probability: Floats  # (C,)
    decoded: Decoded
    label: Ints  # (N,) with its subtype, as a place in `spellings`
    spellings: list[str]  # those of `labels`, then any that only a person wrote
    confidence: Floats  # (N,)
    one_root: bool
    # (N,) held by --corrections or --keep-arcs.
    checked_head: Bools
    checked_label: Bools
    corrected: Held | None  # by --corrections alone
    any_right: Floats  # (N,) the chance that some candidate is
    conllu: bool  # else CoNLL-X is written
    keeps_columns: bool  # one parser's tags and lemmas are written as they are
    annotated: Mapping[int, CheckedWord] = field(default_factory=dict)  # by word

    @cached_property
    def deprels(self) -> Spans:
        """Each word's label, as it is written."""
        return Spans.of(spelling.encode() for spelling in self.spellings)[self.label]


def merge_panel(panel: Panel | Scored, model: Fitted, settings: MergeOptions) -> Merged:
    if isinstance(panel, Panel):
        panel = score(panel, segmented(panel, model), model, settings)
    return choose(panel, model, settings)


def segmented(panel: Panel, model: Fitted) -> Segmentation:
    return retokenised(panel, model)[0]


def retokenised(panel: Panel, model: Fitted) -> tuple[Segmentation, Counter[tuple[str, str]]]:
    """Return the merged tokens and sentences, and the changes that learnt rules made to them."""
    voted = segment(panel, model.token_weights, model.break_weights, model.judge(panel))
    return model.learner.tokenisation.applied(panel, voted) if model.learner else (voted, Counter())


def score(
    panel: Panel, segmentation: Segmentation, model: Fitted, settings: MergeOptions
) -> Scored:
    alignment = align_words(panel, segmentation)
    columns = vote_columns(
        alignment, model.column_weights, settings.keep_columns, model.judge(panel)
    )
    columns[FORM] = alignment.segmentation.forms
    labels = Labels(panel, model.label_map, settings.writes_conllu(panel))
    arcs = arcs_of(alignment, labels, settings.writes_conllu(panel))

    candidates = describe(alignment, arcs, columns, model.arc_types)
    scores = model.scorer.score(candidates)
    return Scored(alignment, labels, columns, candidates, scores)


def choose(
    scored: Scored, model: Fitted, settings: MergeOptions, corrected: Held | None = None
) -> Merged:
    """Apply what was learnt, decode the trees round any held arcs, and give confidences."""
    conllu = settings.writes_conllu(scored.alignment.panel)
    scored = scored.with_learner(model, conllu, settings.keep_columns is not None)
    alignment, arcs, spellings = scored.alignment, scored.arcs, scored.labels.spellings()
    scores = scored.with_offsets(model.offsets)
    one_root, held = settings.wants_one_root(alignment.panel, model), corrected
    if settings.keep_arcs:
        kept = _kept_arcs(alignment, scored.labels, spellings)
        held = corrected.over(kept, arcs.word_sentence) if corrected else kept
    chance = scores.chances(arcs.votes)
    if held:
        decoded = decode_holding(arcs, chance, settings.trees, one_root, held)
    else:
        decoded = decode(arcs, chance, settings.trees, one_root, None)
    label = _with_subtypes(scored, decoded, model.scorer.subtype_weights)
    label = scored.with_learnt_subtypes(model, decoded, label, spellings)
    sureness = model.scorer.confidence(scored.candidates, scored.scores, scores, decoded)
    if held:
        sureness = held_confidence(sureness, arcs, scores.probability, decoded, held)
        spellings += sorted(set(held.deprel.values()).difference(spellings))
        number = {spelling: at for at, spelling in enumerate(spellings)}
        label[list(held.deprel)] = [number[spelling] for spelling in held.deprel.values()]
    unchecked = np.zeros(arcs.n_words, dtype=bool)
    return Merged(
        alignment,
        scored.labels,
        arcs,
        scored.columns,
        scores.probability,
        decoded,
        label,
        spellings,
        sureness,
        one_root,
        checked_head=held.has_head if held else unchecked,
        checked_label=held.has_deprel if held else unchecked,
        corrected=corrected,
        any_right=scores.any_right(arcs.votes),
        conllu=conllu,
        keeps_columns=settings.keep_columns is not None,
    )


def _with_subtypes(scored: Scored, decoded: Decoded, weights: Floats) -> Ints:
    alignment, labels, arcs = scored.alignment, scored.labels, scored.arcs
    source = alignment.arc[: alignment.panel.n_voters]
    same_relation = (arcs.head != NO_HEAD) & (labels.relation(source) == decoded.relation)
    same_arc = same_relation & (arcs.head == decoded.head)
    return labels.with_subtypes(decoded.relation, source, same_arc, same_relation, weights)


def _kept_arcs(alignment: Alignment, labels: Labels, spellings: list[str]) -> Held:
    given = alignment.panel.parses[-1]
    if (cycle := np.flatnonzero(in_cycle(given.head))).size:
        hint = "Break the cycle, or leave out --keep-arcs."
        line = given.line_of_token(int(given.word_token[cycle[0]]))
        raise DepaggError("the arcs to be kept form a cycle", hint, given.name, line)
    head, label = alignment.head[-1], labels.label(alignment.arc[-1])
    words = np.flatnonzero((head != NO_HEAD) & (label != NO_LABEL))
    deprels = [spellings[each] for each in label[words].tolist()]
    return Held(head, dict(zip(words.tolist(), deprels, strict=True)))
