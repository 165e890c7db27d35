"""The terminal summary of a fit or a merge."""

from collections.abc import Sequence

from rich.console import Console

from depagg.aggregators.methods import METHODS
from depagg.errors import count
from depagg.report.tables import ALPHAS_SHOWN, Report, show_parsers, show_scores
from depagg.report.terminal import show_line

_CHANGES_SHOWN = 5


def show_fit(out: Console, report: Report) -> None:
    show_parsers(out, report)
    facts = [f"Method {report['method']}", f"fitted on {count(report['sample_words'], 'word')}"]
    if report["iterations"] and METHODS[report["method"]].is_papers:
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
    if report["learnt"]:
        _show_learning(out, report["learnt"])


def _show_learning(out: Console, learnt: Report) -> None:
    sizes = {"annotated word": learnt["annotated_words"], "treebank word": learnt["treebank_words"]}
    if sources := " and ".join(count(n, noun) for noun, n in sizes.items() if n):
        line = f"Learnt from {sources}" + (
            f", with {learnt['encoder']}" if learnt["encoder"] else ""
        )
        if learnt["expected_gain"] is not None:
            line += f"; cross-validation expects {learnt['expected_gain']:+.1f} LAS"
        show_line(out, line + ".")


def _show_changes(out: Console, changes: Sequence[Report]) -> None:
    """Show the commonest change to each column, and a few more of the commonest."""
    firsts = {change["column"]: change for change in reversed(changes)}.values()
    shown = [x for at, x in enumerate(changes) if at < _CHANGES_SHOWN or x in firsts]
    if shown:
        show_line(out, "The commonest changes to other words:")
    for change in shown:
        old, new, words = change["old"], change["new"], count(change["words"], "word")
        if change["column"] == "HEAD":
            new += " of another head"
        show_line(out, f"  {change['column']:6} {old} → {new}, {words}")


def show_merge(
    out: Console,
    report: Report,
    by_word: bool = False,
    filtered: bool = False,
    blanked: bool = False,
    valid: bool = False,
) -> None:
    """The flags ask for counts even where they are zero."""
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
    if by_word or report["non_trees"]:
        show_line(out, f"Sentences that are not trees: {report['non_trees']:,}.")
    _show_rules(out, report, valid)
    if report["corrections"]:
        _show_corrections(out, report["corrections"])
    _show_changes(out, report["learnt"]["changes"] if report["learnt"] else ())
    if filtered or report["rejected_words"]:
        kept, rejected = (
            f"{count(report[f'{fate}_sentences'], 'sentence')} ({count(words, 'word')})"
            for fate, words in (
                ("kept", report["words"] - report["rejected_words"]),
                ("rejected", report["rejected_words"]),
            )
        )
        show_line(out, f"Kept {kept}, rejected {rejected}.")
    if filtered or blanked or report["kept_share"] < 1:
        _show_kept(out, report)
    if report["scores"]:
        show_line(out, "")
        show_scores(out, report["scores"])


def _show_rules(out: Console, report: Report, valid: bool) -> None:
    if valid:
        arcs, tags = count(report["mended_arcs"], "arc"), count(report["mended_tags"], "tag")
        show_line(out, f"Changed {arcs} and {tags} to obey UD's universal rules.")
    if invalid := report["invalid_sentences"]:
        way_out = "see the warnings" if valid else "--valid mends them"
        show_line(out, f"Sentences that break a universal rule of UD: {invalid:,}; {way_out}.")


def _show_corrections(out: Console, counts: Report) -> None:
    show_line(
        out,
        f"Corrections: {count(counts['checked_words'], 'word')} checked, of which the merge had "
        f"{counts['wrong_words']:,} wrong; "
        f"{count(counts['other_words_changed'], 'other word')} changed.",
    )
    if recut := counts["recut_sentences"]:
        show_line(out, f"They changed the tokens or the breaks of {count(recut, 'sentence')}.")
    if counts["unchecked_las"] is not None:
        best = max(las or 0 for las in counts["unchecked_parser_las"])
        own = counts["unchecked_las"]
        show_line(out, f"LAS on the unchecked words: {own:.2f}; the best parser has {best:.2f}.")


def _show_kept(out: Console, report: Report) -> None:
    facts = [f"Kept the arcs of {count(report['kept_words'], 'word')} ({report['kept_share']:.1%})"]
    if report["kept_confidence"] is not None:
        facts.append(f"expected LAS {100 * report['kept_confidence']:.1f}")
    if report["kept_las"] is not None:
        facts.append(f"LAS against the gold {report['kept_las']:.2f}")
    show_line(out, ", ".join(facts) + ".")
