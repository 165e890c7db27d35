"""The summary of `aggregate`."""

from rich.console import Console

from depagg.errors import count
from depagg.report.tables import ALPHAS_SHOWN, Report
from depagg.report.terminal import show_line, show_table

_WORKERS_SHOWN = 30


def show_workers(out: Console, report: Report) -> None:
    workers = report["workers"]
    show_line(
        out,
        f"Labelled {count(report['tasks'], 'task')} from {count(report['votes'], 'vote')} by "
        f"{count(len(workers), 'worker')}, with {count(report['labels'], 'label')}.",
        "bold",
    )
    columns = {"accuracy": "estimated accuracy"}
    if scores := report["scores"]:
        columns["true_accuracy"] = "true accuracy"
    rows = [[str(w["worker"]), f"{w['votes']:,}", *(w[key] for key in columns)] for w in workers]
    if len(rows) > _WORKERS_SHOWN:
        half = _WORKERS_SHOWN // 2
        rows[half:-half] = [
            [f"({len(rows) - 2 * half:,} more in --json)", "", *[""] * len(columns)]
        ]
    show_table(out, ["worker", "votes", *columns.values()], rows)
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
    if scores:
        show_line(
            out,
            f"Accuracy on {count(scores['tasks'], 'task')} of the gold: {scores['accuracy']:.2f}; "
            f"the plain vote has {scores['vote']:.2f}.",
            "bold",
        )
