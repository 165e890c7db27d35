"""The choices that a learner makes for each word, and their odds before it has a say.

A *task* is one of head, relation, tag, feats, lemma and subtype. Its *classes* are the values to
choose among: for FEATS single features such as `Case=Gen`, and for lemmas edits of the form.
An *option* is one cell of a grid of `Choices`. What is *present* is what the analysis has now.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from rapidfuzz.distance import Prefix

from depagg.arrays import Bools, Ints, Singles, combine, lookup, numbered, run_starts, sums
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, LEMMA, UPOS, Column
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import Analysis, Truth, places_in
from depagg.learning.properties import ArcProperties, WordProperties
from depagg.ud.labels import base_relation

COLUMN_OF = {"tag": UPOS, "feats": FEATS, "lemma": LEMMA, "subtype": DEPREL}
IMPOSSIBLE = -40.0  # as log-odds
HEAD_CLASSES = ("",)  # Heads are chosen among rows, so their grid has one nameless column.
_KEPT_LEMMA = ""  # the first class of lemmas, which leaves the present one
_LEAD = 4.0  # in log-odds, of a column's present value over any other
_NEIGHBOURS = 4  # so many words on each side may be heads, whatever their tags
_NEAREST = (3, 3, 1, 1)  # how many words on each side may be heads, for the tags that head most
N_HEAD_TAGS = len(_NEAREST)
_LEAST_OPINION = 0.005  # the chance that makes a head of an opinion a candidate
_MOST_CLASSES = {"tag": 64, "feats": 96, "lemma": 48, "subtype": 128}


@dataclass(frozen=True)
class Choices:
    """A grid of options: a row for each pair of word and head, and a column for each class.

    One option is chosen in each *group*, which is a run of the flattened grid. Heads have one
    class and a group for each word, FEATS have a group for each feature in each row, and in the
    other tasks a row is a group.
    """

    task: str
    words: WordProperties
    word: Ints  # (rows,)
    head: Ints  # (rows,)
    classes: Sequence[str]
    prior: Singles  # (rows, classes) log-odds
    votes: Sequence[Ints] = ()  # for each parser, its options in the flattened grid

    @cached_property
    def properties(self) -> ArcProperties:
        return ArcProperties(self.words, self.word, self.head)

    @cached_property
    def starts(self) -> Ints:
        """Where each group starts in the flattened grid."""
        if self.task == "head":
            return np.flatnonzero(run_starts(self.word))
        row_starts = np.arange(len(self.word)) * len(self.classes)
        if self.task != "feats":
            return row_starts
        in_row = np.flatnonzero(run_starts(np.array([_feature_of(x) for x in self.classes])))
        return (row_starts[:, None] + in_row).ravel()

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=self.prior.size)

    def over_groups(self, reduction: np.ufunc, flat: Singles) -> Singles:
        """Return, for each option of the flattened grid, the sum or maximum of its group."""
        return np.repeat(reduction.reduceat(flat, self.starts), self.sizes)

    def log_softmax(self, scores: Singles) -> Singles:
        """Return scores for the grid as log-probabilities within their groups."""
        if not scores.size:
            return scores
        flat = scores.ravel() - self.over_groups(np.maximum, scores.ravel())
        np.maximum(flat, IMPOSSIBLE, out=flat)
        flat -= np.repeat(np.log(np.add.reduceat(np.exp(flat), self.starts)), self.sizes)
        return np.asarray(flat.reshape(scores.shape))

    def best(self, scores: Singles) -> Ints:
        """Return each group's first option with the highest score, in the flattened grid."""
        top = np.flatnonzero(scores.ravel() == self.over_groups(np.maximum, scores.ravel()))
        return top[np.searchsorted(top, self.starts)]


def find_pairs(pairs: tuple[Ints, Ints], wanted: tuple[Ints, Ints], n_words: int) -> Ints:
    """Return the place of each wanted pair of word and head among some sorted ones, or -1."""
    return lookup(_packed(*pairs, n_words), _packed(*wanted, n_words))


def _packed(word: Ints, head: Ints, n_words: int) -> Ints:
    """Return one number for each pair, which sorts by word and then head."""
    return word * (n_words + 2) + (head - NO_HEAD)


def _chance_of_unscored(analysis: Analysis) -> Singles:
    """(N,) return the chance that none of a word's scored arcs is right."""
    of_scored = sums(analysis.arcs.word, analysis.arcs.chance, analysis.n_words)
    return np.maximum(1 - of_scored, 1e-4).astype(np.float32)


def head_choices(words: WordProperties, head_tags: Sequence[str] | None, word: Ints) -> Choices:
    """Return the heads that some words may have.

    They are those of the scored arcs and the present one. With `head_tags` they are also the root,
    the neighbours, the nearest words with those tags, words that are near in the present tree, and
    those of any opinion.
    """
    analysis, arcs, n_words = words.analysis, words.analysis.arcs, words.analysis.n_words
    scored = arcs.take(np.isin(arcs.word, word))
    pairs = [_packed(scored.word, scored.head, n_words)]
    further = [words.head[word]] if head_tags is None else _nearby_heads(words, head_tags, word)
    for head in further:
        in_sentence = (words.first[word] <= head) & (head <= words.last[word])
        is_possible = (head == ROOT) | (in_sentence & (head != word))
        pairs.append(_packed(word, head, n_words)[is_possible])
    packed = np.sort(np.concatenate(pairs))
    word, head = np.divmod(packed[run_starts(packed)], n_words + 2)  # each pair once, unpacked
    head += NO_HEAD
    row = find_pairs((word, head), (scored.word, scored.head), n_words)
    chance = sums(row, scored.chance, len(word))
    # If no scored arc is right, a scored head with another relation is likelier than a new head.
    chance += _chance_of_unscored(analysis)[word] * (0.03 + 0.4 * chance)
    prior = np.log(chance).astype(np.float32)[:, None]
    votes = [np.flatnonzero(voter.table.head[word] == head) for voter in analysis.voters]
    return Choices("head", words, word, head, HEAD_CLASSES, prior, votes)


def _nearby_heads(words: WordProperties, head_tags: Sequence[str], word: Ints) -> list[Ints]:
    """Return arrays that each have one more head for each word, perhaps outside its sentence."""
    above, (first, last) = words.head, words.phrase_edges
    heads = [np.full(len(word), ROOT)]
    heads += [word + step for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if step]
    heads += [above[word], above[above[word]], above[word - 1], above[word + 1]]
    heads += [first[word] - 1, last[word] + 1]
    roots = np.flatnonzero(above[:-1] == ROOT)
    heads.append(_taken(roots, np.searchsorted(roots, words.first[word])))  # its sentence's root
    for tag, n_nearest in zip(head_tags, _NEAREST, strict=False):
        tagged = np.flatnonzero(words.has_tag(tag))
        before, after = np.searchsorted(tagged, word) - 1, np.searchsorted(tagged, word + 1)
        for step in range(n_nearest):
            heads += [_taken(tagged, before - step), _taken(tagged, after + step)]
    if opinion := words.analysis.opinion:
        is_likely = opinion.head_chance[word] > _LEAST_OPINION
        heads += list(np.where(is_likely, opinion.head[word], NO_HEAD).T)
    return heads


def _taken(words: Ints, places: Ints) -> Ints:
    """Return `words[places]`, with NO_HEAD for a place past either end."""
    return np.append(words, NO_HEAD).take(places.clip(-1, len(words)))


def relation_choices(words: WordProperties, word: Ints, head: Ints) -> Choices:
    """Return the relations that some words may have to these heads. The pairs are sorted."""
    analysis, arcs = words.analysis, words.analysis.arcs
    n_words, n_classes = analysis.n_words, len(analysis.relations)
    with_any_head = np.zeros((n_words, n_classes), dtype=np.float32)
    np.add.at(with_any_head, (arcs.word, arcs.relation), arcs.chance.astype(np.float32))
    # If no scored arc is right, a relation that the word has to another head is likelier.
    chance = _chance_of_unscored(analysis)[word, None] * (0.005 + 0.04 * with_any_head[word])
    row = find_pairs((word, head), (arcs.word, arcs.head), n_words)
    scored = arcs.take(row >= 0)
    chance[row[row >= 0], scored.relation] += scored.chance
    prior = np.log(chance / chance.sum(axis=1, keepdims=True))
    if analysis.labels_roots and "root" in analysis.relations:
        is_root = np.arange(n_classes) == analysis.relations.index("root")
        prior[(head == ROOT)[:, None] != is_root] = IMPOSSIBLE  # for roots, and only for them
    row_starts = np.arange(len(word)) * n_classes
    votes = [
        (row_starts + voter.relation[word])[voter.table.head[word] != NO_HEAD]
        for voter in analysis.voters
    ]
    return Choices("relation", words, word, head, analysis.relations, prior, votes)


def column_choices(task: str, words: WordProperties, learnt: Sequence[str], word: Ints) -> Choices:
    """Return the values that some words may have in a column: those `learnt`, and the present."""
    if task == "lemma":
        return _lemma_choices(words, learnt, word)
    analysis, column = words.analysis, COLUMN_OF[task]
    present = analysis.columns[column][word]
    if task == "feats":
        classes = _feature_classes(learnt, present)
    else:
        classes = sorted({*learnt, *present.counts()} - {BLANK})
    is_present = _marked_classes(task, classes, present)
    prior = np.float32(_LEAD) * is_present
    if task == "subtype":  # which cannot change the relation
        relations = np.array([base_relation(label) for label in classes])
        differ = relations[:, None] != relations
        prior[differ[is_present.argmax(axis=1)]] = IMPOSSIBLE
    votes = [
        np.flatnonzero(_marked_classes(task, classes, voter.table.columns[column][word]))
        for voter in analysis.voters
    ]
    return Choices(task, words, word, words.head[word], classes, prior, votes)


def _lemma_choices(words: WordProperties, edits: Sequence[str], word: Ints) -> Choices:
    """Return the lemmas that some words may have: the present one, or an edit of the form."""
    forms, present = words.analysis.columns[FORM][word], words.analysis.columns[LEMMA][word]
    classes = [_KEPT_LEMMA, *edits]
    is_present = _marked_edits(classes, forms, present) & ~present.blank[:, None]
    prior = np.float32(_LEAD) * is_present
    # Where an edit gives the present lemma, keeping it would be the same option twice.
    prior[is_present[:, 1:].any(axis=1), 0] = IMPOSSIBLE
    if words.analysis.voters:
        prior[present.blank, 0] = IMPOSSIBLE  # A guess is better than no lemma.
    return Choices("lemma", words, word, words.head[word], classes, prior)


def _feature_classes(learnt: Sequence[str], present: Column) -> list[str]:
    """Return all the values of the features that were learnt, with `Case=` for no case."""
    features = {_feature_of(each) for each in learnt}
    found = {
        f"{feature}={value}"
        for feats in present.counts()
        for feature, value in _parsed_feats(feats).items()
        if feature in features
    }
    return sorted({*learnt, *found, *(f"{feature}=" for feature in features)})


def _marked_classes(task: str, classes: Sequence[str], cells: Column) -> Bools:
    """(cells, classes) mark each cell's class, or for FEATS its class of each feature."""
    values, which = cells.distinct()
    number = {name: at for at, name in enumerate(classes)}
    features = {_feature_of(name) for name in classes}
    marked = np.zeros((len(values), len(classes)), dtype=bool)
    for row, value in zip(marked, values, strict=True):
        own = [value]
        if task == "feats":
            bundle = _parsed_feats(value)
            own = [f"{feature}={bundle.get(feature, '')}" for feature in features]
        row[[number[name] for name in own if name in number]] = True
    return marked[which]


def _marked_edits(edits: Sequence[str], forms: Column, lemmas: Column) -> Bools:
    """(words, edits) mark the edit that makes each lemma of its form, or else _KEPT_LEMMA."""
    example, which = numbered(combine(forms.hashes, lemmas.hashes))
    found = list(map(_edit_between, forms[example].strings(), lemmas[example].strings()))
    edit = np.maximum(places_in(edits, found), 0)[which]
    return np.asarray(edit[:, None] == np.arange(len(edits)))


def classes_to_learn(task: str, analysis: Analysis, truth: Truth) -> list[str]:
    """Return the commonest classes of a column in the annotation."""
    column = COLUMN_OF[task]
    known = truth.known[column]
    given, present = truth.columns[column][known], analysis.columns[column][known]
    if task == "lemma":
        counts = _count_edits(analysis.columns[FORM][known], given, present)
    elif task == "feats":
        counts = _count_features(given, present)
    else:
        counts = given.counts()
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return sorted(ranked[: _MOST_CLASSES[task]])


def _count_edits(forms: Column, given: Column, present: Column) -> dict[str, int]:
    """Count the edits that would mend more than one lemma."""
    is_wrong = given.hashes != present.hashes
    counts = Counter(map(_edit_between, forms[is_wrong].strings(), given[is_wrong].strings()))
    return {edit: times for edit, times in counts.items() if times > 1}


def _count_features(given: Column, present: Column) -> dict[str, int]:
    """Count the given values of those features in which the two columns differ more than once.

    Each such feature's absence, as in `Case=`, gets the highest count, so that it is learnt too.
    """
    uses, differences = Counter[str](), Counter[str]()
    for (new, old), times in Counter(zip(given.strings(), present.strings(), strict=True)).items():
        for feature, value in _parsed_feats(new).items():
            uses[f"{feature}={value}"] += times
        in_only_one = _parsed_feats(new).items() ^ _parsed_feats(old).items()
        for feature in {name for name, _ in in_only_one}:
            differences[feature] += times
    wanted = {feature for feature, times in differences.items() if times > 1}
    counts = {name: times for name, times in uses.items() if _feature_of(name) in wanted}
    return counts | {f"{feature}=": len(given) for feature in wanted}


def right_options(choices: Choices, truth: Truth) -> Bools:
    """(rows, classes) mark the options that the annotation has."""
    word, task = choices.word, choices.task
    if task == "head":
        return np.asarray(truth.head[word] == choices.head)[:, None]
    if task == "relation":
        return _marked_classes(task, choices.classes, truth.relations[word])
    given = truth.columns[COLUMN_OF[task]][word]
    if task != "lemma":
        return _marked_classes(task, choices.classes, given)
    columns = choices.words.analysis.columns
    right = _marked_edits(choices.classes, columns[FORM][word], given)
    if choices.words.analysis.voters:  # Else a treebank leaves its irregular lemmas to the merge.
        right[:, 0] &= given.hashes == columns[LEMMA][word].hashes  # keep only a right lemma
    return right


def with_options(choices: Choices, best: Ints) -> Analysis:
    """Return the analysis with some options in its column. Other cells keep their bytes."""
    analysis, column = choices.words.analysis, COLUMN_OF[choices.task]
    is_new = choices.prior.ravel()[best] <= 0  # only a present value has the _LEAD
    rows, classes = np.divmod(best[is_new], len(choices.classes))
    chosen: defaultdict[int, tuple[str, ...]] = defaultdict(tuple)  # several only for FEATS
    for word, number in zip(choices.word[rows].tolist(), classes.tolist(), strict=True):
        chosen[word] += (choices.classes[number],)

    @cache
    def new_cell(old: str, form: str, names: tuple[str, ...]) -> str:
        if column == FEATS:
            return with_features(old, names)
        if column == LEMMA:
            return _edited(form, names[0]) or old
        return names[0]

    words = np.array(list(chosen), dtype=np.int64)
    old, forms = (analysis.columns[at][words].strings() for at in (column, FORM))
    return analysis.with_cells(column, words, Column.of(map(new_cell, old, forms, chosen.values())))


def _feature_of(name: str) -> str:
    return name.partition("=")[0]


def _parsed_feats(feats: str) -> dict[str, str]:
    return dict(each.split("=", 1) for each in feats.split("|") if "=" in each)


def with_features(feats: str, values: Sequence[str]) -> str:
    """Return FEATS with new values, in UD's order. `Case=` takes a feature out."""
    bundle = _parsed_feats("|".join([feats, *values]))
    features = [feature for feature in sorted(bundle, key=str.lower) if bundle[feature]]
    return "|".join(f"{feature}={bundle[feature]}" for feature in features) or BLANK


def _edit_between(form: str, lemma: str) -> str:
    """Return three fields: `=` unless the form is lowered, the ending to cut, and that to add."""
    keeps_case = Prefix.similarity(form, lemma) > Prefix.similarity(form.lower(), lemma)
    form = form if keeps_case else form.lower()
    shared = Prefix.similarity(form, lemma)
    return "\t".join(["=" if keeps_case else "", form[shared:], lemma[shared:]])


def _edited(form: str, edit: str) -> str:
    """Return the lemma that an edit makes of a form, or "" if it makes none."""
    if edit == _KEPT_LEMMA:
        return ""
    keeps_case, old, new = edit.split("\t")
    form = form if keeps_case else form.lower()
    return form.removesuffix(old) + new if form.endswith(old) else ""
