"""From candidates' probabilities to one arc for each word."""

from dataclasses import dataclass

import numpy as np

from depagg.arcs.arcs import Arcs
from depagg.arcs.branching import best_tree
from depagg.arcs.labels import UNSPECIFIED
from depagg.arrays import Bools, Floats, Ints, first_maximum, offsets, positive_on_grid, run_starts
from depagg.conll.parse import NO_HEAD, ROOT
from depagg.conll.trees import in_cycle


@dataclass(frozen=True)
class Decoded:
    head: Ints  # (N,)
    relation: Ints
    candidate: Ints  # -1 for an arc that nobody proposed
    not_trees: int  # sentences


def decode(
    arcs: Arcs,
    probability: Floats,
    trees: bool,
    one_root: bool,
    fixed: Ints | None,
    not_root: Bools | None = None,
) -> Decoded:
    """The best arc for each word, or the trees with the highest expected LAS.

    `fixed` has a head for each word that must keep it, and NO_HEAD for the others. The words
    marked in `not_root` become a root only if there is no other way.
    """
    votes, sentence = arcs.votes, arcs.word_sentence
    # Of the candidates with one head, only the one with the best relation can be in a tree.
    opens = run_starts(votes.item) | run_starts(arcs.candidate_head)
    group = np.cumsum(opens) - 1
    candidate = first_maximum(group, probability, int(opens.sum()))
    word, head = votes.item[candidate], arcs.candidate_head[candidate]
    # The tiny floor puts any proposed arc before one that nobody proposed.
    score = positive_on_grid(probability[candidate])
    proposed = word, head, candidate
    if not_root is not None:
        allowed = ~(not_root[word] & (head == ROOT))
        word, head, score, candidate = (each[allowed] for each in (word, head, score, candidate))
    if fixed is not None:
        word, head, score = _holding(fixed, word, head, score, np.diff(arcs.sentences)[sentence])
    best = first_maximum(word, probability[candidate] if fixed is None else score, arcs.n_words)
    chosen = np.append(head, NO_HEAD)[best]
    if not trees:
        _hang_loose_words(chosen, arcs.sentences, sentence)
    broken = _not_trees(chosen, sentence, len(arcs.sentences) - 1, one_root)
    if trees:
        bounds = offsets(np.bincount(word, minlength=arcs.n_words))
        for at in np.flatnonzero(broken).tolist():
            first, stop = arcs.sentences[at : at + 2].tolist()
            own = slice(bounds[first], bounds[stop])
            local = np.where(head[own] == ROOT, ROOT, head[own] - first)
            costs, words = (-score[own]).tolist(), (word[own] - first).tolist()
            options = list(zip(costs, words, local.tolist(), strict=True))
            if not_root is not None:
                barred = np.flatnonzero(not_root[first:stop]).tolist()
                options += [(float(stop - first), each, ROOT) for each in barred]
            single = one_root and (fixed is None or np.sum(fixed[first:stop] == ROOT) < 2)
            tree = np.array(best_tree(options, stop - first, bool(single)))
            chosen[first:stop] = np.where(tree < 0, tree, tree + first)
        _hang_loose_words(chosen, arcs.sentences, sentence)
    return _labelled(arcs, probability, chosen, proposed, 0 if trees else int(broken.sum()))


def _holding(
    fixed: Ints, word: Ints, head: Ints, score: Floats, size: Ints
) -> tuple[Ints, Ints, Floats]:
    """Replace the candidates of fixed words with an arc that outweighs their whole sentence."""
    free, held = fixed[word] == NO_HEAD, np.flatnonzero(fixed != NO_HEAD)
    word, head = np.append(word[free], held), np.append(head[free], fixed[held])
    order = np.argsort(word, kind="stable")
    return word[order], head[order], np.append(score[free], 2.0 * size[held])[order]


def _not_trees(head: Ints, sentence: Ints, n_sentences: int, one_root: bool) -> Bools:
    broken = np.zeros(n_sentences, dtype=bool)
    broken[sentence[in_cycle(head) | (head == NO_HEAD)]] = True
    if one_root:
        broken |= np.bincount(sentence[head == ROOT], minlength=n_sentences) != 1
    return broken


def _hang_loose_words(head: Ints, sentences: Ints, sentence: Ints) -> None:
    """Attach words without a head to their sentence's root; the first becomes it if none is."""
    loose = np.flatnonzero(head == NO_HEAD)
    if len(loose):
        root = first_maximum(sentence, 2 * (head == ROOT) + (head == NO_HEAD), len(sentences) - 1)
        anchor = root[sentence[loose]]
        head[loose] = np.where(anchor == loose, ROOT, anchor)


def _labelled(
    arcs: Arcs, probability: Floats, head: Ints, proposed: tuple[Ints, Ints, Ints], not_trees: int
) -> Decoded:
    word, proposed_head, proposal = proposed
    candidate = np.full(arcs.n_words, -1)
    taken = head[word] == proposed_head
    candidate[word[taken]] = proposal[taken]
    relations = np.append(arcs.candidate_relation, arcs.relations.index(UNSPECIFIED))
    relation = relations[candidate]
    new = np.flatnonzero(candidate < 0)
    if len(new):
        # A new arc takes the word's likeliest relation of its kind, root or not.
        fits = np.flatnonzero((arcs.candidate_head == ROOT) == (head == ROOT)[arcs.votes.item])
        likeliest = first_maximum(arcs.votes.item[fits], probability[fits], arcs.n_words)
        relation[new] = relations[np.append(fits, -1)[likeliest[new]]]
        if arcs.root_relation is not None:
            relation[head == ROOT] = arcs.root_relation
    return Decoded(head, relation, candidate, not_trees)
