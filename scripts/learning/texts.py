"""A panel as a treebank builder's text: its first half gets annotated, and its second is scored."""

import io
import lzma
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

import depagg
from depagg.conll.column import DEPREL, FEATS, LEMMA, UPOS
from depagg.conll.table import Table
from depagg.evaluation.counts import written_confidence
from depagg.parsers.texts import Unit, as_text
from scripts.panels import PanelFiles
from scripts.scoreboard.subsets import ALL, TOP3, read_reference, subsets_of
from scripts.scoreboard.truth import marked, read_whole
from scripts.training import folds

# The panels whose parsers hardly know the language.
POOR = ("pcm_nsc", "bxr_bdt", "kk_ktb", "hsb_ufal", "bar_maibaam", "frisian/test")
_CHOSEN = {
    "maibaam/bar_maibaam": ("udpipe_gsd", "stanza_gsd", "gsd_noise50_gbert_1234"),
    "latin-kupari/la_circse": ALL,
    "latin-kupari/la_perseus": ALL,
    "russian/gsd": ALL,
}
_TREEBANKS = {"russian/gsd": "ru_gsd", "slovene/sst": "sl_sst"}


class Marks(NamedTuple):
    """In percent, but for the calibration error."""

    las: float
    upos: float
    subtyped: float  # LAS with subtypes
    feats: float
    lemma: float
    calibration: float


@dataclass(frozen=True)
class Text:
    name: str
    gold_file: Path
    systems: Sequence[Path]  # the best first

    @classmethod
    def of(cls, name: str, panel: PanelFiles, root: Path, subset: str | None = None) -> "Text":
        """Return a panel with a subset of its parsers: by default _CHOSEN, or the best three."""
        reference, wanted = read_reference(root), subset or _CHOSEN.get(name, TOP3)
        row = reference.get((name, wanted))
        stems = row["systems"].split(",") if row else wanted if isinstance(wanted, tuple) else ()
        files = [path for path in panel.systems if path.stem in stems] or panel.systems
        gold = read_whole(panel.gold)
        las = {path: marked(gold, path).las(gold) for path in files}
        subsets = {each.kind: each.systems for each in subsets_of(name, las, {}, 0)}
        chosen = sorted(subsets.get(wanted, files), key=lambda path: -las[path])
        return cls(name, panel.gold, chosen)

    @cached_property
    def gold(self) -> Table:
        return read_whole(self.gold_file)

    @property
    def is_poor(self) -> bool:
        return self.name.endswith(POOR)

    @property
    def half(self) -> int:
        """The first word of the second half, which starts a sentence."""
        return self.boundary(self.gold.n_words // 2)

    def boundary(self, n_words: int) -> int:
        """Return the first word at or after this one that starts a sentence."""
        bounds = self.gold.sentences
        return int(bounds[min(np.searchsorted(bounds, n_words), len(bounds) - 1)])

    def opening(self, n_words: int) -> str:
        """Return the gold's sentences up to the one that holds this many words."""
        opener = (lzma if self.gold_file.suffix == ".xz" else io).open
        with opener(self.gold_file, "rt", encoding="utf-8") as file:
            lines = file.readlines()
        sentence = np.searchsorted(self.gold.sentences, n_words)
        return "".join(lines[: np.append(self.gold.line - 1, len(lines))[sentence]])

    def merge(self, on_gold_words: bool, **options: object) -> depagg.MergeResult:
        """Merge with out-of-fold weights. The gold gives at most its words and sentences."""
        words = io.StringIO(self.bare_words) if on_gold_words else None
        joined = folds.joined_out_of_fold(self.name) if options.get("builtin") else nullcontext()
        with folds.out_of_fold(self.name), joined:
            return depagg.merge(
                self.systems,
                segmentation=words,
                skip_invalid=True,
                to="conllu",
                confidence=True,
                **options,
            )

    @cached_property
    def bare_words(self) -> str:
        rows = (line.split("\t") for line in self.opening(self.gold.n_words).splitlines())
        kept = (row for row in rows if not row[0].startswith("#") and not row[0].count("."))
        return "".join("\t".join(row[:2] + ["_"] * 8 * bool(row[1:])) + "\n" for row in kept)

    @cached_property
    def raw(self) -> str:
        """The gold's text, with its paragraphs but without its sentence breaks."""
        lines = as_text(self.gold, Unit.PARAGRAPH).decode()
        return "\n\n".join(paragraph.replace("\n", " ") for paragraph in lines.split("\n\n"))

    def marks(self, parse: str | Path, first: int, stop: int | None = None) -> Marks:
        """Score a parse on a run of the gold's words."""
        gold, own = self.gold, marked(self.gold, parse)
        stop = gold.n_words if stop is None else stop
        counted = (first <= (place := np.maximum.accumulate(own.gold_word))) & (place < stop)
        counted |= (place < 0) & (first == 0)
        same = {
            at: (own.parse.columns[at].hashes == gold.columns[at].hashes[own.gold_word])
            & (own.gold_word >= 0)
            for at in (UPOS, DEPREL, FEATS, LEMMA)
        }
        right = own.right, same[UPOS], own.right & same[DEPREL], same[FEATS], same[LEMMA]
        scores = (200 * float(x[counted].sum()) / int(counted.sum() + stop - first) for x in right)
        sure = np.nan_to_num(written_confidence(own.parse))[counted]
        gaps = np.bincount(np.minimum(10 * sure, 9).astype(int), sure - own.right[counted])
        return Marks(*scores, float(np.abs(gaps).sum()) / max(len(sure), 1))

    def n_wrong(self, parse: str, first: int, stop: int) -> int:
        """Return how many of a run of the gold's words lack their arc in a parse."""
        own = marked(self.gold, parse)
        return (
            stop
            - first
            - int(np.sum(own.right & (first <= own.gold_word) & (own.gold_word < stop)))
        )


def extra_file(extras: Path | None, kind: str, panel: str) -> Path | None:
    """Return a panel's file in the extras' `treebanks` or `later`, if there is one."""
    stem = _TREEBANKS.get(panel, panel.rpartition("/")[2])
    is_other = panel.startswith("llm")
    return None if extras is None or is_other else next((extras / kind).glob(f"{stem}.*"), None)
