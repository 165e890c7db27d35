"""A block's scored candidates, and what annotation makes of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.align.words import Alignment
from depagg.arcs.arcs import Arcs, arcs_of
from depagg.arcs.candidates import Candidates
from depagg.arcs.decode import Decoded
from depagg.arcs.labels import Labels
from depagg.arcs.scores import OpenScores, Scores
from depagg.arrays import Ints, lookup
from depagg.conll.parse import DEPREL, FEATS, FORM, UPOS
from depagg.conll.spans import Spans
from depagg.fitted.model import Fitted
from depagg.learning.analysis import Analysis, Ballots, ScoredArcs
from depagg.learning.offsets import Offsets

_LEAST_CHANCE = 1e-9


class Scored(NamedTuple):
    alignment: Alignment
    labels: Labels
    columns: dict[int, Spans]  # FORM to FEATS
    candidates: Candidates
    scores: Scores
    learnt: Analysis | None = None  # what a learner made of the block, if one has seen it

    @property
    def arcs(self) -> Arcs:
        return self.candidates.arcs

    def with_offsets(self, offsets: Offsets) -> Scores:
        """Return the scores with the offsets added."""
        if not offsets:
            return self.scores
        forms, tags = self.columns[FORM], self.columns[UPOS]
        additions = offsets.additions(self.arcs, forms, tags, self.scores.logit)
        return self.scores.shifted(self.arcs.votes, additions, offsets.somebody)

    def analysis(self, model: Fitted) -> Analysis:
        """Return what the merge believes of the block, as a learner takes it."""
        alignment, arcs, voters = self.alignment, self.arcs, slice(len(model.names))
        word, head, chance = arcs.votes.item, arcs.candidate_head, self.scores.chances(arcs.votes)
        order = np.argsort(word * (arcs.n_words + 1) + head, kind="stable")
        spellings = Spans.of(label.encode() for label in [*self.labels.spellings(), "_"])
        columns = {DEPREL: [spellings[self.labels.label(own)] for own in alignment.arc[voters]]}
        for column in UPOS, FEATS:
            values = alignment.panel.column(column)
            columns[column] = [values[own].only(own >= 0) for own in alignment.same[voters]]
        return Analysis(
            arcs.sentences,
            {**self.columns, DEPREL: Spans.repeated(b"_", arcs.n_words)},
            arcs.relations,
            ScoredArcs(word[order], head[order], arcs.candidate_relation[order], chance[order]),
            Ballots(model.families.share, arcs.head, np.maximum(arcs.relation, 0), columns),
            arcs.root_relation is not None,
        )

    def with_learner(self, model: Fitted, conllu: bool, keeps_columns: bool) -> "Scored":
        """Return the block with the learner's columns and scores, and any arcs that it adds."""
        if not (model.learner and model.learner.steps and self.arcs.n_words):
            return self
        labels, arcs = self.labels, self.arcs
        if not {label.lower() for label in model.learner.labels} <= {*labels.labels}:
            labels = Labels(self.alignment.panel, model.label_map, conllu, model.learner.labels)
            arcs = arcs_of(self.alignment, labels, conllu)
        analysis = model.learner.analysed(self.analysis(model).with_relations(arcs.relations))
        word, head, relation, chance = analysis.arcs
        category = arcs.category(word, head, relation)
        arcs = replace(arcs, learnt=(word, category))
        votes, stride = arcs.votes, int(arcs.votes.category.max(initial=0)) + 1
        chances = np.full(votes.n_candidates, _LEAST_CHANCE)
        chances[lookup(votes.item * stride + votes.category, word * stride + category)] += chance
        somebody = votes.per_item(chances)[votes.item]
        probability, logit = chances / somebody, np.log(chances / (1 - somebody))
        columns = self.columns if keeps_columns else {x: analysis.columns[x] for x in self.columns}
        return Scored(
            self.alignment,
            labels,
            columns,
            self.candidates._replace(arcs=arcs, votes=votes),
            OpenScores(probability, np.zeros(len(logit)), probability, logit),
            analysis,
        )

    def with_learnt_subtypes(
        self, model: Fitted, decoded: Decoded, label: Ints, spellings: list[str]
    ) -> Ints:
        """Return each word's label as a place in `spellings`, to which new ones are added."""
        if self.learnt is None or model.learner is None:
            return label
        voted = Spans.of(spelling.encode() for spelling in spellings)[label]
        tree = self.learnt.with_tree(decoded.head, decoded.relation)
        tree = model.learner.subtyped(tree.with_column(DEPREL, np.arange(len(label)), voted))
        written, which = tree.columns[DEPREL].distinct()
        spellings += sorted(set(written).difference(spellings))
        return np.array([spellings.index(each) for each in written])[which]
