"""What `eval`, and any command with `--gold`, says about the scores."""

from collections.abc import Iterator, Sequence

from depagg.errors import count
from depagg.report.parts import Grid, Note, Part, Report

_CONFUSIONS_SHOWN = 10
_SCORERS = {
    "ud": "as in the CoNLL 2018 task, without subtypes of relations",
    "conll07": "exact labels, with punctuation",
    "conll06": "exact labels, without punctuation",
}
_ARC_SCORES = {"las": "LAS", "uas": "UAS", "label_accuracy": "Label"}
_UD_SCORES = {
    name.lower(): name
    for name in ("CLAS", "MLAS", "BLEX", "UPOS", "XPOS", "UFeats", "AllTags", "Lemmas")
}
_SEGMENTATION_SCORES = {"tokens": "Tokens", "sentences": "Sentences", "words": "Words"}
# A table that is too wide is cut before the scores of words, and before the comparison.
_CUTS = ("UPOS", "LAS difference")
_ERRORS = {"head": "head only", "label": "label only", "both": "both", "unmatched": "no such word"}


def eval_summary(
    report: Report, markup: str | None = None, of_merge: bool = False
) -> Iterator[Part]:
    """Describe the scores against a gold. With `markup`, a table must make sense without notes.

    The scores `of_merge` are those of a merge, a plain vote and the parsers.
    """
    yield _scores(report, markup)
    yield from _notes_on_scores(report)
    if of_merge:
        yield Note("The row `vote` is a plain vote, in which all parsers count alike.", "dim")
    yield from _calibrations(report["systems"][:1] if of_merge else report["systems"])
    for breakdown in report["systems"][0]["by"]:
        yield from _scores_by(breakdown, report["systems"], markup)
    yield from _confusions(report["systems"])


def _scores(report: Report, markup: str | None) -> Grid:
    systems = report["systems"]
    columns = _ARC_SCORES | (_UD_SCORES if report["scorer"] == "ud" else {})
    for key, title in _SEGMENTATION_SCORES.items():
        if markup == "csv" or any(system[key] < 100 for system in systems):
            columns[key] = title
    rows = []
    for system in systems:
        star = "" if markup or system["official"] else " *"
        row = {"file": system["file"] + star} | {columns[key]: system[key] for key in columns}
        if len(systems) > 1:
            row |= _comparison(system, markup)
        if markup and not all(each["official"] for each in systems):
            row["official"] = "yes" if system["official"] else "no"
        rows.append(row)
    header = list(rows[0])
    cuts = [at for at, title in enumerate(header) if title in _CUTS]
    return Grid(header, [list(row.values()) for row in rows], cuts=cuts)


def _comparison(system: Report, markup: str | None) -> dict[str, object]:
    """Return the cells that compare a system with the first, which has None in each."""
    difference, interval, p = system["las_difference"], system["las_interval"], system["p_value"]
    cells: dict[str, object]
    if markup == "csv":
        low, high = interval or (None, None)
        cells = {"LAS difference": difference, "95% low": low, "95% high": high}
    else:
        cells = {
            "LAS difference": None if difference is None else f"{difference:+.2f}",
            "95% interval": interval and "{:+.2f} to {:+.2f}".format(*interval),
        }
    return cells | {"p": p and f"{p:.4f}"}


def _notes_on_scores(report: Report) -> Iterator[Note]:
    systems, scorer = report["systems"], report["scorer"]
    yield Note(f"Scorer {scorer} ({_SCORERS[scorer]}), {count(report['gold_words'], 'gold word')}.")
    unofficial = [system for system in systems if not system["official"]]
    reasons = {system["file"]: "; ".join(system["unofficial_because"]) for system in unofficial}
    if len(different := set(reasons.values())) == 1:
        yield Note(f"* Unofficial: {different.pop()}.")
    else:
        yield from (Note(f"* Unofficial, {file}: {why}.") for file, why in reasons.items())
    if len(systems) > 1:
        yield Note(f"Oracle LAS (words that some file has right): {report['oracle']:.2f}.")
        yield Note(
            "Differences are from the first file. If the interval includes 0, or p is over 0.05, "
            "this gold cannot tell which of the two is better.",
            "dim",
        )


def _calibrations(systems: Sequence[Report]) -> Iterator[Note]:
    for system in systems:
        if calibration := system["calibration"]:
            facts = f"calibration error {calibration['error']:.3f}"
            if calibration["auc"] is not None:
                facts += f", area under the ROC curve {calibration['auc']:.3f}"
            yield Note(f"Confidence of {system['file']}: {facts}.")


def _scores_by(breakdown: str, systems: Sequence[Report], markup: str | None) -> Iterator[Part]:
    """Yield a table for each file; in markup, which has no titles, one that names the files."""
    header = [breakdown, "gold", "system", "precision", "recall (LAS)", "F1"]
    joined = []
    for system in systems:
        rows = [[name, *scores.values()] for name, scores in system["by"][breakdown].items()]
        if markup:
            joined += [[system["file"], *row] for row in rows]
        else:
            yield from (Note(), Note(f"{system['file']} by {breakdown}"), Grid(header, rows))
    if markup:
        yield Grid(["file", *header], joined, left=(0, 1))


def _confusions(systems: Sequence[Report]) -> Iterator[Part]:
    kinds, pairs = [], []
    for system in systems:
        if confusions := system["confusions"]:
            errors = sum(confusions[kind] for kind in _ERRORS)
            shares = [100 * confusions[kind] / max(errors, 1) for kind in _ERRORS]
            kinds.append([system["file"], errors, *shares])
            shown = confusions["pairs"][:_CONFUSIONS_SHOWN]
            pairs += [[system["file"], *pair.values()] for pair in shown]
    if kinds:
        yield from (Note(), Note("Gold words that are wrong, and what is wrong with them"))
        yield Grid(["file", "errors", *(f"{title} %" for title in _ERRORS.values())], kinds)
    if pairs:
        yield from (Note(), Note("The commonest confusions of relations"))
        yield Grid(["file", "gold", "predicted", "words", "with right head"], pairs, left=(0, 1, 2))
