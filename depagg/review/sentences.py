"""The doubtful sentences of a merge as plain data, and the order in which to check their words."""

import heapq
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

# Confidence in percent at which a word stops being doubtful, and at which it is sure.
TIERS = {"unsure": 60, "sure": 90}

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
    """The `limit` words most worth checking, as sentence and word ID, in the page's order.

    Reading a sentence is most of the work, so its other words follow its best one.
    """
    words = [
        (-word.priority, sentence.number, word_id, sentence)
        for sentence in sentences
        for word_id, word in enumerate(sentence.words, 1)
        if word.priority > 0
    ]
    by_sentence: dict[int, list[tuple[ReviewSentence, int]]] = {}
    for _, number, word_id, sentence in sorted(words, key=lambda word: word[:3])[:limit]:
        by_sentence.setdefault(number, []).append((sentence, word_id))
    return [word for own in by_sentence.values() for word in own]


def shortlist(sentences: Iterable[ReviewSentence], limit: int) -> list[ReviewSentence]:
    """What to keep of a corpus so far.

    The first `limit` are its least certain sentences; the others hold a word worth checking.
    """
    ranked = _least_certain_first(sentences)
    asked = {sentence.number for sentence, _ in words_to_check(ranked, limit)}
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
    """The page's `limit` sentences, least certain first.

    They hold the `limit` words most worth checking; any room left goes to the least certain.
    """
    ranked = _least_certain_first(sentences)
    asked = {sentence.number for sentence, _ in words_to_check(ranked, limit)}
    chosen = sorted(ranked, key=lambda sentence: sentence.number not in asked)[:limit]
    return _least_certain_first(chosen)


def _least_certain_first(sentences: Iterable[ReviewSentence]) -> list[ReviewSentence]:
    return sorted(sentences, key=lambda sentence: (sentence.confidence, sentence.number))
