"""Score parses against gold."""

from collections.abc import Sequence
from dataclasses import replace

from depagg.api.choices import check_count
from depagg.corpus.shards import counterparts, lacking_shards, shards_of, unscored_shards
from depagg.corpus.sources import Input, Inputs, Source, refuse_double_stdin, source_of, sources_of
from depagg.errors import DepaggError
from depagg.options import BREAKDOWNS, SCORERS, Progress, Reading, check_choice
from depagg.scoring.corpus import Scoring, Totals, count_corpus
from depagg.scoring.scores import Evaluation, evaluation


def evaluate(
    gold: Input,
    systems: Input | Inputs,
    *,
    scorer: str | None = None,
    by: str | Sequence[str] = (),
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """Score one system, or a list of them, against gold.

    Each is a path, an open file, a list of `conllu.TokenList` or the result of `merge`.
    """
    reading = Reading(format, encoding, skip_invalid)
    check_count("--seed", seed, 0, 2**63)
    scoring = scoring_of(scorer, by)
    truth, sources = source_of(gold, "gold", reading), sources_of(systems, reading)
    if not sources:
        raise DepaggError("there is nothing to score", "Give at least one parse.")
    refuse_double_stdin(source.origin for source in (truth, *sources))
    return score_sources(truth, sources, scoring, seed, progress)


def scoring_of(scorer: str | None, by: str | Sequence[str]) -> Scoring:
    check_choice("scorer", scorer, SCORERS)
    breakdowns = tuple(dict.fromkeys([by] if isinstance(by, str) else by or ()))
    for breakdown in breakdowns:
        check_choice("breakdown", breakdown, BREAKDOWNS)
    return Scoring(scorer, breakdowns)


def score_sources(
    gold: Source,
    sources: Sequence[Source],
    scoring: Scoring,
    seed: int,
    progress: Progress | None,
) -> Evaluation:
    shards, totals = shards_of(sources, len(sources)), Totals()
    for shard, truth in zip(shards, counterparts(gold, shards), strict=True):
        totals.update(count_corpus(truth, shard.corpus.sources, scoring, progress))
    scores = evaluation(totals, gold.file, [source.file for source in sources], scoring.by, seed)
    gaps = *lacking_shards(sources, shards), *unscored_shards(gold, shards)
    return replace(scores, warnings=(*gaps, *scores.warnings))
