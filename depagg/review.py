"""The doubtful sentences of a merge, with every candidate arc, as plain data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Candidate:
    """An arc that some parser proposed. `supporters` are places in the list of parsers."""

    head: int
    deprel: str
    probability: float
    supporters: tuple[int, ...]


@dataclass(frozen=True)
class ReviewWord:
    """A merged word. Its arc is among `candidates` unless the tree needed one nobody proposed."""

    form: str
    upos: str
    head: int
    deprel: str
    confidence: float
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True)
class ReviewSentence:
    """A merged sentence. `number` counts from 1, and `confidence` is its expected LAS, 0 to 1."""

    number: int
    sent_id: str | None
    text: str
    confidence: float
    words: tuple[ReviewWord, ...]
