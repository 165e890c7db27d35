"""Train the built-in parser on a folder of treebanks, with names such as `en_ewt.conllu.xz`.

Run the same command again to resume it. The vectors are cached, and each epoch is saved.
"""

import os
import time
import zlib
from pathlib import Path

import click
import safer
import torch

from depagg.learning.network import Network, saved
from depagg.learning.parser import SHIPPED
from depagg.learning.training import Schedule, Training, new_network
from scripts.builtin import data
from scripts.reporting import RESULTS
from scripts.scoreboard.truth import read_whole

_EPOCHS, _RATE, _BATCH_WORDS = 8, 2e-3, 768
_FILE = click.Path(dir_okay=False, path_type=Path)


def language_of(path: Path) -> str:
    return path.name.partition(".")[0].partition("_")[0]


def chosen_files(folder: Path, left_out: set[str]) -> list[Path]:
    files = sorted(folder.glob("*.conllu*"))
    if unknown := left_out - set(map(language_of, files)):
        raise click.ClickException(f"there is no treebank of {', '.join(sorted(unknown))}.")
    if not (files := [path for path in files if language_of(path) not in left_out]):
        raise click.ClickException("no treebank found. Give UD=DIR.")
    return files


def train(network: Network, lesson: data.Lesson, schedule: Schedule, work: Path) -> None:
    """Train a network in place, from the last epoch that the same run finished."""
    run = zlib.crc32(saved(network, data.ENCODER).file + repr(schedule).encode())
    table = lesson.truth.table
    for part in lesson.analysis.vectors.values, table.head:
        run = zlib.crc32(part, run)
    for column in table.columns.values():
        run = zlib.crc32(column.hashes, run)
    checkpoint, first = work / f"checkpoint-{run:08x}.pt", 0
    training = Training(network, lesson, schedule)
    if checkpoint.is_file():
        first, weights, optimiser = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(weights)
        training.optimiser.load_state_dict(optimiser)
    for epoch in range(first, schedule.epochs):
        began = time.process_time()
        loss = training.run_epoch(epoch)
        state = epoch + 1, network.state_dict(), training.optimiser.state_dict()
        torch.save(state, unfinished := checkpoint.with_suffix(".tmp"))
        unfinished.replace(checkpoint)
        seconds = time.process_time() - began
        click.echo(f"epoch {epoch + 1}: loss {loss:.3f}, {seconds:.0f} s of CPU time", err=True)


@click.command(help=__doc__)
@click.option("--ud", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option("--leave-out", metavar="CODES", default="", help="Languages, such as en,fi.")
@click.option("--epochs", type=click.IntRange(1), default=_EPOCHS)
@click.option("--runs", type=click.IntRange(1), help="Use so many times 2,000 words of each file.")
@click.option("--work", type=click.Path(path_type=Path), default=RESULTS / "builtin")
@click.option("--output", type=_FILE, help="By default, the package's own weights.")
def main(ud, leave_out, epochs, runs, work, output) -> None:
    left_out = set(filter(None, leave_out.split(",")))
    if left_out and not output:
        raise click.ClickException("a parser that lacks some languages needs an --output.")
    files = chosen_files(ud, left_out)
    output = output or SHIPPED
    for folder in work, output.parent:
        folder.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("DEPAGG_CACHE", str(work))  # so that users' texts keep their own cache

    lessons = []
    for path in files:
        click.echo(f"encoding {path.name}", err=True)
        lessons.append(data.encoded(data.with_respelt(data.runs_of(read_whole(path))[:runs])))
    classes, lesson = data.shared_classes(lessons), data.pooled(lessons)
    del lessons
    network = new_network(lesson, classes)
    train(network, lesson, Schedule(epochs, _RATE, _BATCH_WORDS), work)
    with safer.open(output, "wb", temp_file=True) as file:
        file.write(saved(network, data.ENCODER, {*map(language_of, files)}).file)


if __name__ == "__main__":
    main()
