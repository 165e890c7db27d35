"""From the candidates' chances to one arc for each word, round any arcs that are held."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from depagg.annotation.answers import Held
from depagg.arrays import Bools, Floats, Ints, first_maximum, positive_on_grid, run_starts, take_or
from depagg.conll.trees import NO_HEAD, ROOT, in_cycle
from depagg.learning.analysis import places_in
from depagg.merging.arcs import Arcs
from depagg.merging.labels import UNSPECIFIED
from depagg.ud.labels import base_relation

# A candidate with another relation than the one held still says a little about the head.
_OTHER_RELATION = 0.05
_MOST_WHEN_HALF_CHECKED = 0.99

# (cost, word, head). A cost is a negated score, so that a heap yields the best first.
Arc = tuple[float, int, int]


@dataclass(frozen=True)
class Decoded:
    head: Ints  # (N,)
    relation: Ints
    candidate: Ints  # -1 for an arc that nobody proposed
    not_trees: int  # how many sentences are not trees


class _Graph(NamedTuple):
    """The heads that each word may take, sorted by word."""

    word: Ints
    head: Ints
    score: Floats


def decode(
    arcs: Arcs, chance: Floats, trees: bool, one_root: bool, held: Held | None = None
) -> Decoded:
    """Return the trees with the highest expected LAS, or else the best arc of each word."""
    if held:
        chance = _given_held_relations(arcs, chance, held)
    # Of a word's candidates with one head, only the one with the best relation can be chosen.
    is_new_head = run_starts(arcs.votes.item) | run_starts(arcs.candidate_head)
    head_group = np.cumsum(is_new_head) - 1
    viable = first_maximum(head_group, chance, int(is_new_head.sum()))
    # The tiny floor puts any proposed arc before one that nobody proposed.
    score = positive_on_grid(chance[viable])
    proposed = _Graph(arcs.votes.item[viable], arcs.candidate_head[viable], score)
    graph = _with_held_arcs(proposed, arcs, held) if held else proposed

    # An arc with a negative score is a last resort, and is left to the search for a tree.
    heads = np.where(graph.score > 0, graph.head, NO_HEAD)
    head = take_or(heads, first_maximum(graph.word, graph.score, arcs.n_words), NO_HEAD)
    if trees:
        _make_trees(head, graph, arcs, one_root, held)
    _hang_loose_words(head, arcs)
    not_trees = 0 if trees else len(_not_trees(head, arcs, one_root))

    candidate = np.full(arcs.n_words, -1)
    is_taken = head[proposed.word] == proposed.head
    candidate[proposed.word[is_taken]] = viable[is_taken]
    decoded = Decoded(head, _relations(arcs, chance, head, candidate), candidate, not_trees)
    return _with_held_relations(decoded, arcs, held) if held else decoded


def _not_trees(head: Ints, arcs: Arcs, one_root: bool) -> Ints:
    """Return the sentences whose heads are no tree."""
    is_broken = np.zeros(len(arcs.sentences) - 1, dtype=bool)
    is_broken[arcs.word_sentence[in_cycle(head) | (head == NO_HEAD)]] = True
    if one_root:
        is_broken |= np.bincount(arcs.word_sentence[head == ROOT], minlength=len(is_broken)) != 1
    return np.flatnonzero(is_broken)


def _make_trees(head: Ints, graph: _Graph, arcs: Arcs, one_root: bool, held: Held | None) -> None:
    """Replace, in place, the heads of each sentence that is no tree by those of its best tree."""
    first_arc = np.searchsorted(graph.word, arcs.sentences)
    for sentence in _not_trees(head, arcs, one_root).tolist():
        first, stop = arcs.sentences[sentence : sentence + 2].tolist()
        own = slice(first_arc[sentence], first_arc[sentence + 1])
        choices = [  # `Arc`s, with the words numbered from the sentence's start
            (-score, word - first, ROOT if governor == ROOT else governor - first)
            for word, governor, score in zip(*(part[own].tolist() for part in graph), strict=True)
        ]
        holds_many_roots = held and np.sum(held.head[first:stop] == ROOT) > 1
        tree = best_tree(choices, stop - first, one_root and not holds_many_roots)
        head[first:stop] = [governor + first if governor >= 0 else governor for governor in tree]


def _hang_loose_words(head: Ints, arcs: Arcs) -> None:
    """Attach words without a head to their sentence's root; the first becomes it if none is."""
    loose = np.flatnonzero(head == NO_HEAD)
    if len(loose):
        claim = np.select([head == ROOT, head == NO_HEAD], [2, 1], 0)
        roots = first_maximum(arcs.word_sentence, claim, len(arcs.sentences) - 1)
        root = roots[arcs.word_sentence[loose]]
        head[loose] = np.where(root == loose, ROOT, root)


def _relations(arcs: Arcs, chance: Floats, head: Ints, candidate: Ints) -> Ints:
    """Return each word's relation. An arc that nobody proposed takes its word's likeliest."""
    word, is_new = arcs.votes.item, candidate < 0
    if is_new.any():
        # A root's relation does not serve another word, nor the other way round.
        fitting = np.flatnonzero((arcs.candidate_head == ROOT) == (head == ROOT)[word])
        likeliest = first_maximum(word[fitting], chance[fitting], arcs.n_words)
        candidate = np.where(is_new, take_or(fitting, likeliest, -1), candidate)
    relation = take_or(arcs.candidate_relation, candidate, arcs.relations.index(UNSPECIFIED))
    if arcs.root_relation is not None:
        relation[head == ROOT] = arcs.root_relation
    return relation


def _held_relation(arcs: Arcs, held: Held) -> Ints:
    """(N,) the number of each held relation; -1 for one that no parser uses, and for none."""
    return places_in(arcs.relations, held.deprel.map(base_relation))


def _allowed(arcs: Arcs, held: Held) -> Bools:
    """(C,) mark the candidates that agree with all that is held of their word."""
    word = arcs.votes.item
    fits_head = ~held.has_head[word] | (arcs.candidate_head == held.head[word])
    is_held_relation = arcs.candidate_relation == _held_relation(arcs, held)[word]
    allowed: Bools = fits_head & (~held.has_deprel[word] | is_held_relation)
    return allowed


def _given_held_relations(arcs: Arcs, chance: Floats, held: Held) -> Floats:
    """Where only the relation is held, return chances that favour the heads proposed with it."""
    word = arcs.votes.item
    weighed = np.where(_allowed(arcs, held), chance, _OTHER_RELATION * chance)
    weighed /= np.maximum(arcs.votes.per_item(weighed), 1e-300)[word]
    return np.where((held.has_deprel & ~held.has_head)[word], weighed, chance)


def _with_held_arcs(proposed: _Graph, arcs: Arcs, held: Held) -> _Graph:
    """Return a graph in which each held head outweighs its whole sentence.

    A word that is held to a relation other than `root` becomes a root only as a last resort.
    """
    size = np.diff(arcs.sentences)[arcs.word_sentence].astype(float)
    is_no_root = held.has_deprel & ~held.has_head & (arcs.root_relation is not None)
    is_barred_root = is_no_root[proposed.word] & (proposed.head == ROOT)
    is_ruled_out = held.has_head[proposed.word] | is_barred_root
    fixed, no_roots = np.flatnonzero(held.has_head), np.flatnonzero(is_no_root)
    word = np.concatenate([proposed.word[~is_ruled_out], fixed, no_roots])
    head = [proposed.head[~is_ruled_out], held.head[fixed], np.full(len(no_roots), ROOT)]
    score = [proposed.score[~is_ruled_out], 2 * size[fixed], -size[no_roots]]
    order = np.argsort(word, kind="stable")
    return _Graph(word[order], np.concatenate(head)[order], np.concatenate(score)[order])


def _with_held_relations(decoded: Decoded, arcs: Arcs, held: Held) -> Decoded:
    """Return the decoded arcs with the held relations, and with the candidates that match those."""
    word, held_relation = arcs.votes.item, _held_relation(arcs, held)
    candidate = np.where(held.has_deprel, -1, decoded.candidate)
    has_decoded_head = arcs.candidate_head == decoded.head[word]
    matching = np.flatnonzero(has_decoded_head & (arcs.candidate_relation == held_relation[word]))
    candidate[word[matching]] = matching
    held_relation = np.where(held_relation < 0, arcs.relations.index(UNSPECIFIED), held_relation)
    relation = np.where(held.has_deprel, held_relation, decoded.relation)
    return Decoded(decoded.head, relation, candidate, decoded.not_trees)


def held_confidence(
    confidence: Floats, arcs: Arcs, probability: Floats, decoded: Decoded, held: Held
) -> Floats:
    """(N,) return the confidences, given what is held: 1 where both head and relation are.

    Where only one is, the candidates that it rules out give up their chance to the rest.
    """
    own = take_or(probability, decoded.candidate, 0.0)
    somebody_right = np.minimum(confidence / np.maximum(own, 1e-9), 1) * (own > 0)
    ruled_out = somebody_right * arcs.votes.per_item(probability * ~_allowed(arcs, held))
    raised = np.minimum(confidence / np.maximum(1 - ruled_out, 1e-9), _MOST_WHEN_HALF_CHECKED)
    raised = np.where(held.has_either, np.maximum(raised, confidence), confidence)
    return np.where(held.has_head & held.has_deprel, 1.0, raised)


def best_tree(arcs: Sequence[Arc], n_words: int, one_root: bool) -> list[int]:
    """Return each word's head in the best tree, by Chu-Liu/Edmonds on a sparse graph.

    NO_HEAD means that the word may hang anywhere, at a score of zero.

    With `one_root`, the best forest without a root is found first. Making a word the root then
    gains its root arc, and loses the price of the word and of every cycle that contains it.
    """
    incoming: list[list[Arc]] = [[(0.0, word, NO_HEAD)] for word in range(n_words)]
    root_cost = [0.0] * n_words
    for arc in arcs:
        cost, word, governor = arc
        if one_root and governor == ROOT:
            root_cost[word] = cost
        else:
            incoming[word].append(arc)
    entering, price, enclosing = _contract(incoming)
    outermost_first = list(enumerate(entering))[::-1]
    if one_root:
        for node, _ in outermost_first:
            if enclosing[node] >= 0:
                price[node] += price[enclosing[node]]
        root = min(range(n_words), key=lambda word: root_cost[word] - price[word])
        outermost_first.insert(0, (root, (0.0, root, ROOT)))
    # The arc into a cycle replaces the arcs of the nodes that it enters through.
    head, is_entered = [NO_HEAD] * n_words, [False] * len(entering)
    for node, (_, word, governor) in outermost_first:
        if not is_entered[node]:
            head[word], inner = governor, word
            while inner >= 0 and not is_entered[inner]:
                is_entered[inner] = True
                inner = enclosing[inner]
    return head


def _contract(incoming: list[list[Arc]]) -> tuple[list[Arc], list[float], list[int]]:
    """Follow each node's best incoming arc, and make a new node of every cycle that this closes.

    Returns for each word, and then each cycle: its best arc; its price, which is that arc's cost
    less the cost of the arcs that it would replace; and the cycle that encloses it, or -1.
    """
    n_words = len(incoming)
    for heap in incoming:
        heapify(heap)
    entering = [heap[0] for heap in incoming]
    # A node's discount is still to be taken off the costs of the arcs in its heap.
    price, discount = [0.0] * n_words, [0.0] * n_words
    enclosing, outermost = [-1] * n_words, list(range(n_words))
    walked_from = [-1] * n_words  # the word at which the walk that reached each node began

    def find(node: int) -> int:
        """Return the outermost cycle that contains a node, or else the node."""
        while outermost[node] != node:
            outermost[node] = outermost[outermost[node]]
            node = outermost[node]
        return node

    def add_node_for(cycle: list[int]) -> int:
        node = len(incoming)
        # Smaller heaps are poured into the largest, so that no arc moves often.
        largest = max(cycle, key=lambda member: len(incoming[member]))
        for member in cycle:
            enclosing[member] = outermost[member] = node
            shift = discount[largest] - discount[member]
            while member != largest and incoming[member]:
                cost, word, head = incoming[member].pop()
                heappush(incoming[largest], (cost + shift, word, head))
        incoming.append(incoming[largest])
        discount.append(discount[largest])
        entering.append(entering[largest])
        price.append(0.0)
        enclosing.append(-1)
        outermost.append(node)
        walked_from.append(-1)
        return node

    for start in range(n_words):
        node, path = find(start), []
        while walked_from[node] < 0:
            walked_from[node] = start
            path.append(node)
            cost, _, head = arc = heappop(incoming[node])
            while head >= 0 and find(head) == node:
                cost, _, head = arc = heappop(incoming[node])
            entering[node], price[node], discount[node] = arc, cost - discount[node], cost
            if head < 0:
                break
            node = find(head)
            if walked_from[node] == start:
                cycle = [path.pop()]
                while cycle[-1] != node:
                    cycle.append(path.pop())
                node = add_node_for(cycle)
    return entering, price, enclosing
