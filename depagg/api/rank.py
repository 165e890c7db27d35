"""Which parser is best on this text, without gold."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

from depagg.api.choices import FitChoices, check_needed
from depagg.api.corrections import Corrections, listed, refuse_as_parsers
from depagg.api.evaluate import score_sources, scoring_of
from depagg.api.fitting import fit_inputs, model_of
from depagg.api.inputs import OpenInputs
from depagg.api.parsers import ParserRating
from depagg.api.verdict import Verdict, verdict_of
from depagg.corpus.blocks import Corpus, read_panel
from depagg.corpus.sources import Input, Inputs, source_of
from depagg.errors import count, quote
from depagg.evaluation.agreement import Agreement, AgreementCounts
from depagg.evaluation.counts import Scoring
from depagg.evaluation.scores import Evaluation
from depagg.fitting.fit import SampleFit
from depagg.fitting.specialities import accuracy_by_class
from depagg.io.inputs import Readable
from depagg.merging.pipeline import MergeOptions, merge_panel
from depagg.options import Progress, Reading


@dataclass(frozen=True)
class Ranking:
    parsers: tuple[ParserRating, ...]  # best first
    sample_words: int
    labelled_sentences: int
    scores: Evaluation | None  # with gold, in the order of the inputs
    warnings: tuple[str, ...]
    agreement: Agreement | None = None  # if asked for
    checked_words: int = 0  # in the corrections
    verdict: Verdict | None = None

    def __repr__(self) -> str:
        return (
            f"<Ranking: {count(len(self.parsers), 'parser')}, first {quote(self.parsers[0].name)}>"
        )

    def _repr_html_(self) -> str:
        from depagg.report.notebook import as_html

        return as_html("rank", self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        return {
            "parsers": [parser.to_dict() for parser in self.parsers],
            "verdict": self.verdict and asdict(self.verdict),
            "sample_words": self.sample_words,
            "labelled_sentences": self.labelled_sentences,
            "checked_words": self.checked_words,
            "scores": self.scores.to_dict() if self.scores else None,
            "agreement": asdict(self.agreement) if self.agreement else None,
            "warnings": list(self.warnings),
        }


def rank(
    inputs: Inputs,
    *,
    method: str | None = None,
    by: str | Sequence[str] = (),
    agreement: bool = False,
    label_map: Readable | Mapping[str, str] | None = None,
    scheme: Input | None = None,
    labelled: Input | None = None,
    corrections: Corrections | None = None,
    treebank: Corrections | None = None,
    encoder: "str | os.PathLike[str] | None" = None,
    segmentation: Input | None = None,
    keep_all: bool = False,
    gold: Input | None = None,
    scorer: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> Ranking:
    """Rate the parsers, as `merge` would with the same arguments.

    `gold` adds their true LAS, and never changes the estimates. `by` rates them by "label",
    "length" or "root" too. `agreement` adds each pair's agreement, and Krippendorff's alpha.
    """
    reading = Reading(format, encoding, skip_invalid)
    choices = FitChoices(
        method=method,
        label_map=label_map,
        labelled=labelled,
        scheme=scheme,
        corrections=listed(corrections),
        treebanks=listed(treebank),
        encoder=encoder,
    )
    check_needed("--scorer", scorer, "--gold FILE or --agreement", agreement or gold)
    scoring = scoring_of(scorer, by)
    opened = OpenInputs(inputs, segmentation, reading, [*choices.files, gold], keep_all)
    truth = None if gold is None else source_of(gold, "gold", reading)
    with ExitStack() as cleanup:
        if choices.rereads or gold is not None or agreement:
            opened.keep_for_rereading(cleanup)
        refuse_as_parsers(opened.voters)
        fit = fit_inputs(opened, choices, progress)
        scoring = replace(scoring, label_map=fit.model.label_map)
        agreed = _agreement(opened, fit, scoring, progress) if agreement else None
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
        agreed,
        model.checked_words,
        verdict_of(fit.model, parsers),
    )


def _agreement(
    opened: OpenInputs, fit: SampleFit, scoring: Scoring, progress: Progress | None
) -> Agreement:
    """On the whole text, where the ratings need only a sample."""
    counts = AgreementCounts(len(fit.order), scoring)
    # A sentence that only two of many annotators have still shows how those two agree.
    given = opened.given is not None
    corpora = (Corpus(shard.corpus.sources, given, keep_all=not given) for shard in opened.shards)
    for done, block in enumerate(chain.from_iterable(corpora), 1):
        panel = read_panel(block.reordered(fit.order), len(fit.order))
        counts.add(merge_panel(panel, fit.model, MergeOptions(trees=False)).alignment)
        if progress:
            progress("comparing", done, None)
    return counts.result([source.file for source in opened.voters], fit.order)
