"""The JSON that the page's script reads. page/data.js and page/sentences.js give its types."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import Any, Literal

from depagg.errors import printable
from depagg.report.command import NextStep
from depagg.report.review_file import rows_of
from depagg.review.asking import Asking
from depagg.review.sentences import (
    TIERS,
    GoldArc,
    ReviewSentence,
    ReviewWord,
    sentences_to_check,
    words_to_check,
)
from depagg.ud.labels import RELATIONS, base_relation
from depagg.ud.rules import tables
from depagg.ud.rules.descriptions import DESCRIPTIONS

# Trees with fewer of UD's labels and tags are in another scheme, or in UD's first version.
_UD_SHARE = 0.97


def page_data(
    subject: Literal["merge", "treebank"],
    parsers: Sequence[str],
    sentences: Sequence[ReviewSentence],
    next_step: NextStep,
    limit: int | None,
    asking: Asking,
) -> dict[str, Any]:
    """`subject` is whose trees are shown; `limit` is how many questions to ask, at most."""
    sentences = [sentence for sentence in sentences if sentence.words]
    shown = list(map(_sentence, sentences))
    # Names the answers in the browser's storage. Release 0.2.0 hashed the same, without the gold.
    key = hashlib.sha256(json.dumps([subject, shown]).encode()).hexdigest()[:24]
    for own, sentence in zip(shown, sentences, strict=True):
        if any(word.gold for word in sentence.words):
            own["gold"] = [word.gold and _gold(word.gold) for word in sentence.words]
    words = [word for sentence in sentences for word in sentence.words]
    is_ud = _is_ud(words)
    tags = {word.upos for word in words} - {"_"}
    by_sentence = sentences_to_check(sentences)[:limit]
    queue = by_sentence if asking.by_sentence else words_to_check(sentences, limit)
    return {
        "key": key,
        "subject": subject,
        "tiers": TIERS,
        "parsers": list(map(printable, parsers)),
        "relations": _relations(words),
        "tags": sorted(tables.UNIVERSAL_TAGS if is_ud else tags),
        "rules": rule_tables() if is_ud else None,
        "next": [next_step.before, next_step.after, next_step.is_python],
        # Two annotators may save in the same second.
        "fileStem": "corrections" + (f"-part{asking.part}" if asking.parts > 1 else ""),
        "bySentence": asking.by_sentence,
        "queue": [[sentence.number, word] for sentence, word in queue],
        "sentences": shown,
    }


def rule_tables() -> dict[str, Any]:
    """Return UD's rules as page/rules.js takes them."""
    return {
        "descriptions": {
            rule.name.lower().replace("_", "-"): text for rule, text in DESCRIPTIONS.items()
        },
        "allowedTags": {name: sorted(tags) for name, tags in tables.ALLOWED_TAGS.items()},
        "allowedChildren": {name: sorted(own) for name, own in tables.ALLOWED_CHILDREN.items()},
        "universalTags": sorted(tables.UNIVERSAL_TAGS),
        "childrenOfPossessive": sorted(tables.CHILDREN_OF_POSSESSIVE),
        "childrenOfPredicate": sorted(tables.CHILDREN_OF_PREDICATE),
        "negationTags": sorted(tables.NEGATION_TAGS),
        "headFirst": sorted(tables.HEAD_FIRST),
        "subjects": sorted(tables.SUBJECTS),
        "nominalTags": sorted(tables.NOMINAL_TAGS),
        "nominalRelations": sorted(tables.NOMINAL_RELATIONS),
    }


def _is_ud(words: Sequence[ReviewWord]) -> bool:
    fitting = sum(
        word.deprel.partition(":")[0] in RELATIONS
        and (word.upos == "_" or word.upos in tables.UNIVERSAL_TAGS)
        for word in words
    )
    return fitting > _UD_SHARE * len(words)


def _relations(words: Sequence[ReviewWord]) -> list[str]:
    """Return the labels to offer: those in sight, and all of UD's if most of them are."""
    labels = {arc.deprel for word in words for arc in word.candidates}
    labels |= {word.deprel for word in words}
    if 2 * sum(base_relation(word.deprel) in RELATIONS for word in words) > len(words):
        labels |= RELATIONS - {label.lower() for label in labels}
    return sorted(labels - {"_", ""})


def _gold(arc: GoldArc) -> dict[str, Any]:
    return {
        "head": arc.head,
        "deprel": arc.deprel,
        "headForm": arc.head_form,
        "isMerged": arc.is_merged,
        "parsers": arc.parsers,
    }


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
    """Round down to four places, as the histogram's bins do, so that no word changes its tier."""
    return math.floor(round(chance * 1e4, 6)) / 1e4
