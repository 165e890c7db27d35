"""How often options that look alike are proposed elsewhere in a block, and how often they win."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from depagg.arrays import Floats, Ints, scatter
from depagg.trained.network import Singles, Table

# One sum counts both: proposals in its high bits, and steps of support in the low ones.
_SUPPORT_STEPS, _PROPOSAL_BIT = 64, 28
_MIX = np.uint32(0x9E3779B1)

Parts = Sequence[NDArray[Any]]


class Recurrence:
    def __init__(self, support: Floats) -> None:
        """`support` is each option's share of the votes in its dispute."""
        self._tally = np.rint(_SUPPORT_STEPS * support).astype(np.int64) + (1 << _PROPOSAL_BIT)
        # Every count uses this table and then clears it: fresh memory is slow.
        self._table = np.zeros(1 << _bits_for(len(support)), dtype=np.int64)

    def elsewhere(self, parts: Parts, rival: Ints | None = None) -> Ints:
        """Return, for each option, the packed tally of the other options with the same `parts`.

        The first options may each have a `rival`, which is left out too.
        """
        key = hashed(parts)
        np.add.at(self._table, key, self._tally)
        tally: Ints = self._table.take(key) - self._tally
        self._table[key] = 0
        if rival is not None:
            tally[: len(rival)] -= (key[: len(rival)] == key[rival]) * self._tally[rival]
        return tally


def wins(tally: Ints) -> Singles:
    """Unpack the summed support from tallies."""
    won: Singles = (tally & (1 << _PROPOSAL_BIT) - 1).astype(np.float32) * (1 / _SUPPORT_STEPS)
    return won


def view_features(view: str, tally: Ints, usual_rate: float) -> Table:
    """Return two features from tallies: the support won, and its rate per proposal."""
    won, proposed = wins(tally), (tally >> _PROPOSAL_BIT).astype(np.float32)
    return {
        f"won_{view}": 0.5 * np.log(won + 0.1),
        f"rate_{view}": 4 * (won + usual_rate) / (proposed + 1),
    }


def hashed(parts: Parts) -> Ints:
    """Hash each combination of values into a table that has a few slots for each element."""
    key = np.zeros(len(parts[0]), dtype=np.uint32)
    for part in parts:
        key += (scatter(part, 32) if part.dtype == np.uint64 else part).astype(
            np.uint32, copy=False
        )
        key *= _MIX
        key ^= key >> np.uint32(15)
    key *= _MIX
    return (key >> np.uint32(32 - _bits_for(len(key)))).astype(np.int64)


def _bits_for(size: int) -> int:
    return min(size.bit_length() + 3, 19)
