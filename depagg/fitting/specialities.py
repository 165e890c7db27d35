"""Who is good at what, judged without gold."""

import numpy as np

from depagg.align.panel import Panel
from depagg.arrays import sums
from depagg.evaluation.counts import classes
from depagg.fitted.model import Fitted
from depagg.merging.pipeline import MergeOptions, merge_panel


def accuracy_by_class(panel: Panel, model: Fitted, breakdown: str) -> list[dict[str, float]]:
    """For each parser, in percent, how often its arc is that of the parsers outside its family.

    Words are classed by their merged arcs. Labels come commonest first.
    """
    merged = merge_panel(panel, model, MergeOptions())
    votes, families, decoded = merged.arcs.votes, model.families, merged.decoded
    names, which = classes(breakdown, decoded.head, merged.arcs.relations, decoded.relation)
    size = np.bincount(which, minlength=len(names))
    shown = np.argsort(-size, kind="stable") if breakdown == "label" else np.arange(len(names))
    # A little of every voice, for when the heavy parsers are all in the judged family.
    weight = families.weight.mean(axis=1) + 0.1 * families.share / families.share.sum()
    estimates = []
    for parser, family in enumerate(families.family):
        judges = families.family != family
        if not judges.any():
            judges = np.arange(len(weight)) != parser
        verdict = np.append(votes.category, -2)[votes.best(votes.support(weight * judges))]
        hits = sums(which, merged.arcs.table[parser] == verdict, len(names))
        estimates.append({names[at]: 100 * float(hits[at] / size[at]) for at in shown if size[at]})
    return estimates
