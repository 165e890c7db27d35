"""A block's scored candidates, and what a learner makes of them."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from depagg.align.words import Alignment
from depagg.arrays import Floats, Ints, lookup, take_or
from depagg.conll.column import BLANK, DEPREL, FEATS, UPOS, Column
from depagg.conll.facts import has_subtype
from depagg.learning.analysis import Analysis, ScoredArcs, Voter, named, table_of
from depagg.merging.arcs import Arcs, arcs_of
from depagg.merging.candidates import Candidates
from depagg.merging.decode import Decoded, decode
from depagg.merging.labels import Labels, number_labels
from depagg.merging.model import Fitted
from depagg.merging.scorers import UNPROPOSED, OpenScores, Scores
from depagg.ud.labels import base_relation

if TYPE_CHECKING:
    from depagg.learning.opinion import Opinion
    from depagg.merging.joining import Joining

_LEAST_CHANCE = 1e-9
# The paper's posteriors are so sure that nothing could otherwise move them.
_LEAST_PROBABILITY = 1e-3
_MOST_FOR_A_WORD = 0.99


class Scored(NamedTuple):
    """A block between scoring and decoding."""

    alignment: Alignment
    labels: Labels
    columns: dict[int, Column]  # FORM to FEATS
    candidates: Candidates
    scores: Scores
    learnt: Analysis | None = None  # what the learner made of the block, if it has seen it
    opinion: "Opinion | None" = None  # the built-in parser's, if the model has that
    # With an opinion: the joined analyses so far, since a fit and its merge need the same.
    joins: "dict[tuple[Joining, Opinion], Analysis] | None" = None

    @property
    def arcs(self) -> Arcs:
        return self.candidates.arcs

    def analysis(self, model: Fitted) -> Analysis:
        """Return what the merge believes of the block, as a learner takes it."""
        if not (self.opinion and model.builtin):
            return self._of_parsers(model)
        key, joins = (model.builtin, self.opinion), {} if self.joins is None else self.joins
        if key not in joins:
            joins[key] = model.builtin.joined(self._of_parsers(model), self.opinion)
        return _without_renamed(joins[key], model)

    def _of_parsers(self, model: Fitted) -> Analysis:
        arcs, word = self.arcs, self.arcs.votes.item
        chance = self._chances(model)
        scored = ScoredArcs(word, arcs.candidate_head, arcs.candidate_relation, chance)
        analysis = Analysis(
            table_of(arcs.sentences, self.columns),
            arcs.relations,
            scored.take(np.lexsort((scored.head, word))),
            self._voters(model.families.share) if model.has_parsers else [],
            labels_roots=arcs.root_relation is not None or not model.has_parsers,
        )
        return analysis.with_relations(self.opinion.classes.relations) if self.opinion else analysis

    def _voters(self, voices: Floats) -> list[Voter]:
        """Return what each parser said of the merged words."""
        alignment, arcs, voters = self.alignment, self.arcs, []
        spellings = self.labels.spellings()
        for parser, voice in enumerate(voices.tolist()):
            columns = {DEPREL: named(spellings, self.labels.label(alignment.arc[parser]))}
            same = alignment.same[parser]
            for column in UPOS, FEATS:
                columns[column] = alignment.panel.column(column)[same].replaced(same < 0, BLANK)
            table = table_of(arcs.sentences, columns, arcs.head[parser])
            voters.append(Voter(table, np.maximum(arcs.relation[parser], 0), voice))
        return voters

    def _chances(self, model: Fitted) -> Floats:
        """(C,) return each candidate's chance, with some left for "nobody is right".

        A method that shares out each word fully tells by its confidence how much to leave.
        """
        votes = self.arcs.votes
        if isinstance(self.scores, OpenScores):
            return self.scores.chances(votes)
        share = self.scores.probability + _LEAST_PROBABILITY
        share /= votes.per_item(share)[votes.item]
        best = decode(self.arcs, share, trees=False, one_root=False)
        somebody = self.confidence(model, best) / take_or(share, best.candidate, 1)
        chances: Floats = share * np.minimum(somebody, _MOST_FOR_A_WORD)[votes.item]
        return chances

    def confidence(self, model: Fitted, decoded: Decoded) -> Floats:
        """(N,) return the chance that each decoded arc is right."""
        if self.learnt is None:
            return model.scorer.confidence(self.candidates, self.scores, decoded)
        return take_or(self.scores.chances(self.arcs.votes), decoded.candidate, UNPROPOSED)

    def with_learnt(self, model: Fitted, conllu: bool, keeps_columns: bool) -> "Scored":
        """Return the block with the columns, scores and further arcs that the model has learnt."""
        learner = model.learner if model.learner and model.learner.revises else None
        if not (learner or model.offsets or model.builtin) or not self.arcs.n_words:
            return self
        analysis, labels, arcs = self.analysis(model), self.labels, self.arcs
        if model.offsets:
            analysis = model.offsets.revised(analysis)
        further = [*analysis.relations, *(learner.labels if learner else ())]
        if not {label.lower() for label in further} <= set(labels.labels):
            labels = Labels(self.alignment.panel, model.label_map, conllu, further)
            arcs = arcs_of(self.alignment, labels, conllu)
        if learner:
            analysis = learner.revised(analysis.with_relations(arcs.relations))
        arcs, scores = _with_candidates(arcs, analysis.arcs)
        candidates = self.candidates._replace(arcs=arcs, votes=arcs.votes)
        columns = self.columns if keeps_columns else {x: analysis.columns[x] for x in self.columns}
        return Scored(self.alignment, labels, columns, candidates, scores, analysis, self.opinion)

    def with_learnt_subtypes(
        self, model: Fitted, decoded: Decoded, label: Ints, spellings: list[str]
    ) -> Ints:
        """Return each word's label as a place in `spellings`, to which new ones are added."""
        if self.learnt is None or model.learner is None:
            return label
        tree = self.learnt.with_tree(decoded.head, decoded.relation)
        written = model.learner.subtyped(tree, Column.of(spellings)[label])
        return number_labels(written, spellings)


def _without_renamed(joined: Analysis, model: Fitted) -> Analysis:
    """Drop the built-in parser's arcs whose relation --label-map has done away with."""
    gone = {old.lower() for old in model.label_map if not has_subtype(old)}
    gone -= set(map(base_relation, model.label_map.values()))
    if gone.isdisjoint(joined.relations):
        return joined
    is_gone = joined.named(joined.arcs.relation).is_in(*gone)
    for voter in joined.voters:  # A label such as `obl:tmod` may have kept its relation.
        is_gone &= voter.relation[joined.arcs.word] != joined.arcs.relation
    return replace(joined, arcs=joined.arcs.take(~is_gone))


def _with_candidates(arcs: Arcs, learnt: ScoredArcs) -> tuple[Arcs, OpenScores]:
    """Return the parsers' arcs with the learnt ones as further candidates, and all their scores."""
    category = arcs.category(learnt.word, learnt.head, learnt.relation)
    arcs = replace(arcs, learnt=(learnt.word, category))
    # Find each learnt arc among the candidates, by one number made of its word and category.
    votes, stride = arcs.votes, int(arcs.votes.category.max(initial=0)) + 1
    candidate = lookup(votes.item * stride + votes.category, learnt.word * stride + category)
    chance = np.full(votes.n_candidates, _LEAST_CHANCE)
    chance[candidate] += learnt.chance
    somebody = votes.per_item(chance)[votes.item]
    probability, nobody = chance / somebody, np.maximum(1 - somebody, _LEAST_CHANCE)
    no_lift = np.zeros(len(chance))
    return arcs, OpenScores(probability, no_lift, probability, np.log(chance / nobody))
