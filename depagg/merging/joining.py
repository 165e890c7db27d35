"""Join the built-in parser's opinion with a merge's, by networks trained on other languages."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from depagg.arrays import Floats, first_maximum, on_grid, softmax
from depagg.conll.column import FEATS, UPOS
from depagg.learning.analysis import Analysis
from depagg.learning.opinion import Opinion
from depagg.merging.comparison import Comparison, as_words, liking_of
from depagg.merging.conventions import Conventions
from depagg.merging.networks import read_weights

SHIPPED = Path(__file__).with_name("joining.json")
CELL_NETWORKS = {UPOS: "tags", FEATS: "feats"}
# The networks may misjudge a whole text. So the merge is overruled only by what they find this many
# times as likely: a close call gains little if they are right, and loses much if they are not.
_ODDS_TO_OVERRULE = {"alone": 1.0, "one": 2.5, "several": 4 / 3}
_SLIGHT_LEAD = 0.05


@dataclass(frozen=True, eq=False)
class Joining:
    """What a sample of the text shows of the built-in parser beside the others."""

    conventions: Conventions
    liking: Floats  # (K,) the mean chance that it gives each parser's arcs
    overall: Mapping[str, float]  # features of the whole text
    accuracy: float = 0.0  # the built-in parser's expected LAS, for reports

    @classmethod
    def fit(cls, merge: Analysis, opinion: Opinion) -> "Joining":
        """Compare the two on a sample. The merge's relations include all of the opinion's."""
        conventions = Conventions.of(merge, as_words(merge, opinion))
        joining = cls(conventions, liking_of(merge, opinion), {})
        return replace(joining, overall=Comparison(joining, merge, opinion).overall())

    def joined(self, merge: Analysis, opinion: Opinion) -> Analysis:
        """Return a merge's analysis with the arcs, tags and features of both sides weighed anew."""
        networks = read_weights(SHIPPED).networks
        comparison = Comparison(self, merge, opinion)
        arcs = comparison.arcs
        scores = networks[comparison.arc_network](comparison.of_arcs())
        margin = np.log(_ODDS_TO_OVERRULE[comparison.arc_network])
        best = scores[first_maximum(arcs.word, scores, merge.n_words)][arcs.word]
        is_upheld = comparison.is_merges & (scores < best) & (scores + margin > best)
        scores[is_upheld] = best[is_upheld] + _SLIGHT_LEAD
        chance = softmax(scores, arcs.word, nobody_odds=1.0)
        joined = replace(merge, arcs=arcs._replace(chance=chance))
        own, is_untagged = comparison.builtin.analysis.columns, merge.columns[UPOS].blank
        for column, name in CELL_NETWORKS.items():
            word = comparison.disputed(column)
            if len(word):
                word = word[networks[name](comparison.of_cells(column, word)) > margin]
            word = np.union1d(word, np.flatnonzero(is_untagged & merge.columns[column].blank))
            if column == FEATS:  # Its features belong to its own tag.
                word = word[(joined.columns[UPOS].hashes == own[UPOS].hashes)[word]]
            joined = joined.with_cells(column, word, own[column][word])
        return joined

    def to_json(self) -> dict[str, Any]:
        counted = np.stack([self.conventions.keys, self.conventions.counts.astype(np.uint64)])
        packed = zlib.compress(counted.astype("<u8").tobytes())
        return {
            "conventions": base64.b64encode(packed).decode(),
            "liking": self.liking.tolist(),
            "overall": dict(self.overall),
            "accuracy": self.accuracy,
        }

    @classmethod
    def from_json(cls, saved: Any, n_parsers: int) -> "Joining":
        """Return a saved joining. Damage is a KeyError, TypeError, ValueError or zlib.error."""
        packed = zlib.decompress(base64.b64decode(saved["conventions"], validate=True))
        keys, counts = np.frombuffer(packed, "<u8").reshape(2, -1)
        liking, accuracy = np.array(saved["liking"], dtype=np.float64), float(saved["accuracy"])
        overall = {name: float(value) for name, value in saved["overall"].items()}
        numbers = [*liking, accuracy, *overall.values()]
        if liking.shape != (n_parsers,) or not all(abs(number) < 100 for number in numbers):
            raise ValueError("'builtin' has an impossible value")
        if "text_has_feats" not in overall:  # Any other is missed by the networks that need it.
            raise KeyError("text_has_feats")
        return cls(Conventions(keys, counts.astype(np.int64)), liking, overall, accuracy)


def expected_accuracy(joined: Analysis, opinion: Opinion) -> float:
    """Return the mean chance that an analysis gives the built-in parser's best arcs."""
    own, (word, head, relation, chance) = as_words(joined, opinion).analysis, joined.arcs
    is_own = (head == own.head[word]) & (relation == own.relation[word])
    return float(on_grid(chance[is_own].sum() / joined.n_words))
