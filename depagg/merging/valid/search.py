"""Find the cheapest changes that leave no fault, for all of a block's sentences at once."""

import numpy as np

from depagg.arrays import Ints, first_maximum, occurrence
from depagg.conll.spans import Spans
from depagg.merging.valid.chances import Chances
from depagg.merging.valid.drafts import (
    ARC_COST,
    EXTERNAL_TAG,
    FIXED,
    HEAD_FIXED,
    RELATION_OF,
    STEP,
    TAG_OF,
    TRAITS,
    WAIVED,
    Drafts,
    Moves,
)
from depagg.merging.valid.last_resort import made_vague
from depagg.merging.valid.moves import moves_for
from depagg.ud.rules import Faults, Rule

_BEAM = 2  # drafts of a sentence that are carried on
_MOVES = 5  # tried on each
_FAULT_COST = 2000  # what a fault is expected to cost, in ranking drafts
_BEAM_COST = 4000  # drafts further behind their sentence's best are dropped
_WAIVING_COST = 100_000
# The search takes time in proportion to a sentence's changes times its words, up to this.
_MAX_WORK = 50_000
_ARC_CELLS, _TAG_CELLS = [STEP, RELATION_OF, TRAITS, ARC_COST], [TAG_OF, EXTERNAL_TAG]


def mended(start: Drafts, chances: Chances, forms: Spans) -> Drafts:
    """The sentences without their faults, but for those that lie in what is fixed."""
    searched = np.flatnonzero(start.n_faults * start.size <= _MAX_WORK)
    drafts = start.replaced(searched, _searched(start.copies(searched), chances, forms))
    drafts.rows[:, [FIXED, WAIVED]] = start.rows[:, [FIXED, WAIVED]]
    drafts = made_vague(drafts)
    changed = drafts.draft[(drafts.rows != start.rows).any(axis=1)]
    small = np.flatnonzero(np.bincount(changed, minlength=len(start)) * start.size <= _MAX_WORK)
    pruned = _without_needless_moves(drafts.copies(small), start.copies(small))
    return drafts.replaced(small, pruned)


def _searched(start: Drafts, chances: Chances, forms: Spans) -> Drafts:
    """A beam search. Each round tries the moves that may mend each draft's gravest fault."""
    best, best_cost = start.rows.copy(), np.full(len(start), np.iinfo(np.int64).max)
    drafts, sentence = start, np.arange(len(start))
    cost, beam, rounds = np.zeros_like(sentence), sentence, 0
    while len(beam := beam[rounds * drafts.size[beam] <= _MAX_WORK]):
        rounds += 1
        faults = _gravest(drafts, beam)
        moves = moves_for(drafts, faults, chances, forms)
        moves = Moves.chain(moves, _waivers(drafts, faults, moves))
        parent = drafts.draft[moves.at[:, 0]]
        order = np.lexsort((moves.cost, parent))
        order = order[occurrence(parent[order]) < _MOVES]
        cost, sentence = cost[parent[order]] + moves.cost[order], sentence[parent[order]]
        hopeful = cost < best_cost[sentence]
        drafts = drafts.after(moves.only(order[hopeful]))
        cost, sentence = cost[hopeful], sentence[hopeful]

        done = np.flatnonzero(drafts.n_faults == 0)
        done = done[np.lexsort((cost[done], sentence[done]))]
        done = done[occurrence(sentence[done]) == 0]
        best[start.rows_of(sentence[done])] = drafts.rows[drafts.rows_of(done)]
        best_cost[sentence[done]] = cost[done]
        beam = _beam(sentence, cost + _FAULT_COST * drafts.n_faults, len(start))
        beam = beam[(drafts.n_faults[beam] > 0) & (cost[beam] < best_cost[sentence[beam]])]
    return Drafts(best, start.bounds)


def _beam(sentence: Ints, expected_cost: Ints, n_sentences: int) -> Ints:
    order = np.lexsort((expected_cost, sentence))
    least = np.full(n_sentences, np.iinfo(np.int64).max)
    np.minimum.at(least, sentence, expected_cost)
    is_close = (expected_cost <= least[sentence] + _BEAM_COST)[order]
    beam: Ints = order[is_close & (occurrence(sentence[order]) < _BEAM)]
    return beam


def _gravest(drafts: Drafts, beam: Ints) -> Faults:
    """One fault of each of these drafts. In a cycle, that is on a word which can still move."""
    faults = drafts.faults
    is_stuck = drafts.rows[faults.word, FIXED] & HEAD_FIXED > 0
    order = np.lexsort((is_stuck, faults.rule, drafts.draft[faults.word]))
    first = order[np.searchsorted(drafts.draft[faults.word[order]], beam)]
    return Faults(*(each[first] for each in faults))


def _waivers(drafts: Drafts, faults: Faults, moves: Moves) -> Moves:
    """Leave each fault that has no move, so that the sentence's others are still mended."""
    stuck = ~np.isin(drafts.draft[faults.word], drafts.draft[moves.at[:, 0]])
    stuck &= faults.rule > Rule.SECOND_ROOT
    rows = drafts.rows[faults.word[stuck]]
    rows[:, WAIVED] |= 1 << faults.rule[stuck]
    return Moves.single(faults.word[stuck], rows, np.full(len(rows), _WAIVING_COST))


def _without_needless_moves(drafts: Drafts, start: Drafts) -> Drafts:
    """Take back each change that later ones made needless, or that mended nothing."""
    open_ = np.arange(len(drafts))
    while len(open_):
        at, parts = drafts.rows_of(open_), []
        for cells in _ARC_CELLS, _TAG_CELLS:
            changed = at[(drafts.rows[at][:, cells] != start.rows[at][:, cells]).any(axis=1)]
            rows = drafts.rows[changed]
            rows[:, cells] = start.rows[changed][:, cells]
            parts.append(Moves.single(changed, rows, drafts.rows[changed, ARC_COST]))
        moves = Moves.chain(*parts)
        sentence = drafts.draft[moves.at[:, 0]]
        # A lone change that left no fault was needed.
        doubtful = (np.bincount(sentence)[sentence] > 1) | (drafts.n_faults[sentence] > 0)
        order = np.flatnonzero(doubtful)[np.argsort(sentence[doubtful], kind="stable")]
        moves, sentence = moves.only(order), sentence[order]
        undone = drafts.after(moves)
        is_as_good = undone.n_faults <= drafts.n_faults[sentence]
        is_as_good[undone.draft[undone.faults.word[undone.faults.rule <= Rule.SECOND_ROOT]]] = False
        good = np.flatnonzero(is_as_good)
        dearest = first_maximum(sentence[good], moves.cost[good], len(drafts))
        open_ = np.flatnonzero(dearest >= 0)
        if len(open_):
            drafts = drafts.replaced(open_, undone.copies(good[dearest[open_]]))
    return drafts
