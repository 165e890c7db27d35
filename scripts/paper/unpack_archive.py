"""Turn the official CoNLL 2018 archive into panels: `make panels ARCHIVE=FILE`."""

import gzip
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO

import click
from tqdm import tqdm

from scripts.panels import PanelFiles, find_panels
from scripts.paper.languages import TREEBANKS

GOLD_TEAM, RAW_TEXT_TEAM = "00-gold-standard", "01-blind-input"
# Only these two names reach a path, and neither can hold a separator or start with a dot.
_SUBMISSION = re.compile(
    r"(?:^|/)official-submissions/(?P<team>\w[\w.+ -]*)/(?P<treebank>\w[\w-]*)\.conllu\Z"
)
_UNREADABLE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)
NEEDS = f"""\
Download the system outputs of the CoNLL 2018 shared task (LINDAT handle 11234/1-2885) and run
`make panels ARCHIVE=FILE`. FILE is a zip or a tar (plain, gzip, bzip2 or xz) that holds
official-submissions/<team>/<treebank>.conllu, with the gold under the team {GOLD_TEAM}."""


def members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Each file's name and content. Nothing is extracted by its own name, and no link is made."""
    # A plain tar that holds a zip would pass for one, so tar is asked first.
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and member.size and (content := tar.extractfile(member)):
                    yield member.name, content
    else:
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                if info.file_size:  # a team that failed on a treebank may have left an empty file
                    with zipped.open(info) as content:
                        yield info.filename, content


def extract(archive: Path, folder: Path, treebanks: Collection[str]) -> list[PanelFiles]:
    for name, content in tqdm(members(archive), unit=" files", disable=None):
        match = _SUBMISSION.search(name)
        if not match or match["team"] == RAW_TEXT_TEAM:
            continue
        if treebanks and match["treebank"] not in treebanks:
            continue
        stem = "gold" if match["team"] == GOLD_TEAM else f"systems/{match['team']}"
        target = folder / match["treebank"] / f"{stem}.conllu.gz"
        target.parent.mkdir(parents=True, exist_ok=True)
        # Unpacked, the archive takes gigabytes.
        with gzip.GzipFile(target, "wb", compresslevel=1, mtime=0) as packed:
            shutil.copyfileobj(content, packed)
    return find_panels(folder)


def install(panels: list[PanelFiles], staged: Path, out: Path) -> None:
    files = [file for panel in panels for file in (panel.gold, *panel.systems)]
    targets = {file: out / "conll2018" / file.relative_to(staged) for file in files}
    for folder in {target.parent for target in targets.values()}:
        if not folder.resolve().is_relative_to(out.resolve()):
            raise click.ClickException(f"{folder} leads outside {out} through a link.")
    for file, target in targets.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--archive", metavar="FILE", default="", help="A tar or zip file.")
@click.option("--treebank", "treebanks", multiple=True, help="Only this one; may be repeated.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=Path("panels"))
def main(archive: str, treebanks: tuple[str, ...], out: Path) -> None:
    source = Path(archive).expanduser()
    if not source.is_file():
        problem = f"{archive} is not a file" if archive else "no archive was given"
        raise click.ClickException(f"{problem}.\n\n{NEEDS}")
    try:
        out.mkdir(parents=True, exist_ok=True)
        # Staged, so that a download that was cut short leaves no panel with half its parsers.
        with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=out) as staged:
            panels = extract(source, Path(staged), treebanks)
            install(panels, Path(staged), out)
    except _UNREADABLE as error:
        raise click.ClickException(f"cannot unpack {archive}: {error}.\n\n{NEEDS}") from error
    if not panels:
        wanted = " or ".join(treebanks) or "treebank"
        raise click.ClickException(f"{archive} has no {wanted} with gold and parses.\n\n{NEEDS}")

    names = {panel.name for panel in panels}
    click.echo(f"Panels written to {out / 'conll2018'}: {len(panels)}")
    for language, choices in TREEBANKS.items():
        click.echo(f"{language}: {next((name for name in choices if name in names), 'missing')}")
    click.echo(f"Next: make tables PANELS={out}")


if __name__ == "__main__":
    main()
