"""How many planted changes of mind `check` finds in a folder, and how many it claims without any.

`make consistency PANELS=DIR TREEBANKS=DIR`. Each text is cut into four consecutive batches. The
panels' golds keep their own order, so their batches differ in topic. TREEBANKS is optional, and
names one or more folders of further treebanks, one to a file.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from depagg.arrays import Bools, Ints
from depagg.conll.column import DEPREL, FEATS, FORM, LEMMA, UPOS, Column, numerals
from depagg.conll.sources import read_tables, source_of
from depagg.conll.table import Table
from depagg.options import Reading
from depagg.report.consistency import Difference, differences
from scripts.panels import find_panels
from scripts.reporting import RESULTS, Cell, ResultTable, publish
from scripts.training.folds import SEALED, language

BATCH_WORDS = (500, 2400)
CHANGED_BATCHES = ([1], [3], [2, 3], [1, 2, 3])  # of 0 to 3
FEWEST_WORDS = 5  # A planted change has this many words, and leaves as many as they were.

# What annotators hesitate between.
RELATIONS = "obl/nmod nmod/obl iobj/obj xcomp/ccomp ccomp/xcomp acl/advcl advcl/acl det/amod "
RELATIONS += "compound/nmod flat/compound appos/conj parataxis/conj nummod/det aux/cop cop/aux "
RELATIONS += "mark/case case/mark advmod/discourse discourse/advmod amod/nmod cc/mark expl/obj"
TAGS = "AUX/VERB PROPN/NOUN DET/PRON PRON/DET PART/ADV ADV/PART SCONJ/ADP CCONJ/SCONJ NUM/ADJ"
OTHER = dict(pair.split("/") for pair in f"{RELATIONS} {TAGS}".split())


class Change(NamedTuple):
    aspect: str
    words: Bools  # those that the convention is about, in any batch
    new: Callable[[Table, Bools], Table]  # changes the marked words


def _setting(column: int, change: Callable[[str], str]) -> Callable[[Table, Bools], Table]:
    def new(table: Table, words: Bools) -> Table:
        cells = table.columns[column]
        return table.with_columns({column: cells.replaced(words, cells[words].map(change))})

    return new


def _kinds(*columns: Column) -> Iterator[tuple[tuple[str, ...], Bools]]:
    """Yield each frequent combination of the columns' cells, and mark its words."""
    uses = Counter(zip(*(column.strings() for column in columns), strict=True))
    for cells in sorted(cells for cells, n in uses.items() if n >= 2 * FEWEST_WORDS):
        yield cells, np.all([x.is_in(y) for x, y in zip(columns, cells, strict=True)], axis=0)


def _turned_round(table: Table, words: Bools) -> Table:
    """Put the farthest marked dependent of each head in its place, above it and the others."""
    head, source = table.head.copy(), np.arange(table.n_words)
    dependents = np.flatnonzero(words & ~words[head] & (head >= 0))
    for old in np.unique(head[dependents]):
        own = dependents[table.head[dependents] == old]
        new = own[np.abs(own - old).argmax()]
        head[own], head[old], head[new] = new, new, table.head[old]
        source[old], source[new] = new, old
    return replace(table.with_columns({DEPREL: table.columns[DEPREL][source]}), head=head)


def possible_changes(table: Table) -> dict[str, list[Change]]:
    """Return the changes that could be planted, by their kind."""
    label, tag, lemma, feats = (table.columns[at] for at in (DEPREL, UPOS, LEMMA, FEATS))
    form, head_tag = table.columns[FORM].map(str.lower), tag[np.maximum(table.head, 0)]
    relabel, retag = _setting(DEPREL, OTHER.__getitem__), _setting(UPOS, OTHER.__getitem__)
    changes = defaultdict(list)
    for (name,), words in _kinds(label):
        if name not in ("root", "punct"):
            new = _setting(DEPREL, lambda old: old.partition(":")[0] + ":new")
            changes["a new subtype"].append(Change("relation", words, new))
        if name in OTHER:
            changes["two relations made one"].append(Change("relation", words, relabel))
        if name in ("flat", "fixed", "compound", "conj", "case", "cop", "aux", "appos"):
            changes["head and dependent swapped"].append(Change("head", words, _turned_round))
    for kind, context in ("a relation under one tag", head_tag), ("one word's relation", form):
        for (name, _), words in _kinds(label, context):
            if name in OTHER:
                changes[kind].append(Change("relation", words, relabel))
    for kind, columns in ("two tags made one", [tag]), ("one word's tag", [tag, form]):
        for (name, *_), words in _kinds(*columns):
            if name in OTHER:
                changes[kind].append(Change("tag", words, retag))
    for (name, own_tag), words in _kinds(lemma, tag):
        if name != "_" and own_tag != "PUNCT":
            changes["one lemma"].append(Change("lemma", words, _setting(LEMMA, "{}2".format)))
    for name in sorted(
        {x.split("=")[0] for cell in feats.counts() for x in cell.split("|")} - {"_"}
    ):

        def without(cell: str, name: str = name) -> str:
            return "|".join(x for x in cell.split("|") if not x.startswith(f"{name}=")) or "_"

        has_it = feats.array(lambda cell, without=without: without(cell) != cell)
        for _, words in _kinds(tag):
            change = Change(name, words & has_it, _setting(FEATS, without))
            changes["a feature dropped from one tag"].append(change)
    return changes


def claims(table: Table, batch: Ints) -> list[Difference]:
    """Return the differences, with each word's number for its line."""
    return differences(table, numerals(batch), np.arange(table.n_words))


def is_found(found: list[Difference], aspect: str, changed: Bools) -> bool:
    """Whether most words on one side of some difference in this aspect are the changed ones."""
    return any(
        changed[np.concatenate(list(usage.lines.values()))].mean() > 0.5
        for difference in found
        if difference.aspect == aspect
        for usage in difference.usages
    )


def in_batches(table: Table, size: int) -> tuple[Table, Ints] | None:
    """Return the text's first four batches, and each word's batch; None if it is too short."""
    if table.n_words < 4 * size:
        return None
    batch = table.sentences[:-1] // size
    table = table.take(np.flatnonzero(batch < 4))
    return table, batch[table.word_sentence]


def planted(table: Table, batch: Ints, seed: str) -> Iterator[tuple[str, Table, str, Bools]]:
    """Yield one change of each kind: the kind, the changed text, the aspect and the words."""
    chance = random.Random(seed)
    for kind, changes in possible_changes(table).items():
        is_later = np.isin(batch, chance.choice(CHANGED_BATCHES))
        usable = [
            each
            for each in changes
            if min(each.words[is_later].sum(), each.words[~is_later].sum()) >= FEWEST_WORDS
        ]
        if usable:
            change = chance.choice(usable)
            words = change.words & is_later
            new = change.new(table, words)
            yield (
                kind,
                new,
                change.aspect,
                new.head != table.head if change.aspect == "head" else words,
            )


def texts(panels: Path, treebanks: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    """Yield each text's group and file. Of a language's golds only the first is taken."""
    golds = {language(panel.name): panel.gold for panel in find_panels(panels)[::-1]}
    for code, gold in sorted(golds.items()):
        yield "sealed golds" if code in SEALED else "golds for tuning", gold
    for folder in treebanks:
        for path in sorted(folder.glob("*.conll*")):
            yield folder.name, path


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--treebanks", type=click.Path(exists=True, path_type=Path), multiple=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, treebanks: tuple[Path, ...], out: Path) -> None:
    outcomes = defaultdict(lambda: defaultdict(list))  # by column and row
    for group, path in texts(panels, treebanks):
        whole = Table.chain(list(read_tables(source_of(path, "", Reading()))))
        for size in BATCH_WORDS:
            if not (cut := in_batches(whole, size)):
                continue
            (table, batch), own = cut, outcomes[f"{group}, {size} words"]
            for kind, new, aspect, words in planted(table, batch, f"{whole.n_words} {size}"):
                own[kind].append(is_found(claims(new, batch), aspect, words))
                own["all changes"].append(own[kind][-1])
            own["claims in untouched texts"].append(len(claims(table, batch)))
            own["untouched texts with a claim"].append(own["claims in untouched texts"][-1] > 0)
            small = (table.sentences[:-1] * 4 // size)[table.word_sentence]
            own["claims in untouched texts, cut into 16"].append(len(claims(table, small)))
    columns = sorted(outcomes)
    titles = dict.fromkeys(title for own in outcomes.values() for title in own)
    rows: list[list[Cell]] = [
        [title, *(f"{sum(outcomes[x][title])}/{len(outcomes[x][title])}" for x in columns)]
        for title in sorted(titles, key=lambda x: (x == "all changes") + 2 * ("untouched" in x))
    ]
    notes = [
        f"Four batches of each size. A change affects {FEWEST_WORDS} words or more, and leaves as "
        "many as they were. Untouched texts have inconsistencies too, so not every claim is false."
    ]
    title = "Planted changes that `check` finds"
    publish(ResultTable("scoreboard-consistency", title, ["change", *columns], rows, notes), out)


if __name__ == "__main__":
    main()
