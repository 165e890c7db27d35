"""The measurements of `make learning`. Each gives one panel's rows for one table."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import depagg
from depagg.learning.analysis import Analysis, Annotation
from depagg.learning.encoder import Encoder
from scripts.learning.anchors import probe_las, release_las, remembered, udpipe_las
from scripts.learning.texts import Marks, Text, extra_file

SIZES = (10, 200, 1000, "half")
BATCH_WORDS, LATER_WORDS = 1000, 2000

Row = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    out: Path
    extras: Path | None
    release: Path | None
    encoder: str | None


def _sizes(text: Text, sizes: tuple[int | str, ...]) -> Iterator[tuple[int | str, int]]:
    """Yield each size with its number of words, which is at most half of the text."""
    return ((x, text.half if x == "half" else min(text.boundary(x), text.half)) for x in sizes)


def _taught(text: Text, n_words: int, on_gold_words: bool = True, **options: Any) -> Marks:
    result = text.merge(on_gold_words, corrections=io.StringIO(text.opening(n_words)), **options)
    return text.marks(result.text, text.half)


def _gains(before: Marks, after: Marks) -> Row:
    return {
        "merge": before.las,
        "learner": after.las,
        "gain": after.las - before.las,
        "UPOS gain": after.upos - before.upos,
        "calibration": after.calibration,
    }


def curve(text: Text, setting: Setting) -> Iterator[Row]:
    """On the gold's words, beside the anchors."""
    before = text.marks(text.merge(True).text, text.half)
    best = max(text.marks(path, text.half).las for path in text.systems)
    for size, n_words in _sizes(text, SIZES):
        row = {
            "words": size,
            "annotated": n_words,
            "best parser": best,
            **_gains(before, _taught(text, n_words)),
        }
        yield row | anchors(text, setting, size, n_words)


def anchors(text: Text, setting: Setting, size: int | str, n_words: int) -> Row:
    known = partial(remembered, setting.out)
    row: Row = {"0.2.0's gain": None, "UDPipe": None}
    if setting.release:
        before, after = (
            known(f"release {text.name} {n}", partial(release_las, text, n, setting.release))
            for n in (0, n_words)
        )
        row["0.2.0's gain"] = before and after and after - before
    if text.is_poor and size != SIZES[0]:
        row["UDPipe"] = known(f"udpipe {text.name} {size}", partial(udpipe_las, text, n_words))
    return row


def own_words(text: Text, setting: Setting) -> Iterator[Row]:
    """On the parsers' own words and sentences."""
    before = text.marks(text.merge(False).text, text.half)
    for size, n_words in _sizes(text, SIZES):
        try:
            yield {"words": size, **_gains(before, _taught(text, n_words, False))}
        except depagg.DepaggError:  # the parsers changed the characters of some sentence
            result = text.merge(False, labelled=io.StringIO(text.opening(n_words)))
            yield {"words": size, **_gains(before, text.marks(result.text, text.half))}


def one_parser(text: Text, setting: Setting) -> Iterator[Row]:
    """The best parser alone, on its own words, after half of the text."""
    alone = replace(text, systems=text.systems[:1])
    result = alone.merge(False, labelled=io.StringIO(text.opening(text.half)))
    marks = (text.marks(each, text.half) for each in (text.systems[0], result.text))
    yield {"words": "half", **_gains(*marks)}


def later(text: Text, setting: Setting) -> Iterator[Row]:
    """With a later release of the gold as the person, on the parsers' own words."""
    if file := extra_file(setting.extras, "later", text.name):
        text = replace(text, gold_file=file)
        first = text.boundary(LATER_WORDS)
        taught = text.merge(False, labelled=io.StringIO(text.opening(first)))
        before, after = (text.marks(each.text, first) for each in (text.merge(False), taught))
        yield {
            "words": LATER_WORDS,
            "gain with subtypes": after.subtyped - before.subtyped,
            "FEATS gain": after.feats - before.feats,
        }


def treebank(text: Text, setting: Setting, encoder: str | None = None) -> Iterator[Row]:
    """With other annotated text, on the whole raw text."""
    if file := extra_file(setting.extras, "treebanks", text.name):
        if text.name.endswith("en_ewt"):
            text = replace(text, gold_file=extra_file(setting.extras, "later", text.name))
        result = text.merge(False, treebank=file, encoder=encoder)
        first = max(result.parsers, key=lambda parser: parser.accuracy).file
        scores = {str(path): text.marks(path, 0).las for path in text.systems}
        marks = (text.marks(each.text, 0) for each in (text.merge(False), result))
        yield {
            "words": "all",
            **_gains(*marks),
            "first parser's lag": max(scores.values()) - scores[first],
        }


def half_as_treebank(text: Text, setting: Setting) -> Iterator[Row]:
    """With the gold's first half as a treebank, on the gold's words."""
    if text.is_poor:
        result = text.merge(True, treebank=io.StringIO(text.opening(text.half)))
        marks = (text.marks(each.text, text.half) for each in (text.merge(True), result))
        yield {"words": "half", **_gains(*marks)}


def encoder_curve(text: Text, setting: Setting) -> Iterator[Row]:
    """With an encoder, on the gold's words, beside the learner and the probe alone."""
    if setting.encoder:
        before = text.marks(text.merge(True).text, text.half)
        words = Encoder.named(setting.encoder).encoded(Analysis.of_treebank(text.gold))
        for size, n_words in _sizes(text, SIZES[1:]):
            yield {
                "words": size,
                "annotated": n_words,
                **_gains(before, _taught(text, n_words, encoder=setting.encoder)),
                "without it": _taught(text, n_words).las,
                "probe alone": probe_las(
                    words, Annotation.of_treebank(text.gold), n_words, text.half
                ),
            }


def encoder_treebank(text: Text, setting: Setting) -> Iterator[Row]:
    """With other annotated text and an encoder, on the whole raw text."""
    return treebank(text, setting, setting.encoder) if setting.encoder else iter(())


def batches(text: Text, setting: Setting) -> Iterator[Row]:
    """The words whose head or relation must be changed to finish the text, batch by batch."""
    starts = sorted(
        {text.boundary(at) for at in range(0, text.gold.n_words + BATCH_WORDS, BATCH_WORDS)}
    )
    wrong = 0
    for first, stop in pairwise(starts):
        done = io.StringIO(text.opening(first)) if first else None
        wrong += text.n_wrong(text.merge(True, corrections=done).text, first, stop)
    alone = (replace(text, systems=[path]).merge(True).text for path in text.systems[:3])
    best = min(text.n_wrong(parse, 0, starts[-1]) for parse in alone)
    yield {
        "words": "all",
        "best parser": best,
        "depagg": wrong,
        "fewer %": 100 * (1 - wrong / max(best, 1)),
    }


TABLES: dict[str, Callable[[Text, Setting], Iterator[Row]]] = {
    measure.__name__.replace("_", "-"): measure
    for measure in (
        curve,
        own_words,
        one_parser,
        later,
        treebank,
        half_as_treebank,
        encoder_curve,
        encoder_treebank,
        batches,
    )
}
