"""A saved model names its features, so a released one is never renamed or redefined."""

import numpy as np
import pytest

from tests.released.cases import STORED
from tests.released.features import current_features, released_networks


@pytest.mark.parametrize("network", released_networks())
def test_a_released_feature_keeps_its_name_and_its_values(network):
    saved, now = released_networks()[network], current_features()
    names = [f"{network}.{name}" for name in (*saved["numbers"], *saved["embeddings"])]
    assert [name for name in names if name not in now] == []
    with np.load(STORED / "features.npz") as golden:
        assert [name for name in names if not is_close(now[name], golden[name])] == []


def is_close(now, golden):
    # The goldens are 16-bit floats. A network sees steps of 1/32.
    return now.shape == golden.shape and np.allclose(now, golden.astype(float), 1e-3, 1e-3)
