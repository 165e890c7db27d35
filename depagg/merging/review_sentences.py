"""A block's doubtful sentences, with every candidate arc, as the plain data of `depagg.review`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.columns.comments import sentence_texts
from depagg.conll.parse import DEPREL, FORM, HEAD, UPOS
from depagg.conll.ud import base_relation
from depagg.conll.write import write
from depagg.merging.assemble import Assembled, sentence_confidence
from depagg.merging.doubts import candidate_chances, candidate_heads, relation_spellings
from depagg.merging.pipeline import Merged
from depagg.merging.priority import priorities
from depagg.merging.review_remarks import Remarks
from depagg.review import Candidate, Checked, ReviewSentence, ReviewWord

_DECIMALS = 6
_CHECKED: tuple[Checked, ...] = ("", "head", "deprel", "both")


def block_shortlist(
    merged: Merged, assembled: Assembled, limit: int, order: Sequence[int]
) -> list[ReviewSentence]:
    """The `limit` least certain sentences, and those with the `limit` words most worth checking."""
    priority = priorities(merged)
    words = np.argsort(-priority, kind="stable")[:limit]
    least_certain = np.argsort(sentence_confidence(merged), kind="stable")[:limit]
    wanted = np.union1d(least_certain, merged.arcs.word_sentence[words[priority[words] > 0]])
    return review_sentences(merged, assembled, wanted.tolist(), order)


def review_sentences(
    merged: Merged, assembled: Assembled, wanted: Sequence[int], order: Sequence[int]
) -> list[ReviewSentence]:
    """`wanted` counts the block's sentences from 0. `order` lists the inputs as the model does."""
    alignment, bounds = merged.alignment, merged.arcs.sentences
    texts = sentence_texts(alignment.panel, alignment.segmentation, assembled.misc.no_space_after)
    lines, confidence = write(assembled.treebank), sentence_confidence(merged)
    words = _Words(merged, assembled, order)
    return [
        ReviewSentence(
            at + 1,
            assembled.comments.sent_id.at(at).decode() or None,
            texts.at(at).decode(),
            float(confidence[at]),
            tuple(map(words.at, range(*bounds[at : at + 2]))),
            lines.at(at).decode(),
            merged.one_root,
        )
        for at in wanted
    ]


class _Words:
    def __init__(self, merged: Merged, assembled: Assembled, order: Sequence[int]) -> None:
        votes = merged.arcs.votes
        self.merged, self.columns, self.order = merged, assembled.treebank.columns, order
        self.chance, self.head = candidate_chances(merged), candidate_heads(merged)
        self.priority = priorities(merged)
        self.checked = merged.checked_head + 2 * merged.checked_label
        self.relations, self.labels = relation_spellings(merged), merged.spellings
        self.candidates = offsets(np.bincount(votes.item, minlength=votes.n_items))
        self.supporters = offsets(votes.supporters)
        self.remarks = Remarks(merged.alignment, order)

    def at(self, word: int) -> ReviewWord:
        form, upos, head, deprel = (
            self.columns[column - 1].at(word).decode() for column in (FORM, UPOS, HEAD, DEPREL)
        )
        candidates = []
        counted_as: dict[int, str] = {}
        for at in range(self.candidates[word], self.candidates[word + 1]):
            voters = self.merged.arcs.votes.expert[self.supporters[at] : self.supporters[at + 1]]
            label = self._label(word, at, voters, deprel)
            counted_as |= dict.fromkeys(voters.tolist(), label)
            places = tuple(sorted(self.order[voter] for voter in voters.tolist()))
            chance = round(float(self.chance[at]), _DECIMALS)
            candidates.append(Candidate(int(self.head[at]), label, chance, places))
        return ReviewWord(
            form or "_",
            upos or "_",
            int(head),
            deprel,
            round(float(self.merged.confidence[word]), _DECIMALS),
            tuple(sorted(candidates, key=lambda candidate: -candidate.probability)),
            float(self.priority[word]),
            _CHECKED[self.checked[word]],
            self.remarks.on(word, counted_as),
            self.remarks.breaks_before(word),
        )

    def _label(self, word: int, candidate: int, voters: Ints, merged_label: str) -> str:
        """A rival has the subtype that most of its parsers wrote, ready to be taken as it is."""
        labels, relation = self.merged.labels, int(self.merged.arcs.candidate_relation[candidate])
        is_chosen = candidate == self.merged.decoded.candidate[word]
        if is_chosen and base_relation(merged_label) == labels.relations[relation]:
            return merged_label
        arcs = self.merged.alignment.arc[voters, word]
        written = Counter[int](labels.label(arcs[labels.relation(arcs) == relation]).tolist())
        if not written:
            return self.relations[relation]
        commonest: int = max(sorted(written), key=written.__getitem__)
        return self.labels[commonest]
