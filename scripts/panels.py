"""Find panels on disk. A panel is a folder with `gold.*` and `systems/*`: parses of one text."""

import bz2
import gzip
import lzma
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from depagg.arrays import offsets
from depagg.conll.table import Table
from depagg.conll.write import to_bytes
from scripts.scoreboard.truth import read_whole

_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_LEAST_KEPT = 0.8


@dataclass(frozen=True)
class PanelFiles:
    name: str  # the folder's path under the root, such as "conll2018/en_ewt"
    gold: Path
    systems: list[Path]  # sorted by name


def find_panels(root: Path | str) -> list[PanelFiles]:
    """The panels at any depth under `root`, or `root` itself, sorted by name."""
    root = Path(root)
    if not root.is_dir():
        return []
    return sorted(_panels_in(root, root, frozenset()), key=lambda panel: panel.name)


def _panels_in(folder: Path, root: Path, above: frozenset[Path]) -> Iterator[PanelFiles]:
    golds, systems = _files(folder, "gold.*"), _files(folder / "systems", "*")
    if golds and systems:
        name = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
        yield PanelFiles(name, golds[0], systems)
    elif folder.resolve() not in above:  # links to folders are followed, but not in circles
        for child in folder.glob("*"):
            if child.is_dir() and not child.name.startswith("."):
                yield from _panels_in(child, root, above | {folder.resolve()})


def _files(folder: Path, pattern: str) -> list[Path]:
    found = (path for path in folder.glob(pattern) if not path.name.startswith("."))
    return sorted(path for path in found if path.is_file())


@contextmanager
def unpacked(panel: PanelFiles) -> Iterator[PanelFiles]:
    """The panel with its compressed files unpacked into a temporary folder; others stay put."""
    with tempfile.TemporaryDirectory(prefix="depagg-panel-") as folder:
        systems = [_unpack(path, Path(folder, "systems")) for path in panel.systems]
        yield PanelFiles(panel.name, _unpack(panel.gold, Path(folder)), systems)


def _unpack(path: Path, folder: Path) -> Path:
    if path.suffix not in _OPENERS:
        return path
    folder.mkdir(exist_ok=True)
    target = folder / path.stem
    with _OPENERS[path.suffix](path, "rb") as packed, open(target, "wb") as plain:
        shutil.copyfileobj(packed, plain)
    return target


def opening(panel: PanelFiles, n_words: int | None) -> AbstractContextManager[PanelFiles]:
    """The panel cut after about so many words.

    A parser loses a sentence that goes on past the cut, and is left out if that is much of it.
    """
    gold = read_whole(panel.gold, skip_invalid=True)
    if n_words is None or gold.n_words <= n_words:
        return nullcontext(panel)
    end = _sentence_ends(gold)[np.searchsorted(gold.sentences[1:], n_words)]

    def cut(table: Table) -> Table | None:
        kept = np.flatnonzero((ends := _sentence_ends(table)) <= end)
        return table.take(kept) if ends[kept].max(initial=0) > _LEAST_KEPT * end else None

    return rewritten(panel, cut)


def _sentence_ends(table: Table) -> np.ndarray:
    """How many characters, less spaces, a text has up to the end of each sentence."""
    sizes = table.token_forms.array(lambda form: len("".join(form.split())), np.int64)
    return offsets(sizes)[table.sentence_tokens[1:]]


@contextmanager
def rewritten(panel: PanelFiles, change: Callable[[Table], Table | None]) -> Iterator[PanelFiles]:
    """The panel in a temporary folder, with the same change made to its gold and to each parse."""
    with tempfile.TemporaryDirectory(prefix="depagg-panel-") as folder:
        Path(folder, "systems").mkdir()
        systems = [Path(folder, "systems", path.name) for path in panel.systems]
        gold = Path(folder, panel.gold.name)
        for old, new in zip([panel.gold, *panel.systems], [gold, *systems], strict=True):
            if table := change(read_whole(old, skip_invalid=True)):
                new.write_bytes(to_bytes(table))
        yield PanelFiles(panel.name, gold, [path for path in systems if path.exists()])
