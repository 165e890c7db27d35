"""A fitted model, as users hold it."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from depagg._version import __version__
from depagg.api.learnt import LearningReport
from depagg.api.parsers import ParserRating, rate_parsers
from depagg.api.verdict import verdict_of
from depagg.corpus.sources import check_readable
from depagg.errors import count
from depagg.fitted.model import Fitted
from depagg.fitted.store import encode_model, read_model
from depagg.io.inputs import Readable
from depagg.io.outputs import Writable, write_whole
from depagg.io.overwriting import refuse_overwriting


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model. Pass it to `merge`, or `save` it."""

    _fitted: Fitted = field(repr=False)
    parsers: tuple[ParserRating, ...]
    warnings: tuple[str, ...] = ()
    _inputs: tuple[object, ...] = field(default=(), repr=False)
    checked_words: int = 0  # of the corrections that it learnt from; not saved

    @classmethod
    def load(cls, source: Readable) -> "Model":
        check_readable(source, "the model", "a depagg.Model")
        fitted = read_model(source)
        return cls(fitted, rate_parsers(fitted, range(len(fitted.names)), fitted.names))

    def save(self, target: Writable) -> None:
        refuse_overwriting([target], self._inputs)
        write_whole(target, encode_model(self._fitted))

    def __repr__(self) -> str:
        parsers = count(len(self.parsers), "parser")
        words = count(self._fitted.sample_words, "word")
        return f"<Model: {self._fitted.method}, for {parsers}, fitted on {words}>"

    def _repr_html_(self) -> str:
        from depagg.report.notebook import as_html

        return as_html("fit", self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The summary, as `--json` gives it."""
        fitted, aggregator = self._fitted, self._fitted.aggregator
        alpha = getattr(aggregator, "alpha", ())
        learnt = LearningReport.of(fitted.learner, Counter())
        return {
            "version": __version__,
            "method": fitted.method,
            "types": fitted.arc_types.scheme,
            "alpha": dict(zip(fitted.arc_types.names, map(float, alpha), strict=False)),
            "iterations": aggregator.iterations,
            "converged": aggregator.converged,
            "sample_words": fitted.sample_words,
            "labelled_sentences": fitted.labelled_sentences,
            "checked_words": self.checked_words,
            "learnt": learnt and learnt.to_dict(),
            "parsers": [parser.to_dict() for parser in self.parsers],
            "verdict": asdict(verdict_of(fitted, self.parsers)),
            "warnings": list(self.warnings),
        }
