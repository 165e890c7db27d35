"""Reports as terminal tables. Each takes the same dict that `--json` writes."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console

from depagg.errors import count
from depagg.report.terminal import show_line, show_table

Report = Mapping[str, Any]

ALPHAS_SHOWN = 6
_WORKERS_SHOWN = 30
_ESTIMATES_NOTE = (
    "Estimates without gold often run high, and can run low: it is their order that counts."
)
_SCORERS = {
    "ud": "labels without subtypes, words aligned as in the CoNLL 2018 task",
    "conll07": "exact labels, with punctuation",
    "conll06": "exact labels, without punctuation",
}
_ALWAYS = {"las": "LAS", "uas": "UAS", "label_accuracy": "Label"}
_UD_ONLY = {"clas": "CLAS", "upos": "UPOS", "ufeats": "UFeats", "lemmas": "Lemmas"}
_BELOW_100 = {"tokens": "Tokens", "sentences": "Sentences", "words": "Words"}


def show_parsers(out: Console, report: Report) -> None:
    parsers = sorted(report["parsers"], key=lambda parser: -parser["accuracy"])
    columns = {
        "accuracy": "est. accuracy",
        "las": "true LAS",
        "weight": "weight",
        "family": "family",
        "voted": "voted %",
    }
    keys = [key for key in columns if parsers[0][key] is not None]
    header = ["parser", *(columns[key] for key in keys)]
    rows = [[parser["file"], *(parser[key] for key in keys)] for parser in parsers]
    if any(parser["copy_of"] for parser in parsers):
        header.append("note")
        for row, parser in zip(rows, parsers, strict=True):
            row.append(f"copy of {parser['copy_of']}" if parser["copy_of"] else "")
    show_table(out, header, rows, left=(0, len(keys) + 1))
    if labelled := report["labelled_sentences"]:
        show_line(out, f"Estimates use {count(labelled, 'labelled sentence')}.", "dim")
    else:
        show_line(out, _ESTIMATES_NOTE, "dim")


def show_ranking(out: Console, report: Report) -> None:
    show_parsers(out, report)
    parsers = report["parsers"]
    true = {system["file"]: system["by"] for system in (report["scores"] or {}).get("systems", ())}
    for breakdown, names in parsers[0]["by"].items():

        def cell(parser: Report, name: str, breakdown: str = breakdown) -> str:
            classes = true.get(parser["file"], {}).get(breakdown, {})
            score = classes.get(name) or {key.lower(): s for key, s in classes.items()}.get(name)
            beside = f" ({score['recall']:.1f})" if score else ""
            return f"{parser['by'][breakdown][name]:.1f}{beside}"

        show_line(out, "")
        show_line(
            out,
            f"Agreement with unrelated parsers, by {breakdown}"
            + (" (true LAS in brackets)" if true else ""),
        )
        rows = [[name, *(cell(parser, name) for parser in parsers)] for name in names]
        show_table(out, [breakdown, *(parser["name"] for parser in parsers)], rows)


def show_scores(out: Console, report: Report) -> None:
    systems = report["systems"]
    columns = _ALWAYS | (_UD_ONLY if report["scorer"] == "ud" else {})
    columns |= {
        key: title for key, title in _BELOW_100.items() if any(each[key] < 100 for each in systems)
    }
    header = ["file", *columns.values(), *(["p"] if systems[1:] else [])]
    rows = [
        [
            system["file"] + ("" if system["official"] else " *"),
            *(system[key] for key in columns),
            *([system["p_value"] and f"{system['p_value']:.4f}"] if systems[1:] else []),
        ]
        for system in systems
    ]
    show_table(out, header, rows)
    show_line(
        out,
        f"Scorer {report['scorer']} ({_SCORERS[report['scorer']]}), "
        f"{count(report['gold_words'], 'gold word')}.",
    )
    if not all(system["official"] for system in systems):
        show_line(
            out,
            "* Unofficial: it differs from the gold in a way that the official scorer forbids.",
        )
    if systems[1:]:
        show_line(out, f"Oracle LAS (some file is right): {report['oracle']:.2f}.")
        show_line(
            out,
            f"p: paired permutation test of LAS against the first file, "
            f"{report['trials']:,} trials, seed {report['seed']}.",
            "dim",
        )
    for system in systems:
        if calibration := system["calibration"]:
            facts = f"calibration error {calibration['error']:.3f}"
            if calibration["auc"] is not None:
                facts += f", area under the ROC curve {calibration['auc']:.3f}"
            show_line(out, f"Confidence of {system['file']}: {facts}.")
    for breakdown in systems[0]["by"]:
        _show_breakdown(out, systems, breakdown)


def show_workers(out: Console, report: Report) -> None:
    """The summary of `aggregate`."""
    workers = report["workers"]
    show_line(
        out,
        f"Labelled {count(report['tasks'], 'task')} from {count(report['votes'], 'vote')} by "
        f"{count(len(workers), 'worker')}, with {count(report['labels'], 'label')}.",
        "bold",
    )
    rows = [[str(each["worker"]), f"{each['votes']:,}", each["accuracy"]] for each in workers]
    if len(rows) > _WORKERS_SHOWN:
        half = _WORKERS_SHOWN // 2
        rows[half:-half] = [[f"({len(rows) - 2 * half:,} more in --json)", "", ""]]
    show_table(out, ["worker", "votes", "estimated accuracy"], rows)
    facts = [
        f"method {report['method']}",
        f"{report['candidates_per_task']:.2f} candidates per task",
    ]
    if report["types"]:
        facts.append(count(len(set(report["types"].values())), "type"))
    if 0 < len(report["alpha"]) <= ALPHAS_SHOWN:
        facts.append("α " + " ".join(f"{alpha:.3g}" for alpha in report["alpha"].values()))
    if report["iterations"]:
        facts.append(count(report["iterations"], "iteration"))
    if report["ties"]:
        facts.append(f"{count(report['ties'], 'tie')} given to the label that sorts first")
    show_line(out, "; ".join(facts))


def _show_breakdown(out: Console, systems: Sequence[Report], breakdown: str) -> None:
    for system in systems:
        show_line(out, "")
        show_line(out, f"{system['file']} by {breakdown}")
        rows = [[name, *scores.values()] for name, scores in system["by"][breakdown].items()]
        show_table(out, [breakdown, "gold", "system", "precision", "recall (LAS)", "F1"], rows)
