"""What a merge did, in counts that add up across blocks and shards."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

from depagg.corpus.mismatches import Mismatches
from depagg.evaluation.counts import Totals
from depagg.merging.changes import CheckTally
from depagg.merging.valid import RuleTally
from depagg.report.fingerprint import Fingerprint
from depagg.report.review import ReviewSentence, shortlist

HISTOGRAM_BINS = 20
SCORED_MERGES = ("merge", "vote")  # the first systems in `Tally.scores`


@dataclass
class FileTally:
    voted: int = 0  # merged words that it has an arc for
    lacking: int = 0  # tokens of the merged text
    unplaced: int = 0  # its words that are not in the merged text
    first_unplaced: str = ""
    stops_at: str = ""  # where it ends before the text does
    doubled: int = 0  # sentences that it has twice
    first_doubled: str = ""
    moved: int = 0  # places where its order departs from the merged one
    repairs: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)


@dataclass
class Tally:
    """Numbers and counters add up, a flag stays set, and the first text stands as an example."""

    files: list[FileTally]  # the inputs, then the segmentation
    words: int = 0
    sentences: int = 0
    candidates: int = 0
    unvoted: int = 0  # words that no parser has an arc for
    not_trees: int = 0  # sentences
    dropped_comments: int = 0
    respelt: int = 0  # words to which a person gave another case, accent or kind of quote
    first_respelt: str = ""
    own_columns_lost: bool = False  # a person gave what CoNLL-X has no column for
    is_too_wide: bool = False  # the output of --valid has a person's extra columns
    unchecked_words: int = 0  # those whose head or relation is the merge's
    unchecked_kept: int = 0  # of those, the ones that the output has with their arcs
    confidence_millionths: int = 0  # summed over the unchecked words; integers add up exactly
    histogram: Counter[int] = field(default_factory=Counter)  # words, by bin of confidence
    rejected_sentences: int = 0
    rejected_words: int = 0
    blanked_words: int = 0  # in the kept sentences
    kept_confidence_millionths: int = 0  # likewise unchecked
    checked: CheckTally = field(default_factory=CheckTally)
    rules: RuleTally = field(default_factory=RuleTally)
    conllu: bool = False
    without_second_arcs: int = 0  # sentences, for whose sake the others lost their DEPS or PHEAD
    shards: int = 0
    skipped_shards: int = 0
    stale_shards: list[str] = field(default_factory=list)
    edited_shards: list[str] = field(default_factory=list)  # where their copies are
    scores: Totals = field(default_factory=Counter)
    review: list[ReviewSentence] = field(default_factory=list)
    text: Fingerprint = field(default_factory=Fingerprint)  # only if sentences are reviewed
    shard_texts: list[Fingerprint] = field(default_factory=list)

    def add(self, later: "Tally", review_limit: int) -> None:
        self.review += [replace(s, number=s.number + self.sentences) for s in later.review]
        self.review = shortlist(self.review, review_limit)
        self.text += later.text
        self.files = self.files or [FileTally() for _ in later.files]
        _add_counts(self, later)
        _add_counts(self.checked, later.checked)
        _add_counts(self.rules, later.rules)
        for total, part in zip(self.files, later.files, strict=True):
            _add_counts(total, part)

    def add_mismatches(self, mismatches: Sequence[Mismatches]) -> None:
        """Add the whole sentences that were left out or reordered, and so are in no block."""
        for file, found in zip(self.files, mismatches, strict=True):
            file.unplaced += found.left_out
            file.first_unplaced = found.first_left_out or file.first_unplaced
            file.doubled, file.first_doubled = found.doubled, found.first_doubled
            file.moved = found.moved
            file.stops_at = "" if found.is_complete else file.stops_at


def _add_counts(total: Any, part: Any) -> None:
    """Add `part`'s flags, texts and counts to `total`. Any other field is left to the caller."""
    for name, value in vars(part).items():
        if isinstance(value, bool | str):
            setattr(total, name, getattr(total, name) or value)
        elif isinstance(value, int | Counter):
            setattr(total, name, getattr(total, name) + value)


def to_json(value: Any) -> Any:
    """Return a tally, or a part of one, as data that JSON can hold."""
    if is_dataclass(value):
        return {name: to_json(getattr(value, name)) for name in _field_types(type(value))}
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    return list(value.items()) if isinstance(value, Counter) else value


def from_json(kind: Any, saved: Any) -> Any:
    """Undo `to_json`. A field that is missing, as in an older version's record, is a KeyError."""
    outer, inner = get_origin(kind), get_args(kind)
    if outer is Counter:
        return Counter({tuple(key) if isinstance(key, list) else key: n for key, n in saved})
    if outer in (list, tuple):
        return outer(from_json(inner[0], each) for each in saved)
    if inner and saved is not None:  # X | None
        return from_json(inner[0], saved)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: from_json(t, saved[name]) for name, t in _field_types(kind).items()})
    return saved


_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)
