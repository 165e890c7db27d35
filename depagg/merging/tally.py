"""What a merge did, in counts that add up across blocks and shards."""

from collections import Counter
from dataclasses import astuple, dataclass, field, replace
from typing import Any

from depagg.review import Candidate, ReviewSentence, ReviewWord

Key = tuple[str | int, ...]


@dataclass
class Tally:
    counts: Counter[Key] = field(default_factory=Counter)
    # The first instance of something worth a warning, in words.
    examples: dict[Key, str] = field(default_factory=dict)
    review: list[ReviewSentence] = field(default_factory=list)

    def add(self, later: "Tally", review_limit: int) -> None:
        before = self.counts["sentences",]
        self.review += [replace(each, number=each.number + before) for each in later.review]
        self.review.sort(key=lambda each: (each.confidence, each.number))
        del self.review[review_limit:]
        self.counts.update(later.counts)
        self.examples = later.examples | self.examples

    def to_json(self) -> dict[str, Any]:
        return {
            "counts": list(self.counts.items()),
            "examples": list(self.examples.items()),
            "review": [astuple(sentence) for sentence in self.review],
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Tally":
        return cls(
            Counter({tuple(key): value for key, value in saved["counts"]}),
            {tuple(key): value for key, value in saved["examples"]},
            list(map(_sentence, saved["review"])),
        )


def _word(fields: list[Any]) -> ReviewWord:
    form, upos, head, deprel, confidence, candidates = fields
    options = (Candidate(to, label, chance, tuple(by)) for to, label, chance, by in candidates)
    return ReviewWord(form, upos, head, deprel, confidence, tuple(options))


def _sentence(fields: list[Any]) -> ReviewSentence:
    number, sent_id, text, confidence, words = fields
    return ReviewSentence(number, sent_id, text, confidence, tuple(map(_word, words)))
