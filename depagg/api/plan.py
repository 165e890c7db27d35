"""All that is settled before the first block is merged: the model, and where corrections lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from depagg.align.panel import Panel
from depagg.annotations.plan import ShardChecks
from depagg.api.choices import FitChoices
from depagg.api.corrections import read_all, refuse_as_parsers
from depagg.api.fitting import fit_inputs
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.schemes import restore_schemes
from depagg.corpus.shards import lacking_shards
from depagg.fitted.model import Fitted
from depagg.fitting.locate import MergedCorpus, find_sentences
from depagg.io.inputs import Readable
from depagg.merging.pipeline import MergeOptions
from depagg.merging.scored import Scored
from depagg.options import Progress
from depagg.parallel.workers import usable_cores
from depagg.running.run import Workers


@dataclass(frozen=True)
class Plan:
    model: Fitted
    order: list[int]  # the inputs, in the model's order
    warnings: list[str]
    checks: Sequence[ShardChecks]
    whole: Panel | Scored | None = None  # the corpus's only block, if the fit has read or scored it
    uncorrected: Fitted | None = None  # with corrections: the model without them


def plan_merge(
    opened: OpenInputs,
    choices: FitChoices,
    model: Model | Readable | None,
    settings: MergeOptions,
    workers: Workers,
    progress: Progress | None,
) -> Plan:
    refuse_as_parsers(opened.voters)
    no_checks = [ShardChecks()] * len(opened.shards)
    if model is None:
        fit = fit_inputs(opened, choices, progress, settings, workers)
        whole: Panel | Scored | None = fit.sample if fit.is_whole else None
        if fit.scored and not fit.model.learner and settings.scores_as_default(fit.sample):
            whole = fit.scored
        plan = Plan(fit.model, fit.order, fit.warnings, no_checks, whole)
        if fit.found and choices.corrections:
            return replace(plan, checks=fit.found.corrections, uncorrected=fit.uncorrected)
        return plan
    fitted = (model if isinstance(model, Model) else Model.load(model))._fitted
    order = opened.order_in(fitted)
    warnings = restore_schemes(opened, fitted, order) + lacking_shards(opened.voters, opened.shards)
    if not choices.corrections:
        return Plan(fitted, order, warnings, no_checks)
    corrections, remarks = read_all(choices.corrections, opened.reading.encoding)
    corpus = MergedCorpus(opened.shards, fitted, order, settings.reordered(order), workers)
    found = find_sentences(corpus, corrections, (), progress)
    warnings += remarks + found.warnings
    return Plan(fitted, order, warnings, found.corrections, uncorrected=fitted)
