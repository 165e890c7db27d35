"""Learn offsets from checked words, by the likelihood of the truth given the votes.

People check the words that look doubtful, so counting each parser's hits would mislead. But the
choice of words hangs on the votes alone, and this likelihood takes the votes as given.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from depagg.annotations.overlay import Overlay, carried_heads, same_words
from depagg.arcs.held import Held
from depagg.arrays import Bools, Floats, Ints, offsets, on_grid, sums
from depagg.conll.parse import FORM, NO_HEAD, UPOS
from depagg.learning.offsets import Features, Kind, Offsets, features
from depagg.merging.scored import Scored

# The standard deviation of each kind's Gaussian prior.
PRIORS: Mapping[Kind, float] = {
    Kind.ANY: 0.5,
    Kind.SCORE: 0.1,
    Kind.PARSER: 0.7,
    Kind.PARSER_RELATION: 0.5,
    Kind.RELATION: 0.35,
    Kind.RELATION_TAGS: 0.4,
    Kind.RELATION_FORM: 0.8,
    Kind.PARSER_TAG: 0.25,
    Kind.FORM_STEP: 0.4,
    Kind.BOTH_FORMS: 0.7,
}
# The priors have half their variance at this many words. Most panels need no offsets and a few
# need large ones; a handful of words cannot tell which, and must do no harm.
_HALF_TRUST_WORDS = 25
_LOGIT_LIMIT = 200.0


@dataclass(frozen=True)
class Examples:
    """The candidates of some checked words."""

    n_words: int
    word: Ints  # (C,)
    logit: Floats  # (C,)
    right: Bools  # (C,) as far as the word was checked
    features: Mapping[Kind, Features]


def examples_of(scored: Scored, overlay: Overlay, voice: Floats) -> Examples:
    """Return the checked words that have a right candidate, among those that the merge showed."""
    arcs, voted, held = scored.arcs, scored.alignment.segmentation, overlay.held()
    sizes = [len(each.sentence.words) for each in overlay.placed]
    teaches = held.has_either
    teaches[overlay.words] &= ~np.repeat([each.is_echo for each in overlay.placed], sizes)
    theirs = same_words(voted, overlay.segmentation)
    head = carried_heads(held.head, same_words(overlay.segmentation, voted))[theirs]
    checked = (theirs >= 0) & teaches[theirs]
    pairs = zip(np.flatnonzero(checked).tolist(), theirs[checked].tolist(), strict=True)
    deprel = {own: held.deprel[at] for own, at in pairs if at in held.deprel}
    possible = checked & ~(held.has_head[theirs] & (head == NO_HEAD))
    right = Held(head, deprel).allows(arcs) & possible[arcs.votes.item]
    checked &= arcs.votes.per_item(right * 1.0) > 0
    kept, logit = checked[arcs.votes.item], scored.scores.logit
    every = features(arcs, scored.columns[FORM], scored.columns[UPOS], logit, voice)
    return Examples(
        int(checked.sum()),
        (np.cumsum(checked) - 1)[arcs.votes.item[kept]],
        logit[kept],
        right[kept],
        {kind: each.of_candidates(kept) for kind, each in every.items()},
    )


def learn_offsets(
    parts: Sequence[Examples], voice: Floats, priors: Mapping[Kind, float] = PRIORS
) -> Offsets:
    """The offsets of highest posterior probability."""
    if not any(len(part.word) for part in parts):
        return Offsets()
    from scipy.optimize import minimize

    examples = _pooled(parts)
    word, n_words, right = examples.word, examples.n_words, examples.right
    candidate, key, value = map(np.concatenate, zip(*examples.features.values(), strict=True))
    spread = np.concatenate([np.full(len(f.key), priors[k]) for k, f in examples.features.items()])
    spread *= np.sqrt(n_words / (n_words + _HALF_TRUST_WORDS))
    keys, first, feature = np.unique(key, return_index=True, return_inverse=True)
    scaled = value * spread

    def loss(standard: Floats) -> tuple[float, Floats]:
        logit = examples.logit + sums(candidate, scaled * standard[feature], len(word))
        odds = np.exp(np.clip(logit, -_LOGIT_LIMIT, _LOGIT_LIMIT))
        total = sums(word, odds, n_words)
        truth = sums(word, odds * right, n_words)
        excess = odds / total[word] - odds * right / truth[word]
        slope = sums(feature, scaled * excess[candidate], len(keys)) + standard
        return float(np.log(total / truth).sum() + standard @ standard / 2), slope

    best = minimize(loss, np.zeros(len(keys)), jac=True, method="L-BFGS-B").x
    learnt = zip(keys.tolist(), on_grid(best * spread[first]).tolist(), strict=True)
    by_feature = {key: offset for key, offset in learnt if offset}
    return Offsets(tuple(voice.tolist()), by_feature) if by_feature else Offsets()


def _pooled(parts: Sequence[Examples]) -> Examples:
    words = offsets(np.array([part.n_words for part in parts]))
    rows = offsets(np.array([len(part.word) for part in parts]))

    def pooled(kind: Kind) -> Features:
        moved = [
            own._replace(candidate=own.candidate + shift)
            for own, shift in zip((part.features[kind] for part in parts), rows, strict=False)
        ]
        return Features(*map(np.concatenate, zip(*moved, strict=True)))

    return Examples(
        n_words=int(words[-1]),
        word=np.concatenate([p.word + shift for p, shift in zip(parts, words, strict=False)]),
        logit=np.concatenate([part.logit for part in parts]),
        right=np.concatenate([part.right for part in parts]),
        features={kind: pooled(kind) for kind in Kind},
    )
