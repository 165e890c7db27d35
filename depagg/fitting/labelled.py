"""Find a few gold sentences by their text, and see how the parsers do on them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.passages import Layout, common_text
from depagg.align.placement import Placement
from depagg.align.reference import Reference
from depagg.align.segmentation import segment
from depagg.align.text import Text, normal_text
from depagg.align.words import Alignment, align_words
from depagg.annotations.place import take_best
from depagg.annotations.search import Finder, Place
from depagg.arcs.labels import NO_LABEL, Labels
from depagg.arrays import Bools, Floats, any_in_runs, offsets, owners
from depagg.columns.tags import VOTED_COLUMNS, column_votes
from depagg.conll.dialects import Dialect
from depagg.conll.parse import NO_HEAD, Parse
from depagg.conll.read import Piece, read_piece
from depagg.evaluation.calibration import written_confidence

# A shorter sentence must be a whole sentence in some input: "Yes." is found inside many.
_DISTINCTIVE_CHARS = 24
# Of a file's characters. Two parts of one treebank share less than 1%.
_MOST_BY_CHANCE = 0.05
_FEWEST_LONG_MATCHES = 3
ARCS, WORDS = 0, 1
COLUMNS = slice(2, None)


class GoldSentence(NamedTuple):
    chars: str
    rows: bytes


@dataclass(frozen=True)
class Observed:
    """Right answers and chances, each (6, K): for arcs, for words, and for the voted columns."""

    hits: Floats
    trials: Floats

    def __add__(self, other: "Observed") -> "Observed":
        return Observed(self.hits + other.hits, self.trials + other.trials)


def gold_sentences(parses: Iterable[Parse]) -> list[GoldSentence]:
    """Return the sentences that have arcs, in an order that does not depend on the file's."""
    sentences = set()
    for parse in parses:
        text, first = normal_text(parse), parse.sentence_tokens.tolist()
        edges = np.append(0, parse.cells[-1, parse.sentences[1:] - 1]).tolist()
        for at in np.unique(parse.word_sentence[parse.head != NO_HEAD]).tolist():
            rows = parse.buffer[edges[at] : edges[at + 1] + 1].tobytes()
            sentences.add((text.between(first[at], first[at + 1]), rows))
    return [GoldSentence(*each) for each in sorted(sentences, key=lambda s: (-len(s[0]), s))]


def without_chance_matches(
    matched: Sequence[GoldSentence], sought: Sequence[GoldSentence]
) -> Sequence[GoldSentence]:
    """Return the matches, less those that two unrelated texts would share.

    Such matches are few, and much shorter than the usual sentence: "Thanks." or a date.
    """
    lengths = [len(sentence.chars) for sentence in sought]
    if sum(len(sentence.chars) for sentence in matched) >= _MOST_BY_CHANCE * sum(lengths):
        return matched
    usual = float(np.median(lengths))
    long = [sentence for sentence in matched if len(sentence.chars) >= usual]
    if len(long) < _FEWEST_LONG_MATCHES:
        return []
    # Half of a true part of the file would be long.
    return matched if 3 * len(long) >= len(matched) else long


def locate(
    parses: Sequence[Parse], sought: Sequence[GoldSentence], layout: Layout | None = None
) -> tuple[Alignment, list[GoldSentence]] | None:
    """Align parses with the gold sentences that their text holds, which are returned too."""
    texts = [normal_text(parse) for parse in parses]
    reference = common_text(texts, layout, parses, is_given=False)
    found = _occurrences(reference, parses, sought)
    if not found:
        return None
    gold = read_piece(Piece("labelled", Dialect(), b"".join(each.rows for _, each in found)))
    shift = (
        np.array([at for at, _ in found]) - offsets(np.array([len(s.chars) for _, s in found]))[:-1]
    )
    text: Text = normal_text(gold)
    shift = shift[owners(gold.sentence_tokens)]
    placement = Placement(
        text.bounds[:-1] + shift, text.bounds[1:] + shift, np.ones(len(shift), bool)
    )
    reference = replace(reference, placements=[*reference.placements, placement])
    panel, unused = Panel([*parses, gold], reference, len(parses)), np.zeros(0)
    return align_words(panel, segment(panel, unused, unused)), [each for _, each in found]


def _occurrences(
    reference: Reference, parses: Sequence[Parse], sought: Sequence[GoldSentence]
) -> list[tuple[int, GoldSentence]]:
    """Give each sentence the free place at whose edges most parsers break, in the text's order."""
    breaks = np.zeros(reference.size + 1, dtype=np.int64)
    for parse, placement in zip(parses, reference.placements, strict=True):
        edges = (
            placement.start[parse.sentence_tokens[:-1]],
            placement.end[parse.sentence_tokens[1:] - 1],
        )
        breaks[np.setdiff1d(np.concatenate(edges), [-1])] += 1
    places: defaultdict[str, list[Place]] = defaultdict(list)
    for at, chars in Finder(sentence.chars for sentence in sought).occurrences(reference.chars):
        low, high = sorted(breaks[[at, at + len(chars)]].tolist())
        if low or len(chars) >= _DISTINCTIVE_CHARS:
            # The worse edge decides, and then the better.
            places[chars].append(Place(at, at + len(chars), low * (len(parses) + 1) + high))
    taken: list[Place] = []
    return sorted(
        (p.start, each) for each in sought for p in take_best(places[each.chars], 1, taken)
    )


def observe(alignment: Alignment, labels: Labels) -> Observed:
    """Count each parser's right answers against the gold, which is the alignment's last file."""
    has_word, has_arc = alignment.same[:-1] >= 0, alignment.head[:-1] != NO_HEAD
    # A parser's words are on trial in the sentences that it has at all.
    segmentation = alignment.segmentation
    present = any_in_runs(has_word, segmentation.sentences)[:, segmentation.word_sentence]
    trials = [has_arc & alignment.exact[:-1] & (alignment.head[-1] != NO_HEAD), present]
    hits = [_right(alignment, labels), has_word]
    for column in VOTED_COLUMNS:
        values, keys, voting = column_votes(alignment, column)
        gold = values[alignment.same[-1]]
        trials.append(voting & ~gold.blank.all())
        hits.append(values.vocabulary_hashes[keys] == gold.hashes)
    return Observed(np.sum(np.array(hits) & trials, axis=2) * 1.0, np.sum(trials, axis=2) * 1.0)


def judge_confidence(alignment: Alignment, labels: Labels) -> tuple[Floats, Bools]:
    """Return the confidence of one parse's words in the gold sentences, and which are right."""
    parse, placement = alignment.panel.parses[0], alignment.panel.reference.placements[0]
    segmentation, same = alignment.segmentation, alignment.same[0]
    start = placement.start[parse.word_token]
    token = np.searchsorted(segmentation.start, start, "right") - 1
    judged = (token >= 0) & (start < segmentation.end[token])
    # The confidence is in head and relation together, so half an arc cannot judge it.
    partial = (alignment.head[-1] == NO_HEAD) | (labels.label(alignment.arc[-1]) == NO_LABEL)
    judged[same[(same >= 0) & partial]] = False
    judged &= ~partial[segmentation.tokens[:-1][token]] | np.isin(np.arange(len(judged)), same)
    right = np.zeros(parse.n_words, dtype=bool)
    right[same[_right(alignment, labels)[0]]] = True
    return written_confidence(parse)[judged], right[judged]


def _right(alignment: Alignment, labels: Labels) -> Bools:
    relation = labels.relation(alignment.arc)
    same_relation = (relation[:-1] == relation[-1]) | (relation[-1] == NO_LABEL)
    same_arc = (alignment.head[:-1] == alignment.head[-1]) & same_relation
    right: Bools = same_arc & alignment.exact[:-1] & (alignment.head[-1] != NO_HEAD)
    return right
