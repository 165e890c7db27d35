"""Complete the trees round the heads and relations that are held."""

from dataclasses import replace

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.decode import Decoded, decode
from depagg.arcs.held import UNPROPOSED, Held
from depagg.arcs.labels import UNSPECIFIED
from depagg.arrays import Floats

# A candidate with another relation than the one held still says a little about the head.
_OTHER_RELATION = 0.05
_MOST_WHEN_HALF_CHECKED = 0.99


def decode_holding(
    arcs: Arcs, probability: Floats, trees: bool, one_root: bool, held: Held
) -> Decoded:
    word, relation = arcs.votes.item, held.relation(arcs)
    relation_alone = held.has_deprel & ~held.has_head
    weighed = np.where(held.allows(arcs), probability, _OTHER_RELATION * probability)
    weighed /= np.maximum(arcs.votes.per_item(weighed), 1e-300)[word]
    probability = np.where(relation_alone[word], weighed, probability)
    not_root = None if arcs.root_relation is None else relation_alone
    decoded = decode(arcs, probability, trees, one_root, held.head, not_root)

    known = np.where(relation == UNPROPOSED, arcs.relations.index(UNSPECIFIED), relation)
    candidate = np.where(held.has_deprel, -1, decoded.candidate)
    taken = (arcs.candidate_head == decoded.head[word]) & (
        arcs.candidate_relation == relation[word]
    )
    candidate[word[taken]] = np.flatnonzero(taken)
    relation = np.where(held.has_deprel, known, decoded.relation)
    return replace(decoded, relation=relation, candidate=candidate)


def held_confidence(
    confidence: Floats, arcs: Arcs, probability: Floats, decoded: Decoded, held: Held
) -> Floats:
    """1 for a whole arc. Half of one rules some candidates out, and so raises the others."""
    own = np.append(probability, 0.0)[decoded.candidate]
    somebody_right = np.minimum(confidence / np.maximum(own, 1e-9), 1) * (own > 0)
    ruled_out = somebody_right * arcs.votes.per_item(probability * ~held.allows(arcs))
    raised = np.minimum(confidence / np.maximum(1 - ruled_out, 1e-9), _MOST_WHEN_HALF_CHECKED)
    raised = np.where(held.has_either, np.maximum(raised, confidence), confidence)
    return np.where(held.has_head & held.has_deprel, 1.0, raised)
