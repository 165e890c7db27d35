"""Converted files share the conversion's mistakes, so their agreement is no sign of skill."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from depagg.aggregators.families import Families
from depagg.arrays import Floats, positive_on_grid
from depagg.conll.parse import Parse
from depagg.ud.roles import FOREIGN, NATIVE, deferring, having_role


def below_natives(accuracy: Floats, voters: Sequence[Parse]) -> Floats:
    """(K,) no converted file is rated above the best native one, and a foreign one has nothing."""
    is_native = having_role(voters, NATIVE)
    if is_native.any() and not is_native.all():
        excess = accuracy[~is_native].max() - 0.99 * accuracy[is_native].max()
        accuracy = np.where(is_native, accuracy, np.maximum(accuracy - max(excess, 0), 0.01))
    return np.where(having_role(voters, FOREIGN), 0.01, accuracy)


def with_natives_first(families: Families, voters: Sequence[Parse]) -> Families:
    if having_role(voters, NATIVE).all():
        return families
    weight = np.stack([deferring(voters, column) for column in families.weight.T], axis=1)
    return replace(families, weight=positive_on_grid(weight / weight.sum(axis=0)))
