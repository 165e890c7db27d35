"""Read annotated text in bulk, for `--treebank` and `--labelled`, with no object for each word."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from depagg.annotations.folders import annotated_sources
from depagg.annotations.read import checked_sentences, word_lines, written_heads
from depagg.annotations.slips import CHECKED_COLUMNS, Conventions, Slip, slip_warnings
from depagg.annotations.validate import cycles, refuse_cycle
from depagg.arcs.decode import in_cycle
from depagg.arrays import Ints, combine
from depagg.conll.dialects import Dialect
from depagg.conll.parse import DEPREL, HEAD, NO_HEAD, ROOT, UPOS, Parse
from depagg.conll.read import repair_warnings
from depagg.conll.scan import scan
from depagg.conll.spans import PADDING, Spans
from depagg.corpus.blocks import Corpus, read_block
from depagg.corpus.sample import SEED
from depagg.corpus.sources import Input, Source
from depagg.errors import DepaggError, count
from depagg.ud import labels as ud

TREEBANK_WORDS = 200_000


def read_treebanks(
    given: Sequence[Input], encoding: str | None = None, limit: int = TREEBANK_WORDS
) -> tuple[list[Parse], list[str]]:
    """Return the annotated sentences of files, folders and objects as one parse, and warnings.

    The sentences are distinct, have no comments, and come in a seeded order that depends on
    their rows alone. Only the first `limit` words of that order are returned, or held in memory.
    With nothing given, the list is empty.
    """
    sources, warnings = annotated_sources(given, "treebank", encoding, is_treebank=True)
    pool: dict[int, tuple[int, bytes]] = {}
    n_words, has_arcs, ud_tags, is_sample = 0, False, True, False
    for source in sources:
        for parse in mended_blocks(source, warnings):
            n_words += parse.n_words
            has_arcs |= bool((parse.head != NO_HEAD).any())
            ud_tags &= parse.dialect.ud_tags
            pool.update(_keyed_sentences(parse))
            keys = sorted(pool)
            sizes = np.cumsum([pool[key][0] for key in keys])
            # The sentence that crosses the limit stays for now, so that none behind it gets in.
            fitting = int(np.searchsorted(sizes, limit, "right"))
            is_sample |= fitting < len(keys)
            pool = {key: pool[key] for key in keys[: fitting + 1]}
    if not sources:
        return [], warnings
    if not has_arcs:
        hint = "Give annotated text, such as a training set in CoNLL-U."
        raise DepaggError("this treebank has no arcs: no word has a HEAD", hint, sources[0].file)
    rows = [data for _, data in pool.values()]
    if is_sample and len(rows) > 1:
        rows.pop()
    sample = scan(b"\n".join([*rows, b""]), "treebank", Dialect(ud_tags=ud_tags, is_gold=True))
    if is_sample:
        warnings.append(
            f"the treebank has {count(n_words, 'word')}; a sample of {sample.n_words:,} is used"
        )
    return [sample], warnings


def mended_blocks(source: Source, warnings: list[str], strict: bool = True) -> Iterator[Parse]:
    """Yield a file's blocks with their slips mended; at its end, add to `warnings`.

    A cycle is an error if `strict`; otherwise its heads are named and left open.
    """
    slips: list[Slip] = []
    repairs = Counter[str]()
    for block in Corpus([source]):
        parse = read_block(block, 0)[0]
        repairs += parse.repairs
        if parse.n_words:
            yield _mended(parse, slips, strict)
    warnings += repair_warnings([source.file], [repairs], gold=True) + slip_warnings(slips)


def _mended(parse: Parse, slips: list[Slip], strict: bool) -> Parse:
    """Return the parse with its slips mended, and add them to `slips`."""
    conventions = Conventions.of_file(parse)
    if conventions.ud_relations:
        # The file is its own standard, and its slips must not count as part of that.
        conventions = replace(conventions, labels=frozenset(filter(_is_ud, conventions.labels)))
    lines = word_lines(parse)
    new: dict[tuple[int, int], str] = {}  # by word and column

    def note(words: Ints, column: int, cell: str, remark: str) -> None:
        slips.extend(Slip(parse.name, line, remark) for line in lines[words].tolist())
        new.update(dict.fromkeys(((word, column) for word in words.tolist()), cell))

    for column in CHECKED_COLUMNS:
        cells, which = parse.columns[column].distinct()
        verdicts = [conventions.judge(column, cell) for cell in cells]
        for at, (cell, remark) in enumerate(verdicts):
            if remark:
                note(np.flatnonzero(which == at), column, cell, remark)
        if column == DEPREL and conventions.ud_relations:
            relation = np.array([ud.base_relation(cell) for cell, _ in verdicts], object)[which]
            clashes = (relation == "root") != (parse.head == ROOT)
            clashes &= (relation != "_") & (parse.head != NO_HEAD)
            remark = "the relation root goes with HEAD 0, so this word's is read as not given"
            note(np.flatnonzero(clashes), DEPREL, "_", remark)
    looping = _on_cycles(parse, strict)
    note(looping, HEAD, "_", "this head is part of a cycle, and is read as not given")
    if not new:
        return parse
    head = parse.head.copy()
    head[looping] = NO_HEAD
    return replace(_with_cells(parse, new), head=head)


def _is_ud(label: str) -> bool:
    parts = label.split(":")
    return parts[0] in ud.RELATIONS | ud.VERSION_1_RELATIONS and all(parts)


def _with_cells(parse: Parse, new: dict[tuple[int, int], str]) -> Parse:
    text, parts, done = parse.buffer[: -len(PADDING)].tobytes(), [], 1
    for (word, column), cell in sorted(new.items()):
        parts += [text[done : parse.cells[column, word] + 1], cell.encode()]
        done = parse.cells[column + 1, word]
    mended = scan(b"".join([*parts, text[done:]]), parse.name, parse.dialect)
    return replace(mended, line=parse.line, lines_above=parse.lines_above)


def _on_cycles(parse: Parse, strict: bool) -> Ints:
    """Return the words that are their own ancestors; if `strict`, raise an error for the first."""
    word_id = np.arange(parse.n_words) - parse.sentences[parse.word_sentence] + 1
    faulty = np.unique(
        parse.word_sentence[in_cycle(parse.head) | (written_heads(parse) == word_id)]
    )
    words = []
    for first, sentence in zip(
        parse.sentences[faulty], checked_sentences(parse, faulty), strict=True
    ):
        if strict:
            refuse_cycle(sentence.words)
        words += [first + word - 1 for cycle in cycles(sentence.words) for word in cycle]
    return np.array(words, dtype=np.int64)


def _keyed_sentences(parse: Parse) -> Iterator[tuple[int, tuple[int, bytes]]]:
    """Give a seeded hash of each sentence that has a head or a tag, with its size and its rows."""
    start = parse.cells[0, parse.tokens[:-1]]
    start[parse.multiword] = parse.multiword_cells[0]
    start, end = start[parse.sentence_tokens[:-1]], parse.cells[-1, parse.sentences[1:] - 1]
    first = parse.sentences[:-1]
    # An editor's stand-ins for heads must not come back as arcs when the rows are read again.
    is_skipped = np.logical_or.reduceat(
        (parse.head == NO_HEAD) & parse.columns[HEAD].is_in("0"), first
    )
    is_annotated = (parse.head != NO_HEAD) | ~parse.columns[UPOS].blank
    kept = np.logical_or.reduceat(is_annotated, first) & ~is_skipped
    rows = Spans(parse.buffer, start.astype(np.int64) + 1, end.astype(np.int64) + 1)[kept]
    keys = combine(rows.hashes, np.full(len(rows), SEED)).tolist()
    sizes = np.diff(parse.sentences)[kept].tolist()
    return zip(keys, zip(sizes, rows.tolist(), strict=True), strict=True)
