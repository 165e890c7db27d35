"""`rank`: which parser is best on this text, without gold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from depagg.api.base import Result, takes
from depagg.api.evaluate import Evaluation
from depagg.api.ratings import (
    BuiltinRating,
    ParserRating,
    Verdict,
    rate_builtin,
    rate_parsers,
    verdict_of,
)
from depagg.corpus.fitting import SampleFit, fit_without_merge, sample_warnings
from depagg.corpus.inputs import OpenInputs
from depagg.corpus.scoring import agreement_of, score_systems
from depagg.errors import count, quote
from depagg.evaluation.agreement import AnnotatorAgreement
from depagg.merging.fit import accuracy_by_class
from depagg.options import Inputs, Options, RankKeywords
from depagg.report.summaries import rank_summary


@dataclass(frozen=True)
class Ranking(Result):
    """The parsers' ratings, best first."""

    parsers: tuple[ParserRating, ...]
    sample_words: int
    labelled_sentences: int
    scores: Evaluation | None  # with gold, in the order of the inputs
    warnings: tuple[str, ...]
    agreement: AnnotatorAgreement | None  # if asked for
    checked_words: int  # in the corrections
    verdict: Verdict
    builtin: BuiltinRating | None

    def __repr__(self) -> str:
        size, first = count(len(self.parsers), "parser"), quote(self.parsers[0].name)
        return f"<Ranking: {size}, first {first}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "parsers": [parser.to_dict() for parser in self.parsers],
            "builtin": self.builtin.to_dict() if self.builtin else None,
            "verdict": asdict(self.verdict),
            "sample_words": self.sample_words,
            "labelled_sentences": self.labelled_sentences,
            "checked_words": self.checked_words,
            "scores": self.scores.to_dict() if self.scores else None,
            "agreement": asdict(self.agreement) if self.agreement else None,
            "warnings": list(self.warnings),
        }

    _summary = staticmethod(rank_summary)


@dataclass(frozen=True)
class _RankCall(RankKeywords):
    inputs: Inputs


@takes(_RankCall)
def rank(inputs: Inputs, options: Options) -> Ranking:
    """Rate the parsers, as `merge` would with the same arguments.

    Args:
        inputs: One or more parses of one text, as for `merge`.
    """
    with OpenInputs(inputs, options) as opened:
        fit = fit_without_merge(opened, options)
        options = replace(options, renames=fit.model.label_map)
        agreement = agreement_of(opened, fit, options) if options.agreement else None
        scores = None
        if options.gold is not None:
            scores = Evaluation.of(score_systems(options.gold, opened.voters, options))
        warnings = sample_warnings(opened, fit) + list(scores.warnings if scores else ())
    parsers = _best_first(fit, opened.files, scores, options)
    return Ranking(
        parsers=parsers,
        sample_words=fit.model.sample_words,
        labelled_sentences=fit.model.labelled_sentences,
        scores=scores,
        warnings=tuple(dict.fromkeys(warnings)),
        agreement=agreement,
        checked_words=fit.found.n_checked if fit.found else 0,
        verdict=verdict_of(fit.model, parsers),
        builtin=rate_builtin(fit.model),
    )


def _best_first(
    fit: SampleFit, files: Sequence[str], scores: Evaluation | None, options: Options
) -> tuple[ParserRating, ...]:
    """The ratings, with the true LAS and the breakdowns if those were asked for."""
    estimates = {by: accuracy_by_class(fit.sample, fit.model, by) for by in options.breakdowns}
    parsers = []
    for place, parser in enumerate(rate_parsers(fit.model, fit.order, files)):
        own = {by: each[fit.order.index(place)] for by, each in estimates.items()}
        parsers.append(replace(parser, las=scores.systems[place].las if scores else None, by=own))
    # Equal estimates are put in the order of their content, and copies after their original.
    parsers.sort(key=lambda p: (-p.accuracy, fit.model.names.index(p.copy_of or p.name)))
    return tuple(parsers)
