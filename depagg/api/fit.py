"""`fit`, and the model as users hold it."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import asdict, dataclass
from typing import Any

from depagg._version import __version__
from depagg.api.base import Result, takes
from depagg.api.ratings import BuiltinRating, ParserRating, rate_builtin, rate_parsers, verdict_of
from depagg.conll.outputs import write_whole
from depagg.conll.overwriting import refuse_clashes
from depagg.conll.sources import check_readable
from depagg.corpus.fitting import fit_without_merge, sample_warnings
from depagg.corpus.inputs import OpenInputs
from depagg.errors import count
from depagg.merging.changes import CheckTally
from depagg.merging.model import Fitted
from depagg.merging.model_file import encode_model, read_model
from depagg.options import FitTextKeywords, Inputs, Options, Readable, Writable
from depagg.report.summaries import fit_summary

_SHOWN_CHANGES = 40


@dataclass(frozen=True)
class LearntChange:
    """One kind of change, against the merge without annotation."""

    column: str  # HEAD, DEPREL, UPOS, FEATS, LEMMA, or FORM for tokens
    old: str  # for HEAD, the relation to the old head
    new: str
    words: int


@dataclass(frozen=True)
class LearningReport:
    """What was learnt from annotation."""

    annotated_words: int
    treebank_words: int
    encoder: str | None
    expected_gain: float | None  # in LAS, by cross-validation; None with only a treebank
    changes: tuple[LearntChange, ...] = ()  # the commonest first; only from `merge`
    changed_words: int = 0  # unchecked words with any change, listed or not

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"changes": [asdict(change) for change in self.changes]}


def learning_report(model: Fitted, tally: CheckTally) -> LearningReport | None:
    """None if nothing was learnt. `tally` has what it changed in a merge."""
    learner = model.learner
    if learner is None:
        return None
    commonest = sorted(tally.learnt.items(), key=lambda pair: (-pair[1], pair[0]))[:_SHOWN_CHANGES]
    return LearningReport(
        annotated_words=learner.annotated_words,
        treebank_words=learner.treebank_words,
        encoder=learner.encoder.name if learner.encoder else None,
        expected_gain=learner.expected_gain,
        changes=tuple(LearntChange(*change, words) for change, words in commonest),
        changed_words=tally.learnt_words,
    )


@dataclass(frozen=True, eq=False)
class Model(Result):
    """A fitted model. Pass it to `merge`, or `save` it."""

    _fitted: Fitted
    parsers: tuple[ParserRating, ...]
    warnings: tuple[str, ...] = ()
    _inputs: tuple[object, ...] = ()  # which `save` may not overwrite
    checked_words: int = 0  # of the corrections that it learnt from; not saved

    @classmethod
    def load(cls, source: Readable) -> Model:
        """Read a model that `save` or `depagg fit` wrote, with any release."""
        check_readable(source, "the model", "a depagg.Model")
        fitted = read_model(source)
        return cls(fitted, rate_parsers(fitted, range(len(fitted.names)), fitted.parser_names))

    @property
    def builtin(self) -> BuiltinRating | None:
        """The built-in parser's rating, if the model uses it."""
        return rate_builtin(self._fitted)

    def save(self, target: Writable) -> None:
        """Write the model as JSON."""
        refuse_clashes([target], self._inputs)
        write_whole(target, encode_model(self._fitted))

    def __repr__(self) -> str:
        parsers = count(len(self.parsers), "parser")
        words = count(self._fitted.sample_words, "word")
        return f"<Model: {self._fitted.method}, for {parsers}, fitted on {words}>"

    def to_dict(self) -> dict[str, Any]:
        fitted, aggregator = self._fitted, self._fitted.aggregator
        alpha = getattr(aggregator, "alpha", ())  # one for each type of arc, if the method has it
        learnt = learning_report(fitted, CheckTally())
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
            "learnt": learnt.to_dict() if learnt else None,
            "parsers": [parser.to_dict() for parser in self.parsers],
            "builtin": self.builtin.to_dict() if self.builtin else None,
            "verdict": asdict(verdict_of(fitted, self.parsers)),
            "warnings": list(self.warnings),
        }

    _summary = staticmethod(fit_summary)


@dataclass(frozen=True)
class _FitCall(FitTextKeywords):
    inputs: Inputs | Readable = ()


@takes(_FitCall)
def fit(inputs: Inputs, options: Options) -> Model:
    """Fit a model on a sample of the inputs, to apply it many times with `merge`.

    Args:
        inputs: One or more parses of one text, as for `merge`; or a text, as for `parse`. Without
            any, the model is for text that has no parser, and learns from the annotation alone.
    """
    from depagg.corpus.parsing import parsed_texts, text_among

    is_empty = isinstance(inputs, list | tuple) and not inputs
    text = None if is_empty else text_among(inputs, options)
    with ExitStack() as cleanup:
        if text is None and not is_empty:
            opened = cleanup.enter_context(OpenInputs(inputs, options))
        else:
            opened = cleanup.enter_context(parsed_texts(text, None, options))
        options = opened.options
        opened.accept_words()
        fitting = fit_without_merge(opened, options)
        warnings = sample_warnings(opened, fitting)
    parsers = rate_parsers(fitting.model, fitting.order, opened.files)
    checked_words = fitting.found.n_checked if fitting.found else 0
    return Model(fitting.model, parsers, tuple(warnings), opened.paths, checked_words)
