"""The families model on arcs: weighted support, times a base distribution from the text."""

from dataclasses import dataclass

import numpy as np

from depagg.arrays import Bools, Floats, sums
from depagg.models.families import Families, reliance, sharpen
from depagg.models.votes import Votes
from depagg.trees.arcs import Arcs
from depagg.trees.evidence import candidate_lifts
from depagg.trees.shapes import WordShapes

BASE_WEIGHT = 0.15
# An arc made for other tokens than the merged ones is only a hint.
INEXACT_TRUST = 0.2
FORM_SLOPE = 3.0
_FORM_PRIOR_WORDS = 3


@dataclass(frozen=True)
class Belief:
    support: Floats  # (C,) share of the item's weight
    lift: Floats  # (C,) summed over the views
    probability: Floats  # (C,) of being right, if any candidate of the word is


def believe(model: Families, arcs: Arcs, votes: Votes, shapes: WordShapes, exact: Bools) -> Belief:
    believed = reliance(arcs.n_words)
    trust = np.where(exact[votes.expert, votes.vote_item], 1.0, INEXACT_TRUST)
    trust *= np.exp(believed * FORM_SLOPE * _form_in_sentence(model, arcs))
    support = model.support(votes, trust)
    lift = believed * candidate_lifts(arcs, shapes, votes.best(support)).sum(axis=0)
    return Belief(support, lift, sharpen(votes, support, BASE_WEIGHT * lift))


def _form_in_sentence(model: Families, arcs: Arcs) -> Floats:
    """(V,) how much more than usual the voter is backed on the other words of the sentence."""
    votes = arcs.votes
    weight = model.weight[:, 0]
    backing, own = votes.support(weight), weight[votes.expert]
    others = votes.per_item(backing)[votes.vote_item] - own
    backed = (backing[votes.candidate] - own) / np.maximum(others, 0.02)
    cast = np.bincount(votes.expert, minlength=votes.n_experts)
    surprise = backed - (sums(votes.expert, backed, len(cast)) / np.maximum(cast, 1))[votes.expert]
    slot = arcs.word_sentence[votes.vote_item] * votes.n_experts + votes.expert
    elsewhere = np.bincount(slot, surprise)[slot] - surprise
    form: Floats = elsewhere / (np.bincount(slot)[slot] + _FORM_PRIOR_WORDS)
    return form
