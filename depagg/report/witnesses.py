"""What speaks against a treebank's arcs: parsers, and the treebank's own grammar."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from depagg.arrays import Floats, combine, first_maximum, lookup, numbered, softmax, sums
from depagg.conll.column import BLANK, DEPREL
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import ScoredArcs
from depagg.learning.treebank import grammar_arcs
from depagg.learning.tuning import Pupil
from depagg.merging.arcs import Arcs
from depagg.merging.pipeline import Merged
from depagg.options import Progress
from depagg.report.questions import Ballots, likeliest_first
from depagg.report.review import Candidate
from depagg.report.suspects import DECIMALS, Testimony
from depagg.ud.labels import base_relation
from depagg.ud.schemes import rename
from depagg.votes.counting import copy_discount

# What a parser's vote adds to an arc's score by the text and the tree.
_PER_VOTE = 0.5
# Added if some parser has the arc's head, since relations are more a matter of taste.
_FOR_THE_HEAD = 1.0
# The say of a learnt grammar's log-probabilities. It helps one parser; more would harm five.
_FOR_THE_GRAMMAR = 0.25
# A score times the slope is a log-odds, and the treebank's own arc gets the bonus on top.
# Both are set roughly by the arcs that later releases of treebanks have changed.
_SLOPE, _FOR_THE_TREEBANK = 0.25, 1.0
# Added to a chance before its logarithm is taken: below this, the grammar cannot tell.
_FLOOR = 1e-4
# The same for a parser's arc, whose chance is known only if it is one of the likelier.
_FLOOR_OF_PROPOSED = 2e-3
_SHOWN_RIVALS = 3


class ParserWitness:
    """The parsers' case against each arc, from a merge in which the treebank votes too.

    The merge's own score is not used: it would rate the treebank as the best voter, and believe it.
    """

    def __init__(
        self,
        merged: Merged,
        table: Table,
        order: Sequence[int],
        by_text: Floats,
        by_grammar: Floats | None,
    ) -> None:
        """`order` lists the inputs as the model does, and the treebank is the last input.

        `by_text` and `by_grammar` score each candidate without regard to its votes.
        """
        self._merged, self._ballots, self.spaced = merged, Ballots(merged, table, order), table
        self._treebank_place, self._merged_head = len(order) - 1, table.head_id
        self._deprel = merged.alignment.panel.parses[-1].columns[DEPREL]
        votes, treebank = merged.arcs.votes, order.index(self._treebank_place)
        score = by_text + _by_the_parsers(merged, treebank)
        if by_grammar is not None:
            score += _FOR_THE_GRAMMAR * by_grammar

        # Each word's candidate that is the treebank's, and the best other; -1 for none.
        self._own = own = np.full(votes.n_items, -1)
        by_treebank = votes.expert == treebank
        own[votes.vote_item[by_treebank]] = votes.candidate[by_treebank]
        is_own = np.arange(votes.n_candidates) == own[votes.item]
        self._rival = rival = votes.best(np.where(is_own, -np.inf, score))
        rival[rival == own] = -1

        contested = (own >= 0) & (rival >= 0)
        self.margin: Floats = np.full(votes.n_items, -np.inf)
        self.margin[contested] = score[rival[contested]] - score[own[contested]]
        self._chance = softmax(_SLOPE * score + _FOR_THE_TREEBANK * is_own, votes.item)

    def on(self, word: int) -> Testimony:
        """Return a word's candidates with their chances here, and without the treebank's vote."""
        voted, candidates = self._ballots.candidates(word), {}
        for at, arc in zip(self._ballots.candidate_numbers(word), voted, strict=True):
            label, chance = arc.deprel, round(float(self._chance[at]), DECIMALS)
            if at == self._own[word] and self._label_was_counted(arc.head, self._deprel[word]):
                label = self._deprel[word]
            parsers = self._without_treebank(arc.supporters)
            candidates[at] = Candidate(arc.head, label, chance, parsers)
        remarks = [
            replace(remark, parsers=parsers)
            for remark in self._ballots.remarks(word, voted)
            if (parsers := self._without_treebank(remark.parsers))
        ]
        own = candidates.get(self._own[word])
        return Testimony(
            confidence=own.probability if own else 0.0,
            candidates=likeliest_first(list(candidates.values())),
            likely_head=int(self._merged_head[word]),
            own=own,
            rival=candidates.get(self._rival[word]),
            remarks=tuple(remarks),
            breaks_before=self._ballots.breaks_before(word),
        )

    def _label_was_counted(self, head: int, deprel: str) -> bool:
        """Return whether the treebank's label counted as a vote; else only its head did."""
        root_is_reserved = self._merged.arcs.root_relation is not None
        clashes = root_is_reserved and (base_relation(deprel) == "root") != (head == 0)
        return deprel != BLANK and not clashes

    def _without_treebank(self, places: Sequence[int]) -> tuple[int, ...]:
        return tuple(place for place in places if place != self._treebank_place)


def _by_the_parsers(merged: Merged, treebank: int) -> Floats:
    """(C,) score each candidate by its parsers. Copies share a vote."""
    arcs, panel = merged.arcs, merged.alignment.panel
    parsers = np.delete(np.arange(panel.n_voters), treebank)
    voice = np.zeros(panel.n_voters)
    voice[parsers] = copy_discount([row.tobytes() for row in arcs.table[parsers]])
    support = arcs.votes.support(voice)
    _, word_and_head = numbered(combine(arcs.votes.item, arcs.candidate_head))
    head_has_support = np.bincount(word_and_head, weights=support)[word_and_head] > 0
    return _PER_VOTE * support + _FOR_THE_HEAD * head_has_support


class Grammar:
    """The likely arcs of each word of a treebank, by models that have not seen that word."""

    def __init__(
        self,
        treebank: Table,
        other: Table | None,
        pupil: Pupil | None,
        progress: Progress | None,
    ) -> None:
        analysis = grammar_arcs(treebank, other, pupil, progress)
        self._arcs, self.relations = analysis.arcs, list(analysis.relations)
        # `labels` has each relation as the treebank most often writes it.
        uses = treebank.columns[DEPREL].counts()
        commonest_last = sorted(uses, key=lambda label: (uses[label], label))
        usual = {base_relation(label): label for label in commonest_last}
        is_unlabelled = commonest_last == [BLANK]
        self.labels = [BLANK if is_unlabelled else usual.get(x, x) for x in self.relations]

    def arcs(self, first: int, n_words: int) -> ScoredArcs:
        """Return the arcs of a run of whole sentences, with its words numbered from 0."""
        run = slice(*np.searchsorted(self._arcs.word, [first, first + n_words]))
        word, head, relation, chance = self._arcs
        head = np.where(head[run] < 0, head[run], head[run] - first)
        return ScoredArcs(word[run] - first, head, relation[run], chance[run])

    def log_chances(self, first: int, proposed: Arcs, renames: Mapping[str, str]) -> Floats:
        """(C,) return the log-probability of each candidate of the block that starts at `first`."""
        number = {name: at for at, name in enumerate(proposed.relations)}
        names = map(base_relation, rename(self.relations, renames))
        proposed_relation = np.array([number.get(name, -1) for name in names], dtype=np.int64)
        arcs = self.arcs(first, proposed.n_words)
        keys = combine(proposed.votes.item, proposed.candidate_head, proposed.candidate_relation)
        order = np.argsort(keys)
        place = lookup(keys[order], combine(arcs.word, arcs.head, proposed_relation[arcs.relation]))
        is_candidate = place >= 0
        chance = sums(order[place[is_candidate]], arcs.chance[is_candidate], len(keys))
        return np.log(chance + _FLOOR_OF_PROPOSED)


class GrammarWitness:
    """Disputes a word if the grammar finds another arc likelier than its own."""

    def __init__(self, grammar: Grammar, block: Table) -> None:
        self._block, self._labels, self.spaced = block, grammar.labels, block
        self._arcs = arcs = grammar.arcs(0, block.n_words)
        deprel, number = block.columns[DEPREL], {x: at for at, x in enumerate(grammar.relations)}
        relation = deprel.array(lambda label: number.get(base_relation(label), -1), np.int64)
        self._has_own_relation = arcs.relation == relation[arcs.word]
        # Of a word without a relation, only the head can be disputed.
        self._is_own = self._has_own_relation | deprel.blank[arcs.word]
        self._is_own &= arcs.head == block.head[arcs.word]
        self._own_chance = sums(arcs.word, arcs.chance * self._is_own, block.n_words)
        others = np.where(self._is_own, 0, arcs.chance)
        best_other = first_maximum(arcs.word, others, block.n_words)
        rival_chance = np.append(others, 0)[best_other]  # A word without arcs has -1, and so 0.
        lead = np.log((rival_chance + _FLOOR) / (self._own_chance + _FLOOR))
        self.margin: Floats = np.where((lead > 0) & (block.head != NO_HEAD), lead, -np.inf)

    def on(self, word: int) -> Testimony:
        """Return a word's own arc and its likeliest few others."""
        arcs = range(*np.searchsorted(self._arcs.word, [word, word + 1]))
        ranked = sorted(arcs, key=lambda at: -self._arcs.chance[at])
        own = [at for at in ranked if self._is_own[at]][:1]
        rivals = [at for at in ranked if not self._is_own[at]][:_SHOWN_RIVALS]
        candidates = tuple(self._candidate(at) for at in ranked if at in own + rivals)
        # A word without a relation is best served by the likeliest arc, whatever its head.
        suggested = ranked if self._block.columns[DEPREL][word] == BLANK else rivals
        return Testimony(
            confidence=round(float(self._own_chance[word]), DECIMALS),
            candidates=candidates,
            likely_head=candidates[0].head if candidates else 0,
            own=None,
            rival=self._candidate(suggested[0]) if suggested else None,
        )

    def _candidate(self, at: int) -> Candidate:
        block = self._block
        word, head, relation, chance = (field[at].item() for field in self._arcs)
        first = int(block.sentences[block.word_sentence[word]])
        head_id = 0 if head == ROOT else head - first + 1
        is_written = self._has_own_relation[at]
        label = block.columns[DEPREL][word] if is_written else self._labels[relation]
        return Candidate(head_id, label, round(chance, DECIMALS), ())
