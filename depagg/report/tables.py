"""The tables of parsers and of scores. Each takes the same dict that `--json` writes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console

from depagg.errors import count
from depagg.report.parts import Note, Part, Table, show_parts
from depagg.report.verdict import verdict_sentence

Report = Mapping[str, Any]

ALPHAS_SHOWN = 6
_CONFUSIONS_SHOWN = 10
_ESTIMATES_NOTE = "Estimates without gold can run high or low by several points."
_SCORERS = {
    "ud": "labels without subtypes, words aligned as in the CoNLL 2018 task",
    "conll07": "exact labels, with punctuation",
    "conll06": "exact labels, without punctuation",
}
_ALWAYS = {"las": "LAS", "uas": "UAS", "label_accuracy": "Label"}
_UD_ONLY = {
    name.lower(): name
    for name in ("CLAS", "MLAS", "BLEX", "UPOS", "XPOS", "UFeats", "AllTags", "Lemmas")
}
_BELOW_100 = {"tokens": "Tokens", "sentences": "Sentences", "words": "Words"}
_ERRORS = {"head": "head only", "label": "label only", "both": "both", "unmatched": "no such word"}


def show_parsers(out: Console, report: Report) -> None:
    show_parts(out, parser_parts(report))


def parser_parts(report: Report) -> Iterator[Part]:
    parsers = sorted(report["parsers"], key=lambda parser: -parser["accuracy"])
    sizes = Counter(parser["family"] for parser in parsers)
    letters = {
        family: family_name(at) for at, family in enumerate(f for f in sizes if sizes[f] > 1)
    }
    parsers = [{**parser, "family": letters.get(parser["family"])} for parser in parsers]
    columns = {
        "accuracy": "est. accuracy",
        "las": "true LAS",
        "weight": "weight",
        "family": "family",
        "voted": "voted %",
    }
    keys = [key for key in columns if any(parser[key] is not None for parser in parsers)]
    header = ["parser", *(columns[key] for key in keys)]
    rows = [[parser["file"], *(parser[key] for key in keys)] for parser in parsers]
    if any(parser["copy_of"] for parser in parsers):
        header.append("note")
        for row, parser in zip(rows, parsers, strict=True):
            row.append(f"copy of {parser['copy_of']}" if parser["copy_of"] else "")
    yield Table(header, rows, left=(0, len(keys) + 1))
    if sentence := verdict_sentence(report):
        yield Note(sentence)
    if letters:
        yield Note("Parsers of one family make the same mistakes.", "dim")
    known = {
        "labelled sentence": report["labelled_sentences"],
        "checked word": report["checked_words"],
    }
    if used := [count(number, noun) for noun, number in known.items() if number]:
        yield Note(f"Estimates use {' and '.join(used)}.", "dim")
    else:
        yield Note(_ESTIMATES_NOTE, "dim")


def family_name(number: int) -> str:
    """A, B, ... Z, AA: names that cannot be taken for ranks."""
    return (family_name(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


def show_scores(out: Console, report: Report, markup: str | None = None) -> None:
    parts = *_score_parts(report, markup), *_breakdown_parts(report, markup)
    show_parts(out, (*parts, *_confusion_parts(report)), markup)


def _score_parts(report: Report, markup: str | None) -> Iterator[Part]:
    systems = report["systems"]
    columns = _ALWAYS | (_UD_ONLY if report["scorer"] == "ud" else {})
    for key, title in _BELOW_100.items():
        if markup == "csv" or any(system[key] < 100 for system in systems):
            columns[key] = title
    unofficial = [system for system in systems if not system["official"]]
    header, rows = ["file", *columns.values()], []
    header += ["p"] * (len(systems) > 1) + ["official"] * bool(markup and unofficial)
    for system in systems:
        star = "" if markup or system["official"] else " *"
        row = [system["file"] + star, *(system[key] for key in columns)]
        if "p" in header:
            row.append(system["p_value"] and f"{system['p_value']:.4f}")
        if "official" in header:
            row.append("yes" if system["official"] else "no")
        rows.append(row)
    yield Table(header, rows)
    scorer, words = report["scorer"], count(report["gold_words"], "gold word")
    yield Note(f"Scorer {scorer} ({_SCORERS[scorer]}), {words}.")
    reasons = {system["file"]: "; ".join(system["unofficial_because"]) for system in unofficial}
    if len(different := set(reasons.values())) == 1:
        yield Note(f"* Unofficial: {different.pop()}.")
    else:
        yield from (Note(f"* Unofficial, {file}: {why}.") for file, why in reasons.items())
    if systems[1:]:
        yield Note(f"Oracle LAS (some file is right): {report['oracle']:.2f}.")
        yield Note(
            f"p: paired permutation test of LAS against the first file, "
            f"{report['trials']:,} trials, seed {report['seed']}.",
            "dim",
        )
    for system in systems:
        if calibration := system["calibration"]:
            facts = f"calibration error {calibration['error']:.3f}"
            if calibration["auc"] is not None:
                facts += f", area under the ROC curve {calibration['auc']:.3f}"
            yield Note(f"Confidence of {system['file']}: {facts}.")


def _breakdown_parts(report: Report, markup: str | None) -> Iterator[Part]:
    """A table for each file; in markup, which has no titles, one table that names the files."""
    for breakdown in report["systems"][0]["by"]:
        header = [breakdown, "gold", "system", "precision", "recall (LAS)", "F1"]
        joined = []
        for system in report["systems"]:
            rows = [[name, *scores.values()] for name, scores in system["by"][breakdown].items()]
            joined += [[system["file"], *row] for row in rows]
            if not markup:
                yield from (Note(""), Note(f"{system['file']} by {breakdown}"), Table(header, rows))
        if markup:
            yield Table(["file", *header], joined, left=(0, 1))


def _confusion_parts(report: Report) -> Iterator[Part]:
    kinds, pairs = [], []
    for system in report["systems"]:
        if confusions := system["confusions"]:
            errors = sum(confusions[kind] for kind in _ERRORS)
            shares = [100 * confusions[kind] / max(errors, 1) for kind in _ERRORS]
            kinds.append([system["file"], errors, *shares])
            shown = confusions["pairs"][:_CONFUSIONS_SHOWN]
            pairs += [[system["file"], *pair.values()] for pair in shown]
    if kinds:
        yield from (Note(""), Note("Gold words that are wrong, and what is wrong with them"))
        yield Table(["file", "errors", *(f"{title} %" for title in _ERRORS.values())], kinds)
    if pairs:
        yield from (Note(""), Note("The commonest confusions of relations"))
        yield Table(["file", "gold", "predicted", "words", "with right head"], pairs, (0, 1, 2))
