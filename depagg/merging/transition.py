"""TRANSITION (moved): adapters for files that do not yet take Options and a Table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from depagg.conll.column import FEATS, FORM, HEAD, MISC, Column, numerals
from depagg.conll.spans import Spans
from depagg.conll.write import Treebank
from depagg.merging import assemble as new
from depagg.merging import comments, pipeline


@dataclass(frozen=True)
class MergeOptions:
    trees: bool = True
    roots: str = "auto"
    to: str | None = None
    keep_arcs: bool = False
    keep_columns: int | None = None
    valid: bool = False
    decode = property(lambda self: "tree" if self.trees else "word")
    kept_input = property(lambda self: self.keep_columns)

    def reordered(self, order):
        kept = self.keep_columns
        return replace(self, keep_columns=order.index(kept) if kept in order else kept)

    def writes_conllu(self, panel):
        return pipeline.writes_conllu(panel, self)

    def wants_one_root(self, panel, model):
        return pipeline.wants_one_root(panel, model, self)

    def scores_as_default(self, panel):
        return pipeline.scores_as_default(panel, self)


@dataclass(frozen=True)
class Recipe:
    method: str = "trained"
    types: str = "none"
    length_threshold: int = 3
    label_types: Mapping[str, str] | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    accuracies: Mapping[str, float] | None = None
    renames = property(lambda self: self.label_map)


class Assembled(NamedTuple):
    treebank: Any
    misc: Any
    comments: Any
    conllu: bool


def _as_treebank(table):
    columns = {**table.columns, HEAD: numerals(table.head_id)}
    return Treebank(
        [columns[column].spans() for column in range(FORM, MISC + 1)],
        table.sentences,
        table.tokens,
        *(table.token_column(column).spans() for column in (FORM, FEATS, MISC)),
        table.comments.spans(),
        table.comment_sentence,
        table.empty_nodes.spans(),
        table.empty_node_place,
    )


def assemble(merged, model, settings, block_number, rescored):
    table = new.output_table(merged, model, block_number, rescored)
    conllu, ids = settings.writes_conllu(merged.alignment.panel), new.sent_ids_of(table)
    unspaced = table.token_column(MISC).array(lambda misc: "SpaceAfter=No" in misc.split("|"))
    dropped = new.dropped_comments(merged.alignment)
    return Assembled(
        _as_treebank(new.in_format(table, conllu, settings.to != "conllx")),
        SimpleNamespace(no_space_after=unspaced),
        SimpleNamespace(sent_id=ids.spans().only(~ids.blank), dropped=dropped),
        conllu,
    )


def with_entry(fields, entry):
    return new.appended(Column.chain([fields]), Column.chain([entry])).spans()


def with_confidence(treebank, merged, places=2):
    misc = with_entry(treebank.columns[-1], new.decimals(merged.confidence, places, "Confidence="))
    if held := merged.corrected:
        words = np.flatnonzero(held.has_either)
        marks = Spans.of([b"Checked=Head", b"Checked=Deprel", b"Checked=Yes"])
        marks = marks[(held.has_head + 2 * held.has_deprel)[words] - 1]
        misc = misc.replaced(words, with_entry(misc[words], marks))
    lines = new.decimals(new.sentence_confidence(merged), 3, "# confidence = ").spans()
    sentence = np.append(treebank.comment_sentence, np.arange(len(lines)))
    order = np.argsort(sentence, kind="stable")
    return replace(
        treebank,
        columns=[*treebank.columns[:-1], misc],
        comments=Spans.chain([treebank.comments, lines])[order],
        comment_sentence=sentence[order],
    )


def with_second_arcs(treebank, parse):
    columns = list(treebank.columns)
    for column in new._second_columns(parse):
        columns[column - 1] = parse.columns[column].spans()
    nodes, place = parse.empty_nodes.spans(), parse.empty_node_place
    return replace(treebank, columns=columns, empty_nodes=nodes, empty_node_place=place)


class ParallelIds(comments.ParallelIds):
    def note(self, line):
        super().note(line.decode())

    def renumbered(self, line):
        return super().renumbered(line.decode()).encode()
