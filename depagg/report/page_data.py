"""The JSON that the page's script reads. page/data.js names the columns of its rows."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import Any, Literal

from depagg.errors import printable
from depagg.report.command import NextStep
from depagg.report.review_file import rows_of
from depagg.review.sentences import TIERS, ReviewSentence, ReviewWord, words_to_check
from depagg.ud.labels import RELATIONS, base_relation


def page_data(
    subject: Literal["merge", "treebank"],
    parsers: Sequence[str],
    sentences: Sequence[ReviewSentence],
    next_step: NextStep,
    words: int | None,
) -> dict[str, Any]:
    """`subject` is whose trees are shown; `words` is how many to ask about, at most."""
    shown = [_sentence(sentence) for sentence in sentences if sentence.words]
    return {
        # Names this page's answers in the browser's storage, which all local files share.
        "key": hashlib.sha256(json.dumps([subject, shown]).encode()).hexdigest()[:24],
        "subject": subject,
        "tiers": TIERS,
        "parsers": list(map(printable, parsers)),
        "relations": _relations(sentences),
        "next": [next_step.before, next_step.after, next_step.is_python],
        "queue": [[sentence.number, word] for sentence, word in words_to_check(sentences, words)],
        "sentences": shown,
    }


def _relations(sentences: Sequence[ReviewSentence]) -> list[str]:
    """The labels to offer: those in sight, and all of UD's if the trees are in that scheme."""
    words = [word for sentence in sentences for word in sentence.words]
    labels = {arc.deprel for word in words for arc in word.candidates}
    labels |= {word.deprel for word in words}
    if 2 * sum(base_relation(word.deprel) in RELATIONS for word in words) > len(words):
        labels |= RELATIONS - {label.lower() for label in labels}
    return sorted(labels - {"_", ""})


def _sentence(sentence: ReviewSentence) -> dict[str, Any]:
    return {
        "number": sentence.number,
        "id": sentence.sent_id,
        "text": sentence.text,
        "confidence": sentence.confidence,
        "oneRoot": sentence.one_root,
        "rows": ["\t".join(row) for row in rows_of(sentence)],
        "words": list(map(_word, sentence.words)),
    }


def _word(word: ReviewWord) -> list[Any]:
    return [
        word.form,
        word.upos,
        word.head,
        word.deprel,
        _cut(word.confidence),
        [[arc.head, arc.deprel, _cut(arc.probability), arc.supporters] for arc in word.candidates],
        word.checked,
        [[remark.kind, remark.detail, remark.parsers] for remark in word.remarks],
        word.breaks_before,
    ]


def _cut(chance: float) -> float:
    """To four places, downwards as the histogram's bins go, so that no word changes its tier."""
    return math.floor(round(chance * 1e4, 6)) / 1e4
