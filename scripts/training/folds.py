"""Keep whole languages and sources out of training, to measure on them."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from depagg.merging import joining, networks
from scripts.reporting import RESULTS

N_FOLDS = 5
# No feature or setting was chosen by its results on these languages.
SEALED = frozenset(["ca", "el", "fa", "fi", "fy", "hu", "kk", "ko", "nl", "sme"])
# Other panels' folders begin with the language's code.
_LANGUAGES = {
    "boun": "tr",
    "digphil": "sv",
    "frisian": "fy",
    "ittb": "la",
    "russian": "ru",
    "slovene": "sl",
}


def folder() -> Path:
    return Path(os.environ.get("DEPAGG_FOLDS", RESULTS / "folds"))


def language(panel: str) -> str:
    source, _, name = panel.rpartition("/")
    return _LANGUAGES.get(source, name.partition("_")[0])


def shared_task(panels: Sequence[str]) -> set[str]:
    """Return the panels of any source that has too many to leave out at once."""
    sources = Counter(panel.rpartition("/")[0] for panel in panels)
    large = {source for source, n in sources.items() if n > max(len(panels) / N_FOLDS, 4)}
    return {panel for panel in panels if panel.rpartition("/")[0] in large}


def assign_folds(panels: Sequence[str]) -> dict[str, int]:
    """Return each panel's fold. Panels that share a language or a small source share a fold."""
    shared = shared_task(panels)
    groups: list[tuple[set[str], list[str]]] = []
    for panel in sorted(panels):
        source = panel if panel in shared else panel.rpartition("/")[0] or panel
        ties, members = {f"language {language(panel)}", f"source {source}"}, [panel]
        for linked in [group for group in groups if group[0] & ties]:
            groups.remove(linked)
            ties, members = ties | linked[0], members + linked[1]
        groups.append((ties, members))
    folds: list[list[str]] = [[] for _ in range(N_FOLDS)]
    for _, members in sorted(groups, key=lambda group: -len(group[1])):
        min(folds, key=len).extend(members)
    return {panel: number for number, fold in enumerate(folds) for panel in fold}


def fold_of(panel: str) -> int:
    """Return the fold whose weights have seen neither a panel nor its language."""
    index = folder() / "folds.json"
    if not index.is_file():
        raise SystemExit(f"{index} is missing. Run `make folds PANELS=DIR` first.")
    folds = json.loads(index.read_text())
    same = [fold for name, fold in folds.items() if language(name) == language(panel)]
    return folds.get(panel, same[0] if same else 0)


@contextmanager
def out_of_fold(panel: str) -> Iterator[None]:
    """Within this, fits use weights that saw neither the panel's language nor its source.

    The shared task's systems, on other languages, are in every fold.
    """
    with mock.patch.object(networks, "SHIPPED", folder() / f"{fold_of(panel)}.json"):
        yield


@contextmanager
def joined_out_of_fold(panel: str) -> Iterator[None]:
    """Within this, --builtin is joined by weights that saw neither its language nor source."""
    if not (path := folder() / f"joining-{fold_of(panel)}.json").is_file():
        raise SystemExit(f"{path} is missing. Run `make joining PANELS=DIR UD=DIR` first.")
    with mock.patch.object(joining, "SHIPPED", path):
        yield


def write_index(fold_of: Mapping[str, int]) -> None:
    (folder() / "folds.json").write_text(json.dumps(fold_of, indent=1))
