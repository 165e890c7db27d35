"""What every fitted model offers."""

from typing import Protocol

from depagg.aggregators.votes import Votes
from depagg.arrays import Floats


class Aggregator(Protocol):
    """A frozen dataclass of float arrays and plain numbers, so that it can be saved by field."""

    @property
    def accuracy(self) -> Floats:
        """(K,) each expert's estimated accuracy, from 0 to 1."""

    @property
    def iterations(self) -> int: ...

    @property
    def converged(self) -> bool: ...

    def posterior(self, votes: Votes) -> Floats:
        """(C,) the chance that each candidate is right; the rest of an item's is "nobody is".

        An item gets the same bits whatever else is in `votes`, and in any order of the experts.
        """
