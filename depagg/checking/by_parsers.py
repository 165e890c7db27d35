"""The parsers' arcs as evidence against a treebank's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from depagg.conll.parse import DEPREL
from depagg.merging.assemble import Assembled
from depagg.merging.pipeline import Merged
from depagg.review.describe import review_sentences
from depagg.review.sentences import Candidate, ReviewSentence, ReviewWord
from depagg.review.suspects import DECIMALS
from depagg.review.suspicion import Suspicion
from depagg.ud.labels import base_relation


class ParserEvidence:
    """`order` lists the parsers, and the treebank after them, as the model does."""

    def __init__(
        self, merged: Merged, assembled: Assembled, suspicion: Suspicion, order: Sequence[int]
    ) -> None:
        self._merged, self._assembled = merged, assembled
        self._suspicion, self._order = suspicion, order
        self._treebank = merged.alignment.panel.parses[-1]
        self.margin = suspicion.margin

    def sentences(self, wanted: Sequence[int]) -> list[ReviewSentence]:
        shown = review_sentences(self._merged, self._assembled, wanted, self._order)
        firsts = self._treebank.sentences[list(wanted)].tolist()
        return [
            replace(each, words=tuple(map(self._word, each.words, count(first))))
            for each, first in zip(shown, firsts, strict=True)
        ]

    def own_and_rival(
        self, word: int, shown: ReviewWord
    ) -> tuple[Candidate | None, Candidate | None]:
        own, rival = (
            self._matching(shown, each[word]) if each[word] >= 0 else None
            for each in (self._suspicion.own, self._suspicion.rival)
        )
        return own, rival

    def _word(self, shown: ReviewWord, word: int) -> ReviewWord:
        """Return the word with the chances of the suspicion, and without the treebank's vote."""
        own, chances = self._suspicion.own[word], self._suspicion.chance
        deprel = self._treebank.columns[DEPREL].at(word).decode() or "_"
        first, stop = np.searchsorted(self._merged.arcs.votes.item, [word, word + 1])
        candidates = []
        for at in range(first, stop):
            arc, chance = self._matching(shown, at), round(float(chances[at]), DECIMALS)
            label = deprel if at == own and self._votes_for(arc.head, deprel) else arc.deprel
            candidates.append(Candidate(arc.head, label, chance, self._parsers(arc.supporters)))
        remarks = (replace(each, parsers=self._parsers(each.parsers)) for each in shown.remarks)
        return replace(
            shown,
            confidence=round(float(chances[own]), DECIMALS) if own >= 0 else 0.0,
            candidates=tuple(sorted(candidates, key=lambda arc: -arc.probability)),
            remarks=tuple(remark for remark in remarks if remark.parsers),
        )

    def _votes_for(self, head: int, deprel: str) -> bool:
        """Whether the treebank's label counted as a vote; else only its head did."""
        is_reserved = self._merged.arcs.root_relation is not None
        clashes = is_reserved and (base_relation(deprel) == "root") != (head == 0)
        return deprel != "_" and not clashes

    def _matching(self, shown: ReviewWord, candidate: int) -> Candidate:
        """Return the shown arc that is this candidate of the merge."""
        votes = self._merged.arcs.votes
        voters = votes.expert[slice(*np.searchsorted(votes.candidate, [candidate, candidate + 1]))]
        places = self._parsers(sorted(self._order[voter] for voter in voters.tolist()))
        # Only the treebank's own arc can be without a parser, so the parsers tell arcs apart.
        return next(arc for arc in shown.candidates if self._parsers(arc.supporters) == places)

    def _parsers(self, voters: Sequence[int]) -> tuple[int, ...]:
        return tuple(place for place in voters if place != len(self._order) - 1)
