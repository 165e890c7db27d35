"""How many of `check`'s first suspects a treebank's maintainers have changed since.

`make suspects PANELS=DIR LATER=DIR`. LATER has a newer release of some conll2018 golds, each
named after its panel. With PARSER=FILE, `check` gets `--builtin`. That parser must lack these
languages, or it would know the newer releases: `make builtin ARGS="--leave-out ..."` trains one.
"""

import statistics
from pathlib import Path
from unittest import mock

import click
import conllu

import depagg
from depagg.conll.inputs import read_text
from depagg.learning import parser
from scripts.reporting import RESULTS, Cell, ResultTable, publish
from scripts.training.folds import language, out_of_fold

PARSERS = ("HIT-SCIR-18", "Stanford-18", "TurkuNLP-18", "UDPipe-Future", "ICS-PAS")
TOP = 100

Arc = tuple[int, str]


def later_arcs(old: Path, new: Path) -> dict[tuple[int, int], tuple[Arc, Arc]]:
    """Each word's arc then and now, by sentence and ID, where the sentence still has its words."""
    now = {_forms(words): words for words in _sentences(new)}
    return {
        (number, word["id"]): (_arc(word), _arc(later))
        for number, words in enumerate(_sentences(old), 1)
        for word, later in zip(words, now.get(_forms(words), ()), strict=False)
    }


def _sentences(path: Path) -> list[list[conllu.Token]]:
    parsed = conllu.parse(read_text(path))
    return [[word for word in sentence if isinstance(word["id"], int)] for sentence in parsed]


def _forms(words: list[conllu.Token]) -> tuple[str, ...]:
    return tuple(word["form"] for word in words)


def _arc(word: conllu.Token) -> Arc:
    return word["head"], word["deprel"].partition(":")[0]


def measure(gold: Path, systems: list[Path], later: Path, builtin: bool) -> list[float]:
    """Return a row of the table, in percent."""
    arcs = later_arcs(gold, later)

    def changed(parses: list[Path], rules: bool) -> tuple[float, float]:
        """Return the shares of the first suspects that were changed, and changed as suggested."""
        n_changed = n_as_suggested = 0
        for suspect in depagg.check(gold, parses, top=TOP, rules=rules, builtin=builtin).suspects:
            then, now = arcs.get((suspect.sentence, suspect.id), (None, None))
            suggested = suspect.suggested_head, suspect.suggested_deprel.partition(":")[0]
            n_changed += then != now
            n_as_suggested += then != now == suggested
        return n_changed / TOP, n_as_suggested / TOP

    any_word = statistics.fmean(then != now for then, now in arcs.values())
    others = (changed(*options)[0] for options in ((systems, False), ([], True), ([], False)))
    return [100 * share for share in (any_word, *changed(systems, True), *others)]


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--later", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--parser", "file", type=click.Path(exists=True, path_type=Path), help="Built-in.")
@click.option("--only", metavar="NAME", multiple=True, help="Only these treebanks.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, later: Path, file: Path | None, only: tuple[str, ...], out: Path) -> None:
    figures = {}
    for path in sorted(later.glob("*.conllu*")):
        name = path.name.partition(".")[0]
        if only and name not in only:
            continue
        if file and language(name) in parser.Parser(file.read_bytes()).languages:
            raise click.ClickException(f"{file} was trained on the language of {name}")
        folder = panels / "conll2018" / name
        systems = [next((folder / "systems").glob(f"{system}.*")) for system in PARSERS]
        with out_of_fold(f"conll2018/{name}"), mock.patch.object(parser, "SHIPPED", file):
            figures[name] = measure(next(folder.glob("gold.*")), systems, path, bool(file))
    if not figures:
        raise click.ClickException(f"no later release of a treebank is in {later}")
    figures["mean"] = list(map(statistics.fmean, zip(*figures.values(), strict=True)))
    rows: list[list[Cell]] = [[name, *own] for name, own in figures.items()]
    header = ["treebank", "any word", f"first {TOP} suspects", "changed as suggested"]
    header += ["--no-rules", "no parser", "no parser, --no-rules"]
    notes = [
        f"Parsers: {', '.join(PARSERS)}. A change is of the head or of the relation, subtypes "
        "aside. Suspects in sentences whose words have changed count as unchanged, and unchanged "
        "arcs may be errors too, so these are lower bounds. nl_alpino is sealed."
    ]
    title = "Arcs of UD 2.2 that a later release has changed, in percent"
    name = "scoreboard-suspects-builtin" if file else "scoreboard-suspects"
    publish(ResultTable(name, title, header, rows, notes, decimals=1), out)


if __name__ == "__main__":
    main()
