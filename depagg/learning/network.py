"""The parser's network: from an encoder's vectors to scores of tags, features, heads and relations.

Shapes have B sentences of n words each, padded. Among a word's n heads, itself stands for the
root. This needs torch.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from depagg.arrays import Halves, Ints
from depagg.learning.encoder import Encoder
from depagg.learning.opinion import N_HEADS, N_RELATIONS, Classes
from depagg.learning.parser import Parser
from depagg.learning.precision import full_precision, one_thread, quick_precision

_WIDTH, _UNITS, _N_BLOCKS = 256, 192, 2
_REACH = 16  # longer distances count as this long
_N_DISTANCES = 2 * _REACH + 1
# Each head of attention begins by looking to this distance, and this narrowly.
_GAZES = [(-1, 2), (1, 2), (-2, 0.5), (2, 0.5), (0, 0.3), (0, 0.1), (0, 0.05), (0, 0)]
_GAZE_SCALE = 10  # so that these few weights can move as far as they need to
_DROPOUT, _WORD_DROPOUT = 0.15, 0.05
_IMPOSSIBLE = -1e4
_LEAST_LOG_CHANCE = -25.0  # of an arc, so that every tree is possible and sums stay exact enough
_NEW_LABEL = -4.0  # the score of a label that has yet to be learnt
# Time and memory grow with the square of a sentence's length, so a longer one is parsed in parts.
LONGEST = 160
_PADDED_TO, _BATCH_WORDS = 4, 192


class Scores(NamedTuple):
    tags: Tensor  # (B, n, tags)
    features: Tensor  # (B, n, features) against 0 for the absence of each
    heads: Tensor  # (B, n, n)
    as_dependent: Tensor  # (B, n, units) from which relations are scored
    as_head: Tensor


class Network(nn.Module):  # type: ignore[misc]
    """A few blocks of attention between words, then a biaffine scorer of arcs."""

    def __init__(self, dimensions: int, classes: Classes) -> None:
        super().__init__()
        self.classes = classes
        self.register_buffer("mean", torch.zeros(dimensions))
        self.register_buffer("spread", torch.ones(dimensions))
        self.dropout = nn.Dropout(_DROPOUT)
        self.first = nn.Linear(dimensions, _WIDTH)
        self.blocks = nn.ModuleList(_Block() for _ in range(_N_BLOCKS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.arcs = _Arcs(_UNITS)
        self.roles = nn.Linear(_WIDTH, 2 * _UNITS)
        self.by_distance = nn.Parameter(torch.zeros(_N_DISTANCES, _UNITS))
        self.tag = _Classifier(_WIDTH, len(classes.tags))
        self.relation = _Classifier(_UNITS, len(classes.relations))
        self.feature = _Classifier(_WIDTH, len(classes.features))

    def forward(self, vectors: Tensor, is_word: Tensor) -> Scores:
        words = self.first(self.dropout((vectors - self.mean) / self.spread)).float()
        if self.training:  # A word must then be guessed from its neighbours, as an unknown one is.
            words = words * (torch.rand(*is_word.shape, 1) > _WORD_DROPOUT)
        places = torch.arange(is_word.shape[1])
        distance = _distances(places.expand(len(places), -1))
        for block in self.blocks:
            words = block(words, distance, is_word)
        words = self.norm(words)
        heads = self.arcs(words, distance, is_word)
        return Scores(self.tag(words), self.feature(words), heads, *self.roles(words).chunk(2, -1))

    def relations(self, scores: Scores, heads: Tensor) -> Tensor:
        """(B, n, K, relations) score the arcs from each word to some (B, n, K) heads."""
        sentences = torch.arange(len(heads))[:, None, None]
        by_distance = self.by_distance.to(scores.as_head.dtype)[_distances(heads)]
        units = scores.as_dependent[:, :, None] + scores.as_head[sentences, heads] + by_distance
        return self.relation(self.dropout(gelu(units)))

    def feature_log_chances(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log-probability of each feature, and that of a word's having none at all."""
        groups = self.classes.values_by_feature().values()
        belongs = torch.zeros(len(self.classes.features), len(groups))
        for at, values in enumerate(groups):
            belongs[values, at] = 1
        scores = scores.clamp(_LEAST_LOG_CHANCE, -_LEAST_LOG_CHANCE)
        log_totals = (scores.exp() @ belongs).log1p()
        return scores - log_totals @ belongs.T, -log_totals.sum(-1)

    def add_classes(self, more: Classes) -> None:
        self.classes = self.classes.joined(more)
        for layer, names in zip((self.tag, self.relation, self.feature), self.classes, strict=True):
            layer.grow(len(names))


class _Classifier(nn.Module):  # type: ignore[misc]
    """A linear layer that scores classes, and can take further ones."""

    def __init__(self, width: int, n_classes: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(0, width)), nn.Parameter(torch.zeros(0))
        self.grow(n_classes)

    def forward(self, units: Tensor) -> Tensor:
        return (units @ self.weight.T).float() + self.bias

    def grow(self, n_classes: int) -> None:
        n_new, width = n_classes - len(self.bias), self.weight.shape[1]
        self.weight = nn.Parameter(torch.cat([self.weight.data, torch.zeros(n_new, width)]))
        self.bias = nn.Parameter(torch.cat([self.bias.data, torch.full((n_new,), _NEW_LABEL)]))


class _Block(nn.Module):  # type: ignore[misc]
    """A layer of a transformer, whose attention knows how far apart two words are."""

    def __init__(self) -> None:
        super().__init__()
        distances = torch.arange(-_REACH, _REACH + 1.0)
        gazes = torch.stack([-narrow * (distances - aim).abs() for aim, narrow in _GAZES])
        self.gaze = nn.Parameter(gazes / _GAZE_SCALE)
        self.ask = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 * _WIDTH))
        self.answer = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.Dropout(_DROPOUT))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 2 * _WIDTH),
            nn.GELU(),
            nn.Linear(2 * _WIDTH, _WIDTH),
            nn.Dropout(_DROPOUT),
        )

    def forward(self, words: Tensor, distance: Tensor, is_word: Tensor) -> Tensor:
        asked = self.ask(words).float().unflatten(-1, (3, len(_GAZES), -1))
        query, key, value = asked.permute(2, 0, 3, 1, 4)  # each (B, gazes, n, units)
        with full_precision():  # For such small matrices, this is the faster too.
            scores = query @ key.mT / query.shape[-1] ** 0.5 + _GAZE_SCALE * self.gaze[:, distance]
            seen = scores.masked_fill(~is_word[:, None, None], _IMPOSSIBLE).softmax(-1) @ value
        words = words + self.answer(seen.transpose(1, 2).flatten(2))
        return words + self.feed_forward(words)


class _Arcs(nn.Module):  # type: ignore[misc]
    """Scores each word's heads by how well they fit what it wants, and by how far they are."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.roles = nn.Sequential(nn.Linear(_WIDTH, 2 * units), nn.GELU(), nn.Dropout(_DROPOUT))
        self.wants = nn.Linear(units, units + _N_DISTANCES)

    def forward(self, words: Tensor, distance: Tensor, is_word: Tensor) -> Tensor:
        dependent, head = self.roles(words).chunk(2, -1)
        units = head.shape[-1]
        wanted, by_distance = self.wants(dependent).float().split([units, _N_DISTANCES], -1)
        with full_precision():
            fit = wanted @ head.float().mT * (2 / units**0.5) * (distance != _REACH)
        # Short arcs are commoner in every language, and a few words cannot show by how much.
        usual = -(distance - _REACH).abs().clamp(min=1).log()
        scores = fit + usual + by_distance.gather(2, distance.expand(len(words), -1, -1))
        return scores.masked_fill(~is_word[:, None], _IMPOSSIBLE)


def _distances(heads: Tensor) -> Tensor:
    """Return how far each of a word's (..., n, K) heads is, counted from -_REACH."""
    return (heads - torch.arange(heads.shape[-2])[:, None]).clamp(-_REACH, _REACH) + _REACH


def log_chances_of(heads: Tensor) -> Tensor:
    """Return each word's scores of its heads as log-probabilities, for `log_total_of_trees`."""
    return heads.double().log_softmax(-1).clamp(min=_LEAST_LOG_CHANCE)


def log_total_of_trees(log_chances: Tensor, is_word: Tensor) -> Tensor:
    """(B,) sum the products of the arcs of all trees with one root, by the matrix-tree theorem."""
    weights = log_chances.exp() * (is_word[:, None] & is_word[:, :, None])
    roots = weights.diagonal(dim1=1, dim2=2)
    arcs = weights - roots.diag_embed()
    laplacian = (arcs.sum(-1) + ~is_word).diag_embed() - arcs
    return torch.cat([roots[:, :, None], laplacian[:, :, 1:]], -1).slogdet().logabsdet


def tree_chances(heads: Tensor, is_word: Tensor) -> Tensor:
    """(B, n, n) return the probability that the tree has each arc: the gradient of that sum."""
    with torch.enable_grad():
        log_chances = log_chances_of(heads.detach()).requires_grad_()
        total = log_total_of_trees(log_chances, is_word).sum()
        return torch.autograd.grad(total, log_chances)[0].clamp(0, 1).float()


def padded(sentences: Sequence[range], width: int) -> tuple[Ints, Tensor]:
    """Return the (B, n) numbers of some sentences' words, and which places are not padding."""
    starts, stops = np.array([(words.start, words.stop) for words in sentences]).T[:, :, None]
    places = starts + np.arange(width)
    return np.minimum(places, stops - 1), torch.from_numpy(places < stops)


def parts_of(sentences: Ints) -> Iterator[range]:
    """Yield the words of each sentence, or of the equal parts of one that is over LONGEST."""
    for start, stop in pairwise(sentences.tolist()):
        size = ceil((stop - start) / ceil((stop - start) / LONGEST))
        for first in range(start, stop, size):
            yield range(first, min(first + size, stop))


def opinion_rows(network: Network, vectors: Halves, sentences: Ints) -> Halves:
    """Parse encoded sentences, and return a row for each word, as `Opinion.of_rows` takes them.

    As in the encoder, a sentence's own length settles the shape of its batch. So its
    probabilities are the same to the bit, whatever else is parsed.
    """
    by_width, found, words = defaultdict(list), [], []
    for part in parts_of(sentences):
        by_width[ceil(len(part) / _PADDED_TO) * _PADDED_TO].append(part)
    for width, parts in by_width.items():
        n_rows = max(_BATCH_WORDS // width, 1)
        for start in range(0, len(parts), n_rows):
            batch = parts[start : start + n_rows]
            places, is_word = padded(batch + batch[:1] * (n_rows - len(batch)), width)
            rows = _batch_rows(network, torch.from_numpy(vectors[places]), is_word)
            is_word[len(batch) :] = False
            found.append(rows[is_word].numpy())
            words.append(places[is_word.numpy()])
    return np.concatenate(found)[np.argsort(np.concatenate(words))]


def _batch_rows(network: Network, vectors: Tensor, is_word: Tensor) -> Tensor:
    with one_thread(), torch.no_grad():
        with quick_precision():
            scores = network(vectors, is_word)
        head, head_chance = _likeliest(tree_chances(scores.heads, is_word), N_HEADS)
        with quick_precision():
            relations = network.relations(scores, head)
        relation, relation_chance = _likeliest(relations.softmax(-1), N_RELATIONS)
        parts = (
            head - torch.arange(head.shape[1])[:, None],
            head_chance,
            relation.flatten(2),
            relation_chance.flatten(2),
            scores.tags.softmax(-1),
            network.feature_log_chances(scores.features)[0].exp(),
        )
        return torch.cat([part.half() for part in parts], -1)


def _likeliest(chances: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Return so many of the likeliest options, and their chances. The best fills any gaps."""
    chance, option = pad(chances, (0, size), value=-1).topk(size)
    return torch.where(chance > 0, option, option[..., :1]), chance.clamp(min=0)


def saved(network: Network, encoder: Encoder, languages: Iterable[str] = ()) -> Parser:
    """Return a network as a parser's file, in half precision."""
    about = {
        "encoder": [encoder.name, encoder.revision],
        "classes": network.classes._asdict(),
        "languages": sorted(languages),
    }
    weights = {name: each.half() for name, each in network.state_dict().items()}
    return Parser(safetensors.torch.save(weights, {"parser": json.dumps(about)}))


def loaded(parser: Parser) -> Network:
    weights = safetensors.torch.load(parser.file)
    with torch.random.fork_rng(devices=[]):  # The caller's random numbers stay as they were.
        network = Network(len(weights["mean"]), parser.classes)
    network.load_state_dict(weights)
    network.eval()
    return network
