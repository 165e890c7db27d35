"""The way from a panel to merged arcs: segment, align, infer, decode."""

from dataclasses import dataclass

import numpy as np

from depagg.align.columns import vote_columns
from depagg.align.labels import NO_LABEL, Labels
from depagg.align.panel import Panel
from depagg.align.segmentation import segment
from depagg.align.words import Alignment, align_words
from depagg.arrays import Floats, Ints
from depagg.conll.parse import FORM, NO_HEAD, UPOS
from depagg.conll.spans import Spans
from depagg.errors import DepaggError
from depagg.fitting.model import Fitted
from depagg.trees.arcs import Arcs, arcs_of
from depagg.trees.belief import believe
from depagg.trees.confidence import confidence, confidence_log_odds
from depagg.trees.decode import Decoded, decode, in_cycle
from depagg.trees.shapes import WordShapes


@dataclass(frozen=True)
class Settings:
    """The user's choices for applying a model."""

    trees: bool = True
    roots: str = "auto"
    to: str | None = None
    keep_arcs: bool = False
    keep_columns: int | None = None
    skip_invalid: bool = False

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


def merge_panel(panel: Panel, model: Fitted, settings: Settings) -> Merged:
    conllu = settings.writes_conllu(panel)
    alignment = align_words(panel, segment(panel, model.token_weights, model.break_weights))
    columns = vote_columns(alignment, model.column_weights, settings.keep_columns)
    columns[FORM] = panel.forms[alignment.segmentation.words]
    labels = Labels(panel, model.label_map)
    arcs = arcs_of(alignment, labels, conllu)

    votes = model.typing.typed(arcs, columns[UPOS])
    belief = believe(
        model.families, arcs, votes, WordShapes.of(columns[FORM], columns[UPOS]), alignment.exact
    )
    probability = model.paper_model.posterior(votes) if model.paper_model else belief.probability
    one_root = conllu or model.one_root if settings.roots == "auto" else settings.roots == "one"
    fixed = _fixed_heads(alignment) if settings.keep_arcs else None
    decoded = decode(arcs, probability, settings.trees, one_root, fixed)

    voters = slice(panel.n_voters)
    supports = (arcs.head != NO_HEAD) & (labels.relation(alignment.arc[voters]) == decoded.relation)
    weights = np.ones(panel.n_voters) if model.paper_model else model.families.weight[:, 0]
    same_arc = supports & (arcs.head == decoded.head)
    label = labels.with_subtypes(
        decoded.relation, alignment.arc[voters], same_arc, supports, weights
    )
    has_word, exact = alignment.same[voters] >= 0, alignment.exact[voters]
    log_odds = confidence_log_odds(
        arcs, belief, decoded, model.families, model.usual_agreement, has_word, exact
    )
    sureness = confidence(log_odds, model.correction)
    if fixed is not None:
        given = labels.label(alignment.arc[-1])
        held = (fixed != NO_HEAD) & (given != NO_LABEL)
        label[held], sureness[held] = given[held], 1.0
    return Merged(alignment, labels, arcs, columns, probability, decoded, label, sureness)


def _fixed_heads(alignment: Alignment) -> Ints:
    given = alignment.panel.parses[-1]
    if (cycle := np.flatnonzero(in_cycle(given.head))).size:
        hint = "Break the cycle, or leave out --keep-arcs."
        line = given.line_of_token(int(given.word_token[cycle[0]]))
        raise DepaggError("the arcs to be kept form a cycle", hint, given.name, line)
    return given.head
