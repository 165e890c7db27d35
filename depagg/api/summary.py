"""From a merge's tally to the result that users get."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.parsers import rate_parsers, scheme_warnings
from depagg.api.result import MergeResult
from depagg.corpus.shards import unscored_shards
from depagg.errors import count
from depagg.merging.block import Job
from depagg.merging.counting import HISTOGRAM_BINS
from depagg.merging.run import SCORED_MERGES, Gold
from depagg.merging.tally import Tally
from depagg.merging.warnings import by_file, merge_warnings
from depagg.scoring.scores import evaluation


def summarise(
    job: Job, opened: OpenInputs, tally: Tally, gold: Gold | None, earlier_warnings: Sequence[str]
) -> MergeResult:
    """The result, still without the merged text."""
    counts, files = tally.counts, [source.file for source in opened.voters]
    words = max(counts["words",], 1)
    warnings = list(earlier_warnings)
    warnings += merge_warnings(tally, files, opened.given.file if opened.given else None)
    warnings += scheme_warnings(files, by_file(tally, "label", len(files)))
    if stale := counts["stale_shards",]:
        warnings.append(
            f"the output still holds {count(stale, 'shard')} of an earlier run that the inputs "
            f"lack, such as {tally.examples['stale_shards',]}"
        )
    scores = None
    if gold:
        totals = Counter({key[1:]: value for key, value in counts.items() if key[0] == "score"})
        scores = evaluation(totals, gold.source.file, [*SCORED_MERGES, *files], (), 0)
        warnings += [line for line in scores.warnings if line not in warnings]
        warnings += unscored_shards(gold.source, opened.shards)
    rated = rate_parsers(job.model, job.order, files)
    parsers = tuple(
        replace(
            parser,
            voted=100 * counts["voted", at] / words,
            las=scores.systems[len(SCORED_MERGES) + at].las if scores else None,
        )
        for at, parser in enumerate(rated)
    )
    own = np.argsort(job.order)
    return MergeResult(
        model=Model(job.model, rated, (), opened.paths),
        parsers=parsers,
        agreement=tuple(map(tuple, (100 * job.model.agreement[np.ix_(own, own)]).tolist())),
        format="conllu" if counts["conllu",] else "conllx",
        n_words=counts["words",],
        n_sentences=counts["sentences",],
        candidates_per_word=counts["candidates",] / words,
        confidence=counts["confidence_millionths",] / 1e6 / words,
        confidence_histogram=tuple(counts["histogram", step] for step in range(HISTOGRAM_BINS)),
        non_trees=counts["not_trees",],
        rejected_sentences=counts["rejected_sentences",],
        rejected_words=counts["rejected_words",],
        shards=counts["shards",],
        skipped_shards=counts["skipped_shards",],
        scores=scores,
        review=tuple(tally.review),
        warnings=tuple(warnings),
        _merged=None,
        _inputs=opened.paths,
    )
