"""Doubtful sentences as plain data: which to keep, in what order to ask, and the review file."""

import heapq
import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from depagg.annotation.history import shown_line
from depagg.conll.reviewed import UNREAD, checksum_line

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
    """An arc proposed for a word. `supporters` are positions in the inputs, then `builtin`."""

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
    is_merged: bool  # the merge has it
    parsers: tuple[int, ...]  # the places of the inputs that have it


@dataclass(frozen=True)
class LostWord:
    """A word of the gold that the merge lacks, since it cut the text otherwise."""

    form: str
    arc: GoldArc
    parsers: tuple[int, ...]  # the places of the inputs that have the word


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
    is_tag_checked: bool = False  # a person gave its UPOS
    # Only with --gold.
    gold: GoldArc | None = None
    is_miscut: bool = False  # the gold has this text, but not as this word
    lost: tuple[LostWord, ...] = ()  # those that start here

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
    conllu: str  # its lines, for the multiword tokens and the other columns
    one_root: bool = True  # a second root would be an error


class Question(NamedTuple):
    """A word to ask about."""

    sentence: ReviewSentence
    word_id: int

    @property
    def word(self) -> ReviewWord:
        return self.sentence.words[self.word_id - 1]


def words_to_check(sentences: Iterable[ReviewSentence], limit: int | None = None) -> list[Question]:
    """Return the `limit` words to ask about, in the page's order.

    Reading a sentence is most of the work, so its other words follow the first that is asked.
    """
    questions = _by_priority(sentences)
    if limit is not None:
        questions = _with_little_punctuation(questions)[:limit]
    return [question for group in _by_sentence(questions) for question in group]


def sentences_to_check(sentences: Iterable[ReviewSentence]) -> list[Question]:
    """Return the word of highest priority in each sentence that has any, the highest first."""
    return [group[0] for group in _by_sentence(_by_priority(sentences))]


def _by_priority(sentences: Iterable[ReviewSentence]) -> list[Question]:
    """Return the words worth checking, the highest priority first."""
    questions = [
        Question(sentence, word_id)
        for sentence in sorted(sentences, key=lambda sentence: sentence.number)
        for word_id, word in enumerate(sentence.words, 1)
        if word.priority > 0
    ]
    return sorted(questions, key=lambda question: -question.word.priority)


def _with_little_punctuation(questions: Sequence[Question]) -> list[Question]:
    """Hold punctuation back to one place in ten, while other words are left."""
    ordered: list[Question] = []
    waiting: deque[Question] = deque()
    n_marks = 0
    for question in questions:
        if question.word.is_punctuation:
            waiting.append(question)
        else:
            ordered.append(question)
        if waiting and _PLACES_PER_MARK * (n_marks + 1) <= len(ordered) + 1:
            ordered.append(waiting.popleft())
            n_marks += 1
    return [*ordered, *waiting]


def _by_sentence(questions: Iterable[Question]) -> Iterable[list[Question]]:
    groups: dict[int, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.sentence.number, []).append(question)
    return groups.values()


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
        """Return the cutoffs of a shortlist. Until it is full, they let anything pass."""
        if not 0 < limit <= len(sentences):
            return cls()
        confidence = sorted(sentence.confidence for sentence in sentences)[limit - 1]
        priorities = (word.priority for sentence in sentences for word in sentence.words)
        return cls(confidence, heapq.nlargest(limit, priorities)[-1])


def doubtful_sentences(sentences: Iterable[ReviewSentence], limit: int) -> list[ReviewSentence]:
    """Return the page's `limit` sentences, least certain first.

    They hold the `limit` words of highest priority; any room left goes to the least certain.
    Browsers keep answers under a hash of this choice, so a change loses those from 0.2.0's pages.
    """
    ranked = _least_certain_first(sentences)
    asked = {sentence.number for sentence, _ in _by_priority(ranked)[:limit]}
    chosen = sorted(ranked, key=lambda sentence: sentence.number not in asked)[:limit]
    return _least_certain_first(chosen)


def _least_certain_first(sentences: Iterable[ReviewSentence]) -> list[ReviewSentence]:
    return sorted(sentences, key=lambda sentence: (sentence.confidence, sentence.number))


def review_file(sentences: Sequence[ReviewSentence]) -> bytes:
    """Return the sentences that have a word worth checking as CoNLL-U, in the page's order."""
    asked = [sentence for sentence, _ in sentences_to_check(sentences)]
    names = [sentence.sent_id or str(sentence.number) for sentence in asked]
    uses = Counter(names)
    written = []
    for sentence, name in zip(asked, names, strict=True):
        # Other comments, such as `newdoc`, would be false of sentences out of their order.
        rows = rows_of(sentence)
        lines = [shown_line([row for row in rows if row[0].isdecimal()])]
        lines += [f"# sentence_number = {sentence.number}", UNREAD, f"# text = {sentence.text}"]
        for *cells, misc in rows:
            if cells[0].isdecimal():
                misc = _with_doubt(misc, sentence.words[int(cells[0]) - 1])
            lines.append("\t".join([*cells, misc]))
        # Each shard may count its sentences from 1, but a valid file has no ID twice.
        sent_id = name if uses[name] == 1 else f"{name}@{sentence.number}"
        written += [f"# sent_id = {sent_id}", checksum_line(lines), *lines, ""]
    return "".join(f"{line}\n" for line in written).encode()


def rows_of(sentence: ReviewSentence) -> list[list[str]]:
    """Return the ten cells of each word and multiword token, without the empty nodes."""
    rows = [line.split("\t") for line in sentence.conllu.split("\n") if line[:1].isdecimal()]
    return [row for row in rows if "." not in row[0]]


def _with_doubt(misc: str, word: ReviewWord) -> str:
    """Return a word's MISC, with its doubt and its rival arcs if it is worth checking."""
    if not word.priority:
        return misc
    entries = [] if misc == "_" else [misc]
    entries.append(f"Doubt={1 - word.confidence:.2f}")
    rivals = [
        f"{arc.head}:{arc.deprel.replace('|', '/')}:{arc.probability:.2f}"
        for arc in word.candidates
        if (arc.head, arc.deprel) != (word.head, word.deprel)
    ]
    if rivals:
        entries.append(f"Rivals={','.join(rivals)}")
    return "|".join(entries)
