"""A stand-in for the built-in parser, which knows the example's gold and needs no torch.

Annotation does not tune it.
"""

import numpy as np

from depagg.learning import hub
from depagg.learning.encoder import Encoder
from depagg.learning.opinion import N_HEADS, N_RELATIONS
from depagg.learning.parser import Parser
from depagg.learning.tuning import Tuned
from tests.support import GOLD, Row, words_of

KNOWN = {tuple(word.form for word in words): words for words in words_of(GOLD.read_text("utf-8"))}


def chain_of(forms):
    """What it says of any other sentence: each word is an X, and may hang from the last."""
    return [
        Row(at + 1, form, "_", "X", "_", "_", at, "dep" if at else "root", "_", "_")
        for at, form in enumerate(forms)
    ]


def rows_for(words, classes):
    """Return an `Opinion`'s rows that give these words' arcs 0.9, and `dep` of that head 0.08."""
    rows = []
    for at, word in enumerate(words, 1):
        relation, dep = map(classes.relations.index, (word.deprel.partition(":")[0], "dep"))
        other = classes.relations.index("list") if relation == dep else dep
        step = int(word.head) - at if int(word.head) else 0
        rows.append(
            [step] * N_HEADS
            + [0.1 if word.upos == "X" else 0.98, *[0] * (N_HEADS - 1)]
            + [relation, other, *[relation] * (N_RELATIONS - 2)] * N_HEADS
            + [0.92, 0.08, *[0] * (N_RELATIONS - 2)] * N_HEADS
            + [0.99 * (tag == word.upos != "X") + 1e-4 for tag in classes.tags]
            + [0.99 * (feature in word.feats.split("|")) for feature in classes.features]
        )
    return np.array(rows, np.float16)


def stand_in(monkeypatch, cache):
    """Use it from now on. Return a list, to which each sentence is added when it is parsed."""
    parsed = []

    def parse(parser, sentences, progress):
        for at, forms in enumerate(sentences):
            parsed.append(forms)
            yield at, rows_for(KNOWN.get(tuple(forms)) or chain_of(forms), parser.classes)
            if progress:
                progress("encoding", at + 1, len(sentences))

    def untuned(lesson, fold, parser, progress):
        return Tuned(parser, parser.opinion(lesson.analysis.table))

    monkeypatch.setattr(Tuned, "on", untuned)
    monkeypatch.setenv("DEPAGG_CACHE", str(cache))
    monkeypatch.setattr(hub, "find_spec", lambda name: True)
    monkeypatch.setattr(Encoder, "folder", lambda encoder: cache)
    monkeypatch.setattr(Parser, "_parsed", parse)
    return parsed
