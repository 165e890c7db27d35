"""Score parses against gold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from depagg.api.choices import FitChoices, check_count
from depagg.corpus.roles import convert_to_ud
from depagg.corpus.shards import counterparts, lacking_shards, shards_of, unscored_shards
from depagg.corpus.sources import Input, Inputs, Source, refuse_double_stdin, source_of, sources_of
from depagg.errors import DepaggError
from depagg.evaluation.corpus import Scoring, Totals, count_corpus
from depagg.evaluation.official import REASONS
from depagg.evaluation.scores import Evaluation, evaluation
from depagg.io.inputs import Readable
from depagg.options import BREAKDOWNS, SCORERS, Progress, Reading, check_choice


def evaluate(
    gold: Input,
    systems: Input | Inputs,
    *,
    scorer: str | None = None,
    by: str | Sequence[str] = (),
    confusions: bool = False,
    label_map: Readable | Mapping[str, str] | None = None,
    convert: bool = False,
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> Evaluation:
    """Score one system, or a list of them, against gold.

    Each is a path, an open file, a list of `conllu.TokenList` or the result of `merge`.
    `by` breaks LAS down by "label", "length" or "root", and `confusions` says what the errors are
    made of. `label_map` renames the systems' labels, and `convert` turns spaCy's English trees
    into UD. `seed` is for the permutation test.
    """
    reading = Reading(format, encoding, skip_invalid)
    check_count("--seed", seed, 0, 2**63)
    truth, sources = source_of(gold, "gold", reading), sources_of(systems, reading)
    if not sources:
        raise DepaggError("there is nothing to score", "Give at least one parse.")
    refuse_double_stdin([label_map, *(source.origin for source in (truth, *sources))])
    renames = FitChoices(label_map=label_map).recipe(sources, encoding).label_map
    scoring = replace(scoring_of(scorer, by), label_map=renames, confusions=confusions)
    warnings = convert_to_ud(sources) if convert else []
    scores = score_sources(truth, sources, scoring, seed, progress)
    if renames and not any(REASONS["renamed"] in s.unofficial_because for s in scores.systems):
        warnings.append("the label map renames no label; each of its lines is old, then new")
    return replace(scores, warnings=(*warnings, *scores.warnings))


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
