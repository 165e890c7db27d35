"""The tables of `rank`."""

from collections.abc import Iterator

from rich.console import Console

from depagg.errors import count
from depagg.report.parts import Note, Part, Table, show_parts
from depagg.report.tables import Report, parser_parts


def show_ranking(out: Console, report: Report, markup: str | None = None) -> None:
    parts = *parser_parts(report), *_class_parts(report), *_agreement_parts(report)
    show_parts(out, parts, markup)


def _class_parts(report: Report) -> Iterator[Part]:
    parsers = report["parsers"]
    true = {system["file"]: system["by"] for system in (report["scores"] or {}).get("systems", ())}

    def cell(parser: Report, breakdown: str, name: str) -> str:
        classes = true.get(parser["file"], {}).get(breakdown, {})
        score = classes.get(name) or {key.lower(): s for key, s in classes.items()}.get(name)
        beside = f" ({score['recall']:.1f})" if score else ""
        return f"{parser['by'][breakdown][name]:.1f}{beside}"

    for breakdown, names in parsers[0]["by"].items():
        brackets = " (true LAS in brackets)" if true else ""
        yield from (Note(""), Note(f"Agreement with unrelated parsers, by {breakdown}{brackets}"))
        rows = [[name, *(cell(parser, breakdown, name) for parser in parsers)] for name in names]
        yield Table([breakdown, *(parser["name"] for parser in parsers)], rows)


def _agreement_parts(report: Report) -> Iterator[Part]:
    if not (agreement := report["agreement"]):
        return
    yield from (Note(""), Note("Agreement of each pair, on the words that both annotate"))
    rows = [list(pair.values()) for pair in agreement["pairs"]]
    yield Table(["first", "second", "words", "UAS", "LAS", "Label"], rows, left=(0, 1))
    alpha = "undefined" if agreement["alpha"] is None else f"{agreement['alpha']:.3f}"
    yield Note(
        f"Krippendorff's alpha: {alpha}, for the relation and the distance to the head, "
        f"on {count(agreement['words'], 'word')}."
    )
