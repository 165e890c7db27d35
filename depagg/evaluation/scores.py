"""From counts to scores."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from depagg.conll.read import repair_warnings
from depagg.errors import DepaggError, count
from depagg.evaluation.calibration import STEPS, Calibration, calibration
from depagg.evaluation.confusions import Confusions, confusions
from depagg.evaluation.corpus import Totals
from depagg.evaluation.counts import SHAPE_CLASSES
from depagg.evaluation.official import REASONS
from depagg.evaluation.significance import TRIALS, p_value

_MOST_OF_THE_GOLD = 90
_METRICS = ("las", "uas", "label_accuracy", "tokens", "sentences", "words")
_UD_METRICS = ("clas", "mlas", "blex", "upos", "xpos", "ufeats", "alltags", "lemmas")


@dataclass(frozen=True)
class ClassScore:
    """Labelled attachment on one class of arcs, in percent. `recall` is its gold words' LAS."""

    gold: int
    system: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class SystemScore:
    """F1 in percent, which is plain accuracy when the words are the gold's."""

    file: str
    las: float
    uas: float
    label_accuracy: float
    tokens: float
    sentences: float
    words: float
    clas: float | None  # these four, and mlas to alltags, only from the ud scorer
    upos: float | None
    ufeats: float | None
    lemmas: float | None
    official: bool  # false if the official scorer would refuse the files, or give other figures
    p_value: float | None  # of the gap in LAS to the first system
    by: Mapping[str, Mapping[str, ClassScore]]
    calibration: Calibration | None  # if the file has Confidence in MISC
    mlas: float | None = None
    blex: float | None = None
    xpos: float | None = None
    alltags: float | None = None
    unofficial_because: tuple[str, ...] = ()
    coverage: float = 100.0  # percent of its words that lie in text which the gold has
    confusions: Confusions | None = None  # if asked for


@dataclass(frozen=True)
class Evaluation:
    gold: str
    scorer: str
    gold_words: int  # those that are scored
    systems: tuple[SystemScore, ...]
    oracle: float | None  # percent of gold words that some system has right
    seed: int
    trials: int
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        best = max(system.las for system in self.systems)
        sizes = f"{count(len(self.systems), 'system')} on {count(self.gold_words, 'gold word')}"
        return f"<Evaluation: {sizes}, {'best ' * (len(self.systems) > 1)}LAS {best:.2f}>"

    def _repr_html_(self) -> str:
        from depagg.report.notebook import as_html

        return as_html("eval", self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        return asdict(self)


def evaluation(
    totals: Totals, gold: str, files: Sequence[str], by: Sequence[str], seed: int
) -> Evaluation:
    own: defaultdict[str | int, Counter[Any]] = defaultdict(Counter)
    for (owner, *key), value in totals.items():
        own[owner][tuple(key)] = value
    scorer = max(_section(own["gold"], "scorer"))[0]
    gold_words = own[0]["las", "gold"]
    if not gold_words:
        raise DepaggError(
            "no word of the gold has a HEAD to score", "Give a parsed file as --gold.", gold
        )
    for at in range(len(files)):
        _count_garbled_words(own[at])
    systems = tuple(
        _system(file, own[at], own[0] if at else None, scorer, by, seed)
        for at, file in enumerate(files)
    )
    repairs = {
        who: Counter({kind: n for (kind,), n in _section(own[who], "repair").items()})
        for who in own
    }
    warnings = repair_warnings([gold], [repairs["gold"]], gold=True)
    warnings += repair_warnings(files, [repairs[at] for at in range(len(files))])
    warnings += _text_warnings(gold, systems, [own[at] for at in range(len(files))])
    oracle = _percent(own["gold"]["oracle",], gold_words) if len(files) > 1 else None
    return Evaluation(gold, scorer, gold_words, systems, oracle, seed, TRIALS, tuple(warnings))


def _count_garbled_words(counts: Counter[Any]) -> None:
    """Count a system's text outside the gold as wrong, if it lacks about as much of the gold's.

    Those are sentences rewritten past recognition, as language models give them.
    """
    if counts["uncovered",] <= 2 * counts["lacking",]:
        growth = 1 + counts.pop(("uncovered",), 0) / max(counts["words", "system"], 1)
        for metric in (*_METRICS, *_UD_METRICS):
            counts[metric, "system"] = round(counts[metric, "system"] * growth)


def _text_warnings(
    gold: str, systems: Sequence[SystemScore], own: Sequence[Counter[Any]]
) -> Iterator[str]:
    for system, counts in zip(systems, own, strict=True):
        size = _percent(counts["words", "system"], counts["words", "gold"])
        differs = counts["unofficial", "text"] or counts["unofficial", "words"]
        if size < _MOST_OF_THE_GOLD and differs:
            yield (
                f"{system.file}: has {size:.0f}% as many words as the gold; "
                "those it lacks count as wrong"
            )
        if counts["uncovered",]:
            continue  # A short sentence of the gold may well recur in the rest of the text.
        if doubled := counts["doubled",]:
            yield f"{system.file}: repeats {count(doubled, 'sentence')}; each is scored once"
        if counts["moved",]:
            yield f"{system.file}: its sentences were put in the gold's order"
    least = min(range(len(systems)), key=lambda at: systems[at].coverage)
    if outside := own[least]["uncovered",]:
        yield (
            f"{gold}: covers only part of the text, and the scores are for that part; it lacks "
            f"{count(outside, 'word')} ({100 - systems[least].coverage:.3g}%) of "
            f"{systems[least].file}"
        )


def _section(counts: Counter[Any], name: str) -> Counter[Any]:
    return Counter({key[1:]: value for key, value in counts.items() if key[0] == name})


def _percent(part: int, whole: int) -> float:
    return 100 * (part / whole) if whole else 0.0


def _f1(counts: Counter[Any], *key: str) -> float:
    correct, gold, system = (counts.get((*key, part), 0) for part in ("correct", "gold", "system"))
    return _percent(2 * correct, gold + system)


def _system(
    file: str,
    counts: Counter[Any],
    first: Counter[Any] | None,
    scorer: str,
    by: Sequence[str],
    seed: int,
) -> SystemScore:
    def fraction(of: Counter[Any]) -> tuple[int, int]:
        return of["las", "correct"], of["las", "gold"] + of["las", "system"]

    stated = np.zeros((2, STEPS + 1))
    for cell, words in _section(counts, "confidence").items():
        stated[cell] = words
    metrics: dict[str, Any] = {metric: _f1(counts, metric) for metric in _METRICS}
    metrics |= {metric: _f1(counts, metric) if scorer == "ud" else None for metric in _UD_METRICS}
    changes = _section(counts, "difference")
    reasons = tuple(reason for key, reason in REASONS.items() if counts["unofficial", key])
    covered, uncovered = counts["words", "system"], counts["uncovered",]
    confused = _section(counts, "confusion")
    return SystemScore(
        file=file,
        **metrics,
        official=not reasons,
        unofficial_because=reasons,
        coverage=100 - _percent(uncovered, covered + uncovered),
        confusions=confusions(confused, counts["las", "gold"]) if confused else None,
        p_value=p_value(fraction(first), fraction(counts), changes, seed) if first else None,
        by={breakdown: _classes(_section(counts, breakdown), breakdown) for breakdown in by},
        calibration=calibration(stated),
    )


def _classes(counts: Counter[Any], breakdown: str) -> dict[str, ClassScore]:
    used = {name for (name, _), size in counts.items() if size}
    names = SHAPE_CLASSES.get(breakdown) or sorted(
        used, key=lambda name: (-counts[name, "gold"], name)
    )
    return {
        name: ClassScore(
            counts[name, "gold"],
            counts[name, "system"],
            _percent(counts[name, "correct"], counts[name, "system"]),
            _percent(counts[name, "correct"], counts[name, "gold"]),
            _f1(counts, name),
        )
        for name in names
    }
