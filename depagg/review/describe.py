"""A block's doubtful sentences, with every candidate arc, as the plain data of `depagg.review`."""

from collections.abc import Sequence

import numpy as np

from depagg.arcs.labels import NO_LABEL
from depagg.arrays import offsets
from depagg.columns.comments import sentence_texts
from depagg.conll.parse import DEPREL, FORM, HEAD, UPOS
from depagg.conll.write import write
from depagg.merging.assemble import Assembled, sentence_confidence
from depagg.merging.pipeline import Merged
from depagg.review.asking import Asking
from depagg.review.doubts import candidate_chances, candidate_heads, relation_spellings
from depagg.review.priority import in_part, priorities
from depagg.review.remarks import Remarks
from depagg.review.sentences import Candidate, Checked, Cutoffs, ReviewSentence, ReviewWord
from depagg.ud.labels import base_relation

_DECIMALS = 6
_BY_WORD = Asking()
_CHECKED: tuple[Checked, ...] = ("", "head", "deprel", "both")


def block_shortlist(
    merged: Merged, limit: int, cutoffs: Cutoffs, asking: Asking = _BY_WORD
) -> list[int]:
    """Return the sentences that may be among the `limit` least certain, or hold the best words.

    Without the `cutoffs` that earlier blocks set, describing them would take as long as merging.
    """
    priority, confidence = priorities(merged, asking), sentence_confidence(merged)
    confidence = np.where(in_part(merged, asking), confidence, np.inf)
    words, least_certain = (
        np.argsort(key, kind="stable")[:limit] for key in (-priority, confidence)
    )
    asked = merged.arcs.word_sentence[words[priority[words] > cutoffs.priority]]
    least_certain = least_certain[confidence[least_certain] < cutoffs.confidence]
    return sorted({*least_certain.tolist(), *asked.tolist()})


def review_sentences(
    merged: Merged,
    assembled: Assembled,
    wanted: Sequence[int],
    order: Sequence[int],
    asking: Asking = _BY_WORD,
) -> list[ReviewSentence]:
    """`wanted` counts the block's sentences from 0. `order` lists the inputs as the model does."""
    alignment, bounds = merged.alignment, merged.arcs.sentences
    texts = sentence_texts(alignment.panel, alignment.segmentation, assembled.misc.no_space_after)
    lines, confidence = write(assembled.treebank), sentence_confidence(merged)
    words = _Words(merged, assembled, order, asking)
    return [
        ReviewSentence(
            at + 1,
            assembled.comments.sent_id.at(at).decode() or None,
            texts.at(at).decode(),
            float(confidence[at]),
            words.between(*bounds[at : at + 2].tolist()),
            lines.at(at).decode(),
            merged.one_root,
        )
        for at in wanted
    ]


class _Words:
    """The block's arrays as lists, which are quicker to read an item at a time."""

    def __init__(
        self, merged: Merged, assembled: Assembled, order: Sequence[int], asking: Asking
    ) -> None:
        votes, columns = merged.arcs.votes, assembled.treebank.columns
        self.merged, self.order = merged, order
        self.cells = [columns[column - 1] for column in (FORM, UPOS, HEAD, DEPREL)]
        self.confidence = np.round(merged.confidence, _DECIMALS).tolist()
        self.priority = priorities(merged, asking).tolist()
        self.checked = (merged.checked_head + 2 * merged.checked_label).tolist()
        self.chosen = merged.decoded.candidate.tolist()
        self.candidates = offsets(np.bincount(votes.item, minlength=votes.n_items)).tolist()
        self.chance = np.round(candidate_chances(merged), _DECIMALS).tolist()
        self.head = candidate_heads(merged).tolist()
        self.relation = merged.arcs.candidate_relation.tolist()
        self.supporters = offsets(votes.supporters).tolist()
        self.bare_labels = relation_spellings(merged)
        self.remarks = Remarks(merged.alignment, order, columns[DEPREL - 1])

    def between(self, first: int, stop: int) -> tuple[ReviewWord, ...]:
        rows = zip(*(column[first:stop].strings() for column in self.cells), strict=True)
        return tuple(self._word(word, *row) for word, row in enumerate(rows, first))

    def _word(self, word: int, form: str, upos: str, head: str, deprel: str) -> ReviewWord:
        candidates, experts = [], self.merged.arcs.votes.expert
        counted_as: dict[int, str] = {}
        for at in range(self.candidates[word], self.candidates[word + 1]):
            voters = experts[self.supporters[at] : self.supporters[at + 1]].tolist()
            label = self._label(word, at, voters, deprel)
            counted_as |= dict.fromkeys(voters, label)
            places = tuple(sorted(self.order[voter] for voter in voters))
            candidates.append(Candidate(self.head[at], label, self.chance[at], places))
        return ReviewWord(
            form or "_",
            upos or "_",
            int(head),
            deprel,
            self.confidence[word],
            tuple(sorted(candidates, key=lambda candidate: -candidate.probability)),
            self.priority[word],
            _CHECKED[self.checked[word]],
            self.remarks.on(word, deprel, counted_as),
            self.remarks.breaks_before(word),
        )

    def _label(self, word: int, candidate: int, voters: list[int], merged_label: str) -> str:
        """A rival has the subtype that most of its parsers wrote, ready to be taken as it is."""
        labels, relation = self.merged.labels, self.relation[candidate]
        name = labels.relations[relation]
        if candidate == self.chosen[word] and base_relation(merged_label) == name:
            return merged_label
        own = labels.label(self.merged.alignment.arc[voters, word]).tolist()
        written = sorted(self.merged.spellings[label] for label in own if label != NO_LABEL)
        fitting = [label for label in written if base_relation(label) == name]
        return max(fitting, key=fitting.count, default=self.bare_labels[int(relation)])
