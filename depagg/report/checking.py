"""The terminal reports of `check` and `apply`. Each takes the dict that `--json` writes."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console

from depagg.errors import count
from depagg.report.terminal import show_line, show_table

_HEADER = ("sentence", "line", "ID", "word", "treebank", "suggestion", "votes")
# Many IDs are long, and differ at the end.
_ID_CHARS = 16


def show_suspects(out: Console, report: Mapping[str, Any]) -> None:
    suspects, words = report["suspects"], count(report["words"], "word")
    if not suspects:
        show_line(out, f"No parser has another arc for any of the {words}.")
        return
    show_table(out, _HEADER, map(_row, suspects), left=(0, 3, 4, 5))
    show_line(
        out,
        f"The {len(suspects):,} most suspect of {count(report['disputed_words'], 'disputed arc')} "
        f"in {words}. Votes of 3:1 mean three parsers for the suggestion, one for the treebank.",
        "dim",
    )


def _row(suspect: Mapping[str, Any]) -> list[str]:
    def arc(prefix: str) -> str:
        head, deprel = suspect[f"{prefix}head"], suspect[f"{prefix}deprel"]
        return f"{deprel} of {head} {suspect[f'{prefix}head_form']}" if head else f"{deprel} (0)"

    name = suspect["sent_id"] or str(suspect["sentence"])
    return [
        name if len(name) <= _ID_CHARS else f"…{name[1 - _ID_CHARS :]}",
        str(suspect["line"]),
        str(suspect["id"]),
        suspect["context"],
        arc(""),
        arc("suggested_"),
        f"{len(suspect['suggested_by'])}:{len(suspect['confirmed_by'])}",
    ]


def show_applied(out: Console, report: Mapping[str, Any]) -> None:
    moved = report["moved_words"]
    show_line(
        out,
        f"Changed {report['changed_words']:,} of {count(report['checked_words'], 'checked word')}, "
        f"in {count(report['changed_sentences'], 'sentence')}"
        + (f", and moved {moved:,} more to keep the trees whole." if moved else "."),
    )
