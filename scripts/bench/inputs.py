"""The inputs: parses with one segmentation, repeated to size, and perhaps re-cut or shuffled."""

import os
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, cycle, islice
from pathlib import Path

import click

from scripts.bench.cases import DIFFERING, SHUFFLED, Case
from scripts.bench.recut import recut
from scripts.panels import PanelFiles, find_panels, unpacked

PROJECT = Path(__file__).resolve().parents[2]
NEARBY_PANELS = PROJECT.parent / "shared" / "panels"
EXAMPLE = PROJECT / "data" / "example"
TREEBANK = "ko_kaist"
FIRST_FIVE = ("HIT-SCIR-18", "TurkuNLP-18", "UDPipe-Future", "Uppsala-18", "conll18-baseline")
_WORD = re.compile(r"^\d+\t([^\t\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class Parse:
    name: str
    sentences: list[str]


@dataclass(frozen=True)
class Material:
    panel: str
    parses: list[Parse]  # those that share a segmentation, in the order in which they are used
    left_out: list[str]
    lengths: list[int]  # the words in each sentence
    gold: Parse

    def chosen(self, parsers: int) -> list[Parse]:
        return list(islice(cycle(self.parses), parsers))

    def disk_bytes(self, words: int, parsers: int) -> int:
        """About what the inputs and one merge take."""
        parses = self.chosen(parsers + 1)
        return sum(len(_bytes(parse.sentences)) for parse in parses) * words // sum(self.lengths)

    def describe(self, parser_counts: Iterable[int]) -> str:
        names = [parse.name for parse in self.parses]
        text = f"Inputs: {self.panel} ({sum(self.lengths):,} words), repeated to size."
        if self.left_out:
            text += (
                f" Left out for not sharing the commonest segmentation: {', '.join(self.left_out)}."
            )
        for count in parser_counts:
            used = (
                ", ".join(names[:count])
                if count < len(names)
                else f"the {len(names)} with shared segmentation"
            )
            extra = f", topped up with {count - len(names)} copies" if count > len(names) else ""
            text += f" {count} parsers: {used}{extra}."
        return text


def choose_panel(root: str) -> PanelFiles:
    """The Korean panel under `root`, or its only panel. With no root, the best that is at hand."""
    panels = find_panels(Path(root).expanduser() if root else NEARBY_PANELS)
    korean = [panel for panel in panels if panel.name.rpartition("/")[2] == TREEBANK]
    if korean:
        return korean[-1]
    if not root:
        [example] = find_panels(EXAMPLE)
        return PanelFiles("the simulated parses of data/example", example.gold, example.systems)
    if len(panels) != 1:
        raise click.ClickException(
            f"{root} has no {TREEBANK} panel. Give a folder with conll2018/{TREEBANK}/gold.conllu "
            f"and conll2018/{TREEBANK}/systems/*, as `make panels` writes them, or one panel's own."
        )
    return panels[0]


def load(panel: PanelFiles) -> Material:
    with unpacked(panel) as plain:
        gold, parses = _read(plain.gold), [_read(path) for path in plain.systems]
    cuts = [tuple(tuple(_WORD.findall(text)) for text in parse.sentences) for parse in parses]
    [(commonest, _)] = Counter(cuts).most_common(1)
    if not any(commonest):
        raise click.ClickException(f"the parses of {panel.name} are not CoNLL-U or CoNLL-X.")
    shared = [parse for parse, cut in zip(parses, cuts, strict=True) if cut == commonest]
    shared.sort(key=lambda parse: parse.name not in FIRST_FIVE)
    left_out = [parse.name for parse in parses if parse not in shared]
    return Material(panel.name, shared, left_out, [len(forms) for forms in commonest], gold)


def write_inputs(material: Material, folder: Path, case: Case, seed: int) -> list[Path]:
    """Files that end with the sentence in which they reach the case's words, before any re-cut."""
    copies, rest = divmod(case.words, sum(material.lengths))
    in_rest = sum(start < rest for start in accumulate(material.lengths, initial=0))
    paths = []
    for at, parse in enumerate(material.chosen(case.parsers), 1):
        whole, last = parse.sentences, parse.sentences[:in_rest]
        if case.inputs == DIFFERING:
            whole, last = (list(recut(part, f"{seed} {at}")) for part in (whole, last))
        if case.inputs == SHUFFLED and at == 1:
            last = whole * copies + last
            whole = []
            random.Random(seed).shuffle(last)
        paths.append(folder / f"{at:02}-{parse.name}.conllu")
        with open(paths[-1], "wb") as file:
            file.writelines([*[_bytes(whole)] * copies, _bytes(last)])
            file.flush()
            os.fsync(file.fileno())  # or writing back would slow the first command timed
    return paths


def write_checked(material: Material, path: Path, words: int) -> Path:
    """Write the gold's opening sentences, up to so many words, as a file of corrections."""
    sentences = material.gold.sentences
    reached = accumulate(len(_WORD.findall(sentence)) for sentence in sentences)
    path.write_bytes(_bytes(sentences[: max(sum(n <= words for n in reached), 1)]))
    return path


def write_treebank(material: Material, path: Path, words: int) -> Path:
    """Write the gold, repeated to size, with every fourth word respelt in each copy.

    So no sentence is in it twice, or in the inputs, and the vocabulary grows as in real text.
    """
    sentences, written = [], 0
    for number, sentence in enumerate(cycle(material.gold.sentences)):
        rows = [line.split("\t") for line in sentence.split("\n") if _WORD.match(line)]
        for row in rows[::4]:
            row[1] = f"q{number // len(material.gold.sentences)}{row[1]}"
        sentences.append("\n".join(map("\t".join, rows)))
        if (written := written + len(rows)) >= words:
            break
    path.write_bytes(_bytes(sentences))
    return path


def _read(path: Path) -> Parse:
    blocks = re.split(r"\n{2,}", path.read_text("utf-8-sig").strip("\n"))
    return Parse(path.stem, blocks)


def _bytes(sentences: Iterable[str]) -> bytes:
    return "".join(f"{sentence}\n\n" for sentence in sentences).encode()
