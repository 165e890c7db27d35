"""The doubtful sentences of a merge as plain data, and the order in which to check their words."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

# Confidence in percent at which a word stops being doubtful, and at which it is sure.
TIERS = {"unsure": 60, "sure": 90}
# Punctuation is often disputed, but its arcs matter least and teach little of other words.
_PLACES_PER_MARK = 10

RemarkKind = Literal[
    # On a vote that is not counted as the parser wrote it:
    "label",  # the detail is its own label
    "tokens",  # its tokens differ; the detail is its own arc, with the words
    "converted",  # from another scheme; the detail is its own arc, with the words
    # On a missing vote:
    "foreign",  # its scheme cannot be converted; the detail is its own arc
    "outside",  # its head, the detail, is no word of this sentence
    "no_word",  # it cuts the text into other words
    "no_text",  # its file lacks this stretch of the text
    "no_head",  # it has the word, without a usable head
]
# How much of a word's arc a person has given.
Checked = Literal["", "head", "deprel", "both"]


@dataclass(frozen=True)
class Candidate:
    """An arc proposed for a word. `supporters` are positions in the list of inputs."""

    head: int
    deprel: str
    probability: float
    supporters: tuple[int, ...]


@dataclass(frozen=True)
class Remark:
    """How some parsers' own output differs from their votes on a word, or why they have none."""

    kind: RemarkKind
    detail: str
    parsers: tuple[int, ...]


@dataclass(frozen=True)
class GoldArc:
    """A word's arc in the gold, and who has it, as the scorer counts."""

    head: int | None  # None if the gold's head is no word of the merged sentence
    deprel: str
    head_form: str
    is_merged: bool
    parsers: tuple[int, ...]


@dataclass(frozen=True)
class ReviewWord:
    """A merged word. Its arc is among `candidates` unless the tree needed one nobody proposed."""

    form: str
    upos: str
    head: int
    deprel: str
    confidence: float
    candidates: tuple[Candidate, ...]
    priority: float = 0.0  # the higher, the sooner it is asked; never, at 0
    checked: Checked = ""
    remarks: tuple[Remark, ...] = ()
    breaks_before: tuple[int, ...] = ()  # the parsers that start another sentence at this word
    gold: GoldArc | None = None  # only with --gold

    @property
    def is_punctuation(self) -> bool:
        return self.upos == "PUNCT" or not any(map(str.isalnum, self.form))


@dataclass(frozen=True)
class ReviewSentence:
    """`number` counts from 1 through the whole corpus. `confidence` is the expected LAS."""

    number: int
    sent_id: str | None
    text: str
    confidence: float
    words: tuple[ReviewWord, ...]
    conllu: str = ""  # its lines, for the multiword tokens and the other columns
    one_root: bool = True  # a second root would be an error


def words_to_check(
    sentences: Iterable[ReviewSentence], limit: int | None = None
) -> list[tuple[ReviewSentence, int]]:
    """Return the `limit` words to ask about, as sentence and word ID, in the page's order.

    Reading a sentence is most of the work, so its other words follow its best one.
    """
    words = _by_priority(sentences)
    if limit is not None:
        words = _with_little_punctuation(words)[:limit]
    return [word for own in _by_sentence(words) for word in own]


def sentences_to_check(sentences: Iterable[ReviewSentence]) -> list[tuple[ReviewSentence, int]]:
    """Return each sentence that has a word worth checking, with its best word's ID, best first."""
    return [own[0] for own in _by_sentence(_by_priority(sentences))]


def _by_priority(sentences: Iterable[ReviewSentence]) -> list[tuple[ReviewSentence, int]]:
    """Return the words worth checking, as sentence and word ID, the highest priority first."""
    words = [
        (-word.priority, sentence.number, word_id, sentence)
        for sentence in sentences
        for word_id, word in enumerate(sentence.words, 1)
        if word.priority > 0
    ]
    return [(sentence, word_id) for *_, word_id, sentence in sorted(words, key=lambda w: w[:3])]


def _with_little_punctuation(
    words: Sequence[tuple[ReviewSentence, int]],
) -> list[tuple[ReviewSentence, int]]:
    """Return the words with punctuation held back to one place in ten, while others are left."""
    ordered: list[tuple[ReviewSentence, int]] = []
    waiting: deque[tuple[ReviewSentence, int]] = deque()
    marks = 0
    for sentence, word_id in words:
        line = waiting if sentence.words[word_id - 1].is_punctuation else ordered
        line.append((sentence, word_id))
        if waiting and _PLACES_PER_MARK * (marks + 1) <= len(ordered) + 1:
            ordered.append(waiting.popleft())
            marks += 1
    return [*ordered, *waiting]


def _by_sentence(
    words: Iterable[tuple[ReviewSentence, int]],
) -> Iterator[list[tuple[ReviewSentence, int]]]:
    groups: dict[int, list[tuple[ReviewSentence, int]]] = {}
    for word in words:
        groups.setdefault(word[0].number, []).append(word)
    return iter(groups.values())


def shortlist(sentences: Iterable[ReviewSentence], limit: int) -> list[ReviewSentence]:
    """Return the sentences to keep of a corpus so far.

    The first `limit` are its least certain sentences; the others hold a word worth checking.
    """
    ranked = _least_certain_first(sentences)
    asked = {sentence.number for sentence, _ in _by_priority(ranked)[:limit]}
    return ranked[:limit] + [sentence for sentence in ranked[limit:] if sentence.number in asked]


@dataclass(frozen=True)
class Cutoffs:
    """What a later sentence must pass to enter a shortlist: either of these."""

    confidence: float = math.inf  # its own is lower
    priority: float = 0.0  # one of its words has a higher

    @classmethod
    def of(cls, sentences: Sequence[ReviewSentence], limit: int) -> "Cutoffs":
        if not 0 < limit <= len(sentences):
            return cls()
        confidence = sorted(sentence.confidence for sentence in sentences)[limit - 1]
        priorities = (word.priority for sentence in sentences for word in sentence.words)
        return cls(confidence, heapq.nlargest(limit, priorities)[-1])


def doubtful_sentences(sentences: Iterable[ReviewSentence], limit: int) -> list[ReviewSentence]:
    """Return the page's `limit` sentences, least certain first.

    They hold the `limit` words of highest priority; any room left goes to the least certain.
    A page of release 0.2.0 stored its answers under a hash of this choice, so it must stay.
    """
    ranked = _least_certain_first(sentences)
    asked = {sentence.number for sentence, _ in _by_priority(ranked)[:limit]}
    chosen = sorted(ranked, key=lambda sentence: sentence.number not in asked)[:limit]
    return _least_certain_first(chosen)


def _least_certain_first(sentences: Iterable[ReviewSentence]) -> list[ReviewSentence]:
    return sorted(sentences, key=lambda sentence: (sentence.confidence, sentence.number))
