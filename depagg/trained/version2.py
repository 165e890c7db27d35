"""The rules that release 0.2.0 applied after its networks, kept for the models that it saved.

Later networks have them as features: see `VoteFeatures`.
"""

import numpy as np

from depagg.aggregators.families import sample_trust
from depagg.aggregators.votes import Votes
from depagg.arrays import Floats, Ints, softmax
from depagg.trained.network import LOGIT_LIMIT, Features

SEGMENTATION_PULL = 2.5  # times the log-odds of the weighted vote
_CONVERTED_HANDICAP = 2.0  # times the feature `native`
_SHORT_TEXT_PULL = 2.0


def with_rules(
    logit: Floats, features: Features, votes: Votes, rows: Ints, n_voices: float
) -> Floats:
    """Return the logits of the contested `rows`, moved toward the vote and native files.

    The pull is stronger with many voices and on few words. It changes the choice among a word's
    candidates, and not the chance that any is right.
    """
    word, pull = votes.item[rows], max(1 - 2 / n_voices, 0)
    pull += _SHORT_TEXT_PULL * (1 - sample_trust(votes.n_items))
    leaning = (logit + pull * features["log_weighted"]) / (1 + min(pull, 1) / 2)
    leaning[features["barred"]] = -LOGIT_LIMIT
    somebody = np.bincount(word, np.exp(logit.clip(-LOGIT_LIMIT, LOGIT_LIMIT)))[word]
    pulled = np.log(somebody * softmax(leaning, word, LOGIT_LIMIT)).clip(-LOGIT_LIMIT, LOGIT_LIMIT)
    handicapped: Floats = pulled + _CONVERTED_HANDICAP * features["native"]
    return handicapped
