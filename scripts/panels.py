"""Find panels on disk. A panel is a folder with `gold.*` and `systems/*`: parses of one text."""

import bz2
import gzip
import lzma
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from depagg.conll.table import Table
from depagg.conll.write import to_bytes
from depagg.corpus import blocks
from depagg.corpus.inputs import sources_of
from depagg.options import Reading
from scripts.scoreboard.truth import read_whole

_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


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


@contextmanager
def opening(panel: PanelFiles, n_words: int | None) -> Iterator[PanelFiles]:
    """The panel cut at a sentence break that its files share, after about so many words."""
    if n_words is None:
        yield panel
        return
    sources = sources_of([*panel.systems, panel.gold], Reading(skip_invalid=True))
    with (
        mock.patch.object(blocks, "BLOCK_ROWS", n_words),
        mock.patch("depagg.corpus.planning.at_a_time", lambda words, _n_files: words),
    ):
        *systems, gold = next(iter(blocks.Corpus(sources, given=True))).pieces
    with _with_contents(panel, [piece.data for piece in (gold, *systems)]) as cut:
        yield cut


@contextmanager
def rewritten(panel: PanelFiles, change: Callable[[Table], Table]) -> Iterator[PanelFiles]:
    """The panel with the same change made to its gold and to each parse."""
    tables = (read_whole(path, skip_invalid=True) for path in (panel.gold, *panel.systems))
    with _with_contents(panel, [to_bytes(change(table)) for table in tables]) as changed:
        yield changed


@contextmanager
def _with_contents(panel: PanelFiles, contents: Sequence[bytes]) -> Iterator[PanelFiles]:
    """The panel in a temporary folder, with these contents: the gold's, then the parsers'."""
    with tempfile.TemporaryDirectory(prefix="depagg-panel-") as folder:
        Path(folder, "systems").mkdir()
        systems = [Path(folder, "systems", path.name) for path in panel.systems]
        gold = Path(folder, panel.gold.name)
        for path, content in zip([gold, *systems], contents, strict=True):
            path.write_bytes(content)
        yield PanelFiles(panel.name, gold, systems)
