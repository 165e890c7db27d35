"""The scorer's array code, against plain Python."""

import numpy as np
import pytest

from depagg.merging.networks import INPUT_STEPS, SHIPPED, WEIGHT_STEPS, Weights, shipped_weights
from depagg.merging.recurrence import Recurrence, view_features


@pytest.mark.parametrize("name", sorted(shipped_weights().networks))
def test_a_network_scores_exactly_as_whole_numbers_do(name):
    network, random, size = shipped_weights().networks[name], np.random.default_rng(0), 1100
    features = {x: random.uniform(-6, 6, size).astype(np.float32) for x in network.numbers}
    features |= {x: random.integers(len(t), size=size) for x, t in network.embeddings.items()}
    first, last = (layer.astype(np.int64) for layer in network.layers)
    steps = np.rint([features[x] * INPUT_STEPS for x in network.numbers]).astype(np.int64)
    biases = first[-1] + sum(t.astype(np.int64)[features[x]] for x, t in network.embeddings.items())
    hidden = np.rint(np.maximum(steps.T @ first[:-1] + INPUT_STEPS * biases, 0) / WEIGHT_STEPS)
    expected = (hidden @ last[:-1, 0] + INPUT_STEPS * last[-1, 0]) / (INPUT_STEPS * WEIGHT_STEPS)
    assert network(features).tolist() == expected.tolist()


def test_the_shipped_weights_are_small_and_read_back_as_written():
    text = SHIPPED.read_text()
    assert Weights.from_json(text).to_json() == text
    assert len(text) < 100_000


def test_an_option_counts_its_likes_but_neither_itself_nor_its_rival():
    random = np.random.default_rng(1)
    look, support = random.integers(6, size=200), random.integers(65, size=200) / 64
    rival, recurrence = np.arange(100) ^ 1, Recurrence(support)
    recurrence.elsewhere([look[::-1]])  # An earlier view leaves nothing behind.
    features = view_features("x", recurrence.elsewhere([look], rival), 0.4)
    for at in range(200):
        left_out = {at, at ^ 1} if at < 100 else {at}
        likes = [support[x] for x in range(200) if look[x] == look[at] and x not in left_out]
        assert features["rate_x"][at] == pytest.approx(4 * (sum(likes) + 0.4) / (len(likes) + 1))
