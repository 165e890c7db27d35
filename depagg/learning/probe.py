"""A small biaffine network on a frozen encoder's vectors, for tags, heads and relations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Ints, Singles
from depagg.conll.column import DEPREL, UPOS
from depagg.conll.trees import ROOT
from depagg.learning.analysis import Analysis, Truth
from depagg.learning.choices import HEAD_CLASSES, Choices
from depagg.learning.gate import N_FOLDS
from depagg.options import Progress

PROBED_TASKS = ("tag", "head", "relation")
# Inputs and weights are whole numbers of these steps, so the widest sums are exact in 32 bits.
INPUT_STEPS, WEIGHT_STEPS, _LARGEST = 16, 512, 127
_UNITS = 128  # for a word as a dependent, and as many for it as a head
_REACH = 12  # longer arcs count as this long
_BATCH_WORDS, _EPOCHS, _LEAST_STEPS, _MOST_STEPS = 160, 10, 120, 900
_RATE, _DECAY, _INPUT_DROPOUT, _UNIT_DROPOUT = 4e-3, 1.5, 0.4, 0.25
_UNKNOWN_CLASS = -3.0  # its score, from the mean of the known classes
_ROWS = 4096  # at a time

Layers = Mapping[str, NDArray[Any]]


class _Batch(NamedTuple):
    """A run of whole sentences, or part of a long one. -1 is a class that is not taught."""

    inputs: Singles
    sentence: Ints
    head: Ints  # a place in the batch, or its size for the root
    relation: Ints
    tag: Ints


@dataclass(frozen=True, eq=False)
class Probe:
    """A source of scores: a network for each fold, whose mean serves for new words."""

    mean: Singles  # of each dimension of the vectors
    scale: Singles
    tags: Sequence[str]
    relations: Sequence[str]
    networks: Sequence[Layers]  # in WEIGHT_STEPS
    is_crossed: bool = False  # each word gets the network that has not seen it

    def scores(self, choices: Choices) -> Singles:
        """(rows, classes) return a score for each cell of the grid of choices."""
        analysis, task = choices.words.analysis, choices.task
        names = {"tag": self.tags, "head": HEAD_CLASSES, "relation": self.relations}[task]
        unknown = len(names)  # a last column, for any class that the probe was not taught
        scores = np.zeros((len(choices.word), unknown + 1))
        for fold, (layers, units) in enumerate(
            zip(self.networks, self._units(analysis), strict=True)
        ):
            rows, share = np.arange(len(scores)), 1 / len(self.networks)
            if self.is_crossed and analysis.fold is not None:
                rows, share = np.flatnonzero(analysis.fold[choices.word] % N_FOLDS == fold), 1
            for start in range(0, len(rows), _ROWS):
                own = rows[start : start + _ROWS]
                pairs = choices.word[own], choices.head[own]
                scores[own, :unknown] += share * _pair_scores(task, layers, units, *pairs)
        if names:
            scores[:, unknown] = scores[:, :unknown].mean(axis=1) + _UNKNOWN_CLASS
        number = {name: at for at, name in enumerate(names)}
        scores = scores.take([number.get(name, unknown) for name in choices.classes], axis=1)
        # Rounding hides the last bits, in which the linear algebra library's threads may differ.
        return (np.rint(256 * scores) / 256).astype(np.float32)

    def averaged(self) -> "Probe":
        return replace(self, is_crossed=False)

    def inputs(self, vectors: NDArray[np.float16]) -> Singles:
        """Return vectors standardised, in INPUT_STEPS."""
        inputs = (vectors.astype(np.float32) - self.mean) * (INPUT_STEPS / self.scale)
        return np.clip(np.rint(inputs, out=inputs), -_LARGEST, _LARGEST, out=inputs)

    def _units(self, analysis: Analysis) -> list[Singles]:
        """Return each network's first layer for every word, worked out once for a block."""
        assert analysis.vectors is not None
        vectors, known = analysis.vectors.values, analysis.vectors.by_probe
        if (key := id(self.networks)) not in known:
            first = np.hstack([layers["first"] for layers in self.networks]).astype(np.float32)
            units = np.empty((len(vectors), first.shape[1]), dtype=np.float16)
            for start in range(0, len(vectors), _ROWS):
                sums = self.inputs(vectors[start : start + _ROWS]) @ first
                units[start : start + _ROWS] = sums * (1 / (INPUT_STEPS * WEIGHT_STEPS))
            # Holding the networks keeps their id from being used again.
            known[key] = self.networks, np.hsplit(units, len(self.networks))
        return list(known[key][1])


def _pair_scores(task: str, steps: Layers, units: Singles, word: Ints, head: Ints) -> Any:
    """Return one network's (rows, classes) scores."""
    layers = {name: steps[name] / WEIGHT_STEPS for name in steps if name != "first"}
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


def fit_probe(analysis: Analysis, truth: Truth, progress: Progress | None) -> Probe:
    """Return a probe with a network for each fold, trained without that fold's words."""
    assert analysis.vectors is not None
    assert analysis.fold is not None
    vectors = analysis.vectors.values
    some = vectors[:: len(vectors) // 5000 + 1].astype(np.float32)
    names = truth.values(UPOS)
    number = {name: at for at, name in enumerate(names)}
    tag = truth.columns[UPOS].array(lambda name: number.get(name, -1), np.int64)
    tag[~truth.known[UPOS]] = -1
    relation = np.where(truth.known[DEPREL], truth.tree_over(analysis)[1], -1)
    spread = some.std(axis=0)
    scale = np.maximum(spread, spread.mean() / 10 + 1e-6)
    probe = Probe(some.mean(axis=0), scale, names, analysis.relations, [], is_crossed=True)
    networks = []
    for fold in range(N_FOLDS):
        random = np.random.default_rng(fold)
        taught = [np.where(analysis.fold == fold, -9, each) for each in (truth.head, relation, tag)]
        layers = _initial(vectors.shape[1], len(names), len(analysis.relations), random)
        _train(layers, list(_runs(analysis, taught)), probe, analysis, taught, random)
        steps = {name: np.rint(WEIGHT_STEPS * layer) for name, layer in layers.items()}
        steps["first"] = steps["first"].clip(-_LARGEST, _LARGEST)
        networks.append({name: layer.astype(np.int16) for name, layer in steps.items()})
        if progress:
            progress("training the probe", fold + 1, N_FOLDS)
    return replace(probe, networks=networks)


def _runs(analysis: Analysis, taught: Sequence[Ints]) -> Iterator[slice]:
    """Yield runs of sentences of about _BATCH_WORDS in which something is taught."""
    start, head, *classes = 0, *taught
    for end in analysis.table.sentences[1:].tolist():
        while end - start >= _BATCH_WORDS or start < end == analysis.n_words:
            run = slice(start, start := min(end, start + 3 * _BATCH_WORDS))
            if (head[run] >= ROOT).any() or any((each[run] >= 0).any() for each in classes):
                yield run


def _initial(
    size: int, n_tags: int, n_relations: int, random: np.random.Generator
) -> dict[str, Singles]:
    width, reaches = 2 * _UNITS + n_tags, 2 * _REACH + 1
    shapes = {
        "bias": width,
        "root": _UNITS,
        "biaffine": (_UNITS, _UNITS),
        "as_head": _UNITS,
        "reach": (_UNITS, reaches),
        "relation": (3 * _UNITS, n_relations),
        "relation_reach": (reaches, n_relations),
    }
    layers = {name: np.zeros(shape, dtype=np.float32) for name, shape in shapes.items()}
    layers["first"] = random.normal(0, 0.5 * size**-0.5, (size, width)).astype(np.float32)
    layers["first"][:, 2 * _UNITS :] = 0
    # Short arcs are commoner in every language, and a few words cannot show by how much.
    lengths = np.abs(np.arange(reaches) - _REACH)
    layers["usual_reach"] = (-1.5 * np.log(np.where(lengths, lengths, 4))).astype(np.float32)
    return layers


def _train(
    layers: dict[str, Singles],
    runs: Sequence[slice],
    probe: Probe,
    analysis: Analysis,
    taught: Sequence[Ints],
    random: np.random.Generator,
) -> None:
    """Run AdamW on the layers in place, with a rate that rises and then falls to zero."""
    assert analysis.vectors is not None
    n_steps = int(np.clip(_EPOCHS * len(runs), _LEAST_STEPS, _MOST_STEPS)) if runs else 0
    moments = {name: np.zeros((2, *layer.shape), np.float32) for name, layer in layers.items()}
    for step, at in enumerate(random.permutation(max(n_steps, len(runs)))[:n_steps].tolist()):
        run = runs[at % len(runs)]
        head, relation, tag = (each[run] for each in taught)
        is_inside = (run.start <= head) & (head < run.stop)
        head = np.select([head == ROOT, is_inside], [len(head), head - run.start], -1)
        inputs = probe.inputs(analysis.vectors.values[run]) * np.float32(1 / INPUT_STEPS)
        inputs *= _dropout(inputs.shape, _INPUT_DROPOUT, random)
        batch = _Batch(inputs, analysis.table.word_sentence[run], head, relation, tag)
        kept = _dropout((len(head), 2 * _UNITS), _UNIT_DROPOUT, random)
        rate = _RATE * min((step + 1) / 20, 1 - step / n_steps)
        for name, gradient in loss_and_gradients(layers, batch, kept)[1].items():
            first, second = moments[name]
            first += 0.1 * (gradient - first)
            second += 0.02 * (gradient * gradient + 1e-16 - second)
            layers[name] *= 1 - rate * _DECAY
            layers[name] -= rate * first / (np.sqrt(second) + 1e-6)


def _dropout(shape: tuple[int, ...], share: float, random: np.random.Generator) -> Singles:
    kept = random.integers(0, 256, shape, dtype=np.uint8) >= 256 * share
    return kept * np.float32(1 / (1 - share))


def loss_and_gradients(layers: Layers, batch: _Batch, kept: Singles) -> tuple[float, Layers]:
    """Return the cross-entropy of a batch's tags, heads and relations, and its gradients."""
    size, every = len(batch.head), np.arange(len(batch.head))
    sums = batch.inputs @ layers["first"] + layers["bias"]
    kept = kept * (sums[:, : 2 * _UNITS] > 0)
    dependent, governor = np.hsplit(sums[:, : 2 * _UNITS] * kept, 2)
    governor = np.vstack([governor, layers["root"]])
    tag_loss, d_tag = _cross_entropy(sums[:, 2 * _UNITS :], batch.tag)

    reach = np.pad((every - every[:, None]).clip(-_REACH, _REACH), ((0, 0), (0, 1))) + _REACH
    wanted = dependent @ layers["biaffine"] + layers["as_head"]
    by_reach = dependent @ layers["reach"] + layers["usual_reach"]
    by_head = wanted @ governor.T + np.take_along_axis(by_reach, reach, axis=1)
    by_head[:, :size][(batch.sentence != batch.sentence[:, None]) | np.eye(size, dtype=bool)] = -1e4
    head_loss, d_head = _cross_entropy(by_head, batch.head)
    cells = (every[:, None] * by_reach.shape[1] + reach).ravel()
    d_reach = np.bincount(cells, d_head.ravel(), by_reach.size).reshape(by_reach.shape)
    d_reach, d_wanted = d_reach.astype(sums.dtype), d_head @ governor

    chosen, own_reach = governor[batch.head], reach[every, batch.head]
    both = np.hstack([dependent, chosen, dependent * chosen])
    by_relation = both @ layers["relation"] + layers["relation_reach"][own_reach]
    relation_loss, d_relation = _cross_entropy(
        by_relation, np.where(batch.head < 0, -1, batch.relation)
    )
    d_own, d_chosen, d_product = np.hsplit(d_relation @ layers["relation"].T, 3)

    d_dependent = d_wanted @ layers["biaffine"].T + d_reach @ layers["reach"].T
    d_dependent += d_own + d_product * chosen
    d_governor = d_head.T @ wanted
    d_governor += (batch.head == np.arange(size + 1)[:, None]) @ (d_chosen + d_product * dependent)
    d_sums = np.hstack([np.hstack([d_dependent, d_governor[:-1]]) * kept, d_tag])
    return tag_loss + head_loss + relation_loss, {
        "first": batch.inputs.T @ d_sums,
        "bias": d_sums.sum(axis=0),
        "root": d_governor[-1],
        "biaffine": dependent.T @ d_wanted,
        "as_head": d_wanted.sum(axis=0),
        "reach": dependent.T @ d_reach,
        "usual_reach": d_reach.sum(axis=0),
        "relation": both.T @ d_relation,
        "relation_reach": (own_reach == np.arange(2 * _REACH + 1)[:, None]) @ d_relation,
    }


def _cross_entropy(scores: Singles, right: Ints) -> tuple[float, Singles]:
    """Return the loss of the rows that have a right class, and its gradient."""
    rows, gradient = np.flatnonzero(right >= 0), np.zeros_like(scores)
    if not len(rows):
        return 0.0, gradient
    odds = np.exp(np.maximum(scores[rows] - scores[rows].max(axis=1, keepdims=True), -30))
    gradient[rows] = odds / odds.sum(axis=1, keepdims=True)
    loss = -float(np.log(gradient[rows, right[rows]]).sum())
    gradient[rows, right[rows]] -= 1
    return loss / _BATCH_WORDS, gradient / np.float32(_BATCH_WORDS)
