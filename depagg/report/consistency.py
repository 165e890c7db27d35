"""Find what the files of one treebank annotate differently, as when people change their minds.

Take two labels, and the words of one kind that have either. A change of topic shifts their shares
from file to file. A change of mind leaves each file with only the one or only the other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from depagg.align.arrangement import natural_key
from depagg.arrays import Bools, Floats, Ints, combine, numbered
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, LEMMA, UPOS, Column
from depagg.conll.table import Table
from depagg.errors import first_few

# These were chosen with `make consistency`. The first two are the concentrations of a beta
# distribution, from which each file draws its share of a label; the lower, the more extreme.
_BY_TOPIC, _BY_CONVENTION = 10.0, 0.1
_LEAST_LOG_ODDS = 6.0
_ONE_WAY = 0.85  # A file has a convention if this share of its cases follow it.
_FEWEST_CASES = 3  # for each convention


@dataclass(frozen=True)
class Usage:
    """One way of annotating some words, and the files that keep to it."""

    value: str
    lines: dict[str, list[int]]  # of those words, by file


@dataclass(frozen=True)
class Difference:
    """Words of one kind that some files annotate in one way, and others in another."""

    aspect: str  # `relation`, `tag`, `lemma`, `head`, or the name of a feature
    words: str  # their kind, such as `NOUN under VERB`
    usages: tuple[Usage, Usage]  # that of the earliest file first
    score: float  # the log-odds of a convention against a difference of topic

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"usages": list(map(asdict, self.usages))}


class _View(NamedTuple):
    """An aspect of the annotation, which words of one kind should share."""

    aspect: str
    value: Column  # blank where there is nothing to compare
    template: str  # for naming a kind by its properties
    kind: Sequence[Column]
    case: Column  # A file's words of one kind count once if they share this too, as topics repeat.


class _Found(NamedTuple):
    score: float
    view: _View
    sides: list[Ints]  # the words of each usage


def differences(table: Table, file: Column, line: Ints) -> list[Difference]:
    """Return the differences, the surest first. `file` and `line` say where each word is."""
    names, which = file.distinct()
    found = [each for view in _views(table) for each in _contrasts(view, which, len(names))]
    told = defaultdict[str, Bools](lambda: np.zeros(table.n_words, dtype=bool))
    listed = []
    for score, view, sides in sorted(found, key=lambda each: -each.score):
        if max(told[view.aspect][side].mean() for side in sides) > 0.5:
            continue  # Another view has shown this one better.
        words = np.concatenate(sides)
        told[view.aspect][words] = True
        usages = [Usage(view.value[side[0]], _lines(file[side], line[side])) for side in sides]
        first, second = sorted(usages, key=lambda usage: natural_key(next(iter(usage.lines))))
        listed.append(Difference(view.aspect, _kinds(view, words), (first, second), score))
    return listed


def _views(table: Table) -> Iterator[_View]:
    """Yield the views, with the more general before the more particular."""
    tag, relation, lemma = (table.columns[at] for at in (UPOS, DEPREL, LEMMA))
    form, lemma = table.columns[FORM].map(str.lower), lemma.map(str.lower)
    word = lemma.replaced(lemma.blank, form[lemma.blank])
    is_root, head = table.head < 0, np.maximum(table.head, 0)
    head_tag, head_word = tag[head].replaced(is_root, "the root"), word[head]
    is_before = (head < np.arange(table.n_words)).astype(np.int64)
    side = Column.of(["after", "before"])[1 - is_before].replaced(is_root, BLANK)
    has_marker = np.isin(np.arange(table.n_words), table.head[relation.is_in("case", "mark")])
    marker = Column.of(["without", "with"])[has_marker.astype(np.int64)]

    yield _View("relation", relation, "any word", [], word)
    yield _View("relation", relation, "{}", [tag], word)
    yield _View("relation", relation, "a word under {}", [head_tag], word)
    yield _View("relation", relation, "{} under {}", [tag, head_tag], word)
    template = "{} {} {}, {} case or mark"
    yield _View("relation", relation, template, [tag, side, head_tag, marker], word)
    yield _View("relation", relation, "'{}'", [word], head_word)
    yield _View("relation", relation, "'{}' {} {}", [word, side, head_tag], head_word)
    yield _View("tag", tag, "{}", [relation], word)
    yield _View("tag", tag, "'{}'", [form], head_word)
    yield _View("tag", tag, "'{}' as {}", [form, relation], head_word)
    yield _View("lemma", lemma, "'{}' as {}", [form, tag], head_word)
    head_side = Column.of(["to the right", "to the left"])[is_before].replaced(is_root, BLANK)
    yield _View("head", head_side, "{}", [relation], head_word)
    yield _View("head", head_side, "'{}' as {}", [form, relation], head_word)
    cells, which = table.columns[FEATS].distinct()
    features = [{x.partition("=")[0]: x for x in cell.split("|")} for cell in cells]
    for name in sorted({name for own in features for name in own} - {BLANK}):
        value = Column.of(own.get(name, BLANK) for own in features)[which]
        use = value.map(lambda x: "left out" if x == BLANK else "given").replaced(tag.blank, BLANK)
        yield _View(name, use, "{}", [tag], word)
        yield _View(name, use, "'{}' as {}", [form, tag], head_word)
        # Which tense or person a text has is a matter of topic, so only the same word can tell.
        yield _View(name, value, "'{}' as {}", [form, tag], head_word)


def _contrasts(view: _View, file: Ints, n_files: int) -> Iterator[_Found]:
    """Try each pair of values on each kind of word that has both, and on all such kinds at once."""
    words = np.flatnonzero(~view.value.blank)
    value, file = view.value.codes[words], file[words]
    kind = combine(np.zeros_like(words), *(column.codes[words] for column in view.kind))
    example, cell = numbered(combine(kind, value))  # A cell is a kind with one of its values.
    cases, _ = numbered(combine(cell, file, view.case.codes[words]))
    counts = np.zeros((len(example), n_files))
    np.add.at(counts, (cell[cases], file[cases]), 1)

    _, of_cell, n_values = np.unique(kind[example], return_inverse=True, return_counts=True)
    rivals, values = defaultdict[int, list[int]](list), value[example].tolist()
    for at in sorted(np.flatnonzero(n_values[of_cell] > 1).tolist(), key=values.__getitem__):
        rivals[of_cell[at]].append(at)
    pairs = defaultdict[tuple[int, int], list[tuple[int, int]]](list)
    for cells in rivals.values():
        for one, other in combinations(cells, 2):
            pairs[values[one], values[other]].append((one, other))
    single = [[pair] for own in pairs.values() for pair in own]
    if not (trials := single + [own for own in pairs.values() if len(own) > 1]):
        return

    starts = np.cumsum([0, *map(len, trials)])[:-1]
    tried = np.add.reduceat(counts[np.array([x for own in trials for x in own])], starts)
    total = tried.sum(axis=1, keepdims=True)
    keeps_to = (tried >= _ONE_WAY * total) & (total > 0)  # (trials, 2, files), like `tried`
    has_cases = ((tried * keeps_to).sum(axis=2) >= _FEWEST_CASES).all(axis=1)
    for at in np.flatnonzero(has_cases).tolist():
        score = _log_chance(tried[at], _BY_CONVENTION) - _log_chance(tried[at], _BY_TOPIC)
        if score >= _LEAST_LOG_ODDS:
            sides = zip(np.transpose(trials[at]), keeps_to[at], strict=True)
            yield _Found(
                round(score, 2), view, [words[np.isin(cell, x) & y[file]] for x, y in sides]
            )


def _log_chance(counts: Floats, concentration: float) -> float:
    """Return the log-likelihood of (2, files) counts, if each file draws its own shares."""
    from scipy.special import betaln

    prior = concentration * counts.sum(axis=1, keepdims=True) / counts.sum()
    return float(np.sum(betaln(*(prior + counts)) - betaln(*prior)))


def _kinds(view: _View, words: Ints) -> str:
    """Name the commonest kinds among these words."""
    rows = zip(*(column[words].strings() for column in view.kind), strict=True)
    kinds = Counter(view.template.format(*row) for row in rows) or Counter([view.template])
    return first_few([name for name, _ in kinds.most_common()])


def _lines(file: Column, line: Ints) -> dict[str, list[int]]:
    lines = defaultdict[str, list[int]](list)
    for name, number in zip(file.strings(), line.tolist(), strict=True):
        lines[name].append(number)
    return {name: sorted(lines[name]) for name in sorted(lines, key=natural_key)}
