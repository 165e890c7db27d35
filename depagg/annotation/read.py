"""Read files, folders and objects of annotation into tables, in which a blank cell is open."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from depagg.annotation.answers import is_checked, is_edited, is_labelled_root
from depagg.annotation.slips import (
    Slip,
    cycle_errors,
    mended_by_own_standard,
    refuse_all,
    slip_warnings,
    spaced_relations,
    with_cycles_opened,
)
from depagg.arrays import Hashes, combine
from depagg.conll.column import DEPREL, FORM, MISC, TAG_COLUMNS, UPOS
from depagg.conll.comments import comment_keys
from depagg.conll.dialects import Dialect
from depagg.conll.overwriting import is_passed_over, is_untouched_draft, paths_among
from depagg.conll.read import Piece, read_piece, repair_warnings
from depagg.conll.reviewed import without_unread
from depagg.conll.sources import Source, is_folder, listing, read_tables, source_of
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.errors import DepaggError, count, first_few, quote
from depagg.options import Input, Reading

TREEBANK_WORDS = 200_000
OTHER_TEXT_HINT = (
    "Label a few sentences of the text that is merged, or give other text as --treebank."
)
_REPEAT_HINT = "Repeat the option, as in --corrections A --corrections B, or give it a folder."
_IF_ALL_RIGHT = (
    "If you have read every sentence and found nothing to change, add a comment to it, such as "
    "`# depagg_read = yes`."
)
_CONLL_SUFFIX = re.compile(r"\.conll[-\w]*", re.IGNORECASE)
_SENTENCE = re.compile(rb"(?:^[ \t]*\S.*\n)+", re.MULTILINE)  # lines up to a blank one
_NOT_RELEASED = "not-to-release"  # UD's repositories keep drafts and sources there


def read_corrections(
    given: Sequence[Input], encoding: str | None, refuse_later: bool = False
) -> tuple[list[Table], list[str]]:
    """Return a table for each file and warnings.

    Their slips are mended once they are located, by the conventions of the text. With
    `refuse_later`, broken sentences wait in `Table.faults`, to be named with those found then.
    """
    tables: list[Table] = []
    warnings: list[str] = []
    files = [
        (each.file if is_folder(each) else "", source)
        for each in _sources(given, "corrections", encoding)
        for source in _files_of([each], warnings)
    ]
    faults: list[DepaggError] = []
    for folder, source in files:
        if not (parts := _readable_parts(source, faults)):
            continue
        table, on_unread = without_unread(replace(Table.chain(parts), folder=folder))
        warnings += on_unread
        faults += [*cycle_errors(table), *spaced_relations(table)]
        table, _ = with_cycles_opened(table)
        del table.repairs["no_head"]  # Corrections may leave any head open.
        warnings += repair_warnings([source.file], [table.repairs], gold=True)
        has_edits = any(is_edited(table, column).any() for column in TAG_COLUMNS)
        takes_back = comment_keys(table.comments).is_in("depagg_replaces").any()
        if not (has_edits or takes_back or is_checked(table).any()):
            remark = "no word here has a HEAD or a DEPREL, so none is checked"
            warnings.append(f"{source.file}: {remark}")
        tables.append(table)
    if not (refuse_later and tables):
        refuse_all(faults)
    elif faults:
        tables[0] = replace(tables[0], faults=tuple(faults))
    return tables, warnings


def _readable_parts(source: Source, faults: list[DepaggError]) -> list[Table]:
    """Return a file part by part. Add the sentences that cannot be read to `faults`."""
    parts = []
    with ExitStack() as cleanup:
        source.keep_for_rereading(cleanup)
        try:
            text = b"".join(source.chunks())
        except DepaggError as fault:
            faults.append(fault)
            return []
        _refuse_untouched_draft(source, text, "Give the copy that you corrected.")
        try:
            return list(_annotated_tables(source))
        except DepaggError as first:
            faults.append(first)
        with suppress(DepaggError):  # The whole file cannot be read, as that fault has said.
            dialect, line, done = source.dialect(), 1, 0
            for rows in _SENTENCE.finditer(text):
                line, done = line + text.count(b"\n", done, rows.start()), rows.start()
                try:
                    parts.append(
                        _as_annotated(read_piece(Piece(source.file, dialect, rows[0], line)))
                    )
                except DepaggError as fault:
                    faults.append(fault)
    return [part for part in parts if part.n_words]


def _refuse_untouched_draft(source: Source, text: bytes, way_out: str) -> None:
    """Refuse a merge's unedited output. `text` is all that the source holds."""
    path = next(filter(os.path.isfile, paths_among([source.origin])), None)
    if getattr(source.origin, "_is_draft", False) or is_untouched_draft(text, path):
        cause = "this is a merge's output as it was written, with arcs that nobody has checked"
        raise DepaggError(cause, f"{way_out} {_IF_ALL_RIGHT}", source.file)


def read_labelled(given: Input, encoding: str | None) -> tuple[Table, list[str]]:
    """Return labelled sentences, in an order that depends on their rows alone, and warnings."""
    [source] = _sources([given], "labelled", encoding)
    warnings: list[str] = []
    files = _files_of([source], warnings)
    with ExitStack() as cleanup:
        for file in files:
            file.keep_for_rereading(cleanup)
            way_out = "--labelled takes correct trees, so give a sample that you corrected."
            _refuse_untouched_draft(file, b"".join(file.chunks()), way_out)
        parts = list(_mended_tables(files, warnings, opens_cycles=True))
    if not any(map(_has_heads, parts)):
        raise DepaggError("no word here has a HEAD", OTHER_TEXT_HINT, source.file)
    table = replace(Table.chain(parts), name=source.file)
    if table.columns[DEPREL].blank.all():
        warnings.append(f"{source.file}: no word has a DEPREL, so only the heads are used")
    return table.take(np.argsort(_sentence_hashes(table), kind="stable")), warnings


def read_treebank(
    given: Sequence[Input], encoding: str | None = None, limit: int = TREEBANK_WORDS
) -> tuple[Table | None, list[str]]:
    """Return the annotated sentences of all these inputs, or None without any, and warnings.

    The sentences are distinct, and come in an order that depends on their rows alone. Only the
    first `limit` words of that order are returned, or held in memory. A merge's own output is
    taken too, since silver data is made to be trained on.
    """
    warnings: list[str] = []
    files = _files_of(_sources(given, "treebank", encoding), warnings, is_treebank=True)
    if not files:
        return None, warnings
    sample: Table | None = None
    n_words, has_heads, ud_tags = 0, False, True
    for table in _mended_tables(files, warnings, opens_cycles=False):
        n_words += table.n_words
        has_heads |= _has_heads(table)
        ud_tags &= table.dialect.ud_tags
        if (annotated := _annotated_sentences(table)).n_words:
            so_far = Table.chain([sample, annotated]) if sample else annotated
            sample = _first_by_hash(so_far, limit)
    if sample is None or not has_heads:
        hint = "Give annotated text, such as a training set in CoNLL-U."
        raise DepaggError("this treebank has no arcs: no word has a HEAD", hint, files[0].file)
    if sample.n_words > limit:  # by its last sentence, which goes unless it is the only one
        sample = sample.take(np.arange(max(sample.n_sentences - 1, 1)))
        warnings.append(
            f"the treebank has {count(n_words, 'word')}; a sample of {sample.n_words:,} is used"
        )
    dialect = Dialect(ud_tags=ud_tags, is_gold=True)
    return replace(sample, name="treebank", dialect=dialect), warnings


def _annotated_tables(source: Source) -> Iterator[Table]:
    return map(_as_annotated, read_tables(source))


def _as_annotated(table: Table) -> Table:
    """Return a table with its heads as written, and 0 where only the relation says `root`."""
    table = with_own_heads(table)
    is_root = (table.head == NO_HEAD) & is_labelled_root(table)
    return replace(table, head=np.where(is_root, ROOT, table.head))


def with_own_heads(table: Table) -> Table:
    """Put back the heads of the words that head themselves, which a parser's file loses."""
    head = table.head.copy()
    loops = table.own_heads[head[table.own_heads] != ROOT]
    head[loops] = loops
    return replace(table, head=head)


def _mended_tables(
    files: Iterable[Source], warnings: list[str], opens_cycles: bool
) -> Iterator[Table]:
    """Yield the files part by part, mended by their own conventions, and add to `warnings`."""
    for source in files:
        slips: list[Slip] = []
        repairs = Counter[str]()
        for table in _annotated_tables(source):
            table, on_unread = without_unread(table)
            warnings += on_unread
            table, in_cells = mended_by_own_standard(table)
            if not opens_cycles:
                refuse_all(cycle_errors(table))
            table, in_heads = with_cycles_opened(table)
            slips += in_cells + in_heads
            repairs += table.repairs
            yield table
        warnings += repair_warnings([source.file], [repairs], gold=True) + slip_warnings(slips)


def _has_heads(table: Table) -> bool:
    return bool((table.head != NO_HEAD).any())


def _annotated_sentences(table: Table) -> Table:
    """Return the sentences that have a head or a tag. Editors write X where there is none."""
    is_annotated = (table.head != NO_HEAD) | ~table.columns[UPOS].is_in("_", "X")
    return table.take(np.unique(table.word_sentence[is_annotated]))


def _first_by_hash(table: Table, limit: int) -> Table:
    """Return the distinct sentences with the lowest hashes, up to the one that passes `limit`.

    That one is kept so that no sentence behind it can take its place later.
    """
    _, order = np.unique(_sentence_hashes(table), return_index=True)
    n_fitting = np.searchsorted(np.cumsum(np.diff(table.sentences)[order]), limit, "right")
    kept = table.take(order[: n_fitting + 1])
    return replace(
        kept,
        columns={at: column.compact() for at, column in kept.columns.items()},
        comments=kept.comments.compact(),
        empty_nodes=kept.empty_nodes.compact(),
    )


def _sentence_hashes(table: Table) -> Hashes:
    """(S,) a hash of each sentence's tokens, words, tags and arcs."""
    cells = [table.columns[column].hashes for column in (FORM, *TAG_COLUMNS, DEPREL, MISC)]
    tokens = table.token_forms.hashes[table.word_token]
    words = combine(table.word_id, table.head_id, tokens, *cells)
    return np.add.reduceat(words, table.sentences[:-1])


def _sources(given: Sequence[Input], role: str, encoding: str | None) -> list[Source]:
    """Return a source for each input. One that has no name is called after its `role`."""
    reading = Reading(encoding=encoding)
    return [
        source_of(origin, f"{role}{number}" if len(given) > 1 else role, reading)
        for number, origin in enumerate(given, 1)
    ]


def _files_of(
    sources: Iterable[Source], warnings: list[str], is_treebank: bool = False
) -> list[Source]:
    """Return the sources with each folder replaced by its CoNLL files, and add to `warnings`.

    A folder of a person's work may still be empty, and so may a file in it, but what is passed
    over is named. A treebank's folder is expected to hold other files.
    """
    files = []
    for source in sources:
        if not is_folder(source):
            files.append(source)
            continue
        paths = {} if _is_empty(source.file) else listing(source)
        names = sorted(filter(_is_conll, paths))
        own = [source_of(paths[name], name, source.reading) for name in names]
        files += [file for file in own if file.count_rows()]
        warnings += [f"{file.file}: has no sentences yet" for file in own if not file.count_rows()]
        if is_treebank and not any(file.count_rows() for file in own):
            hint = "Name the file itself, or let its name end in .conllu."
            raise DepaggError("this folder has no CoNLL file", hint, source.file)
        if not paths:
            warnings.append(f"{source.file}: this folder has no files yet")
        elif not is_treebank and (others := sorted(paths.keys() - names)):
            warnings.append(
                f"{source.file}: {count(len(others), 'file')} not read, "
                f"for lack of an ending like .conllu: {first_few(list(map(quote, others)))}"
            )
    return files


def _is_empty(folder: str) -> bool:
    return os.access(folder, os.R_OK) and all(map(is_passed_over, os.listdir(folder)))


def _is_conll(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(_CONLL_SUFFIX.fullmatch(path.suffix)) and _NOT_RELEASED not in path.parts


def refuse_as_parsers(parsers: Sequence[Source], hint: str = _REPEAT_HINT) -> None:
    """Raise an error if a corrections file is among the parsers.

    After `--corrections *.conllu`, all files but the first would vote, and not be held.
    If every input is such a file, they are people's answers, being compared or merged.
    """
    answers = [source for source in parsers if _holds_answers(source)]
    if 0 < len(answers) < len(parsers):
        cause = "this is a corrections file, but it is given as a parser's output"
        otherwise = "To let it vote, delete its `# sentence_number` and `# depagg_answers` lines."
        raise DepaggError(cause, f"{hint} {otherwise}", answers[0].file)


def _holds_answers(source: Source) -> bool:
    """Whether a file, or the first of a folder, was written by the page or by `--review-file`.

    Both number the sentences. Older pages leave out all tags, and review files mark doubts.
    """
    if is_folder(source):
        _, path = min(listing(source).items())
        source = Source(path, path, source.name, source.reading)
    survey = source.survey()
    facts = survey.dialect.facts
    if survey.holds_answers:
        return True
    has_no_tags = facts.filled <= {MISC}
    return survey.numbers_sentences and (has_no_tags or "Doubt" in facts.misc_keys)
