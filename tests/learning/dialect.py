"""A made-up language, and parsers that all follow other conventions than its treebank."""

import random
from functools import cache

from threadpoolctl import threadpool_limits

import depagg
from tests.parses import opened
from tests.simulated import noisy
from tests.support import row, words_of

_DRAW = random.Random(0)


def _words(number, ending):
    return ["".join(_DRAW.choices("bdgklmnprt", k=3)) + ending for _ in range(number)]


NOUNS, VERBS, DAYS = _words(30, "o"), _words(10, "et"), _words(4, "dag")


def _sentence(draw, is_gold):
    """Return rows of form, lemma, UPOS, FEATS, the head's name, label and the word's name."""

    def noun(name, head, label):
        stem, plural = draw.choice(NOUNS), draw.random() < 0.3
        feats = f"Number={'Plur' if plural else 'Sing'}" if is_gold else "_"
        form = stem + "j" * plural
        words = [(form, stem if is_gold else form, "NOUN", feats, head, label, name)]
        if draw.random() < 0.5:
            words.insert(0, ("ta", "ta", "DET" if is_gold else "PRON", "_", name, "det", ""))
        return words

    verb = draw.choice(VERBS)
    words = [*noun("subject", "verb", "nsubj"), (verb, verb, "VERB", "_", None, "root", "verb")]
    if draw.random() < 0.7:
        words += noun("object", "verb", "obj")
    if draw.random() < 0.7:
        # No parser has the head or the relation that the treebank gives these two.
        marker, place = (("place", "case"), ("verb", "obl"))
        if not is_gold:
            marker, place = (("verb", "advmod"), ("marker", "nmod"))
        words += [("sur", "sur", "ADP", "_", *marker, "marker"), *noun("place", *place)]
    if draw.random() < 0.5:
        day, label = draw.choice(DAYS), "obl:unmarked" if is_gold else "obl:tmod"
        words.append((day, day, "NOUN", "Number=Sing" if is_gold else "_", "verb", label, ""))
    return [*words, (".", ".", "PUNCT", "_", "verb", "punct", "")]


def sentences(number, seed=0, is_gold=True):
    """Return CoNLL-U sentences. A seed gives the same words, in either convention."""
    draw, texts = random.Random(seed), []
    for _ in range(number):
        words = _sentence(draw, is_gold)
        place = {None: 0} | {word[-1]: at for at, word in enumerate(words, 1)}
        rows = (
            row(at, form, place[head], label, lemma=lemma, upos=upos, feats=feats)
            for at, (form, lemma, upos, feats, head, label, _) in enumerate(words, 1)
        )
        texts.append("".join(rows) + "\n")
    return texts


N_SENTENCES, N_TAUGHT = 120, 50
GOLD = sentences(N_SENTENCES)
PARSES = [noisy("".join(sentences(N_SENTENCES, 0, False)), seed, 0.04) for seed in range(3)]
TAUGHT, TREEBANK = "".join(GOLD[:N_TAUGHT]), "".join(sentences(80, seed=1))


def merged(parses=PARSES, **options):
    """Merge the parsers. Annotation is given as text."""
    for name in options.keys() & {"corrections", "labelled", "treebank", "segmentation"}:
        options[name] = opened(options[name])
    return depagg.merge(list(map(opened, parses)), **options)


@cache
def untaught():
    return merged()


@cache
def taught():
    with threadpool_limits(1):
        return merged(corrections=TAUGHT, confidence=True, review=200)


def accuracy(result, *columns):
    """Return the percentage of the untaught words that have the gold's cells."""
    own, gold = (sum(words_of(x)[N_TAUGHT:], []) for x in (result.text, "".join(GOLD)))  # noqa: RUF017
    right = [
        all(getattr(word, column) == getattr(true, column) for column in columns)
        for word, true in zip(own, gold, strict=True)
    ]
    return 100 * sum(right) / len(right)
