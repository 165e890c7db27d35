"""The measurements of `make learning`. Each gives one panel's rows for one table."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import depagg
from scripts.learning.oddities import ODDITIES, odd_corrections
from scripts.learning.texts import POOR, Marks, Text, extra_file
from scripts.scoreboard.corrections import Checking
from scripts.scoreboard.subsets import SPREAD5

SIZES = (10, 200, 1000, "half")
BATCH_WORDS, LATER_WORDS, CHECKED_WORDS = 1000, 2000, 200
_PUBLISHED = Path(__file__).parents[2] / "docs/results"
_TOKENIZER_EPOCHS = 20

Row = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    extras: Path | None
    encoder: str | None
    builtin: bool
    udpipe: bool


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
        "FEATS gain": after.feats - before.feats,
        "lemma gain": after.lemma - before.lemma,
        "calibration": after.calibration,
    }


def curve(text: Text, setting: Setting) -> Iterator[Row]:
    """On the gold's words, beside the best parser and UDPipe 1."""
    before = text.marks(text.merge(True).text, text.half)
    best = max(text.marks(path, text.half).las for path in text.systems)
    for size, n_words in _sizes(text, SIZES):
        is_anchored = text.is_poor and size != SIZES[0]
        yield {
            "words": size,
            "annotated": n_words,
            "best parser": best,
            **_gains(before, _taught(text, n_words)),
            "UDPipe": _udpipe_las(text, n_words, setting) if is_anchored else None,
        }


def _udpipe_las(text: Text, n_words: int, setting: Setting) -> float | None:
    """Return the LAS of UDPipe 1, trained from nothing on the first words.

    That is slow and owes nothing to depagg, so by default the manual's figure stands.
    """
    if setting.udpipe:
        from scripts import udpipe

        parse = udpipe.parse_words(udpipe.train(text.opening(n_words)), text.bare_words)
        return text.marks(parse, text.half).las
    return _published("curve", "UDPipe", text, n_words)


def _published(table: str, column: str, text: Text, n_words: int) -> float | None:
    lines = (_PUBLISHED / f"learning-{table}-panels.csv").read_text(encoding="utf-8").splitlines()
    for row in csv.DictReader(lines):
        if (row["panel"], row["annotated"]) == (text.name, str(n_words)) and row[column]:
            return float(row[column])
    return None


def odd_sentences(text: Text, setting: Setting) -> Iterator[Row]:
    """With only the first half's longest sentences, oddly annotated. The gain is the least one."""
    before = text.marks(text.merge(True).text, text.half)
    for name, (n_sentences, changes) in ODDITIES.items():
        odd = io.StringIO(odd_corrections(text.opening(text.half), n_sentences, changes))
        after = text.marks(text.merge(True, corrections=odd).text, text.half)
        columns = "las", "upos", "feats", "lemma"
        gains = {column: getattr(after, column) - getattr(before, column) for column in columns}
        yield {"words": name, "gain": min(gains.values()), **gains}


def checked_words(text: Text, setting: Setting) -> Iterator[Row]:
    """With single words of five parsers, from good to poor, checked. The rest are scored."""
    if len(text.systems) == 5:
        checking = Checking(text.name, text.gold, sorted(text.systems))
        for name, asked in (
            (f"the page's {CHECKED_WORDS}", checking.asked_by_page(CHECKED_WORDS)),
            (f"the {CHECKED_WORDS} least confident", checking.least_confident(CHECKED_WORDS)),
        ):
            yield {"words": name, "gain": checking.outcome(asked, 0).unchecked_gain}


def own_words(text: Text, setting: Setting) -> Iterator[Row]:
    """On the parsers' own words and sentences."""
    before = text.marks(text.merge(False).text, text.half)
    for size, n_words in _sizes(text, SIZES[1:]):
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


def no_parser(text: Text, setting: Setting) -> Iterator[Row]:
    """With no parser, after half of the text. The gain is over UDPipe 1, on the gold's words."""
    done = text.opening(text.half)
    raw = depagg.parse(io.StringIO(text.raw), corrections=io.StringIO(done), confidence=True)
    given = depagg.parse(io.StringIO(text.bare_words), model=raw.model)
    from_raw, on_words = (text.marks(each.text, text.half) for each in (raw, given))
    udpipe_on_words = _udpipe_las(text, text.half, setting)
    if setting.udpipe:
        from scripts import udpipe

        model = udpipe.train(done, tokenizer_epochs=_TOKENIZER_EPOCHS)
        udpipe_from_raw = text.marks(udpipe.parse_text(model, text.raw), text.half).las
    else:
        udpipe_from_raw = _published("no-parser", "UDPipe, raw text", text, text.half)
    yield {
        "words": "half",
        "annotated": text.half,
        "raw text": from_raw.las,
        "UDPipe, raw text": udpipe_from_raw,
        "gold words": on_words.las,
        "UDPipe": udpipe_on_words,
        "gain": on_words.las - udpipe_on_words,
        "calibration": from_raw.calibration,
    }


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
        marks = (text.marks(each.text, 0) for each in (text.merge(False), result))
        yield {"words": "all", **_gains(*marks)}


def half_as_treebank(text: Text, setting: Setting) -> Iterator[Row]:
    """With the gold's first half as a treebank, on the gold's words."""
    result = text.merge(True, treebank=io.StringIO(text.opening(text.half)))
    marks = (text.marks(each.text, text.half) for each in (text.merge(True), result))
    yield {"words": "half", **_gains(*marks)}


def encoder_curve(text: Text, setting: Setting) -> Iterator[Row]:
    """With an encoder, on the gold's words."""
    if setting.encoder:
        before = text.marks(text.merge(True).text, text.half)
        for size, n_words in _sizes(text, SIZES[1:]):
            after = _taught(text, n_words, encoder=setting.encoder)
            yield {"words": size, "annotated": n_words, **_gains(before, after)}


def builtin_curve(text: Text, setting: Setting) -> Iterator[Row]:
    """With the built-in parser, on the gold's words. The gain is over the merge without it."""
    if setting.builtin:
        before, untuned = (
            text.marks(text.merge(True, builtin=builtin).text, text.half)
            for builtin in (False, True)
        )
        for size, n_words in _sizes(text, SIZES[1:]):
            gains = _gains(before, _taught(text, n_words, builtin=True))
            yield {"words": size, "annotated": n_words, "untuned": untuned.las, **gains}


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


class Measurement(NamedTuple):
    rows: Callable[[Text, Setting], Iterator[Row]]
    panels: tuple[str, ...] = ("",)  # how the names end of those that the manual reports
    subset: str | None = None  # of the parsers, if not the usual one


TABLES = {
    "curve": Measurement(curve),
    "odd-sentences": Measurement(odd_sentences),
    "checked-words": Measurement(checked_words, subset=SPREAD5),
    "own-words": Measurement(own_words, POOR),
    "one-parser": Measurement(one_parser, (*POOR, "russian/gsd")),
    "no-parser": Measurement(no_parser, POOR),
    "later": Measurement(later),
    "treebank": Measurement(treebank),
    "half-as-treebank": Measurement(half_as_treebank, POOR),
    "encoder-curve": Measurement(encoder_curve, POOR),
    "builtin-curve": Measurement(builtin_curve, POOR),
    "encoder-treebank": Measurement(encoder_treebank),
    "batches": Measurement(
        batches, ("pcm_nsc", "bxr_bdt", "russian/gsd", "frisian/test", "slovene/sst")
    ),
}
