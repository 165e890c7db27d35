"""A parser that has learnt some annotation, and its opinion as a source of scores for a learner."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from depagg._version import __version__
from depagg.arrays import Ints, Singles
from depagg.conll.column import DEPREL, FEATS, FORM, UPOS
from depagg.learning import cache
from depagg.learning.analysis import Lesson
from depagg.learning.choices import Choices
from depagg.learning.encoder import Encoder
from depagg.learning.opinion import Opinion
from depagg.learning.parser import Parser
from depagg.options import Progress

PARSED_TASKS = ("tag", "feats", "head", "relation")
_RECIPE = b"2"  # part of each key of the cache; another way of training needs another
_FLOOR = 1e-3  # added to each chance, since an opinion lists only the likeliest arcs

# What learns: a copy of a parser, or a new network on an encoder's vectors.
Pupil = Parser | Encoder


class Tuned(NamedTuple):
    parser: Parser
    held_out: Opinion  # of each word of its lesson, by a copy that was not taught that word

    @classmethod
    def on(cls, lesson: Lesson, fold: Ints, pupil: Pupil, progress: Progress | None) -> "Tuned":
        """Teach a lesson, whose words have these folds. The cache spares a rerun the work."""
        digest = _digest(lesson, fold, pupil)
        keys = [b"parser " + digest, b"held out " + digest]
        if len(stored := cache.fetch(keys)) < len(keys):
            encoder = pupil.encoder if isinstance(pupil, Parser) else pupil
            words = encoder.encoded(lesson.analysis, progress)
            from depagg.learning.training import cross_trained

            parser, rows = cross_trained(pupil, Lesson(words, lesson.truth), fold, progress)
            cache.store(stored := dict(zip(keys, [parser.file, rows.tobytes()], strict=True)))
        parser = Parser(stored[keys[0]])
        rows = np.frombuffer(stored[keys[1]], np.float16).reshape(len(fold), -1)
        return cls(parser, Opinion.of_rows(parser.classes, rows))


def _digest(lesson: Lesson, fold: Ints, pupil: Pupil) -> bytes:
    """Return a hash of all that training reads."""
    words, truth = lesson.analysis.table, lesson.truth
    start = pupil.digest if isinstance(pupil, Parser) else repr(pupil).encode()
    digest = hashlib.sha256(_RECIPE + __version__.encode() + start)
    parts = [words.sentences, words.columns[FORM].hashes, fold, truth.head, truth.has_any]
    for column in UPOS, FEATS, DEPREL:
        parts += [truth.known[column], truth.columns[column].hashes * truth.known[column]]
    for part in parts:
        digest.update(part.tobytes())
    return digest.digest()


@dataclass(frozen=True)
class ByOpinion:
    """A source of scores: the log-probabilities in the opinion that an analysis carries."""

    def scores(self, choices: Choices) -> Singles:
        """(rows, classes) return a score for each cell of the grid of choices."""
        opinion, word, head = choices.words.analysis.opinion, choices.word, choices.head
        assert opinion is not None
        if choices.task == "head":
            chances = opinion.chance_of_head(word, head)[:, None]
        else:
            chances = opinion.chances(choices.task, choices.classes, word, head)
        return np.log(chances + _FLOOR).astype(np.float32)

    def averaged(self) -> "ByOpinion":
        return self
