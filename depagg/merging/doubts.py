"""The alternatives to the merged arcs: the confidence table, and the sentences to review."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depagg.arrays import Floats, Ints, offsets
from depagg.columns.comments import sentence_texts
from depagg.conll.parse import DEPREL, FORM, HEAD, ROOT, UPOS
from depagg.conll.spans import Spans, numerals
from depagg.conll.write import write_table
from depagg.io.tables import encode_table
from depagg.merging.assemble import Assembled, decimals, sentence_confidence
from depagg.merging.pipeline import Merged
from depagg.review import Candidate, ReviewSentence, ReviewWord

TABLE_HEADER = (
    b"sentence\tsent_id\tid\tform\thead\tdeprel\tconfidence\t"
    b"runner_up_head\trunner_up_deprel\trunner_up_probability\n"
)
_TABLE_DECIMALS = 4


@dataclass(frozen=True)
class TableRows:
    """A block's rows, still without their sentences' numbers, which depend on earlier blocks."""

    rows: Spans
    sentence: Ints

    def numbered(self, first: int) -> bytes:
        count = self.sentence.max(initial=0) + 1
        numbers = Spans.of(b"%d" % number for number in range(first, first + count))
        return write_table([numbers[self.sentence], self.rows]) if len(self.rows) else b""


def candidate_chances(merged: Merged) -> Floats:
    """(C,) the merged arc has the word's confidence; its rivals share part of what is left."""
    votes, chosen = merged.arcs.votes, merged.decoded.candidate
    own = np.append(merged.probability, 0.0)[chosen]
    room = np.minimum(
        (1 - merged.confidence) / np.maximum(1 - own, 1e-9),
        merged.confidence / np.maximum(own, 1e-9),
    )
    chance: Floats = (
        merged.probability * np.where(chosen >= 0, room, (1 - merged.confidence) / 2)[votes.item]
    )
    chance[chosen[chosen >= 0]] = merged.confidence[chosen >= 0]
    return chance


def _candidate_heads(merged: Merged) -> Ints:
    arcs = merged.arcs
    first_word = arcs.sentences[arcs.word_sentence[arcs.votes.item]]
    return np.where(arcs.candidate_head == ROOT, 0, arcs.candidate_head - first_word + 1)


def _relation_spellings(merged: Merged) -> list[str]:
    spellings = merged.labels.spellings()
    return [spellings[label] for label in merged.labels.bare_label.tolist()]


def table_rows(merged: Merged, assembled: Assembled) -> TableRows:
    arcs, chosen, columns = merged.arcs, merged.decoded.candidate, assembled.treebank.columns
    chance = candidate_chances(merged)
    rivals = chance.copy()
    rivals[chosen[chosen >= 0]] = -1
    runner_up = arcs.votes.best(rivals)
    exists = (runner_up >= 0) & (runner_up != chosen)
    relations = _as_cells(Spans.of(name.encode() for name in _relation_spellings(merged)))
    cells = [
        _as_cells(assembled.comments.sent_id)[arcs.word_sentence],
        numerals(np.arange(arcs.n_words) - arcs.sentences[arcs.word_sentence] + 1),
        _as_cells(columns[FORM - 1]),
        columns[HEAD - 1],
        _as_cells(columns[DEPREL - 1]),
        decimals(merged.confidence, _TABLE_DECIMALS),
        numerals(np.append(_candidate_heads(merged), 0)[runner_up]).only(exists),
        relations[np.append(arcs.candidate_relation, 0)[runner_up]].only(exists),
        decimals(np.append(chance, 0)[runner_up], _TABLE_DECIMALS).only(exists),
    ]
    return TableRows(
        Spans.of(write_table(cells).split(b"\n")[:-1] if arcs.n_words else []), arcs.word_sentence
    )


def _as_cells(strings: Spans) -> Spans:
    """Quoted where a TSV reader needs it, and never a formula."""
    distinct, which = strings.distinct()
    column = encode_table(["header"], ([string] for string in distinct), "tsv")
    return Spans.of(column.split(b"\n")[1:-1])[which]


def least_certain(
    merged: Merged, assembled: Assembled, limit: int, place: Sequence[int]
) -> list[ReviewSentence]:
    """Sentences are numbered within the block; `place` is each parser's among the inputs."""
    arcs, votes, columns = merged.arcs, merged.arcs.votes, assembled.treebank.columns
    sureness = sentence_confidence(merged)
    texts = sentence_texts(
        merged.alignment.panel, merged.alignment.segmentation, assembled.misc.no_space_after
    )
    chance, heads, relations = (
        candidate_chances(merged),
        _candidate_heads(merged),
        _relation_spellings(merged),
    )
    candidates = offsets(np.bincount(votes.item, minlength=votes.n_items))
    supporters, voter = offsets(votes.supporters), np.array(place)[votes.expert]

    def review_word(word: int) -> ReviewWord:
        form, upos, head, deprel = (
            columns[c - 1].at(word).decode() for c in (FORM, UPOS, HEAD, DEPREL)
        )
        options = [
            Candidate(
                int(heads[at]),
                deprel
                if at == merged.decoded.candidate[word]
                else relations[arcs.candidate_relation[at]],
                round(float(chance[at]), _TABLE_DECIMALS),
                tuple(sorted(voter[supporters[at] : supporters[at + 1]].tolist())),
            )
            for at in range(candidates[word], candidates[word + 1])
        ]
        options.sort(key=lambda option: -option.probability)
        confidence = round(float(merged.confidence[word]), _TABLE_DECIMALS)
        return ReviewWord(form or "_", upos or "_", int(head), deprel, confidence, tuple(options))

    return [
        ReviewSentence(
            at + 1,
            assembled.comments.sent_id.at(at).decode() or None,
            texts.at(at).decode(),
            float(sureness[at]),
            tuple(map(review_word, range(*arcs.sentences[at : at + 2]))),
        )
        for at in np.argsort(sureness, kind="stable")[:limit].tolist()
    ]
