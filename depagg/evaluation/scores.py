"""From counts to scores, with their significance, calibration and confusions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from depagg.arrays import Floats
from depagg.conll.read import repair_warnings
from depagg.errors import DepaggError, count
from depagg.evaluation.counts import CONFIDENCE_STEPS, Totals
from depagg.evaluation.intervals import las_interval
from depagg.evaluation.judge import REASONS, SHAPE_CLASSES

_TRIALS = 10_000  # of the permutation test
_BINS = 10  # of confidence
_MOST_OF_THE_GOLD = 90  # percent of its words; a system with fewer gets a warning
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
class CalibrationBin:
    confidence: float
    accuracy: float
    words: int


@dataclass(frozen=True)
class Calibration:
    """`error` is the mean gap over ten equal-count bins; `auc` is None unless both kinds occur."""

    error: float
    auc: float | None
    bins: tuple[CalibrationBin, ...]


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    words: int
    right_head: int  # how many of those words have the gold's head


@dataclass(frozen=True)
class Confusions:
    """The gold words that a system has wrong, counted by what is wrong."""

    head: int  # only the head
    label: int  # only the label
    both: int
    unmatched: int  # the system has no such word
    pairs: tuple[Confusion, ...]  # of different relations, the commonest first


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
    clas: float | None  # from here to alltags, only from the ud scorer
    upos: float | None
    ufeats: float | None
    lemmas: float | None
    mlas: float | None
    blex: float | None
    xpos: float | None
    alltags: float | None
    official: bool  # false if the official scorer would refuse the files, or give other figures
    p_value: float | None  # of the gap in LAS to the first system
    by: Mapping[str, Mapping[str, ClassScore]]
    calibration: Calibration | None  # if the file has Confidence in MISC
    unofficial_because: tuple[str, ...]
    coverage: float  # percent of its words that lie in text which the gold has
    confusions: Confusions | None  # if asked for
    las_difference: float | None  # its LAS less the first system's
    las_interval: tuple[float, float] | None  # 95%, of that; None too for a gold of one sentence


@dataclass(frozen=True)
class GoldScores:
    gold: str
    scorer: str
    gold_words: int  # those that are scored
    systems: tuple[SystemScore, ...]
    oracle: float | None  # percent of gold words that some system has right
    seed: int
    trials: int
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """The report, as `--json` gives it."""
        return asdict(self)


def gold_scores(
    totals: Totals, gold: str, files: Sequence[str], by: Sequence[str], seed: int
) -> GoldScores:
    """Turn the counts of all blocks into scores. `gold` and `files` are the files' names."""
    by_owner: defaultdict[str | int, Counter[Any]] = defaultdict(Counter)
    for (owner, *key), value in totals.items():
        by_owner[owner][tuple(key)] = value
    of_gold, of_systems = by_owner["gold"], [by_owner[number] for number in range(len(files))]
    gold_words = of_systems[0]["las", "gold"]
    if not gold_words:
        raise DepaggError(
            "no word of the gold has a HEAD to score", "Give a parsed file as --gold.", gold
        )
    (scorer,) = max(_section(of_gold, "scorer"))  # "ud", if any block of the gold is CoNLL-U
    for counts in of_systems:
        _count_garbled_words(counts)
    systems = tuple(
        _system_score(file, of_systems[at], of_systems[0] if at else None, scorer, by, seed)
        for at, file in enumerate(files)
    )
    warnings = (
        *repair_warnings([gold], [_repairs(of_gold)], gold=True),
        *repair_warnings(files, [_repairs(counts) for counts in of_systems]),
        *_text_warnings(gold, systems, of_systems),
    )
    oracle = _percent(of_gold["oracle",], gold_words) if len(files) > 1 else None
    return GoldScores(gold, scorer, gold_words, systems, oracle, seed, _TRIALS, warnings)


def unchecked_las(totals: Totals, system: int) -> float | None:
    """Return a system's LAS on the words that nobody checked; None if there are none."""
    correct, gold, predicted = (
        totals[system, "part", "unchecked", part] for part in ("correct", "gold", "system")
    )
    return 200 * correct / (gold + predicted) if gold and predicted else None  # F1, in percent


def kept_las(totals: Totals) -> float | None:
    """Return the percentage that are right of the merge's words that a filter kept."""
    correct, size = (totals[0, "part", "kept", part] for part in ("correct", "system"))
    return 100 * correct / size if size else None


def _repairs(counts: Counter[Any]) -> Counter[str]:
    return Counter({kind: n for (kind,), n in _section(counts, "repair").items()})


def _count_garbled_words(counts: Counter[Any]) -> None:
    """Count a system's text outside the gold as wrong, if it lacks about as much of the gold's.

    Those are sentences rewritten past recognition, as language models give them.
    """
    if counts["uncovered",] <= 2 * counts["lacking",]:
        growth = 1 + counts.pop(("uncovered",), 0) / max(counts["words", "system"], 1)
        for metric in (*_METRICS, *_UD_METRICS):
            counts[metric, "system"] = round(counts[metric, "system"] * growth)


def _text_warnings(
    gold: str, systems: Sequence[SystemScore], of_systems: Sequence[Counter[Any]]
) -> Iterator[str]:
    """Warn of systems that lack, repeat or move text, and of a gold that covers only a part."""
    for system, counts in zip(systems, of_systems, strict=True):
        percent = _percent(counts["words", "system"], counts["words", "gold"])
        differs = counts["unofficial", "text"] or counts["unofficial", "words"]
        if percent < _MOST_OF_THE_GOLD and differs:
            yield (
                f"{system.file}: has {percent:.0f}% as many words as the gold; "
                "those it lacks count as wrong"
            )
        if counts["uncovered",]:
            continue  # A short sentence of the gold may well recur in the rest of the text.
        if doubled := counts["doubled",]:
            yield f"{system.file}: repeats {count(doubled, 'sentence')}; each is scored once"
        if counts["moved",]:
            yield f"{system.file}: its sentences were put in the gold's order"
    least_covered = min(range(len(systems)), key=lambda at: systems[at].coverage)
    if outside := of_systems[least_covered]["uncovered",]:
        yield (
            f"{gold}: covers only part of the text, and the scores are for that part; it lacks "
            f"{count(outside, 'word')} ({100 - systems[least_covered].coverage:.3g}%) of "
            f"{systems[least_covered].file}"
        )


def _section(counts: Counter[Any], name: str) -> Counter[Any]:
    """Return the counts whose keys start with `name`, keyed by the rest."""
    return Counter({key[1:]: value for key, value in counts.items() if key[0] == name})


def _percent(part: int, whole: int) -> float:
    return 100 * (part / whole) if whole else 0.0


def _f1(counts: Counter[Any], *key: str) -> float:
    correct, gold, system = (counts.get((*key, part), 0) for part in ("correct", "gold", "system"))
    return _percent(2 * correct, gold + system)


def _system_score(
    file: str,
    counts: Counter[Any],
    first: Counter[Any] | None,
    scorer: str,
    by: Sequence[str],
    seed: int,
) -> SystemScore:
    """Score one system. `first` has the counts of the one that it is tested against."""
    metrics: dict[str, Any] = {metric: _f1(counts, metric) for metric in _METRICS}
    metrics |= {metric: _f1(counts, metric) if scorer == "ud" else None for metric in _UD_METRICS}
    reasons = tuple(reason for key, reason in REASONS.items() if counts["unofficial", key])
    covered, uncovered = counts["words", "system"], counts["uncovered",]
    confused = _section(counts, "confusion")
    difference = interval = None
    if first:
        difference = metrics["las"] - _f1(first, "las")
        n_words = first["las", "system"], counts["las", "system"]
        interval = las_interval(difference, _section(counts, "paired"), n_words)
    return SystemScore(
        file=file,
        **metrics,
        official=not reasons,
        unofficial_because=reasons,
        coverage=100 - _percent(uncovered, covered + uncovered),
        confusions=_confusions(confused, counts["las", "gold"]) if confused else None,
        p_value=_p_value(first, counts, seed) if first else None,
        las_difference=difference,
        las_interval=interval,
        by={breakdown: _class_scores(_section(counts, breakdown), breakdown) for breakdown in by},
        calibration=_calibration(_section(counts, "confidence")),
    )


def _class_scores(counts: Counter[Any], breakdown: str) -> dict[str, ClassScore]:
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


def _p_value(first: Counter[Any], second: Counter[Any], seed: int) -> float:
    """Return the two-sided p-value of the gap in LAS, by a paired permutation test by sentence.

    Sentences in which the systems differ alike are interchangeable, so a trial need only draw how
    many of each kind change sides.
    """
    draw = np.random.default_rng(seed)
    moved = np.zeros((2, _TRIALS))  # right words, and words, that go from the second to the first
    for difference, sentences in sorted(_section(second, "difference").items()):
        if difference != (0, 0):
            moved += np.outer(difference, draw.binomial(sentences, 0.5, _TRIALS))

    def half_f1(counts: Counter[Any], more_right: Floats | int, more_words: Floats | int) -> Any:
        words = counts["las", "gold"] + counts["las", "system"]
        return (counts["las", "correct"] + more_right) / (words + more_words)

    observed = half_f1(second, 0, 0) - half_f1(first, 0, 0)
    gaps = half_f1(second, *-moved) - half_f1(first, *moved)
    n_as_wide = np.sum(np.abs(gaps) >= abs(observed) * (1 - 1e-9))  # ties count, despite rounding
    return float((1 + n_as_wide) / (1 + _TRIALS))


def _calibration(histogram: Counter[Any]) -> Calibration | None:
    """Compare confidence with accuracy. The keys are whether words are right, and their step."""
    if not histogram.total():
        return None
    counts = np.zeros((2, CONFIDENCE_STEPS + 1))
    for cell, n in histogram.items():
        counts[cell] = n
    wrong, right = counts
    words = wrong + right
    size = words.sum() / _BINS

    def mean_by_bin(mass: Floats) -> Floats:
        """Words with one confidence are spread evenly over the bins that they straddle."""
        edges = np.linspace(0, words.sum(), _BINS + 1)
        before = np.interp(edges, np.append(0, np.cumsum(words)), np.append(0, np.cumsum(mass)))
        means: Floats = np.diff(before) / size
        return means

    claimed, found = mean_by_bin(words * np.linspace(0, 1, len(words))), mean_by_bin(right)
    # AUC is the share of pairs in which the right word is surer than the wrong. A tie counts half.
    pairs = wrong.sum() * right.sum()
    auc = float(right @ (np.cumsum(wrong) - wrong / 2) / pairs) if pairs else None
    bins = tuple(map(CalibrationBin, claimed.tolist(), found.tolist(), [round(size)] * _BINS))
    return Calibration(float(np.abs(claimed - found).mean()), auc, bins)


def _confusions(counts: Counter[Any], gold_words: int) -> Confusions:
    """Sum up counts that are keyed by the two relations, and "right" or "wrong" for the head."""
    kinds: Counter[tuple[bool, str]] = Counter()  # by whether the label is right, and the head
    words: Counter[tuple[str, str]] = Counter()
    for (gold, predicted, head), size in counts.items():
        kinds[gold == predicted, head] += size
        if gold != predicted:
            words[gold, predicted] += size
    pairs = sorted(words, key=lambda pair: (-words[pair], pair))
    return Confusions(
        head=kinds[True, "wrong"],
        label=kinds[False, "right"],
        both=kinds[False, "wrong"],
        unmatched=gold_words - counts.total(),
        pairs=tuple(Confusion(*pair, words[pair], counts[(*pair, "right")]) for pair in pairs),
    )
