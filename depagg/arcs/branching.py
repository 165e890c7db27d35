"""The best tree over a sentence's few candidate arcs: Chu-Liu/Edmonds, sparse and iterative."""

from collections.abc import Sequence
from heapq import heapify, heappop, heappush

from depagg.conll.parse import NO_HEAD, ROOT

# An arc is (cost, word, head). A cost is a negated score, so that a heap yields the best first.
Arc = tuple[float, int, int]


def best_tree(arcs: Sequence[Arc], n_words: int, one_root: bool) -> list[int]:
    """Each word's head. NO_HEAD means that the word may hang anywhere, at a score of zero.

    With `one_root`, the best forest without a root is found first. Making a word the root then
    gains its root arc and loses the price of every cycle or node that contains it.
    """
    incoming: list[list[Arc]] = [[(0.0, word, NO_HEAD)] for word in range(n_words)]
    root_cost = [0.0] * n_words
    for arc in arcs:
        if one_root and arc[2] == ROOT:
            root_cost[arc[1]] = arc[0]
        else:
            incoming[arc[1]].append(arc)
    entering, price, enclosing = _contract(incoming)
    forced = []
    if one_root:
        for node in reversed(range(len(price))):
            if enclosing[node] >= 0:
                price[node] += price[enclosing[node]]
        root = min(range(n_words), key=lambda word: root_cost[word] - price[word])
        forced.append((0.0, root, ROOT))
    # The arc into a cycle replaces the arcs of the nodes that it enters through.
    head = [NO_HEAD] * n_words
    entered = [False] * len(entering)
    for node, arc in [*((arc[1], arc) for arc in forced), *reversed(list(enumerate(entering)))]:
        if not entered[node]:
            head[arc[1]], node = arc[2], arc[1]
            while node >= 0 and not entered[node]:
                entered[node], node = True, enclosing[node]
    return head


def _contract(incoming: list[list[Arc]]) -> tuple[list[Arc], list[float], list[int]]:
    """For each word, then each contracted cycle: its best arc, what that cost, and its cycle."""
    n_words = len(incoming)
    for heap in incoming:
        heapify(heap)
    entering = [heap[0] for heap in incoming]
    price, discount = [0.0] * n_words, [0.0] * n_words
    enclosing, outermost = [-1] * n_words, list(range(n_words))
    walked_by = [-1] * n_words

    def find(node: int) -> int:
        while outermost[node] != node:
            outermost[node] = outermost[outermost[node]]
            node = outermost[node]
        return node

    for start in range(n_words):
        node, path = find(start), []
        while walked_by[node] < 0:
            walked_by[node] = start
            path.append(node)
            arc = heappop(incoming[node])
            while arc[2] >= 0 and find(arc[2]) == node:
                arc = heappop(incoming[node])
            entering[node], price[node] = arc, arc[0] - discount[node]
            discount[node] = arc[0]
            if arc[2] < 0:
                break
            node = find(arc[2])
            if walked_by[node] != start:
                continue
            cycle = [path.pop()]
            while cycle[-1] != node:
                cycle.append(path.pop())
            # Smaller heaps are poured into the largest, so that no arc moves often.
            largest = max(cycle, key=lambda member: len(incoming[member]))
            node = len(incoming)
            for member in cycle:
                enclosing[member] = outermost[member] = node
                shift = discount[largest] - discount[member]
                while member != largest and incoming[member]:
                    cost, word, head = incoming[member].pop()
                    heappush(incoming[largest], (cost + shift, word, head))
            incoming.append(incoming[largest])
            discount.append(discount[largest])
            entering.append(arc)
            price.append(0.0)
            enclosing.append(-1)
            outermost.append(node)
            walked_by.append(-1)
    return entering, price, enclosing
