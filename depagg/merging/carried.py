"""Carry into the output what the merge cannot choose: second arcs, and extra columns.

*Second arcs* are DEPS with the empty nodes, or in CoNLL-X PHEAD and PDEPREL. Each of them comes
from a person's file, else from --segmentation, else from the parsers.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depagg.annotation.own import Say
from depagg.arrays import Bools, Ints, owners, ranges, sums, take_or
from depagg.conll.column import BLANK, DEPREL, DEPS, MISC, Column
from depagg.conll.dialects import Dialect
from depagg.conll.table import Extra, Table
from depagg.conll.trees import NO_HEAD
from depagg.conll.write import sentence_texts
from depagg.merging.pipeline import Merged


class _Source(NamedTuple):
    table: Table
    word: Ints  # (N,) which of its words each of the output's is, or -1


class SecondArcs(NamedTuple):
    """For each of a block's S sentences."""

    offered: Bools  # some input has second arcs on its words
    written: Bools


def _input(merged: Merged, file: int) -> _Source:
    panel, same = merged.alignment.panel, merged.alignment.same[file]
    return _Source(panel.parses[file], np.where(same < 0, -1, same - panel.word_bounds[file]))


def _given(merged: Merged) -> list[_Source]:
    panel = merged.alignment.panel
    return [_input(merged, panel.n_voters)] if panel.has_given else []


def _corrected(merged: Merged, counts: Callable[[int, Say], bool]) -> list[_Source]:
    """Return the corrections, with for each sentence the last of its versions that `counts`."""
    if not (overlay := merged.overlay):
        return []
    own, bounds = overlay.annotation.own, overlay.annotation.table.sentences
    word = np.full(merged.arcs.n_words, -1)
    for version, sentence in enumerate(owners(own.bounds).tolist()):
        if counts(version, own.says[version]):
            words = overlay.words[bounds[sentence] : bounds[sentence + 1]]
            word[words] = np.arange(*own.table.sentences[version : version + 2])
    return [_Source(own.table, word)]


def with_second_arcs(table: Table, merged: Merged, of_parsers: bool) -> tuple[Table, SecondArcs]:
    """Give each sentence the second arcs of a file that has the very tree that is written.

    Those `of_parsers` count only where all the parsers have the same.
    """
    panel = merged.alignment.panel
    is_offered = np.zeros(table.n_sentences, dtype=bool)
    in_own = np.zeros(0, dtype=bool)  # for each version of a corrected sentence
    if merged.overlay:
        in_own = _has_second_arcs(merged.overlay.annotation.own.table)
    if not (in_own.any() or any(_has_second_arcs(parse).any() for parse in panel.parses)):
        return table, SecondArcs(is_offered, is_offered)

    voters = [_input(merged, file) for file in range(panel.n_voters)]
    people = _given(merged) + _corrected(merged, lambda at, _: bool(in_own[at]))
    for source in voters + people:
        has_them = _has_second_arcs(source.table)[source.table.word_sentence]
        is_offered[table.word_sentence[take_or(has_them, source.word, False)]] = True

    # Each sentence is taken from one of these tables. The output itself, the first, has none.
    tables, taken = [replace(table, extra={})], np.arange(table.n_sentences)
    offers = [(voters[0], _unanimous(table, voters, merged.conllu))] if of_parsers else []
    offers += [(x, _with_same_tree(table, x, merged.conllu)) for x in people]
    for source, same in offers:
        if (same >= 0).any():
            taken = np.where(same >= 0, same + sum(x.n_sentences for x in tables), taken)
            tables.append(source.table)
    is_written = taken >= table.n_sentences
    if not is_written.any():
        return table, SecondArcs(is_offered, is_written)
    # The output has no line numbers, and a chain must have them throughout or not at all.
    lineless = [replace(x, line=table.line, lines_above=table.lines_above) for x in tables]
    second = Table.chain([replace(x, unconverted=None) for x in lineless]).take(taken)
    extra = {
        name: column._replace(nodes=second.extra_column(name).nodes)
        for name, column in table.extra.items()
    }
    table = table.with_columns({at: second.columns[at] for at in _second_columns(merged.conllu)})
    table = replace(
        table, empty_nodes=second.empty_nodes, empty_node_place=second.empty_node_place, extra=extra
    )
    return table, SecondArcs(is_offered, is_written)


def _second_columns(conllu: bool) -> tuple[int, ...]:
    """CoNLL-X has PHEAD and PDEPREL in the places of DEPS and MISC."""
    return (DEPS,) if conllu else (DEPS, MISC)


def _has_second_arcs(table: Table) -> Bools:
    """(S,) mark the sentences that have any."""
    marked = np.zeros(table.n_sentences, dtype=bool)
    for column in _second_columns(table.dialect.is_conllu):
        if not (is_blank := table.columns[column].blank).all():
            marked[table.word_sentence[~is_blank]] = True
    ends = table.sentences[1:] + np.arange(table.n_sentences)  # as `empty_node_place` counts
    marked[np.searchsorted(ends, table.empty_node_place)] = True
    return marked


def _with_same_tree(table: Table, source: _Source, conllu: bool) -> Ints:
    """(S,) return the source's sentence that has these words, no other arcs than these, and
    second arcs in the output's format; else -1."""
    own, word = source
    if own.dialect.is_conllu != conllu or not own.n_words:
        return np.full(table.n_sentences, -1)
    sentence = own.word_sentence[word[table.sentences[:-1]]]
    sizes = np.diff(table.sentences)
    is_same = word == ranges(own.sentences[sentence], sizes)
    is_same &= (own.head[word] == NO_HEAD) | (own.head_id[word] == table.head_id)
    labels, written = own.columns[DEPREL][word], table.columns[DEPREL]
    is_same &= labels.blank | (labels.map(str.lower).hashes == written.map(str.lower).hashes)
    is_whole = np.logical_and.reduceat(is_same, table.sentences[:-1])
    is_whole &= np.diff(own.sentences)[sentence] == sizes
    return np.where(is_whole & _has_second_arcs(own)[sentence], sentence, -1)


def _unanimous(table: Table, voters: Sequence[_Source], conllu: bool) -> Ints:
    """(S,) like `_with_same_tree` for the first parser, where all the others say the same."""
    found = []
    for voter in voters:
        found.append(_with_same_tree(table, voter, conllu))
        if (found[-1] < 0).all():
            return found[-1]
    shared = np.flatnonzero(np.min(found, axis=0) >= 0)
    said = [
        _second_arcs_as_text(voter.table.take(same[shared]), conllu)
        for voter, same in zip(voters, found, strict=True)
    ]
    agreed = shared[[len(set(texts)) == 1 for texts in zip(*said, strict=True)]]
    return np.where(np.isin(np.arange(table.n_sentences), agreed), found[0], -1)


def _second_arcs_as_text(table: Table, conllu: bool) -> list[str]:
    blank = Column.repeated(BLANK, table.n_words)
    kept = {at: table.columns[at] for at in _second_columns(conllu)}
    columns = dict.fromkeys(table.columns, blank) | kept
    bare = Table(columns, table.head, table.sentences, np.arange(table.n_words + 1))
    nodes = replace(bare, empty_nodes=table.empty_nodes, empty_node_place=table.empty_node_place)
    return sentence_texts(nodes)


def extra_names(parsers: Sequence[Dialect], given: Sequence[Dialect]) -> list[str]:
    """Return the extra columns that --segmentation declares, and those that every parser does."""
    first, *others = [dict(dialect.extra) for dialect in parsers] or [{}]
    shared = sorted(name for name in first if all(name in other for other in others))
    return list(dict.fromkeys([name for each in given for name, _ in each.extra] + shared))


def with_extra_columns(table: Table, merged: Merged, names: Sequence[str]) -> Table:
    """Return the table with these extra columns. A word that no file gives a value has `_`."""
    return replace(table, extra={name: _extra_column(table, merged, name) for name in names})


def _extra_column(table: Table, merged: Merged, name: str) -> Extra:
    voters = [_input(merged, file) for file in range(merged.alignment.panel.n_voters)]
    sources = _most_typical(table, [x for x in voters if name in x.table.extra], name)
    sources += [source for source in _given(merged) if name in source.table.extra]
    sources += _corrected(merged, lambda _, say: name in say.columns)
    words, of_ranges, nodes = table.extra_column(name)
    for own, word in sources:
        column = own.extra_column(name)
        words[word >= 0] = column.words[word[word >= 0]]
        # A range line goes by its first word.
        own_range = np.full(own.n_words, -1)
        own_range[own.tokens[own.multiword]] = np.arange(len(own.multiword))
        same = take_or(own_range, word[table.tokens[table.multiword]], -1)
        of_ranges[same >= 0] = column.ranges[same[same >= 0]]
    return Extra(words, of_ranges, nodes)


def _most_typical(table: Table, voters: Sequence[_Source], name: str) -> list[_Source]:
    """Leave each sentence to the one parser whose values agree most with the others'.

    Values such as `1:VID` and `B-PER` refer to one another, so a vote on each word would mix them.
    """
    if not voters:
        return []
    values = np.zeros((len(voters), table.n_words), dtype=np.uint64)
    for row, (parse, word) in zip(values, voters, strict=True):
        row[word >= 0] = parse.extra[name].words.hashes[word[word >= 0]]
    support = [
        sums(table.word_sentence, (values == own).sum(axis=0) * (x.word >= 0), table.n_sentences)
        for own, x in zip(values, voters, strict=True)
    ]
    best = np.argmax(support, axis=0)[table.word_sentence]
    return [x._replace(word=np.where(best == at, x.word, -1)) for at, x in enumerate(voters)]
