"""A treebank's own grammar, learnt by cross-validation, as evidence against its arcs."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arrays import Floats, Ints, combine, first_maximum, lookup, sums
from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, FORM, MISC, NO_HEAD, ROOT, Parse
from depagg.conll.scan import scan
from depagg.conll.spans import PADDING
from depagg.learning.analysis import ScoredArcs
from depagg.learning.crossed import grammar_arcs
from depagg.learning.encoder import Encoder
from depagg.options import Progress
from depagg.review.sentences import Candidate, ReviewSentence, ReviewWord
from depagg.review.suspects import DECIMALS
from depagg.ud.labels import base_relation
from depagg.ud.roles import rename

# Added to a chance before its logarithm is taken: below this, the grammar cannot tell.
_FLOOR = 1e-4
# The same for a parser's arc, whose chance is known only if it is one of the likelier.
_FLOOR_OF_PROPOSED = 2e-3
_SHOWN_RIVALS = 3


class Grammar:
    """The likely arcs of each word of a treebank, by models that have not seen that word."""

    def __init__(
        self,
        blocks: Sequence[Parse],
        other: Parse | None,
        encoder: Encoder | None,
        progress: Progress | None,
    ) -> None:
        text = b"".join(block.buffer[: -len(PADDING)].tobytes() for block in blocks)
        whole = scan(text, "treebank", Dialect(is_gold=True))
        whole.head[:] = np.concatenate(
            [_heads_from(first, x) for first, x in with_first_words(blocks)]
        )
        analysis = grammar_arcs(whole, other, encoder, progress)
        self._arcs, self.relations = analysis.arcs, list(analysis.relations)
        labels, which = whole.columns[DEPREL].distinct()
        uses = Counter(dict(zip(labels, np.bincount(which).tolist(), strict=True)))
        usual = {base_relation(x): x for x in sorted(uses, key=lambda x: (uses[x], x))}
        # Each relation as the treebank most often writes it.
        is_unlabelled = labels == ["_"]
        self.labels = ["_" if is_unlabelled else usual.get(x, x) for x in self.relations]

    def arcs(self, first: int, n_words: int) -> ScoredArcs:
        """Return the arcs of a run of whole sentences, with its words numbered from 0."""
        own = slice(*np.searchsorted(self._arcs.word, [first, first + n_words]))
        word, head, relation, chance = self._arcs
        head = np.where(head[own] < 0, head[own], head[own] - first)
        return ScoredArcs(word[own] - first, head, relation[own], chance[own])

    def log_chances(self, first: int, proposed: Arcs, renames: Mapping[str, str]) -> Floats:
        """(C,) return the log-probability of each candidate of the block that starts at `first`."""
        number = {name: at for at, name in enumerate(proposed.relations)}
        names = map(base_relation, rename(self.relations, renames))
        relation = np.array([number.get(name, -1) for name in names], dtype=np.int64)
        arcs = self.arcs(first, proposed.n_words)
        keys = combine(proposed.votes.item, proposed.candidate_head, proposed.candidate_relation)
        order = np.argsort(keys)
        place = lookup(keys[order], combine(arcs.word, arcs.head, relation[arcs.relation]))
        chance = sums(order[place[place >= 0]], arcs.chance[place >= 0], len(keys))
        return np.log(chance + _FLOOR_OF_PROPOSED)


def with_first_words(blocks: Sequence[Parse]) -> list[tuple[int, Parse]]:
    """Return each block with the number of its first word in the whole."""
    firsts = np.cumsum([0, *(block.n_words for block in blocks)]).tolist()
    return list(zip(firsts, blocks, strict=False))


def _heads_from(first: int, block: Parse) -> Ints:
    return np.where(block.head < 0, block.head, block.head + first)


class GrammarEvidence:
    """A word is disputed if the grammar finds another arc likelier than its own."""

    def __init__(self, grammar: Grammar, first: int, treebank: Parse) -> None:
        self._treebank, self._labels = treebank, grammar.labels
        self._token_misc = treebank.token_column(MISC)
        self._arcs = arcs = grammar.arcs(first, treebank.n_words)
        labels, which = treebank.columns[DEPREL].distinct()
        number = {name: at for at, name in enumerate(grammar.relations)}
        relation = np.array([number.get(base_relation(label), -1) for label in labels])[which]
        self._same_relation = arcs.relation == relation[arcs.word]
        # Of a word without a relation, only the head can be disputed.
        unlabelled = treebank.columns[DEPREL].blank[arcs.word]
        self._is_own = (arcs.head == treebank.head[arcs.word]) & (self._same_relation | unlabelled)
        self._own_chance = sums(arcs.word, arcs.chance * self._is_own, treebank.n_words)
        others = np.where(self._is_own, 0, arcs.chance)
        self._rival = first_maximum(arcs.word, others, treebank.n_words)
        rival_chance = np.append(others, 0)[self._rival]
        self._rival[rival_chance == 0] = -1
        lead = np.log((rival_chance + _FLOOR) / (self._own_chance + _FLOOR))
        self.margin: Floats = np.where((lead > 0) & (treebank.head != NO_HEAD), lead, -np.inf)

    def sentences(self, wanted: Sequence[int]) -> list[ReviewSentence]:
        return list(map(self._sentence, wanted))

    def own_and_rival(
        self, word: int, shown: ReviewWord
    ) -> tuple[Candidate | None, Candidate | None]:
        if self._treebank.columns[DEPREL].blank[word]:
            return None, next(iter(shown.candidates), None)
        return None, self._candidate(self._rival[word]) if self._rival[word] >= 0 else None

    def _sentence(self, at: int) -> ReviewSentence:
        treebank = self._treebank
        tokens = slice(*treebank.sentence_tokens[at : at + 2])
        forms, miscs = treebank.token_forms[tokens].strings(), self._token_misc[tokens].strings()
        spaces = ("" if "SpaceAfter=No" in misc else " " for misc in miscs)
        text = "".join(map(str.__add__, forms, spaces)).rstrip()
        words = tuple(map(self._word, range(*treebank.sentences[at : at + 2])))
        return ReviewSentence(at + 1, None, text, 0.0, words)

    def _word(self, word: int) -> ReviewWord:
        arcs = range(*np.searchsorted(self._arcs.word, [word, word + 1]))
        ranked = sorted(arcs, key=lambda at: -self._arcs.chance[at])
        own = [at for at in ranked if self._is_own[at]][:1]
        shown = own + [at for at in ranked if not self._is_own[at]][:_SHOWN_RIVALS]
        candidates = tuple(self._candidate(at) for at in ranked if at in shown)
        form = self._treebank.columns[FORM].at(word).decode() or "_"
        head = candidates[0].head if candidates else 0
        chance = round(float(self._own_chance[word]), DECIMALS)
        return ReviewWord(form, "_", head, "_", chance, candidates)

    def _candidate(self, at: int) -> Candidate:
        treebank = self._treebank
        word, head, relation, chance = (each[at].item() for each in self._arcs)
        first = int(treebank.sentences[treebank.word_sentence[word]])
        written = treebank.columns[DEPREL].at(word).decode()
        label = written if self._same_relation[at] else self._labels[relation]
        return Candidate(
            0 if head == ROOT else head - first + 1, label, round(chance, DECIMALS), ()
        )
