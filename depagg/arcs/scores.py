"""What a scorer says of a block's C candidate arcs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, softmax

# The paper's posteriors are so sure that no offset could otherwise move them.
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Scores:
    """Scores that share out each word among its candidates, as if one of them must be right."""

    support: Floats  # (C,) the share of the word's weight
    lift: Floats  # (C,) what the text and the tree say, apart from the votes
    probability: Floats  # (C,) of being right, if any candidate of the word is

    @property
    def logit(self) -> Floats:
        """(C,) the scores on the scale to which offsets are added."""
        return np.log(self.probability + _LEAST_PROBABILITY)

    def chances(self, votes: Votes) -> Floats:
        """Return the (C,) chance that each candidate is right, as far as the scorer can tell."""
        return self.probability

    def any_right(self, votes: Votes) -> Floats:
        """Return the (N,) chance that some candidate of a word is right."""
        return np.full(votes.n_items, 0.5)

    def shifted(self, votes: Votes, additions: Floats, somebody: Sequence[float]) -> "Scores":
        """Return these scores with `additions` to the odds among each word's candidates.

        The odds that any is right move only by `somebody`, a shift and a slope from a random
        sample. People skip the words that are cut wrongly, so their answers would raise them.
        """
        return replace(self, probability=softmax(self.logit + additions, votes.item))


@dataclass(frozen=True)
class OpenScores(Scores):
    """Scores that also leave a chance to "nobody is right"."""

    against_nobody: Floats  # (C,) log-odds

    @property
    def logit(self) -> Floats:
        return self.against_nobody

    def chances(self, votes: Votes) -> Floats:
        return softmax(self.logit, votes.item, nobody_odds=1.0)

    def any_right(self, votes: Votes) -> Floats:
        return votes.per_item(self.chances(votes))

    def shifted(self, votes: Votes, additions: Floats, somebody: Sequence[float]) -> Scores:
        probability = softmax(self.logit + additions, votes.item)
        any_right = np.log(votes.per_item(np.exp(self.logit))[votes.item])
        logit = np.log(probability) + somebody[0] + somebody[1] * any_right
        return replace(self, probability=probability, against_nobody=logit)
