"""Read a corrections file: CoNLL-U in which `_` stands for what was not checked."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from depagg.conll.parse import DEPREL, FEATS, FORM, HEAD, LEMMA, ROOT, UPOS, XPOS, Parse
from depagg.conll.read import read_piece, repair_warnings
from depagg.conll.ud import base_relation
from depagg.corpus.blocks import Corpus
from depagg.corpus.sources import Source
from depagg.corrections.sentences import CheckedSentence, CheckedWord, Token, refuse_cycle
from depagg.errors import DepaggError, quote

_HINT = re.compile(r"#\s*(sent_id|sentence_number)\s*=\s*(.*?)\s*")


def read_corrections(source: Source) -> tuple[list[CheckedSentence], list[str]]:
    """The file's sentences, and warnings on it."""
    parses = [read_piece(block.pieces[0]) for block in Corpus([source])]
    sentences = [sentence for parse in parses for sentence in checked_sentences(parse)]
    for sentence in sentences:
        refuse_cycle(sentence.words)
        for word in sentence.words:
            if word.deprel and word.deprel.split() != [word.deprel]:
                cause = f"{quote(word.deprel)} cannot be a relation"
                raise DepaggError(cause, "Write it without spaces.", word.file, word.line)
    mended = sum((parse.repairs for parse in parses), Counter[str]())
    del mended["no_head"]
    warnings = repair_warnings([source.file], [mended], gold=True)
    if not any(word.is_checked for sentence in sentences for word in sentence.words):
        warnings.append(f"{source.file}: no word here has a HEAD or a DEPREL, so none is checked")
    return sentences, warnings


def checked_sentences(parse: Parse) -> Iterator[CheckedSentence]:
    if not parse.n_words:
        return
    forms, deprels, *tags = (
        [cell or "_" for cell in parse.columns[column].strings()]
        for column in (FORM, DEPREL, LEMMA, UPOS, XPOS, FEATS)
    )
    lines = (parse.line[parse.word_sentence] + parse.lines_above).tolist()
    words = [
        CheckedWord(form, own_tags, *_arc(head, deprel), parse.name, line)
        for form, own_tags, head, deprel, line in zip(
            forms, zip(*tags, strict=True), _heads(parse), deprels, lines, strict=True
        )
    ]
    tokens = list(map(Token, parse.token_forms.strings(), np.diff(parse.tokens).tolist()))
    hints = {
        (at, hint[1]): hint[2]
        for at, comment in zip(
            parse.comment_sentence.tolist(), parse.comments.strings(), strict=True
        )
        if (hint := _HINT.fullmatch(comment))
    }
    for at, (first, stop) in enumerate(pairwise(parse.sentence_tokens.tolist())):
        number = hints.get((at, "sentence_number"), "")
        yield CheckedSentence(
            parse.name,
            int(parse.line[at]),
            hints.get((at, "sent_id")),
            int(number) if number.isdecimal() and len(number) < 19 else None,
            tuple(tokens[first:stop]),
            tuple(words[parse.tokens[first] : parse.tokens[stop]]),
        )


def _arc(head: int, deprel: str) -> tuple[int | None, str | None]:
    if head < 0 and base_relation(deprel) == "root":
        head = 0
    return None if head < 0 else head, None if deprel == "_" else deprel


def _heads(parse: Parse) -> list[int]:
    """As written, or -1. A word that is its own head stays so, to be refused as a cycle."""
    first_word = parse.sentences[parse.word_sentence]
    written = parse.columns[HEAD].leading_number()[0]
    own = np.where(written == np.arange(parse.n_words) - first_word + 1, written, -1)
    head = np.where(parse.head >= 0, parse.head - first_word + 1, own)
    heads: list[int] = np.where(parse.head == ROOT, 0, head).tolist()
    return heads
