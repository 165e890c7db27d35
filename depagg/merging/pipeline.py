"""The way from a panel to merged arcs: align, describe, score, decode."""

from dataclasses import dataclass, replace

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import segment
from depagg.align.words import Alignment, align_words
from depagg.arcs.arcs import Arcs, arcs_of
from depagg.arcs.candidates import describe
from depagg.arcs.confidence import confidence
from depagg.arcs.decode import Decoded, decode, in_cycle
from depagg.arcs.labels import NO_LABEL, Labels
from depagg.arrays import Floats, Ints
from depagg.columns.tags import vote_columns
from depagg.conll.parse import FORM, NO_HEAD, UPOS
from depagg.conll.spans import Spans
from depagg.errors import DepaggError
from depagg.fitted.model import Fitted


@dataclass(frozen=True)
class MergeOptions:
    """The user's choices for applying a model."""

    trees: bool = True
    roots: str = "auto"
    to: str | None = None
    keep_arcs: bool = False
    keep_columns: int | None = None

    def reordered(self, order: list[int]) -> "MergeOptions":
        kept = self.keep_columns
        return replace(self, keep_columns=order.index(kept) if kept in order else kept)

    def writes_conllu(self, panel: Panel) -> bool:
        return self.to == "conllu" if self.to else any(p.dialect.is_conllu for p in panel.parses)


@dataclass(frozen=True)
class Merged:
    alignment: Alignment
    labels: Labels
    arcs: Arcs
    columns: dict[int, Spans]  # FORM to FEATS
    probability: Floats  # (C,)
    decoded: Decoded
    label: Ints  # (N,) with its subtype
    confidence: Floats  # (N,)


def merge_panel(panel: Panel, model: Fitted, settings: MergeOptions) -> Merged:
    conllu, scorer = settings.writes_conllu(panel), model.scorer
    alignment = align_words(panel, segment(panel, model.token_weights, model.break_weights))
    columns = vote_columns(alignment, model.column_weights, settings.keep_columns)
    columns[FORM] = alignment.segmentation.forms
    labels = Labels(panel, model.label_map)
    arcs = arcs_of(alignment, labels, conllu)

    candidates = describe(alignment, arcs, columns[UPOS], model.arc_types)
    scores = scorer.score(candidates)
    one_root = conllu or model.one_root if settings.roots == "auto" else settings.roots == "one"
    fixed = _fixed_heads(alignment) if settings.keep_arcs else None
    decoded = decode(arcs, scores.probability, settings.trees, one_root, fixed)

    label = _with_subtypes(alignment, labels, arcs, decoded, scorer.subtype_weights)
    sureness = confidence(scorer.log_odds(candidates, scores, decoded), model.correction)
    if fixed is not None:
        given = labels.label(alignment.arc[-1])
        held = (fixed != NO_HEAD) & (given != NO_LABEL)
        label[held], sureness[held] = given[held], 1.0
    return Merged(alignment, labels, arcs, columns, scores.probability, decoded, label, sureness)


def _with_subtypes(
    alignment: Alignment, labels: Labels, arcs: Arcs, decoded: Decoded, weights: Floats
) -> Ints:
    source = alignment.arc[: alignment.panel.n_voters]
    same_relation = (arcs.head != NO_HEAD) & (labels.relation(source) == decoded.relation)
    same_arc = same_relation & (arcs.head == decoded.head)
    return labels.with_subtypes(decoded.relation, source, same_arc, same_relation, weights)


def _fixed_heads(alignment: Alignment) -> Ints:
    given = alignment.panel.parses[-1]
    if (cycle := np.flatnonzero(in_cycle(given.head))).size:
        hint = "Break the cycle, or leave out --keep-arcs."
        line = given.line_of_token(int(given.word_token[cycle[0]]))
        raise DepaggError("the arcs to be kept form a cycle", hint, given.name, line)
    return given.head
