"""The choices that a learner makes for each word, and their odds before it has a say."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Prefix

from depagg.arrays import Bools, Ints, combine, lookup, numbered, run_starts, sums
from depagg.conll.parse import DEPREL, FEATS, FORM, LEMMA, NO_HEAD, ROOT, UPOS
from depagg.conll.spans import Spans
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.properties import ArcProperties, WordProperties
from depagg.trained.network import Singles
from depagg.ud.labels import base_relation

COLUMN_OF = {"tag": UPOS, "feats": FEATS, "lemma": LEMMA, "subtype": DEPREL}
IMPOSSIBLE = -40.0
KEPT_LEMMA = ""
_LEAD = 4.0  # in log-odds, of a column's present value over any other
_NEIGHBOURS, _NEAREST = 4, 2
_MOST_CLASSES = {"tag": 64, "feats": 96, "lemma": 48, "subtype": 128}


@dataclass(frozen=True)
class Choices:
    """A table of options: a row for each word and head, and a column for each class.

    One option is chosen in each *group*, which is a run of the flattened table. Heads have one
    class and a group for each word; FEATS have a group for each feature in each row.
    """

    task: str
    words: WordProperties
    word: Ints
    head: Ints
    classes: Sequence[str]
    prior: Singles  # log-odds
    votes: Sequence[Ints] = ()  # for each parser, its options in the flattened table

    @cached_property
    def properties(self) -> ArcProperties:
        return ArcProperties(self.words, self.word, self.head)

    @cached_property
    def starts(self) -> Ints:
        """Where each group starts in the flattened table."""
        if self.task == "head":
            return np.flatnonzero(run_starts(self.word))
        names = [x.partition("=")[0] if self.task == "feats" else "" for x in self.classes]
        within = np.flatnonzero(run_starts(np.array(names)))
        return (np.arange(len(self.word))[:, None] * len(self.classes) + within).ravel()

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=self.prior.size)

    def log_softmax(self, scores: Singles) -> Singles:
        """Return scores for the table as log-probabilities within their groups."""
        if not scores.size:
            return scores
        flat = scores.ravel()
        flat = flat - np.repeat(np.maximum.reduceat(flat, self.starts), self.sizes)
        np.maximum(flat, IMPOSSIBLE, out=flat)
        flat -= np.repeat(np.log(np.add.reduceat(np.exp(flat), self.starts)), self.sizes)
        return np.asarray(flat.reshape(scores.shape))

    def best(self, scores: Singles) -> Ints:
        """Return each group's first option with the highest score, in the flattened table."""
        flat = scores.ravel()
        top = np.flatnonzero(flat == np.repeat(np.maximum.reduceat(flat, self.starts), self.sizes))
        return top[np.searchsorted(top, self.starts)]


def head_choices(words: WordProperties, head_tags: Sequence[str] | None, word: Ints) -> Choices:
    """Return the heads that some words may have.

    They are those of the scored arcs. With `head_tags` they are also the root, the neighbours,
    the nearest words with those tags, and words that are near in the present tree.
    """
    analysis, size = words.analysis, len(words.head)
    arcs, keys = analysis.arcs, analysis.arcs.word * size + analysis.arcs.head + 1
    wanted = np.zeros(size, dtype=bool)
    wanted[word] = True
    others = [words.head[word]] if head_tags is None else _open_heads(words, head_tags, word)
    table = np.stack(others, axis=1)
    possible = (table == ROOT) | (
        (words.first[word, None] <= table) & (table <= words.last[word, None])
    )
    possible &= table != word[:, None]
    pairs = np.append((word[:, None] * size + table + 1)[possible], keys[wanted[arcs.word]])
    pairs.sort(kind="stable")
    pairs = pairs[run_starts(pairs)]
    word, head = pairs // size, pairs % size - 1
    row = lookup(pairs, keys)
    chance = sums(row + 1, arcs.chance, len(pairs) + 1)[1:]
    # What is left goes mostly to the scored heads, with other relations.
    nobody = np.maximum(1 - sums(arcs.word, arcs.chance, size), 1e-4)[word]
    prior = np.log(chance + nobody * (0.03 + 0.4 * chance)).astype(np.float32)
    votes = [np.flatnonzero(own[word] == head) for own in analysis.ballots.head]
    return Choices("head", words, word, head, ("",), prior[:, None], votes)


def _open_heads(words: WordProperties, head_tags: Sequence[str], word: Ints) -> list[Ints]:
    above, (first, last) = words.head, words.phrase_edges
    heads = [word + step for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if step]
    heads += [np.full(len(word), ROOT), above[word], above[above[word]], first[word] - 1]
    heads += [last[word] + 1, above[word - 1], above[word + 1]]
    roots = np.append(np.flatnonzero(above[:-1] == ROOT), NO_HEAD)
    heads.append(roots[np.searchsorted(roots[:-1], words.first[word])])
    for rank, tag in enumerate(head_tags):
        tagged = np.append(np.flatnonzero(words.has_tag(tag)[:-1]), NO_HEAD)
        before, after = (np.searchsorted(tagged[:-1], word + x) for x in (0, 1))
        for step in range(_NEAREST + 1 if rank < 2 else 1):
            heads.append(tagged[np.maximum(before - step - 1, -1)])
            heads.append(tagged[np.minimum(after + step, len(tagged) - 1)])
    return heads


def relation_choices(words: WordProperties, word: Ints, head: Ints) -> Choices:
    """Return the relations that some words may have to these heads. The pairs are sorted."""
    analysis, size = words.analysis, len(words.head)
    arcs, ballots, n_classes = analysis.arcs, analysis.ballots, len(analysis.relations)
    totals = sums(arcs.word * n_classes + arcs.relation, arcs.chance, size * n_classes)
    by_word = totals.astype(np.float32).reshape(size, n_classes)
    nobody = np.maximum(1 - sums(arcs.word, arcs.chance, size), 1e-4).astype(np.float32)
    prior = nobody[word, None] * (0.005 + 0.04 * by_word[word])
    row = lookup(word * size + head, arcs.word * size + arcs.head)
    prior[row[row >= 0], arcs.relation[row >= 0]] += arcs.chance[row >= 0]
    prior = np.log(prior / prior.sum(axis=1, keepdims=True))
    if analysis.labels_roots and "root" in analysis.relations:
        is_root = np.arange(n_classes) == analysis.relations.index("root")
        prior = np.where((head == ROOT)[:, None] == is_root, prior, np.float32(IMPOSSIBLE))
    votes = [
        (np.arange(len(word)) * n_classes + relation[word])[own[word] != NO_HEAD]
        for own, relation in zip(ballots.head, ballots.relation, strict=True)
    ]
    return Choices("relation", words, word, head, analysis.relations, prior, votes)


def column_choices(task: str, words: WordProperties, learnt: Sequence[str], word: Ints) -> Choices:
    """Return the values that some words may have in a column: those `learnt`, and the present."""
    analysis, column = words.analysis, COLUMN_OF[task]
    present = analysis.columns[column][word]
    if task == "lemma":
        classes = [KEPT_LEMMA, *learnt]
        edit = _edit_numbers(classes, analysis.columns[FORM][word], present)
        marked = (edit[:, None] == np.arange(len(classes))) & ~present.blank[:, None]
    else:
        classes = _classes(task, learnt, present)
        marked = _marked(task, classes, present)
    prior = np.float32(_LEAD) * marked
    if task == "lemma":
        prior[marked[:, 1:].any(axis=1), 0] = IMPOSSIBLE  # An edit already gives the present lemma.
    elif task == "subtype":
        bases = np.array(list(map(base_relation, classes)))
        prior[(bases[:, None] != bases)[marked.argmax(axis=1)]] = IMPOSSIBLE
    votes = [
        np.flatnonzero(_marked(task, classes, own[word]))
        for own in analysis.ballots.columns.get(column, ())
    ]
    return Choices(task, words, word, words.head[word], classes, prior, votes)


def _classes(task: str, learnt: Sequence[str], present: Spans) -> list[str]:
    """Return the classes of a table. Features that were not learnt stay out of it."""
    values = present.distinct()[0]
    if task != "feats":
        return sorted({*learnt, *values} - {"_"})
    names = {each.partition("=")[0] for each in learnt}
    found = {each for bundle in values for each in bundle.split("|")}
    found = {each for each in found if each.partition("=")[0] in names and "=" in each}
    return sorted({*learnt, *found, *(f"{name}=" for name in names)})


def _marked(task: str, classes: Sequence[str], values: Spans) -> Bools:
    """Mark each value's class. Each feature has one, which is `Case=` if a bundle has no case."""
    distinct, which = values.distinct()
    number = {name: at for at, name in enumerate(classes)}
    names = {name.partition("=")[0] for name in classes}
    marked = np.zeros((len(distinct), len(classes)), dtype=bool)
    for row, value in zip(marked, distinct, strict=True):
        own = [value]
        if task == "feats":
            bundle = _bundle(value)
            own = [f"{name}={bundle.get(name, '')}" for name in names]
        row[[number[name] for name in own if name in number]] = True
    return marked[which]


def classes_to_learn(task: str, analysis: Analysis, truth: Annotation) -> list[str]:
    """Return the commonest values that the annotation gives a column, or its commonest edits."""
    column = COLUMN_OF[task]
    known = np.flatnonzero(truth.known[column])
    given, present = (each.columns[column][known].strings() for each in (truth, analysis))
    counts = Counter(given)
    if task == "lemma":
        triples = zip(analysis.columns[FORM][known].strings(), given, present, strict=True)
        counts = Counter(_lemma_edit(form, new) for form, new, old in triples if new != old)
        counts = Counter({edit: n for edit, n in counts.items() if n > 1})
    elif task == "feats":
        pairs = Counter(zip(given, present, strict=True))
        counts, changes = Counter(), Counter[str]()
        for (new, old), n in pairs.items():
            counts.update({f"{name}={value}": n for name, value in _bundle(new).items()})
            changes.update({name: n for name, _ in _bundle(new).items() ^ _bundle(old).items()})
        changed = {name for name, n in changes.items() if n > 1}
        counts = Counter({x: n for x, n in counts.items() if x.partition("=")[0] in changed})
        counts.update({f"{name}=": len(known) for name in changed})
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return sorted(ranked[: _MOST_CLASSES[task]])


def right_options(choices: Choices, truth: Annotation) -> Bools:
    """Mark the options that the annotation has."""
    word, task = choices.word, choices.task
    if task == "head":
        return np.asarray(truth.head[word] == choices.head)[:, None]
    if task == "relation":
        return _marked(task, choices.classes, truth.relations[word])
    given = truth.columns[COLUMN_OF[task]][word]
    if task == "lemma":
        columns = choices.words.analysis.columns
        edit = _edit_numbers(choices.classes, columns[FORM][word], given)
        edit[(edit == 0) & (given.hashes != columns[LEMMA][word].hashes)] = -1
        return np.asarray(edit[:, None] == np.arange(len(choices.classes)))
    return _marked(task, choices.classes, given)


def with_column(choices: Choices, scores: Singles) -> Analysis:
    """Return the analysis with the best options in its column. Other cells keep their bytes."""
    analysis, column, n_classes = choices.words.analysis, COLUMN_OF[choices.task], scores.shape[1]
    best = choices.best(scores)
    best = best[choices.prior.ravel()[best] <= 0]
    words, classes = choices.word[best // n_classes], best % n_classes
    if choices.task not in ("feats", "lemma") or not len(words):
        values = Spans.of(name.encode() for name in choices.classes)
        return analysis.with_column(column, words, values[classes])
    # Each different change is worked out once. A word may have several features to change.
    starts = np.flatnonzero(run_starts(words))
    old = analysis.columns[FEATS if choices.task == "feats" else FORM][words[starts]]
    example, which = numbered(combine(old.hashes, np.add.reduceat(combine(classes), starts)))
    change, bounds = _with_features if column == FEATS else _edited, [*starts.tolist(), len(words)]
    values = Spans.of(
        change(cell, [choices.classes[x] for x in classes[bounds[at] : bounds[at + 1]]]).encode()
        for cell, at in zip(old[example].strings(), example.tolist(), strict=True)
    )[which]
    fits = values.length > 0
    return analysis.with_column(column, words[starts][fits], values[fits])


def _with_features(feats: str, values: Sequence[str]) -> str:
    """Return FEATS with new values, in UD's order. `Case=` takes a feature out."""
    bundle = _bundle("|".join([feats, *values]))
    return "|".join(f"{x}={bundle[x]}" for x in sorted(bundle, key=str.lower) if bundle[x]) or "_"


def _bundle(feats: str) -> dict[str, str]:
    return dict(each.split("=", 1) for each in feats.split("|") if "=" in each)


def _edit_numbers(edits: Sequence[str], forms: Spans, lemmas: Spans) -> Ints:
    """Return the number of the edit that makes each lemma of its form, or 0 if none does."""
    example, which = numbered(combine(forms.hashes, lemmas.hashes))
    number = {edit: at for at, edit in enumerate(edits)}
    found = map(_lemma_edit, forms[example].strings(), lemmas[example].strings())
    return np.array([number.get(edit, 0) for edit in found], dtype=np.int64)[which]


def _lemma_edit(form: str, lemma: str) -> str:
    """Return how to make the lemma: whether to lower the form, its ending, and the new one."""
    size, cased_size = (Prefix.similarity(each, lemma) for each in (form.lower(), form))
    keeps_case, size = cased_size > size, max(size, cased_size)
    return "\t".join(
        ["=" * keeps_case, (form if keeps_case else form.lower())[size:], lemma[size:]]
    )


def _edited(form: str, edits: Sequence[str]) -> str:
    """Return the lemma that an edit makes of a form, or "" if the form has another ending."""
    if (edit := edits[0]) == KEPT_LEMMA:
        return ""
    keeps_case, old, new = edit.split("\t")
    form = form if keeps_case else form.lower()
    return form.removesuffix(old) + new if form.endswith(old) else ""
