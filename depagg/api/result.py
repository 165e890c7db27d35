"""What `merge` returns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from depagg.api.corrections import CorrectionReport
from depagg.api.learnt import LearningReport
from depagg.api.model import Model
from depagg.api.parsers import ParserRating
from depagg.api.verdict import verdict_of
from depagg.errors import DepaggError, count
from depagg.evaluation.scores import Evaluation
from depagg.io.inputs import read_chunks
from depagg.io.outputs import Writable, write_whole
from depagg.io.overwriting import refuse_overwriting
from depagg.review.sentences import ReviewSentence
from depagg.running.records import BlockWords, WordRecord, word_records

if TYPE_CHECKING:
    from conllu import TokenList


@dataclass(frozen=True, eq=False)
class MergeResult:
    """The merged sentences and the report on them. Iterating gives `conllu.TokenList`s."""

    model: Model = field(repr=False)
    parsers: tuple[ParserRating, ...] = field(repr=False)  # in the order of the inputs
    agreement: tuple[tuple[float, ...], ...] = field(repr=False)  # percent, in that order
    format: str  # "conllu" or "conllx"
    n_words: int  # the rejected ones too
    n_sentences: int
    candidates_per_word: float
    confidence: float  # the expected LAS, from 0 to 1
    confidence_histogram: tuple[int, ...] = field(repr=False)  # words in 20 equal bins
    non_trees: int  # sentences; only word-by-word decoding leaves any
    rejected_sentences: int
    rejected_words: int
    shards: int  # 0 unless the inputs are folders
    skipped_shards: int
    scores: Evaluation | None = field(repr=False)  # of the merge, the vote, then each parser
    review: tuple[ReviewSentence, ...] = field(repr=False)  # the least certain first
    warnings: tuple[str, ...]
    # The text itself, or the file that it went to.
    _merged: bytes | str | None = field(repr=False)
    _inputs: tuple[object, ...] = field(repr=False)
    # The page's sentences: those with the words most worth checking.
    _doubtful: tuple[ReviewSentence, ...] = field(default=(), repr=False)
    _words: tuple[BlockWords, ...] = field(default=(), repr=False)
    corrections: CorrectionReport | None = None
    blanked_words: int = 0  # in the kept sentences, written without their arcs
    kept_confidence: float | None = None  # the expected LAS of the kept words, from 0 to 1
    kept_las: float | None = None  # with gold and a filter: the percentage of them that is right
    invalid_sentences: int | None = None  # those that break a universal rule; None if not UD
    mended_arcs: int = 0  # by `valid`
    mended_tags: int = 0
    learnt: LearningReport | None = None  # with annotation, under the default method

    @property
    def kept_words(self) -> int:
        """How many words the output has with their arcs."""
        return self.n_words - self.rejected_words - self.blanked_words

    @property
    def text(self) -> str:
        """The merged file's content."""
        return self.as_bytes().decode()

    @property
    def sentences(self) -> "list[TokenList]":
        from depagg.conll.tokenlists import token_lists

        return token_lists(self.text)

    @cached_property
    def words(self) -> list[WordRecord]:
        """A dict for each word, as `pandas.DataFrame` takes them. Filters leave none out."""
        if sum(len(block.forms) for block in self._words) < self.n_words:
            hint = "Call merge() without `output`, or read its `confidence_table`."
            raise DepaggError(
                "the words of shards, or of a long text, are not kept in memory", hint
            )
        return list(word_records(self._words, [parser.name for parser in self.parsers]))

    def __iter__(self) -> "Iterator[TokenList]":
        return iter(self.sentences)

    def write(self, target: Writable) -> None:
        """Write the merged sentences, compressed if the name ends in .gz, .bz2 or .xz."""
        refuse_overwriting([target], self._inputs)
        write_whole(target, self.as_bytes())

    def __repr__(self) -> str:
        sizes = f"{count(self.n_words, 'word')} in {count(self.n_sentences, 'sentence')}"
        parsers = count(len(self.parsers), "parser")
        return f"<MergeResult: {sizes} from {parsers}, expected LAS {100 * self.confidence:.1f}>"

    def _repr_html_(self) -> str:
        from depagg.report.notebook import as_html

        return as_html("merge", self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        scores = self.scores.to_dict() if self.scores else None
        return self.model.to_dict() | {
            "format": self.format,
            "words": self.n_words,
            "sentences": self.n_sentences,
            "candidates_per_word": self.candidates_per_word,
            "confidence": self.confidence,
            "confidence_histogram": list(self.confidence_histogram),
            "non_trees": self.non_trees,
            "invalid_sentences": self.invalid_sentences,
            "mended_arcs": self.mended_arcs,
            "mended_tags": self.mended_tags,
            "kept_sentences": self.n_sentences - self.rejected_sentences,
            "kept_words": self.kept_words,
            "kept_share": self.kept_words / max(self.n_words, 1),
            "kept_confidence": self.kept_confidence,
            "kept_las": self.kept_las,
            "blanked_words": self.blanked_words,
            "rejected_sentences": self.rejected_sentences,
            "rejected_words": self.rejected_words,
            "corrections": self.corrections and asdict(self.corrections),
            "learnt": self.learnt and self.learnt.to_dict(),
            "shards": self.shards,
            "skipped_shards": self.skipped_shards,
            "parsers": [parser.to_dict() for parser in self.parsers],
            "verdict": asdict(verdict_of(self.model._fitted, self.parsers)),
            "agreement": [list(row) for row in self.agreement],
            "scores": scores,
            "calibration": scores["systems"][0]["calibration"] if scores else None,
            "warnings": list(self.warnings),
        }

    def as_bytes(self) -> bytes:
        """The merged file's content, in UTF-8."""
        if self._merged is None:
            hint = "Read them from there, or call merge() without `output`."
            raise DepaggError("the merged sentences went to a stream or a folder", hint)
        return (
            self._merged if isinstance(self._merged, bytes) else b"".join(read_chunks(self._merged))
        )
