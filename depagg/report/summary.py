"""The terminal summary of a fit or a merge."""

from rich.console import Console

from depagg.errors import count
from depagg.report.tables import ALPHAS_SHOWN, Report, show_parsers, show_scores
from depagg.report.terminal import show_line


def show_fit(out: Console, report: Report) -> None:
    show_parsers(out, report)
    facts = [f"Method {report['method']}", f"fitted on {count(report['sample_words'], 'word')}"]
    if report["iterations"]:
        facts.append(
            count(report["iterations"], "iteration")
            + ("" if report["converged"] else " (not converged)")
        )
    alphas = [
        f"{value:.3g}" + (f" ({name})" if report["types"] != "none" else "")
        for name, value in report["alpha"].items()
    ]
    if alphas:
        facts.append(
            f"alpha {', '.join(alphas[:ALPHAS_SHOWN])}{', ...' if alphas[ALPHAS_SHOWN:] else ''}"
        )
    show_line(out, ", ".join(facts) + ".")


def show_merge(out: Console, report: Report, by_word: bool, filtered: bool) -> None:
    show_fit(out, report)
    show_line(
        out,
        f"Merged {count(report['words'], 'word')} in {count(report['sentences'], 'sentence')}: "
        f"{report['candidates_per_word']:.2f} candidates per word, "
        f"expected LAS {100 * report['confidence']:.1f}.",
    )
    if report["shards"]:
        show_line(
            out,
            f"Shards: {report['shards']:,}, of which {report['skipped_shards']:,} were "
            "already finished and skipped.",
        )
    if by_word:
        show_line(out, f"Sentences that are not trees: {report['non_trees']:,}.")
    if filtered:
        kept, rejected = (
            f"{count(report[f'{fate}_sentences'], 'sentence')} "
            f"({count(report[f'{fate}_words'], 'word')})"
            for fate in ("kept", "rejected")
        )
        show_line(out, f"Kept {kept}, rejected {rejected}.")
    if report["scores"]:
        show_line(out, "")
        show_scores(out, report["scores"])
