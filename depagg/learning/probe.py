"""Apply the probes that models of 0.3.0 may hold. Nothing learns new ones.

A probe is what `--encoder` trained then: a small biaffine network on the encoder's vectors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Ints, Singles
from depagg.conll.trees import ROOT
from depagg.learning.analysis import Analysis, places_in
from depagg.learning.choices import HEAD_CLASSES, Choices

# Inputs and weights are whole numbers of these steps, so the widest sums are exact in 32 bits.
_INPUT_STEPS, _WEIGHT_STEPS, _LARGEST = 16, 512, 127
_UNITS = 128  # for a word as a dependent, and as many for it as a head
_REACH = 12  # longer arcs count as this long
_UNKNOWN_CLASS = -3.0  # its score, from the mean of the known classes
_ROWS = 4096  # at a time

Layers = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Probe:
    """A source of scores: the mean of several networks."""

    mean: Singles  # of each dimension of the vectors
    scale: Singles
    tags: Sequence[str]
    relations: Sequence[str]
    networks: Sequence[Layers]  # in _WEIGHT_STEPS

    def scores(self, choices: Choices) -> Singles:
        """(rows, classes) return a score for each cell of the grid of choices."""
        analysis, task = choices.words.analysis, choices.task
        names = {"tag": self.tags, "head": HEAD_CLASSES, "relation": self.relations}[task]
        unknown = len(names)  # a last column, for any class that the probe was not taught
        scores = np.zeros((len(choices.word), unknown + 1))
        for layers, units in zip(self.networks, self._units(analysis), strict=True):
            for start in range(0, len(scores), _ROWS):
                own = slice(start, start + _ROWS)
                found = _pair_scores(task, layers, units, choices.word[own], choices.head[own])
                scores[own, :unknown] += found / len(self.networks)
        if names:
            scores[:, unknown] = scores[:, :unknown].mean(axis=1) + _UNKNOWN_CLASS
        scores = scores.take(places_in(names, choices.classes), axis=1)
        # Rounding hides the last bits, in which the linear algebra library's threads may differ.
        return (np.rint(256 * scores) / 256).astype(np.float32)

    def averaged(self) -> "Probe":
        return self

    def _inputs(self, vectors: NDArray[np.float16]) -> Singles:
        """Return vectors standardised, in _INPUT_STEPS."""
        inputs = (vectors.astype(np.float32) - self.mean) * (_INPUT_STEPS / self.scale)
        return np.clip(np.rint(inputs, out=inputs), -_LARGEST, _LARGEST, out=inputs)

    def _units(self, analysis: Analysis) -> list[Singles]:
        """Return each network's first layer for every word, worked out once for a block."""
        assert analysis.vectors is not None
        vectors, known = analysis.vectors.values, analysis.vectors.by_probe
        if self not in known:
            first = np.hstack([layers["first"] for layers in self.networks]).astype(np.float32)
            units = np.empty((len(vectors), first.shape[1]), dtype=np.float16)
            for start in range(0, len(vectors), _ROWS):
                sums = self._inputs(vectors[start : start + _ROWS]) @ first
                units[start : start + _ROWS] = sums * (1 / (_INPUT_STEPS * _WEIGHT_STEPS))
            known[self] = np.hsplit(units, len(self.networks))
        return list(known[self])


def _pair_scores(task: str, steps: Layers, units: Singles, word: Ints, head: Ints) -> Any:
    """Return one network's (rows, classes) scores."""
    layers = {name: steps[name] / _WEIGHT_STEPS for name in steps if name != "first"}
    if task == "tag":
        return units[word, 2 * _UNITS :] + layers["bias"][2 * _UNITS :]
    words, which = np.unique(word, return_inverse=True)
    dependent = np.maximum(units[words, :_UNITS] + layers["bias"][:_UNITS], 0)
    governor = np.maximum(units[head, _UNITS : 2 * _UNITS] + layers["bias"][_UNITS : 2 * _UNITS], 0)
    governor[head == ROOT] = layers["root"]
    reach = np.where(head == ROOT, 0, (head - word).clip(-_REACH, _REACH)) + _REACH
    if task == "head":
        wanted = (dependent @ layers["biaffine"] + layers["as_head"])[which]
        by_reach = (dependent @ layers["reach"] + layers["usual_reach"])[which, reach]
        return (np.einsum("ru,ru->r", wanted, governor) + by_reach)[:, None]
    both = np.hstack([dependent[which], governor, dependent[which] * governor])
    return both @ layers["relation"] + layers["relation_reach"][reach]
