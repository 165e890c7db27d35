"""Which parser is best on this text, without gold."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from depagg.api.choices import FitChoices, check_needed
from depagg.api.evaluate import score_sources, scoring_of
from depagg.api.fitting import fit_inputs, model_of
from depagg.api.inputs import OpenInputs
from depagg.api.parsers import ParserRating
from depagg.corpus.sources import Input, Inputs, source_of
from depagg.fitting.specialities import accuracy_by_class
from depagg.io.inputs import Readable
from depagg.options import Progress, Reading
from depagg.scoring.scores import Evaluation


@dataclass(frozen=True)
class Ranking:
    parsers: tuple[ParserRating, ...]  # best first
    sample_words: int
    labelled_sentences: int
    scores: Evaluation | None  # with gold, in the order of the inputs
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        return {
            "parsers": [parser.to_dict() for parser in self.parsers],
            "sample_words": self.sample_words,
            "labelled_sentences": self.labelled_sentences,
            "scores": self.scores.to_dict() if self.scores else None,
            "warnings": list(self.warnings),
        }


def rank(
    inputs: Inputs,
    *,
    by: str | Sequence[str] = (),
    label_map: Readable | Mapping[str, str] | None = None,
    scheme: Input | None = None,
    labelled: Input | None = None,
    segmentation: Input | None = None,
    gold: Input | None = None,
    scorer: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> Ranking:
    """Rate the parsers. `gold` adds their true LAS, and never changes the estimates."""
    reading = Reading(format, encoding, skip_invalid)
    choices = FitChoices(label_map=label_map, labelled=labelled, scheme=scheme)
    check_needed("--scorer", scorer, "--gold FILE", gold)
    scoring = scoring_of(scorer, by)
    opened = OpenInputs(inputs, segmentation, reading, [*choices.files, gold])
    truth = None if gold is None else source_of(gold, "gold", reading)
    with ExitStack() as cleanup:
        if labelled is not None or gold is not None:
            opened.keep_for_rereading(cleanup)
        fit = fit_inputs(opened, choices, progress)
        scores = score_sources(truth, opened.voters, scoring, 0, progress) if truth else None
    model = model_of(opened, fit)
    classed = {each: accuracy_by_class(fit.sample, fit.model, each) for each in scoring.by}
    parsers = [
        replace(
            parser,
            las=scores.systems[at].las if scores else None,
            by={each: estimates[fit.order.index(at)] for each, estimates in classed.items()},
        )
        for at, parser in enumerate(model.parsers)
    ]
    # Equal estimates are put in the order of their content, and copies after their original.
    parsers.sort(key=lambda p: (-p.accuracy, fit.model.names.index(p.copy_of or p.name)))
    warnings = dict.fromkeys([*model.warnings, *(scores.warnings if scores else ())])
    return Ranking(
        tuple(parsers),
        fit.model.sample_words,
        fit.model.labelled_sentences,
        scores,
        tuple(warnings),
    )
