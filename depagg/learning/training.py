"""Train a parser on annotated words: from nothing, or by tuning a copy. This needs torch."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from depagg.arrays import Bools, Halves, Ints
from depagg.conll.column import BLANK, DEPREL, FEATS, UPOS
from depagg.conll.trees import NO_HEAD, ROOT, in_cycle
from depagg.errors import count
from depagg.learning.analysis import Analysis, Lesson, Truth, places_in
from depagg.learning.encoder import Encoder, say_if_long
from depagg.learning.gate import N_FOLDS
from depagg.learning.network import (
    Network,
    loaded,
    log_chances_of,
    log_total_of_trees,
    opinion_rows,
    padded,
    parts_of,
    saved,
)
from depagg.learning.opinion import Classes
from depagg.learning.parser import Parser
from depagg.learning.precision import one_thread, quick_precision
from depagg.options import Progress
from depagg.ud.labels import base_relation

_UNTAUGHT = -1  # as `places_in` marks a class that the network lacks
_TAG_WEIGHT, _FEATURE_WEIGHT = 0.5, 0.3  # in the loss, where a head and a relation have 1 each
# Where a lesson is silent, the untuned parser's choice counts this much. Else a lesson that marks
# only the articles would make every word one.
_KEPT_WEIGHT = 0.2
_LEAST_RATE, _MOST_RATE = 7e-4, 2e-3
_WARM_UP, _DECAY, _LONGEST_GRADIENT = 0.06, 0.05, 2.0
_SAMPLED_WORDS = 20_000  # which give the vectors' mean and spread
_TIMED_WORDS = 5000  # which show how long the whole training will take


class Schedule(NamedTuple):
    epochs: int
    rate: float  # the highest: it rises to this, and then falls to zero
    batch_words: int

    @classmethod
    def for_annotation(cls, n_words: int, is_new: bool) -> "Schedule":
        """Return a schedule whose time grows with the square root of the words.

        Fewer words get smaller batches, so that there are steps enough, and a lower rate, so
        that a parser does not forget more than they teach.
        """
        size = math.sqrt(max(n_words, 1))
        epochs = min(max(round(250 / size), 2), 15)
        batch_words = min(max(round(5 * size), 80), 500)
        if is_new:
            return cls(2 * epochs, _MOST_RATE, min(batch_words, 200))
        return cls(epochs, min(max(3e-5 * size, _LEAST_RATE), _MOST_RATE), batch_words)


def cross_trained(
    pupil: Parser | Encoder, lesson: Lesson, fold: Ints, progress: Progress | None
) -> tuple[Parser, Halves]:
    """Teach an encoded lesson to copies of a parser, or to new networks on an encoder.

    Each copy is taught all but one fold, and gives the rows of an `Opinion` for that fold's words.
    Those are returned with one parser, whose weights are the mean of the copies'.
    """
    analysis, truth = lesson
    assert analysis.vectors is not None
    untuned = loaded(pupil) if isinstance(pupil, Parser) else None
    start = deepcopy(untuned) if untuned else new_network(lesson, classes_in(truth))
    start.add_classes(classes_in(truth))
    schedule = Schedule.for_annotation(analysis.n_words, is_new=untuned is None)
    advance = _Advance(analysis.n_words, schedule.epochs * (N_FOLDS - 1), progress)
    copies, rows, words = [], [], []
    for number in range(N_FOLDS):
        network, is_held_out = deepcopy(start), fold == number
        taught = Lesson(analysis, truth.without(is_held_out))
        training = Training(network, taught, schedule, untuned)
        for epoch in range(schedule.epochs):
            training.run_epoch(epoch, advance)
        copies.append(network.state_dict())
        if is_held_out.any():
            rows.append(_rows_of(network, analysis, is_held_out))
            words.append(np.flatnonzero(is_held_out))
    # The copies began alike and have not gone far, so their mean is a parser too.
    start.load_state_dict({x: sum(copy[x] for copy in copies) / N_FOLDS for x in copies[0]})
    about = (pupil.encoder, pupil.languages) if isinstance(pupil, Parser) else (pupil, [])
    return saved(start, *about), np.concatenate(rows)[np.argsort(np.concatenate(words))]


def _rows_of(network: Network, analysis: Analysis, wanted: Bools) -> Halves:
    """Parse the sentences that have a wanted word, and return the rows of those words."""
    sentence = analysis.table.word_sentence
    has_wanted = np.bincount(sentence, wanted) > 0
    part = analysis.of_sentences(has_wanted)
    assert part.vectors is not None
    rows = opinion_rows(network, part.vectors.values, part.table.sentences)
    return rows[wanted[has_wanted[sentence]]]


class _Advance:
    """Counts the words that were trained on, and says early if the rest will take long."""

    def __init__(self, n_words: int, n_passes: int, progress: Progress | None) -> None:
        self._n_words, self._total, self._progress = n_words, n_words * n_passes, progress
        self._done, self._began = 0, 0.0

    def __call__(self, n_words: int) -> None:
        if not self._done:  # The first batch is slow, and so is not timed.
            self._began = time.monotonic()
        if self._done < _TIMED_WORDS <= self._done + n_words:
            seconds = (time.monotonic() - self._began) * self._total / max(self._done, 1)
            say_if_long(f"Training a parser on {count(self._n_words, 'word')}", seconds)
        self._done += n_words
        if self._progress:
            self._progress("training a parser", min(self._done, self._total), self._total)


def classes_in(truth: Truth) -> Classes:
    relations = set(map(base_relation, truth.values(DEPREL)))
    features = {feature for cell in truth.values(FEATS) for feature in cell.split("|")}
    # Even a lesson of heads alone needs some tag and some relation, for its words to have.
    return Classes(
        truth.values(UPOS) or [BLANK], sorted(relations) or ["dep"], sorted(features - {BLANK})
    )


def new_network(lesson: Lesson, classes: Classes) -> Network:
    """Return an untrained network, which standardises vectors such as the lesson's."""
    assert lesson.analysis.vectors is not None
    vectors = lesson.analysis.vectors.values
    sample = vectors[:: len(vectors) // _SAMPLED_WORDS + 1].astype(np.float32)
    with _seeded(0):
        network = Network(sample.shape[1], classes)
    spread = sample.std(axis=0)
    network.mean = torch.from_numpy(sample.mean(axis=0))
    network.spread = torch.from_numpy(np.maximum(spread, spread.mean() / 10 + 1e-3))
    return network


class Training:
    """Teaches a network a lesson, in place. What that leaves open stays as `untuned` has it."""

    def __init__(
        self, network: Network, lesson: Lesson, schedule: Schedule, untuned: Network | None = None
    ) -> None:
        analysis, truth = lesson
        assert analysis.vectors is not None
        self._network, self._schedule, self._vectors = network, schedule, analysis.vectors.values
        self._untuned, is_taught = untuned, truth.has_any
        parts = parts_of(analysis.table.sentences)
        self._sentences = [words for words in parts if is_taught[words.start : words.stop].any()]

        classes = network.classes
        self._head = np.where(truth.head == ROOT, np.arange(analysis.n_words), truth.head)
        self._head[in_cycle(truth.head)] = NO_HEAD  # No tree has these arcs.
        self._tag = places_in(classes.tags, truth.columns[UPOS])
        self._relation = places_in(classes.relations, truth.relations)
        self._tag[~truth.known[UPOS]] = self._relation[~truth.known[DEPREL]] = _UNTAUGHT
        cells, self._cell = truth.columns[FEATS].distinct()
        has = [np.isin(classes.features, cell.split("|")) for cell in cells]
        self._features_of_cell, self._has_features = np.array(has), truth.known[FEATS]

        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, weights in network.named_parameters():
            is_matrix = name.endswith("weight") and weights.ndim == 2
            (matrices if is_matrix else others).append(weights)
        groups = [{"params": matrices}, {"params": others, "weight_decay": 0}]
        self.optimiser = torch.optim.AdamW(
            groups, betas=(0.9, 0.95), weight_decay=_DECAY, fused=True
        )

    def run_epoch(self, epoch: int, advance: Callable[[int], None] | None = None) -> float:
        """Go once through the lesson, and return the loss for a word. The epoch is the seed."""
        network, schedule = self._network, self._schedule
        batches = _batches(self._sentences, schedule.batch_words, np.random.default_rng(epoch))
        total = 0.0
        network.train()
        with _seeded(epoch), one_thread(), torch.enable_grad():
            for step, batch in enumerate(batches):
                done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
                for group in self.optimiser.param_groups:
                    group["lr"] = schedule.rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                loss = self._loss(batch)
                (loss / schedule.batch_words).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), _LONGEST_GRADIENT)
                self.optimiser.step()
                network.zero_grad()
                total += loss.item()
                if advance:
                    advance(sum(map(len, batch)))
        network.eval()
        return total / max(sum(map(len, self._sentences)), 1)

    def _loss(self, sentences: Sequence[range]) -> Tensor:
        """Return the negative log-likelihood of all that is said of a batch of sentences."""
        places, is_word = padded(sentences, max(map(len, sentences)))
        head = torch.from_numpy(self._head[places] - places[:, :1])
        # A head is unknown if none was given, or if it lies in another part of a long sentence.
        has_head = is_word & (head >= 0) & (head < is_word.sum(1, keepdim=True))
        vectors = torch.from_numpy(self._vectors[places])
        tag, relation = (torch.from_numpy(each[places]) for each in (self._tag, self._relation))
        features = torch.from_numpy(self._features_of_cell[self._cell[places]])
        has_features = is_word & torch.from_numpy(self._has_features[places])
        has_tag, has_relation = is_word & (tag != _UNTAUGHT), is_word & (relation != _UNTAUGHT)
        with quick_precision():
            scores = self._network(vectors, is_word)
            head = torch.where(has_head, head, scores.heads.argmax(-1))
            relations = self._network.relations(scores, head[:, :, None])[:, :, 0]
        _, of_none = self._network.feature_log_chances(scores.features)
        of_features = -(scores.features * features).sum(-1) - of_none
        loss = (
            _loss_of_heads(scores.heads, head, has_head, is_word)
            + _loss_of(relations, relation, has_relation)
            + _TAG_WEIGHT * _loss_of(scores.tags, tag, has_tag)
            + _FEATURE_WEIGHT * of_features[has_features].sum()
        )
        if (
            self._untuned is None
            or (has_head & has_relation & has_tag & has_features)[is_word].all()
        ):
            return loss

        with torch.no_grad(), quick_precision():
            old = self._untuned(vectors, is_word)
            old_relations = self._untuned.relations(old, head[:, :, None])[:, :, 0]
        old_features = self._untuned.feature_log_chances(old.features)[0].exp()
        n_old = old_features.shape[-1]  # New labels come after the old ones.
        of_features = -(scores.features[..., :n_old] * old_features).sum(-1) - of_none
        return loss + _KEPT_WEIGHT * (
            _loss_of(scores.heads, old.heads.softmax(-1), is_word & ~has_head)
            + _loss_of(relations, old_relations.argmax(-1), is_word & ~has_relation)
            + _TAG_WEIGHT * _loss_of(scores.tags, old.tags.argmax(-1), is_word & ~has_tag)
            + _FEATURE_WEIGHT * of_features[is_word & ~has_features].sum()
        )


def _loss_of(scores: Tensor, right: Tensor, counts: Tensor) -> Tensor:
    """Return the cross-entropy of the words that count, given their classes or probabilities."""
    return cross_entropy(scores[counts], right[counts], reduction="sum")


def _loss_of_heads(scores: Tensor, head: Tensor, has_head: Tensor, is_word: Tensor) -> Tensor:
    """Return the cross-entropy of the given heads: among trees, in a sentence that has them all."""
    loss = _loss_of(scores, head, has_head)
    is_root = is_word & (head == torch.arange(head.shape[1]))
    is_whole = (has_head == is_word).all(1) & (is_root.sum(1) == 1)
    return loss + log_total_of_trees(log_chances_of(scores), is_word)[is_whole].sum()


def _batches(
    sentences: Sequence[range], batch_words: int, random: np.random.Generator
) -> list[list[range]]:
    """Return batches of about equally long sentences, in a random order."""
    batches: list[list[range]] = []
    for words in sorted(sentences, key=lambda words: (len(words) + 10) * random.uniform(1, 1.1)):
        if not batches or (len(batches[-1]) + 1) * len(words) > batch_words:
            batches.append([])
        batches[-1].append(words)
    return [batches[at] for at in random.permutation(len(batches))]


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed torch's random numbers, and afterwards give the caller's back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
