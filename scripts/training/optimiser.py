"""Fit a network to choose among each word's candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from depagg.arrays import offsets, ranges, run_starts
from depagg.merging.candidates import UD_RELATIONS, UD_TAGS
from depagg.merging.networks import INPUT_STEPS, WEIGHT_STEPS, Features, Network, stepped

N_VALUES = {
    **dict.fromkeys(("relation", "head_relation", "rival_relation"), len(UD_RELATIONS)),
    **dict.fromkeys(("tag", "head_tag"), len(UD_TAGS)),
}
_BATCH_WORDS = 256


@dataclass(frozen=True)
class Design:
    hidden: int
    nobody: bool  # whether "nobody is right" is an outcome, with a score of 0
    epochs: int = 3
    rate: float = 4e-3
    decay: float = 0.7
    direct_decay: float = 0.3
    # The linear score toward which the weights decay: a coefficient for each of a few features.
    prior: Mapping[str, float] = field(default_factory=dict)
    # Whether that score is 0 where those features are at their means, or where they are 0.
    prior_is_centred: bool = True
    # These keep the prior's coefficient, and the other weights are fitted round them.
    held: tuple[str, ...] = ()


@dataclass(frozen=True)
class Examples:
    """A row for each candidate; a word's candidates are together."""

    numbers: tuple[str, ...]
    categories: tuple[str, ...]
    values: np.ndarray  # the numbers in steps, and then the categories
    right: np.ndarray
    sizes: np.ndarray  # of each word

    @classmethod
    def of(cls, features: Features, word: np.ndarray, right: np.ndarray) -> "Examples":
        numbers = tuple(name for name in features if name not in N_VALUES)
        categories = tuple(name for name in features if name in N_VALUES)
        values = np.vstack([stepped(features, numbers)[:-1], *map(features.get, categories)])
        sizes = np.diff(np.flatnonzero(run_starts(word)), append=len(word))
        return cls(numbers, categories, values.T.astype(np.int16, order="C"), right, sizes)


def train(parts: Sequence[Examples], design: Design, random: np.random.Generator) -> Network:
    """Fit a network by AdamW, with a learning rate that falls to zero."""
    numbers, categories = parts[0].numbers, parts[0].categories
    values, right, sizes = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("values", "right", "sizes")
    )
    starts, n_numbers = offsets(sizes)[:-1], len(numbers)
    some = values[:: len(values) // 50_000 + 1, :n_numbers].astype(np.float32)
    mean, spread = some.mean(axis=0), np.maximum(some.std(axis=0), INPUT_STEPS / 3)
    one_hot = n_numbers + offsets(np.array([N_VALUES[name] for name in categories], dtype=int))
    n_inputs = one_hot[-1] + 1
    layers = [
        random.normal(0, 0.5 * n_inputs**-0.5, (n_inputs, design.hidden)).astype(np.float32),
        random.normal(0, 0.05, design.hidden).astype(np.float32),
        np.zeros(n_inputs, np.float32),
    ]
    prior = np.zeros(n_inputs, np.float32)
    for name, coefficient in design.prior.items():
        prior[numbers.index(name)] = coefficient * spread[numbers.index(name)] / INPUT_STEPS
    if not design.prior_is_centred:
        prior[-1] = prior[:n_numbers] @ (mean / spread)
    held = [numbers.index(name) for name in design.held]
    layers[0][held] = 0
    decays = design.decay, design.decay, design.direct_decay
    momentum, variance = [0 * layer for layer in layers], [0 * layer for layer in layers]
    n_batches = len(sizes) // _BATCH_WORDS + 1
    n_steps = design.epochs * n_batches
    for step in range(n_steps):
        if step % n_batches == 0:
            batches = np.array_split(random.permutation(len(sizes)), n_batches)
        words = batches[step % n_batches]
        rows = ranges(starts[words], sizes[words])
        batch, inputs = values.take(rows, axis=0), np.zeros((len(rows), n_inputs), np.float32)
        inputs[:, -1] = 1
        inputs[:, :n_numbers] = (batch[:, :n_numbers] - mean) / spread
        np.put_along_axis(inputs, batch[:, n_numbers:] + one_hot[:-1], 1.5, axis=1)
        with_prior = [*layers[:2], layers[2] + prior]
        gradients = loss_and_gradients(
            with_prior, inputs, right[rows], sizes[words], design.nobody
        )[1]
        gradients[0][held] = gradients[2][held] = 0
        rate = design.rate * min(1 - step / n_steps, (step + 1) / 30)
        for layer, gradient, first, second, decay in zip(
            layers, gradients, momentum, variance, decays, strict=True
        ):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient * gradient + 1e-20 - second)
            layer -= rate * (first / (np.sqrt(second) + 1e-6) + decay * layer)

    # The direct path becomes two more units, since x = max(x, 0) - max(-x, 0).
    hidden, output, direct = *layers[:2], layers[2] + prior
    first = np.column_stack([hidden, direct, -direct])
    # The network takes features as they are, so their scaling moves into the first layer.
    weights = first[:n_numbers] * (INPUT_STEPS / spread[:, None])
    bias = first[-1] - (mean / INPUT_STEPS) @ weights
    tables = [1.5 * first[low:high] for low, high in pairwise(one_hot)]
    return Network(
        numbers,
        {name: _in_steps(table) for name, table in zip(categories, tables, strict=True)},
        (_in_steps(np.vstack([weights, bias])), _in_steps(np.append(output, [1, -1, 0])[:, None])),
    )


def loss_and_gradients(
    layers: Sequence[np.ndarray],
    inputs: np.ndarray,
    right: np.ndarray,
    sizes: np.ndarray,
    nobody: bool,
) -> tuple[float, list[np.ndarray]]:
    """Return the words' mean cross-entropy, and its gradient for each layer."""
    hidden, output, direct = layers
    active = np.maximum(inputs @ hidden, 0)
    score = np.clip(active @ output + inputs @ direct, -30, 30)
    odds = np.exp(score)
    total = np.add.reduceat(odds, offsets(sizes)[:-1]) + nobody
    error = (odds / np.repeat(total, sizes) - right) / len(sizes)
    gradients = [
        inputs.T @ (np.outer(error, output) * (active > 0)),
        error @ active,
        error @ inputs,
    ]
    return float(np.log(total).sum() - score[right].sum()) / len(sizes), gradients


def _in_steps(weights: np.ndarray) -> np.ndarray:
    return np.rint(weights * WEIGHT_STEPS).astype(np.float32)
