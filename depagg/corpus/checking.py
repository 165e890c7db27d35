"""`check`: go through a treebank a block at a time, with its parses or with its own grammar."""

import io
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from depagg.align.arrangement import natural_key
from depagg.annotation.clashes import WINNER_LAST
from depagg.annotation.finished import Finished, read_finished
from depagg.annotation.read import read_treebank, refuse_as_parsers
from depagg.conll.frames import FOLD
from depagg.conll.outputs import holding_back, with_copies, writing
from depagg.conll.overwriting import refuse_clashes
from depagg.conll.read import repair_warnings
from depagg.conll.sources import (
    Source,
    is_folder,
    listing,
    read_tables,
    refuse_double_stdin,
    source_of,
)
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.conll.write import to_bytes
from depagg.corpus.blocks import Corpus, read_panel
from depagg.corpus.fitting import fit_inputs
from depagg.corpus.inputs import OpenInputs, sources_of
from depagg.corpus.schemes import conversion_note
from depagg.errors import DepaggError, count, first_few
from depagg.learning.encoder import Encoder
from depagg.learning.hub import require_extra
from depagg.learning.parser import Parser, prepare_builtin
from depagg.learning.tuning import Pupil
from depagg.limits import MAX_LEARNT_WORDS
from depagg.merging.assemble import output_table
from depagg.merging.model import Fitted
from depagg.merging.pipeline import choose, score, segmented
from depagg.merging.trained import TrainedScorer
from depagg.options import Input, Inputs, Options
from depagg.report.caveats import grammar_warnings, parser_warnings, treebank_warnings
from depagg.report.consistency import differences
from depagg.report.suspects import Findings
from depagg.report.witnesses import Grammar, GrammarWitness, ParserWitness
from depagg.ud.schemes import FOREIGN, TO_CONVERT


def check_treebank(treebank: Input, inputs: Input | Inputs, options: Options) -> Findings:
    """Find a treebank's most suspect arcs, and write the page if the options ask for it."""
    given = source_of(treebank, "treebank", options.reading)
    parsers = sources_of(inputs, options.reading)
    origins = [treebank, *options.files_read, *(source.origin for source in parsers)]
    refuse_double_stdin(origins)
    _refuse_unusable(given, parsers, options)
    refuse_clashes([options.html], origins)
    findings = Findings(options.top, [source.name for source in parsers], options.rules)
    with holding_back() as copies, writing() as open_output:
        page = None if options.html is None else open_output(options.html)
        work = _read_folder(treebank, options) if is_folder(given) else None
        if work:
            given = _holding(given, work.table.take(np.flatnonzero(work.is_whole)))
            parsers = [_joined(source) if is_folder(source) else source for source in parsers]
        new_source = _rereadable(given)
        if not new_source().dialect().facts.parsed:
            hint = "Give the treebank first, then any parsers' files."
            raise DepaggError("this treebank has no arcs: no word has a HEAD", hint, given.file)
        other_treebank, warnings = read_treebank(
            options.treebank_files, options.encoding, MAX_LEARNT_WORDS
        )
        findings.warnings += warnings
        pupil = None
        if options.builtin or options.encoder is not None:
            n_words = new_source().count_rows() if given.can_reread else 0
            pupil = _pupil(options, n_words + (other_treebank.n_words if other_treebank else 0))
        if parsers:
            _check_by_parsers(new_source, parsers, other_treebank, pupil, options, findings)
        else:
            _check_by_grammar(new_source(), other_treebank, pupil, options, findings)
        if work:
            _add_files(findings, work)
        if page:
            from depagg.report.html import render_check_page  # late: it needs jinja2

            text = render_check_page(
                given.file, findings.names, findings.sentences(), findings.text, findings.warnings
            )
            page.write(text.encode(errors="replace"))
    findings.warnings = with_copies(findings.warnings, copies)
    return findings


def _refuse_unusable(treebank: Source, parsers: Sequence[Source], options: Options) -> None:
    if not parsers and options.label_map is not None:
        raise DepaggError("--label-map needs a parser's file", "Add one, or leave the option out.")
    if is_folder(treebank) and options.html is not None:
        hint = "Give one of its files, since `apply` writes the page's answers into one file."
        raise DepaggError("--html does not take a folder", hint, treebank.file)
    if not is_folder(treebank) and (folder := next(filter(is_folder, parsers), None)):
        hint = "Give the parser's file for this treebank, or give the treebank as a folder too."
        raise DepaggError("this is a folder", hint, folder.file)


def _read_folder(treebank: Input, options: Options) -> Finished:
    try:
        return read_finished([treebank], options.encoding)
    except DepaggError as error:  # A file after the folder would be taken for a parser's.
        hint = error.hint and error.hint.replace(WINNER_LAST, "")
        raise DepaggError(error.cause, hint, error.file, error.line) from None


def _pupil(options: Options, n_words: int) -> Pupil:
    """Return what is to learn the treebank, after telling of any long wait for its encoding."""
    if options.encoder is not None:
        encoder = Encoder.named(options.encoder)
        encoder.announce(n_words)
        return encoder
    require_extra("--builtin")
    prepare_builtin(n_words)
    return Parser.shipped()


def _holding(folder: Source, table: Table) -> Source:
    """Return a source that has a folder's name, and these sentences as one file."""
    text = io.BytesIO(to_bytes(replace(table, extra={})))
    return Source(
        text, folder.file, folder.name, replace(folder.reading, format=None, encoding=None)
    )


def _joined(folder: Source) -> Source:
    paths = sorted(listing(folder).values(), key=natural_key)
    shards = [Source(path, path, folder.name, folder.reading) for path in paths]
    return _holding(folder, Table.chain(list(map(_read_whole, shards))))


def _add_files(findings: Findings, work: Finished) -> None:
    """Compare a folder's files, and give each suspect its own file and line."""
    table = work.table.take(np.flatnonzero(work.is_whole))
    is_checked = work.is_whole[work.table.word_sentence]
    file, line = work.word_file[is_checked], work.word_line[is_checked]
    findings.files = sorted(file.counts(), key=natural_key)
    findings.differences = differences(table, file, line)
    for at, suspect in enumerate(findings.suspects):
        word = table.sentences[suspect.sentence - 1] + suspect.id - 1
        findings.suspects[at] = replace(suspect, file=file[word], line=int(line[word]))
    findings.warnings[:0] = work.warnings
    if others := work.places(~work.is_whole):
        sentences = count(len(others), "sentence")
        findings.warnings.append(f"left out {sentences} with an unchecked arc: {first_few(others)}")


def _rereadable(treebank: Source) -> Callable[[], Source]:
    """Return a maker of independent sources for the treebank, which may be a pipe or objects."""
    text = None if treebank.can_reread else b"".join(treebank.chunks()).replace(FOLD, b"\n")

    def new_source() -> Source:
        origin = treebank.origin if text is None else io.BytesIO(text)
        return Source(origin, treebank.file, treebank.name, treebank.reading)

    return new_source


def _read_whole(treebank: Source) -> Table:
    return Table.chain(list(read_tables(treebank)))


def _check_by_grammar(
    source: Source,
    other_treebank: Table | None,
    pupil: Pupil | None,
    options: Options,
    findings: Findings,
) -> None:
    """Check the treebank as one block, since its grammar is learnt from all of it."""
    treebank = _read_whole(source)
    grammar = Grammar(treebank, other_treebank, pupil, options.progress)
    findings.add(treebank, GrammarWitness(grammar, treebank))
    findings.warnings += treebank_warnings(source, treebank.repairs, findings.unannotated_lines)
    n_words = treebank.n_words + (other_treebank.n_words if other_treebank else 0)
    findings.warnings += grammar_warnings(source, n_words)


def _check_by_parsers(
    new_source: Callable[[], Source],
    parsers: Sequence[Source],
    other_treebank: Table | None,
    pupil: Pupil | None,
    options: Options,
    findings: Findings,
) -> None:
    """Merge the parsers with the treebank, which gives the words and is the last voter too."""
    voter, given = new_source(), new_source()
    origins: dict[str, Any] = {source.name: source.origin for source in parsers}
    origins[max(origins, key=len) + "'"] = voter.origin  # a name that no parser has
    fitting = replace(
        options,
        segmentation=given.origin,
        scheme=voter.origin,
        other_treebank=None,
        encoder=None,
        builtin=False,
    )
    with OpenInputs(origins, fitting) as opened:
        corpus = opened.shards[0].corpus
        for source in corpus.sources[-2:]:  # the treebank, as voter and as segmentation
            source.file = given.file
        opened.keep_for_rereading()
        refuse_as_parsers(opened.voters[:-1], "Leave it out here, and give it to `apply`.")
        fit = fit_inputs(opened, fitting)
        findings.warnings += _scheme_warnings(opened.voters[:-1])
        grammar = None
        if other_treebank or pupil:
            grammar = Grammar(_read_whole(new_source()), other_treebank, pupil, options.progress)
        _check_blocks(corpus, fit.model, fit.order, grammar, options, findings)


def _scheme_warnings(parsers: Sequence[Source]) -> list[str]:
    """Name the parses that are converted or left out. Refuse if none is left."""
    foreign = [source for source in parsers if source.reading.role == FOREIGN]
    way_out = "--label-map helps if only the labels' names differ"
    if len(foreign) == len(parsers):
        cause = "this parse has another annotation scheme than the treebank"
        raise DepaggError(cause, f"Give parses in its scheme; {way_out}.", foreign[0].file)
    return [conversion_note(each) for each in parsers if each.reading.role == TO_CONVERT] + [
        f"{each.file}: has another annotation scheme than the treebank, and is left out; {way_out}"
        for each in foreign
    ]


def _check_blocks(
    corpus: Corpus,
    model: Fitted,
    order: Sequence[int],
    grammar: Grammar | None,
    options: Options,
    findings: Findings,
) -> None:
    """Add each block's findings, then the warnings.

    `corpus` has the parsers, then the treebank as a voter and again as the segmentation.
    """
    assert isinstance(model.scorer, TrainedScorer)
    by_word = Options(decode="word", to="conllu")
    voter_of_input = np.argsort(order)
    repairs = [Counter[str]() for _ in order]
    n_arcs, n_shared = np.zeros((2, len(order)), dtype=np.int64)  # with the treebank
    for done, block in enumerate(corpus, 1):
        panel = read_panel(block.reordered(order), len(order))
        gold = panel.parses[-1]  # the treebank's sentences
        if not gold.n_words:
            continue
        scored = score(panel, segmented(panel, model), model, by_word)
        merged = choose(scored, model, by_word)
        by_text, by_grammar = model.scorer.score_by_text(scored.candidates), None
        if grammar:
            by_grammar = grammar.log_chances(findings.n_words, merged.arcs, model.label_map)
        table = output_table(merged, model, block.number)
        findings.add(gold, ParserWitness(merged, table, order, by_text, by_grammar))

        arcs = merged.arcs.table[voter_of_input]
        has_arc = merged.arcs.head[voter_of_input] != NO_HEAD
        n_arcs += has_arc.sum(axis=1)
        n_shared += (has_arc & (arcs == arcs[-1])).sum(axis=1)  # The treebank is the last input.
        for total, voter in zip(repairs, voter_of_input, strict=True):
            total.update(panel.parses[voter].repairs)
        if options.progress:
            options.progress("checking", done, corpus.n_blocks)

    *parsers, treebank = corpus.sources[: len(order)]
    findings.warnings += treebank_warnings(treebank, repairs[-1], findings.unannotated_lines)
    findings.warnings += repair_warnings([source.file for source in parsers], repairs[:-1])
    for source, arcs, shared in zip(parsers, n_arcs, n_shared, strict=False):
        findings.warnings += parser_warnings(source, arcs, shared, findings.n_words)
