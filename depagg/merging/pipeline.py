"""The way from a panel to merged arcs: segment, align, score, apply what was learnt, decode."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation, segment
from depagg.align.words import Alignment, align_words
from depagg.annotation.answers import Held
from depagg.annotation.overlay import Overlay
from depagg.arrays import Bools, Floats, Ints
from depagg.conll.column import BLANK, FEATS, TAG_COLUMNS, UPOS, Column
from depagg.conll.trees import NO_HEAD, in_cycle
from depagg.errors import DepaggError
from depagg.learning.analysis import named, places_in, table_of
from depagg.learning.tokens import TokenChanges
from depagg.merging.arcs import Arcs, arcs_of
from depagg.merging.candidates import Candidates
from depagg.merging.decode import Decoded, decode, held_confidence
from depagg.merging.labels import NO_LABEL, Labels, number_labels
from depagg.merging.model import Fitted
from depagg.merging.scored import Scored
from depagg.merging.tags import vote_columns
from depagg.options import Options, Progress

if TYPE_CHECKING:
    from depagg.learning.opinion import Opinion


@dataclass(frozen=True)
class Merged:
    """A block's N merged words, and how they were chosen."""

    alignment: Alignment
    labels: Labels
    arcs: Arcs
    columns: dict[int, Column]  # FORM to FEATS
    voted_columns: dict[int, Column]  # those before any learning or correction
    probability: Floats  # (C,) of each candidate, if any of its word's is right
    any_right: Floats  # (N,) the chance of that
    decoded: Decoded
    label: Ints  # (N,) with its subtype, as a place in `spellings`
    spellings: list[str]  # those of `labels`, then any that only a person wrote
    confidence: Floats  # (N,)
    checked_head: Bools  # (N,) held by --corrections or --keep-arcs
    checked_label: Bools  # (N,) likewise
    corrected: Held | None  # by --corrections alone
    one_root: bool
    conllu: bool  # else CoNLL-X is written
    overlay: Overlay | None = None  # the corrections, on these words
    opinion: "Opinion | None" = None  # the built-in parser's

    @cached_property
    def deprels(self) -> Column:
        """Each word's label, as it is written."""
        return Column.of(self.spellings)[self.label]

    @cached_property
    def builtin_arcs(self) -> tuple[Ints, Ints] | None:
        """(N,) the head and the relation of the built-in parser's likeliest arcs."""
        if not self.opinion:
            return None
        number = places_in(self.arcs.relations, self.opinion.classes.relations)
        return self.opinion.best.head, number[self.opinion.best.relation]

    def by_builtin_alone(self) -> "Merged":
        """Return the same words with the built-in parser's own trees, tags and features."""
        assert self.opinion is not None
        arcs, opinion = self.arcs, self.opinion
        relations = Column.of(arcs.relations)[arcs.candidate_relation]
        chance = opinion.chance_of_arc(arcs.votes.item, arcs.candidate_head, relations)
        decoded = decode(arcs, chance, trees=True, one_root=True)
        columns = self.columns | dict.fromkeys(TAG_COLUMNS, Column.repeated(BLANK, arcs.n_words))
        columns |= {UPOS: opinion.likeliest_tags, FEATS: opinion.likeliest_features}
        label = self.labels.bare_label[decoded.relation]
        return replace(self, columns=columns, decoded=decoded, label=label)


def merge_panel(block: Panel | Scored, model: Fitted, options: Options) -> Merged:
    """Merge a block, which may be scored already."""
    if isinstance(block, Panel):
        block = score(block, segmented(block, model), model, options)
    return choose(block, model, options)


def segmented(panel: Panel, model: Fitted) -> Segmentation:
    return retokenised(panel, model)[0]


def retokenised(panel: Panel, model: Fitted) -> tuple[Segmentation, TokenChanges]:
    """Return the merged tokens and sentences, and the changes that learnt rules made to them."""
    voted = segment(panel, model.token_weights, model.break_weights, model.judge(panel))
    return model.learner.tokenisation.applied(panel, voted) if model.learner else (voted, {})


def score(panel: Panel, segmentation: Segmentation, model: Fitted, options: Options) -> Scored:
    """Carry the parses over to the merged words, vote on their columns, and score their arcs."""
    conllu = writes_conllu(panel, options)
    alignment = align_words(panel, segmentation)
    columns = vote_columns(alignment, model.column_weights, options.kept_input, model.judge(panel))
    labels = Labels(panel, model.label_map, conllu)
    arcs = arcs_of(alignment, labels, conllu)
    candidates = Candidates.of(alignment, arcs, columns, model.arc_types)
    scored = Scored(alignment, labels, columns, candidates, model.scorer.score(candidates))
    return with_opinion(scored, options.progress) if model.builtin else scored


def with_opinion(scored: Scored, progress: Progress | None = None) -> Scored:
    """Return a block with the built-in parser's opinion of its words."""
    from depagg.learning.parser import Parser  # A merge without it starts sooner.

    words = table_of(scored.arcs.sentences, scored.columns)
    opinion = Parser.shipped().opinion(words, progress) if words.n_words else None
    return scored._replace(opinion=opinion, joins={})


def choose(
    scored: Scored, model: Fitted, options: Options, corrected: Held | None = None
) -> Merged:
    """Apply what was learnt, decode the trees round any held arcs, and give confidences."""
    panel, keeps_columns = scored.alignment.panel, options.kept_input is not None
    conllu, one_root = writes_conllu(panel, options), wants_one_root(panel, model, options)
    voted_columns = scored.columns
    scored = scored.with_learnt(model, conllu, keeps_columns)
    arcs, scores, spellings = scored.arcs, scored.scores, scored.labels.spellings()
    held = corrected
    if options.keep_arcs:
        kept = _kept_arcs(scored, spellings)
        held = corrected.over(kept, arcs.word_sentence) if corrected else kept

    decoded = decode(arcs, scores.chances(arcs.votes), options.decode == "tree", one_root, held)
    all_words, weights = slice(None), model.scorer.subtype_weights
    label = scored.labels.with_subtypes(
        scored.alignment, all_words, decoded.head, decoded.relation, weights
    )
    label = scored.with_learnt_subtypes(model, decoded, label, spellings)
    confidence = scored.confidence(model, decoded)
    if held:
        confidence = held_confidence(confidence, arcs, scores.probability, decoded, held)
        label[held.has_deprel] = number_labels(held.deprel[held.has_deprel], spellings)
    unchecked = np.zeros(arcs.n_words, dtype=bool)
    return Merged(
        alignment=scored.alignment,
        labels=scored.labels,
        arcs=arcs,
        columns=scored.columns,
        voted_columns=voted_columns,
        probability=scores.probability,
        any_right=scores.any_right(arcs.votes),
        decoded=decoded,
        label=label,
        spellings=spellings,
        confidence=confidence,
        checked_head=held.has_head if held else unchecked,
        checked_label=held.has_deprel if held else unchecked,
        corrected=corrected,
        one_root=one_root,
        conllu=conllu,
        opinion=scored.opinion,
    )


def writes_conllu(panel: Panel, options: Options) -> bool:
    if options.to:
        return options.to == "conllu"
    return options.valid or any(parse.dialect.is_conllu for parse in panel.parses)


def scores_as_default(panel: Panel, options: Options) -> bool:
    """Whether `score` gives what it does under the default options."""
    is_same_format = writes_conllu(panel, options) == writes_conllu(panel, Options())
    return is_same_format and options.kept_input is None


def wants_one_root(panel: Panel, model: Fitted, options: Options) -> bool:
    if options.roots != "auto":
        return options.roots == "one"
    if model.trained and model.trained.many_roots:
        return False
    return writes_conllu(panel, options) or model.one_root


def _kept_arcs(scored: Scored, spellings: list[str]) -> Held:
    """Return the arcs of the file that gives the segmentation, which is the last; refuse cycles."""
    alignment, given = scored.alignment, scored.alignment.panel.parses[-1]
    if (cycle := np.flatnonzero(in_cycle(given.head))).size:
        hint = "Break the cycle, or leave out --keep-arcs."
        line = int(given.word_line[cycle[0]])
        raise DepaggError("the arcs to be kept form a cycle", hint, given.name, line)
    head = alignment.head[-1]
    label = np.where(head == NO_HEAD, NO_LABEL, scored.labels.label(alignment.arc[-1]))
    return Held(head, named(spellings, label))
