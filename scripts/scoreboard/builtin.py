"""What --builtin adds with no labels: `make scoreboard PANELS=DIR BUILTIN=1`.

Each text is cut short, since all of it must be encoded.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean, median

import click
import numpy as np

import depagg
from depagg.learning.parser import Parser
from depagg.ud.schemes import Scheme, scheme_of
from scripts.builtin.restyling import NAMED, restyled
from scripts.panels import PanelFiles, find_panels, opening, rewritten
from scripts.reporting import RESULTS, Cell, ResultTable, publish
from scripts.scoreboard.runs import FAMILIES, Bench
from scripts.scoreboard.subsets import ALL, ONE, TOP3, WEAK, subsets_of
from scripts.scoreboard.truth import read_whole
from scripts.side_by_side import run_panels
from scripts.training.folds import SEALED, joined_out_of_fold, language

BEST = "best one"
_HARDLY_KNOWN = ("kk", "bxr", "hsb", "pcm")
_LEAST_WORDS, _GOOD_LAS = 2000, 80


@dataclass(frozen=True)
class Run:
    panel: str
    subset: str
    convention: str  # a made-up one, if any
    parsers: Sequence[float]  # their LAS
    plain: depagg.SystemScore
    joined: depagg.SystemScore
    first_ranked: Sequence[float]  # the LAS of the parser that each of the two ranks first

    def gain(self, metric: str = "las") -> float:
        return (getattr(self.joined, metric) or 0.0) - (getattr(self.plain, metric) or 0.0)

    @property
    def is_alone(self) -> bool:
        return len(self.parsers) == 1


def run_panel(
    name: str, whole: PanelFiles, words: int | None, kinds: Sequence[str], unseen: bool
) -> list[Run]:
    with opening(whole, words) as panel, nullcontext() if unseen else joined_out_of_fold(name):
        gold = read_whole(panel.gold, skip_invalid=True)
        if gold.n_words < _LEAST_WORDS or scheme_of(dict(gold.facts.labels)) != Scheme.UD:
            return []
        bench = Bench(panel)
        las = {path: score.las for path, score in bench.parsers.items()}

        def agreement() -> np.ndarray:
            return np.array(bench.merge(panel.systems, method=FAMILIES).agreement) / 100

        found = subsets_of(name, las, {}, 0, None if kinds else agreement)
        subsets = {each.kind: each.systems for each in found if each.kind != WEAK}
        subsets[TOP3], subsets[BEST] = subsets.get(TOP3, panel.systems), [max(las, key=las.get)]
        runs = [_run(name, x, "", bench, subsets[x]) for x in kinds or subsets if x in subsets]
        for kind, convention in [] if kinds else [*((BEST, x) for x in NAMED), (TOP3, "all four")]:
            change = partial(restyled, conventions=NAMED[convention])
            with rewritten(replace(panel, systems=subsets[kind]), change) as changed:
                runs.append(_run(name, kind, convention, Bench(changed), changed.systems))
        return [run for run in runs if run]


def _run(
    name: str, kind: str, convention: str, bench: Bench, systems: Sequence[Path]
) -> Run | None:
    parsers = [bench.parsers[path].las for path in systems]
    merge = partial(bench.merge, systems, confidence=True, to="conllu")
    try:
        results = [merge(), merge(builtin=True)]
    except depagg.DepaggError as error:  # as for a language model's answers that are hardly UD
        click.echo(f"Left out: {name}, {kind} {convention}: {error}", err=True)
        return None
    first = [parsers[np.argmax([x.accuracy for x in each.parsers])] for each in results]
    return Run(name, kind, convention, parsers, *(bench.score(x.text) for x in results), first)


def _groups(runs: Sequence[Run]) -> Iterator[tuple[str, list[Run]]]:
    """Yield the groups of runs that the summary has a row for."""
    trained_on = Parser.shipped().languages

    def is_of_2018(run: Run) -> bool:
        return run.panel.startswith("conll2018/") and language(run.panel) not in _HARDLY_KNOWN

    def is_recent(run: Run) -> bool:
        # The answers of language models gain so much that they would drown the rest.
        return not run.panel.startswith(("conll20", "llm-", "romance-icl"))

    panels: dict[str, Callable[[Run], bool]] = {
        "all panels": lambda run: True,
        "languages it was trained on": lambda run: language(run.panel) in trained_on,
        "other languages": lambda run: language(run.panel) not in trained_on,
        "sealed languages": lambda run: language(run.panel) in SEALED,
        ", ".join(_HARDLY_KNOWN): lambda run: language(run.panel) in _HARDLY_KNOWN,
        "the rest of 2018": is_of_2018,
        "trained parsers from 2020 on": is_recent,
    }
    real = [run for run in runs if not run.convention]
    for kind in TOP3, BEST, ONE:
        for title, has in panels.items():
            yield f"{kind}: {title}", [run for run in real if run.subset == kind and has(run)]
    for kind in dict.fromkeys(run.subset for run in real if run.subset not in (TOP3, BEST, ONE)):
        yield kind, [run for run in real if run.subset == kind]
    for key in dict.fromkeys((run.subset, run.convention) for run in runs if run.convention):
        own = [run for run in runs if (run.subset, run.convention) == key]
        yield "{}, with made-up conventions: {}".format(*key), own


def _summary(runs: Sequence[Run], name: str) -> ResultTable:
    rows: list[list[Cell]] = []
    for title, own in _groups(runs):
        if gains := [run.gain() for run in own]:
            n_worse = sum(run.gain() < (-1 if run.is_alone else -0.5) for run in own)
            others = [fmean(run.gain(metric) for run in own) for metric in ("upos", "ufeats")]
            lead = fmean(run.joined.las - max(run.parsers) for run in own)
            rows.append([title, len(own), fmean(gains), median(gains), min(gains), n_worse])
            rows[-1] += [*others, lead]
    header = ["parsers", "merges", "gain", "median", "worst", "worse", "UPOS", "UFeats", "− best"]
    note = "Gains are over the same merge without it. Worse is by over 0.5, or 1 with one parser."
    return ResultTable(name, "LAS that --builtin adds", header, rows, [note])


def _by_panel(runs: Sequence[Run], name: str) -> ResultTable:
    rows: list[list[Cell]] = []
    for run in runs:
        scores = max(run.parsers), run.plain.las, run.joined.las
        gains = map(run.gain, ("las", "upos", "ufeats"))
        rows.append([run.panel, run.subset, run.convention, *scores, *gains, *run.first_ranked])
    header = ["panel", "subset", "convention", "best parser", "merge", "with builtin", "gain"]
    header += ["UPOS", "UFeats", "ranked first", "ranked first with builtin"]
    return ResultTable(f"{name}-panels", "LAS by panel", header, rows)


def _confidence(runs: Sequence[Run], name: str) -> ResultTable:
    rows: list[list[Cell]] = []
    for title, is_alone in ("several", False), ("one", True):
        own = [run for run in runs if run.is_alone == is_alone and not run.convention]
        for at, side in enumerate(("plain", "joined") if own else ()):
            errors = [
                [getattr(x, side).calibration.error for x in own if (x.plain.las > _GOOD_LAS) == y]
                for y in (True, False)
            ]
            lost = fmean(max(run.parsers) - run.first_ranked[at] for run in own)
            rows.append([title, side, *(fmean(each) if each else None for each in errors), lost])
    header = ["parsers", "merge", f"error, LAS > {_GOOD_LAS}", "error, the rest", "ranking"]
    note = "The last column is the mean LAS lost by taking the parser that is ranked first."
    return ResultTable(f"{name}-confidence", "Confidence", header, rows, [note], decimals=3)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--panels", metavar="DIR", required=True, help="Folders with gold.* and systems/*.")
@click.option("--only", metavar="TEXT", multiple=True, help="Only panels with this in their path.")
@click.option("--words", type=click.IntRange(0), default=5000, help="Of each text; 0 for all.")
@click.option("--subset", "kinds", type=click.Choice([ALL, TOP3, BEST, ONE]), multiple=True)
@click.option("--unseen", is_flag=True, help="Training saw none of these panels: no folds needed.")
@click.option("--jobs", type=click.IntRange(1), default=2, help="Panels to run at once.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels, only, words, kinds, unseen, jobs, out) -> None:
    found = {x.name: x for x in find_panels(panels) if any(y in x.name for y in only or [""])}
    if not panels or not found:
        raise click.ClickException("no panel found. Give PANELS=DIR.")
    work = partial(run_panel, words=words or None, kinds=kinds, unseen=unseen)
    runs = [run for own in run_panels(work, found, jobs).values() for run in own]
    name = "scoreboard-builtin" if words else "scoreboard-builtin-whole"
    for table in _by_panel, _summary, _confidence:
        publish(table(runs, name), out)


if __name__ == "__main__":
    main()
