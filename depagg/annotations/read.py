"""Read an annotated file: CoNLL-U in which `_` stands for what was not checked."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from depagg.annotations.sentences import CheckedSentence, CheckedWord, Token
from depagg.annotations.validate import refuse_cycle
from depagg.arrays import Ints, ranges
from depagg.conll.parse import DEPREL, FEATS, FORM, LEMMA, MISC, ROOT, UPOS, XPOS, Parse
from depagg.conll.read import repair_warnings
from depagg.corpus.blocks import Corpus, read_block
from depagg.corpus.sources import Source
from depagg.errors import quote
from depagg.ud.labels import base_relation

_HINT = re.compile(r"#\s*(sent_id|sentence_number)\s*=\s*(.*?)\s*")
_EDITABLE = {"Lemma": LEMMA, "Upos": UPOS, "Xpos": XPOS, "Feats": FEATS}


def read_corrections(source: Source) -> tuple[list[CheckedSentence], list[str]]:
    """Return the sentences of a corrections file, and warnings on it."""
    parses = [read_block(block, 0)[0] for block in Corpus([source])]
    sentences = [sentence for parse in parses for sentence in checked_sentences(parse)]
    for sentence in sentences:
        refuse_cycle(sentence.words)
        for word in sentence.words:
            if word.deprel and word.deprel.split() != [word.deprel]:
                cause = f"{quote(word.deprel)} cannot be a relation"
                raise word.error(cause, "Write it without spaces.")
    mended = sum((parse.repairs for parse in parses), Counter[str]())
    del mended["no_head"]
    warnings = repair_warnings([source.file], [mended], gold=True)
    if not any(word.is_checked or word.edited for each in sentences for word in each.words):
        warnings.append(f"{source.file}: no word here has a HEAD or a DEPREL, so none is checked")
    return sentences, warnings


def checked_sentences(parse: Parse, only: Ints | None = None) -> Iterator[CheckedSentence]:
    """Yield all the sentences of a parse, or `only` those with these numbers."""
    chosen = np.arange(parse.n_sentences) if only is None else only
    if not len(chosen):
        return
    own, own_tokens = (
        ranges(bounds[chosen], np.diff(bounds)[chosen])
        for bounds in (parse.sentences, parse.sentence_tokens)
    )
    forms, deprels, miscs, *tags = (
        [cell or "_" for cell in parse.columns[column][own].strings()]
        for column in (FORM, DEPREL, MISC, LEMMA, UPOS, XPOS, FEATS)
    )
    lines = word_lines(parse)[own].tolist()
    heads = written_heads(parse)[own].tolist()
    words = (
        CheckedWord(form, own_tags, *_arc(head, deprel), parse.name, line, *_marks(misc))
        for form, own_tags, head, deprel, line, misc in zip(
            forms, zip(*tags, strict=True), heads, deprels, lines, miscs, strict=True
        )
    )
    sizes = np.diff(parse.tokens)[own_tokens].tolist()
    glued = ("SpaceAfter=No" in misc for misc in parse.token_column(MISC)[own_tokens].strings())
    tokens = map(Token, parse.token_forms[own_tokens].strings(), sizes, glued)
    hints = {
        (at, hint[1]): hint[2]
        for at, comment in zip(
            parse.comment_sentence.tolist(), parse.comments.strings(), strict=True
        )
        if (hint := _HINT.fullmatch(comment))
    }
    for at in chosen.tolist():
        number = hints.get((at, "sentence_number"), "")
        yield CheckedSentence(
            parse.name,
            int(parse.line[at]),
            hints.get((at, "sent_id")),
            int(number) if number.isdecimal() and len(number) < 19 else None,
            tuple(islice(tokens, parse.sentence_tokens[at + 1] - parse.sentence_tokens[at])),
            tuple(islice(words, parse.sentences[at + 1] - parse.sentences[at])),
        )


@lru_cache(maxsize=256)
def _marks(misc: str) -> tuple[frozenset[int], bool]:
    """Return the columns that MISC marks as edited, and whether it marks the arc as moved."""
    entries = misc.split("|")
    named = (x.removeprefix("Edited=").split(",") for x in entries if x.startswith("Edited="))
    edited = frozenset(_EDITABLE[name] for names in named for name in names if name in _EDITABLE)
    return edited, "Answer=Moved" in entries


def _arc(head: int, deprel: str) -> tuple[int | None, str | None]:
    if head < 0 and base_relation(deprel) == "root":
        head = 0
    return None if head < 0 else head, None if deprel == "_" else deprel


def word_lines(parse: Parse) -> Ints:
    """Return the line of its file that each word is on."""
    return parse.line[parse.word_sentence] + parse.lines_above


def written_heads(parse: Parse) -> Ints:
    """Return each HEAD as written, or -1. A self-loop stays, to be refused as a cycle."""
    head = parse.head_id
    loops = parse.own_heads[parse.head[parse.own_heads] != ROOT]
    head[loops] = parse.word_id[loops]
    return head
