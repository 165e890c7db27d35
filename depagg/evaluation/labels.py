"""Labels as a scorer compares them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from depagg.arrays import Bools, Hashes, Ints
from depagg.conll.parse import DEPREL, Parse
from depagg.conll.spans import Spans
from depagg.ud.roles import rename


class ScoredLabels(NamedTuple):
    names: list[str]  # not all different, once subtypes are dropped
    which: Ints  # (N,)

    @classmethod
    def of(cls, parse: Parse, scorer: str, renames: Mapping[str, str]) -> "ScoredLabels":
        names, which = parse.columns[DEPREL].distinct()
        names = rename(names, renames)
        return cls([name.partition(":")[0] for name in names] if scorer == "ud" else names, which)

    def lowered(self) -> "ScoredLabels":
        return ScoredLabels([name.lower() for name in self.names], self.which)

    @property
    def hashes(self) -> Hashes:
        return Spans.of(name.encode() for name in self.names).hashes[self.which]

    def among(self, wanted: frozenset[str]) -> Bools:
        return np.array([name in wanted for name in self.names], dtype=bool)[self.which]


def ignores_case(gold: Parse, scorer: str) -> bool:
    """Return whether to ignore the case of labels: under ud, if the gold has capitals."""
    relations = (label.partition(":")[0] for label, _ in gold.facts.labels)
    return scorer == "ud" and any(relation != relation.lower() for relation in relations)


def is_renamed(parse: Parse, renames: Mapping[str, str]) -> bool:
    """Whether a label map changes some label of this parse."""
    labels = parse.columns[DEPREL].distinct()[0] if renames else []
    return rename(labels, renames) != labels
