"""spaCy's English trees as UD: alone, and merged with UD parsers.

`make schemes PANELS=DIR SPACY=DIR`. SPACY has en_ewt-sm.* and en_ewt-md.*, two models' parses of
the raw text of conll2018/en_ewt. The conversion was worked out on the first half of that text.
"""

import io
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import click

import depagg
from depagg.conll.inputs import read_text
from scripts.reporting import RESULTS, Cell, ResultTable, publish
from scripts.training.folds import out_of_fold

PANEL = "conll2018/en_ewt"
MODELS = ("sm", "md")
UD_PANELS = (
    ("HIT-SCIR-18", "Stanford-18"),
    ("HIT-SCIR-18", "Stanford-18", "UDPipe-Future"),
    ("TurkuNLP-18", "ICS-PAS", "conll18-baseline"),
)

Texts = dict[str, str]


def halves(texts: Texts) -> tuple[Texts, Texts]:
    """Cut parses of one text at the common sentence break that is nearest to its middle."""
    sentences = {name: text.strip("\n").split("\n\n") for name, text in texts.items()}
    ends = {name: list(accumulate(map(_n_chars, own))) for name, own in sentences.items()}
    common = set.intersection(*map(set, ends.values()))
    middle = min(common, key=lambda end: (abs(2 * end - max(common)), end))
    first, second = {}, {}
    for name, own in sentences.items():
        cut = ends[name].index(middle) + 1
        first[name], second[name] = ("\n\n".join(part) + "\n\n" for part in (own[:cut], own[cut:]))
    return first, second


def _n_chars(sentence: str) -> int:
    rows = (line.split("\t") for line in sentence.split("\n"))
    return sum(len("".join(row[1].split())) for row in rows if row[0].isdecimal())


def las(texts: Texts, names: tuple[str, ...], method: str | None, convert: bool = False) -> float:
    """Of one parse, or of the merge of several."""
    files = [io.StringIO(texts[name]) for name in names]
    system = depagg.merge(files, method=method) if names[1:] else files[0]
    return depagg.evaluate(io.StringIO(texts["gold"]), system, convert=convert).systems[0].las


def tables(parts: tuple[Texts, Texts], method: str | None) -> list[ResultTable]:
    converted: list[list[Cell]] = [
        [
            name,
            *(las(part, (name,), method, convert) for part in parts for convert in (False, True)),
        ]
        for name in MODELS
    ]
    merged: list[list[Cell]] = []
    for names in UD_PANELS:
        merged.append([" + ".join(names)])
        for part in parts:
            alone = las(part, names, method)
            merged[-1] += [alone, las(part, names + MODELS, method) - alone]
    return [
        ResultTable(
            "scoreboard-conversion",
            f"LAS of spaCy's models on {PANEL}",
            ["model", "first half", "converted", "second half", "converted"],
            converted,
            ["The rules were worked out on the first half."],
        ),
        ResultTable(
            "scoreboard-schemes",
            f"LAS of UD parsers on {PANEL}, and the gain from adding both spaCy models",
            ["UD parsers", "first half", "gain", "second half", "gain"],
            merged,
        ),
    ]


def _one_partner(texts: Texts, parsers: Sequence[str], method: str | None) -> ResultTable:
    """Merge each UD parser with either spaCy model, and with both, on the whole text."""
    alone = {name: las(texts, (name,), method, convert=True) for name in (*parsers, *MODELS)}
    choices = [*((model,) for model in MODELS), MODELS]
    rows: list[list[Cell]] = []
    for parser in sorted(parsers, key=lambda name: -alone[name]):
        merges = [(parser, *models) for models in choices]
        gains = [las(texts, x, method) - max(alone[name] for name in x) for x in merges]
        rows.append([parser, alone[parser], *gains])
    return ResultTable(
        "scoreboard-one-partner",
        f"One UD parser merged with spaCy on {PANEL}: the gain in LAS over the best input",
        ["UD parser", "its LAS", *(f"with {' + '.join(models)}" for models in choices)],
        rows,
        [f"Converted, {name} has {alone[name]:.2f}." for name in MODELS],
    )


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--spacy", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--method", help="By default the default of `merge`.")
@click.option("--shipped", is_flag=True, help="Use the shipped weights, which have seen this text.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, spacy: Path, method: str | None, shipped: bool, out: Path) -> None:
    wanted = {"gold": (panels / PANEL, "gold")}
    systems = panels / PANEL / "systems"
    parsers = sorted(
        {path.name.partition(".")[0] for path in systems.glob("*.*")}.union(*UD_PANELS)
    )
    wanted |= {name: (systems, name) for name in parsers}
    wanted |= {name: (spacy, f"en_ewt-{name}") for name in MODELS}
    texts = {}
    for name, (folder, stem) in wanted.items():
        if (path := next(folder.glob(f"{stem}.*"), None)) is None:
            raise click.ClickException(f"{folder} has no file {stem}.*")
        texts[name] = read_text(path)
    in_halves = {name: texts[name] for name in {"gold", *MODELS}.union(*UD_PANELS)}
    with nullcontext() if shipped else out_of_fold(PANEL):
        measured = [*tables(halves(in_halves), method), _one_partner(texts, parsers, method)]
    for table in measured:
        publish(replace(table, name=f"{table.name}-shipped") if shipped else table, out)


if __name__ == "__main__":
    main()
