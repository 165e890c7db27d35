"""The paper's ten languages, and the panel that stands for each."""

from pathlib import Path

import click

from scripts.panels import PanelFiles, find_panels

# The public treebanks, the preferred one first. CoNLL 2007's Arabic was PADT too.
TREEBANKS = {
    "Arabic": ("ar_padt", "ar_pud"),
    "Basque": ("eu_bdt",),
    "Catalan": ("ca_ancora",),
    "Chinese": ("zh_gsd",),
    "Czech": ("cs_cac",),
    "English": ("en_ewt",),
    "Greek": ("el_gdt",),
    "Hungarian": ("hu_szeged",),
    "Italian": ("it_isdt",),
    "Turkish": ("tr_imst",),
}

CONLL07_NEEDS = f"""\
The CoNLL 2007 submissions are licensed, so you need your own copy. Lay it out as

    DIR/<language>/gold.conll    the gold test set, in CoNLL-X format
    DIR/<language>/systems/*     one file for each submission

and run `make conll07 CONLL07=DIR`. The languages are
{", ".join(TREEBANKS).lower()}.
Without those files, `make tables` runs the same experiment on public data."""

PUBLIC_NEEDS = f"""\
The tables need the public CoNLL 2017/2018 runs, laid out as

    DIR/conll2018/<treebank>/gold.conllu    the gold test set
    DIR/conll2018/<treebank>/systems/*      one file for each submission

plain or compressed. The treebanks are
{", ".join(" or ".join(names) for names in TREEBANKS.values())}.
Download the official CoNLL 2018 archive (LINDAT handle 11234/1-2885), then run
`make panels ARCHIVE=FILE` and `make tables PANELS=panels`."""


def conll07_panels(root: str) -> dict[str, PanelFiles]:
    # The name gold.conll keeps UD panels from being reported as the 2007 data.
    found = [panel for panel in _panels(root, CONLL07_NEEDS) if ".conll" in panel.gold.suffixes]
    folders = {language: (language.lower(),) for language in TREEBANKS}
    return _by_language(found, folders, root, CONLL07_NEEDS)


def public_panels(root: str) -> dict[str, PanelFiles]:
    return _by_language(_panels(root, PUBLIC_NEEDS), TREEBANKS, root, PUBLIC_NEEDS)


def _panels(root: str, needs: str) -> list[PanelFiles]:
    if not root:
        raise click.ClickException(f"no folder was given.\n\n{needs}")
    folder = Path(root).expanduser()
    if not folder.is_dir():
        raise click.ClickException(f"{root} is not a folder.\n\n{needs}")
    return find_panels(folder)


def _by_language(
    panels: list[PanelFiles], folders: dict[str, tuple[str, ...]], root: str, needs: str
) -> dict[str, PanelFiles]:
    # Panels come sorted, so a treebank in both conll2017 and conll2018 is taken from the later.
    by_folder = {panel.name.rpartition("/")[2].lower(): panel for panel in panels}
    chosen = {}
    for language, names in folders.items():
        if present := [name for name in names if name in by_folder]:
            chosen[language] = by_folder[present[0]]
    if not chosen:
        raise click.ClickException(f"{root} holds none of the ten languages.\n\n{needs}")
    return chosen
