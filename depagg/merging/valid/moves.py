"""The changes that may mend a fault, and what each costs."""

import numpy as np

from depagg.arrays import Bools, Floats, Ints, run_starts
from depagg.conll.spans import Spans
from depagg.merging.valid.chances import TYPICAL_TAG, Chances, Proposed
from depagg.merging.valid.drafts import (
    ARC_COST,
    EXTERNAL_TAG,
    FEATS_FIXED,
    FIXED,
    HEAD_FIXED,
    LABEL_FIXED,
    RELATION_OF,
    STEP,
    TAG_FIXED,
    TAG_OF,
    TRAITS,
    WORD,
    Drafts,
    Moves,
)
from depagg.ud.rules import Faults, Rule
from depagg.ud.rules.analysis import HAS_EXTPOS, OUTER, RELATION, TAG
from depagg.ud.rules.faults import CHILD_FITS, IS_HEAD_FIRST, TAG_FITS

# What can mend each rule: a change to the fault's word, or to its other word.
_HEAD, _RELATION, _TAG, _VOTED_TAG = 1, 2, 4, 8
_ARC = _HEAD | _RELATION
_REMEDIES = {
    Rule.CYCLE: (_HEAD, _HEAD),
    Rule.SECOND_ROOT: (_HEAD, _HEAD),
    Rule.ROOT_LABEL: (_ARC, 0),
    Rule.UNKNOWN_RELATION: (_RELATION, 0),
    Rule.TAG_AND_RELATION: (_RELATION | _TAG, 0),
    Rule.HEAD_FIRST: (_ARC, 0),
    Rule.FUNCTION_WORD_DEPENDENT: (_ARC, _RELATION),
    Rule.SECOND_SUBJECT: (_ARC, _ARC),
    Rule.SECOND_OBJECT: (_ARC, _ARC),
    Rule.OBLIQUE_OF_NOMINAL: (_ARC, _RELATION | _VOTED_TAG),
    Rule.FIXED_PROPER_NOUN: (_ARC, _VOTED_TAG),
    Rule.GOESWITH_GAP: (_ARC, 0),
    Rule.GOESWITH_ANNOTATION: (_RELATION | _TAG, 0),
    Rule.GOESWITH_TYPO: (0, _ARC),
    Rule.CROSSING_PUNCTUATION: (_ARC, _HEAD),
}
_REMEDY = np.array([_REMEDIES.get(rule, (0, 0)) for rule in Rule])

# If no parser is right about a word, the chances that its head is the one it has, that word's
# head, the word that it clashes with, or for punctuation the phrase before or after it.
_SAME_HEAD, _GRANDPARENT, _RIVAL, _NEARER_PHRASE, _FURTHER_PHRASE = 0.4, 0.2, 0.05, 0.4, 0.2
_NEW_RELATIONS = 2  # tried with each such head
_MAX_CLIMB = 12
# These restate an analysis in UD's terms, and so cost little.
_CONVENTION_COST, _TURNING_COST = 100, 2500
_LEAST_COST = 10
# An arc stays unless moving it is e times likelier than changing a tag, or than moving fewer.
_MOVING_COST = 1000


def moves_for(drafts: Drafts, faults: Faults, chances: Chances, forms: Spans) -> Moves:
    """The moves that may mend these faults, of which each draft has at most one."""
    at, rival = np.append(faults.word, faults.other), np.append(faults.other, faults.word)
    remedy = _REMEDY[faults.rule].T.ravel()
    fixed = drafts.rows[at, FIXED]
    remedy &= ~(_HEAD * (fixed & HEAD_FIXED > 0) | _RELATION * (fixed & LABEL_FIXED > 0))
    by_arc, by_tag = remedy & _ARC > 0, remedy & (_TAG | _VOTED_TAG) > 0
    return Moves.chain(
        _other_arcs(drafts, at[by_arc], rival[by_arc], remedy[by_arc], chances),
        _other_tags(drafts, at[by_tag], remedy[by_tag] & _TAG > 0, chances, forms),
        _external_tags(drafts, faults.word[faults.rule == Rule.TAG_AND_RELATION]),
        _outer_subjects(drafts, *(x[faults.rule == Rule.SECOND_SUBJECT] for x in faults[::2])),
        _turned_round(drafts, faults.word[faults.rule == Rule.HEAD_FIRST]),
    )


def with_arc(rows: Ints, step: Ints, relation: Ints | int, cost: Ints | int) -> Ints:
    """Copies of these rows with another arc, which is then fixed."""
    rows = rows.copy()
    rows[rows[:, RELATION_OF] != relation, TRAITS] &= ~OUTER
    rows[:, STEP], rows[:, RELATION_OF], rows[:, ARC_COST] = step, relation, cost
    rows[:, FIXED] |= HEAD_FIXED | LABEL_FIXED
    return rows


def with_tag(rows: Ints, tag: Ints | int) -> Ints:
    """Copies of these rows with another tag and no ExtPos, which are then fixed."""
    rows = rows.copy()
    rows[:, TAG_OF] = rows[:, EXTERNAL_TAG] = tag
    rows[:, FIXED] |= TAG_FIXED | FEATS_FIXED
    return rows


def can_be_retagged(rows: Ints) -> Bools:
    keeps_extpos = (rows[:, FIXED] & FEATS_FIXED > 0) & (rows[:, TRAITS] & HAS_EXTPOS > 0)
    free: Bools = (rows[:, FIXED] & TAG_FIXED == 0) & ~keeps_extpos
    return free


def _cost(old: Floats, new: Floats) -> Ints:
    cost: Ints = np.maximum(np.rint(1000 * np.log(old / new)).astype(np.int64), _LEAST_COST)
    return cost


def _other_arcs(drafts: Drafts, at: Ints, rival: Ints, remedy: Ints, chances: Chances) -> Moves:
    rows = drafts.rows[at]
    proposed = chances.proposed(rows[:, WORD])
    unproposed = _unproposed(drafts, at, rival, proposed, chances)
    asked, step, relation = map(np.append, proposed[:-1], unproposed[:-1])
    chance = np.append(proposed.chance, unproposed.chance)
    old = rows[asked]
    changed = _HEAD * (step != old[:, STEP]) | _RELATION * (relation != old[:, RELATION_OF])
    barred = _HEAD * (old[:, FIXED] & HEAD_FIXED > 0)
    barred |= _RELATION * (old[:, FIXED] & LABEL_FIXED > 0)
    useful = (changed & remedy[asked] > 0) & (changed & barred == 0) & (relation != RELATION["_"])
    useful &= (step == 0) == (relation == RELATION["root"])
    order = np.lexsort((-chance, relation, step, asked))
    order = order[useful[order]]
    order = order[run_starts(asked[order]) | run_starts(step[order]) | run_starts(relation[order])]
    cost = _cost(chances.kept[old[order, WORD]], chance[order])
    moved = with_arc(old[order], step[order], relation[order], cost)
    return Moves.single(at[asked[order]], moved, cost + _MOVING_COST)


def _unproposed(
    drafts: Drafts, at: Ints, rival: Ints, proposed: Proposed, chances: Chances
) -> Proposed:
    """A few plausible heads for each word, each with the likeliest relations that fit."""
    rows, head = drafts.rows, drafts.head
    phrases, of_phrases = _phrases_beside(drafts, at)
    heads = np.stack([head[at], np.where(head[at] < 0, -1, head[head[at]]), rival, *phrases])
    shares = np.vstack([np.outer([_SAME_HEAD, _GRANDPARENT, _RIVAL], np.ones(len(at))), of_phrases])
    kind, asked = np.nonzero((heads >= 0) & (heads != at))
    new, word = heads[kind, asked], at[asked]
    tag, step = rows[word, EXTERNAL_TAG], new - word

    # Half goes by the block's other arcs, and half by what the parsers called this word.
    called = np.zeros((len(at), len(RELATION)))
    np.add.at(called, (proposed.asked, proposed.relation), proposed.chance)
    called[np.arange(len(at)), rows[at, RELATION_OF]] += 0.1
    called[:, RELATION["nmod"]] += called[:, RELATION["obl"]]  # its name under a nominal
    called /= called.sum(axis=1, keepdims=True)
    usual = chances.of_relations(tag, rows[new, TAG_OF], step)
    chance = (usual + called[asked] * np.sqrt(usual / usual.max(axis=1, keepdims=True))) / 2
    chance *= TAG_FITS.T[tag] & CHILD_FITS[rows[new, RELATION_OF]]
    chance[step > 0] *= ~IS_HEAD_FIRST
    chance[:, [RELATION["root"], RELATION["_"], RELATION["goeswith"]]] = 0
    own = np.arange(len(RELATION)) == rows[word, RELATION_OF, None]
    chance[own & (new == head[word])[:, None]] = 0
    chance[~own & (rows[word, FIXED] & LABEL_FIXED > 0)[:, None]] = 0

    relation = np.argsort(-chance, axis=1, kind="stable")[:, :_NEW_RELATIONS]
    chance = np.take_along_axis(chance, relation, axis=1)
    chance *= (shares[kind, asked] * chances.nobody[rows[word, WORD]])[:, None]
    row, rank = np.nonzero(chance)
    return Proposed(asked[row], step[row], relation[row, rank], chance[row, rank])


def _phrases_beside(drafts: Drafts, at: Ints) -> tuple[Ints, Floats]:
    """(2, n) the heads of the phrases before and after punctuation, or -1; and their chances."""
    side, head, draft = np.array([[-1], [1]]), drafts.head, drafts.draft[at]
    top = at + side
    exists = (drafts.bounds[draft] <= top) & (top < drafts.bounds[draft + 1])
    exists &= drafts.rows[at, RELATION_OF] == RELATION["punct"]
    top = np.where(exists, top, at)
    for _ in range(_MAX_CLIMB):
        if not (climbs := exists & (head[top] >= 0) & ((head[top] - at) * side > 0)).any():
            break
        top = np.where(climbs, head[top], top)
    # Of the arcs that pass over a mark, the shortest leads to the phrase that it sets off.
    length = np.where(exists & (head[top] >= 0), np.abs(head[top] - top), len(head) + ~exists)
    is_nearer = length == length.min(axis=0)
    return np.where(exists, top, -1), np.where(is_nearer, _NEARER_PHRASE, _FURTHER_PHRASE)


def _other_tags(drafts: Drafts, at: Ints, unvoted: Bools, chances: Chances, forms: Spans) -> Moves:
    """The voted tags that fit, and where `unvoted` the one that the relation suggests."""
    free = can_be_retagged(drafts.rows[at])
    at, unvoted = at[free], unvoted[free]
    rows, each = drafts.rows[at], np.arange(len(at))
    relation, votes = rows[:, RELATION_OF], chances.tag_votes(rows[:, WORD])
    suggested = chances.of_unvoted_tags(rows[:, WORD], relation) * unvoted[:, None]
    suggested *= np.arange(len(TAG)) == suggested.argmax(axis=1)[:, None]
    marks = np.flatnonzero(relation == RELATION["punct"])
    is_word = [any(map(str.isalnum, form)) for form in forms[rows[marks, WORD]].strings()]
    suggested[marks[is_word]] *= 0.01
    chance = (votes + suggested) * TAG_FITS[relation]
    old = votes[each, rows[:, TAG_OF]]
    old = np.maximum(np.where(old > 0, old, votes.max(axis=1)), 0.01)  # a learnt tag beat them all
    plain = rows[:, TAG_OF] == rows[:, EXTERNAL_TAG]
    chance[each[plain], rows[plain, TAG_OF]] = 0
    asked, tag = np.nonzero(chance)
    cost = _cost(old[asked], chance[asked, tag])
    cost[(relation[asked] == RELATION["goeswith"]) & (tag == TAG["X"])] = _CONVENTION_COST
    return Moves.single(at[asked], with_tag(rows[asked], tag), cost)


def _external_tags(drafts: Drafts, at: Ints) -> Moves:
    """A fixed expression may act as another part of speech than its first word, as ExtPos says."""
    typical = TYPICAL_TAG[drafts.rows[at, RELATION_OF]]
    wanted = (typical != TAG["X"]) & (typical != TAG["PUNCT"])
    wanted &= drafts.rows[at, FIXED] & FEATS_FIXED == 0
    wanted &= np.isin(at, drafts.head[drafts.rows[:, RELATION_OF] == RELATION["fixed"]])
    rows = drafts.rows[at[wanted]]
    rows[:, EXTERNAL_TAG] = typical[wanted]
    rows[:, FIXED] |= TAG_FIXED | FEATS_FIXED
    return Moves.single(at[wanted], rows, np.full(len(rows), _CONVENTION_COST))


def _outer_subjects(drafts: Drafts, second: Ints, first: Ints) -> Moves:
    """In "the problem is that he left", the subject beyond the copula is the outer one."""
    head, relation = drafts.head, drafts.rows[:, RELATION_OF]
    copulas = np.flatnonzero(relation == RELATION["cop"])
    copula = np.full(len(head), -1)
    copula[head[copulas]] = copulas
    predicate = head[second]
    between = (first < copula[predicate]) & (copula[predicate] < second)
    at = np.where(second < predicate, first, second)
    at = at[between & ((second < predicate) | (predicate < first))]
    at = at[drafts.rows[at, FIXED] & LABEL_FIXED == 0]
    rows = drafts.rows[at]
    rows[:, TRAITS] |= OUTER
    rows[:, FIXED] |= HEAD_FIXED | LABEL_FIXED
    return Moves.single(at, rows, np.full(len(at), _CONVENTION_COST))


def _turned_round(drafts: Drafts, at: Ints) -> Moves:
    """A first conjunct, or the first word of a name, changes places with its head."""
    rows, head = drafts.rows, drafts.head
    at = at[(rows[at, FIXED] | rows[head[at], FIXED]) & (HEAD_FIXED | LABEL_FIXED) == 0]
    above = head[at]
    step = np.where(head[above] < 0, 0, head[above] - at)
    first = with_arc(rows[at], step, rows[above, RELATION_OF], _TURNING_COST // 2)
    second = with_arc(rows[above], at - above, rows[at, RELATION_OF], _TURNING_COST // 2)
    cost = np.full(len(at), _TURNING_COST + _MOVING_COST)
    return Moves(np.stack([at, above], axis=1), np.stack([first, second], axis=1), cost)
