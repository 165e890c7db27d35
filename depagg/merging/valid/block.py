"""(moved)"""

from dataclasses import replace

from depagg.conll.column import FEATS, FORM, HEAD, MISC, Column, numerals
from depagg.conll.spans import Spans
from depagg.conll.table import Table
from depagg.merging import valid
from depagg.merging.valid import *  # noqa: F403 (moved)
from depagg.options import Options


def table_of(merged, assembled):
    old = assembled.treebank
    columns = {at: Column.of_spans(x) for at, x in enumerate(old.columns, FORM) if at != HEAD}
    multiword = old.tokens[1:] - old.tokens[:-1] > 1
    ranges = {FORM: old.token_forms, FEATS: old.token_feats, MISC: old.token_misc}
    ranges = {at: Column.of_spans(column[multiword]) for at, column in ranges.items()}
    comments = Column.of_spans(old.comments), old.comment_sentence
    return Table(columns, merged.decoded.head, old.sentences, old.tokens, ranges, *comments)


def valid_options(settings, min_word_confidence):
    Options.checked(
        dict(
            valid=True,
            to=settings.to,
            roots=settings.roots,
            min_word_confidence=min_word_confidence,
        )
        | {"decode": "tree" if settings.trees else "word"}
    )
    return replace(settings, to="conllu", roots="one", valid=True)


def count_invalid(merged, assembled):
    return valid.count_invalid(merged, table_of(merged, assembled))


def made_valid(merged, assembled, model, settings):
    columns = {
        at: Column.of_spans(x) if isinstance(x, Spans) else x for at, x in merged.columns.items()
    }
    options = Options(kept_input=settings.keep_columns)
    merged, table, tally = valid.made_valid(
        replace(merged, columns=columns), table_of(merged, assembled), model, options
    )
    columns = {**table.columns, HEAD: numerals(table.head_id)}
    treebank = replace(
        assembled.treebank,
        columns=[columns[at].spans() for at in range(FORM, MISC + 1)],
        token_forms=table.token_forms.spans(),
        token_misc=table.token_column(MISC).spans(),
        comments=table.comments.spans(),
        comment_sentence=table.comment_sentence,
    )
    merged = replace(merged, columns={at: x.spans() for at, x in merged.columns.items()})
    return merged, assembled._replace(treebank=treebank), tally
