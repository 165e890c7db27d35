"""The terminal reports of `check` and `apply`. Each takes the dict that `--json` writes."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console

from depagg.errors import count
from depagg.report.terminal import show_line, show_table

_HEADER = ("sentence", "line", "ID", "word", "treebank", "suggestion")
_TEXT_COLUMNS = ("sentence", "word", "treebank", "suggestion", "rule")
# Many IDs are long, and differ at the end.
_ID_CHARS = 16


def show_suspects(out: Console, report: Mapping[str, Any]) -> None:
    suspects, words = report["suspects"], count(report["words"], "word")
    if not suspects:
        nobody = "No parser has another arc" if report["parsers"] else "No other arc is likelier"
        show_line(out, f"{nobody} for any of the {words}.")
        return
    breaking = [each for each in suspects if each["rule"]]
    columns = [*_HEADER, *["votes"] * bool(report["parsers"]), *["rule"] * bool(breaking)]
    rows = ([cells[name] for name in columns] for cells in map(_cells, suspects))
    show_table(out, columns, rows, [at for at, name in enumerate(columns) if name in _TEXT_COLUMNS])
    notes = []
    if n_breaking := report["rule_breaking_words"]:
        some = f"{len(breaking):,} of the " if len(breaking) < n_breaking else ""
        notes.append(f"First come {some}{count(n_breaking, 'word')} with a broken rule.")
        if len(breaking) == len(suspects) < report["disputed_words"]:
            notes.append("For other suspects, raise --top or pass --no-rules.")
    if rest := len(suspects) - len(breaking):
        disputed = count(report["disputed_words"], "disputed arc")
        notes.append(
            f"{'Then the' if breaking else 'The'} {rest:,} most suspect of {disputed} in {words}."
        )
    if report["parsers"]:
        notes.append("Votes of 3:1 mean three parsers for the suggestion, one for the treebank.")
    show_line(out, " ".join(notes), "dim")


def _cells(suspect: Mapping[str, Any]) -> dict[str, str]:
    """Return a suspect's cells, by the title of their column."""

    def arc(prefix: str) -> str:
        head, deprel = suspect[f"{prefix}head"], suspect[f"{prefix}deprel"]
        if head is None:
            return "no head"
        return f"{deprel} of {head} {suspect[f'{prefix}head_form']}" if head else f"{deprel} (0)"

    name = suspect["sent_id"] or str(suspect["sentence"])
    return {
        "sentence": name if len(name) <= _ID_CHARS else f"…{name[1 - _ID_CHARS :]}",
        "line": str(suspect["line"]),
        "ID": str(suspect["id"]),
        "word": suspect["context"],
        "treebank": arc(""),
        "suggestion": "-" if arc("suggested_") == arc("") else arc("suggested_"),
        "votes": f"{len(suspect['suggested_by'])}:{len(suspect['confirmed_by'])}",
        "rule": suspect["rule_description"] or "",
    }


def show_applied(out: Console, report: Mapping[str, Any]) -> None:
    moved = report["moved_words"]
    show_line(
        out,
        f"Changed {report['changed_words']:,} of {count(report['checked_words'], 'checked word')}, "
        f"in {count(report['changed_sentences'], 'sentence')}"
        + (f", and moved {moved:,} more to keep the trees whole." if moved else "."),
    )
