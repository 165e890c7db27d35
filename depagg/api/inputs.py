"""The parsers' output that `merge`, `fit` and `rank` work on."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

from depagg.corpus.shards import Shard, shards_of
from depagg.corpus.sources import (
    Input,
    Inputs,
    paths_of,
    refuse_double_stdin,
    source_of,
    sources_of,
)
from depagg.errors import DepaggError, quote
from depagg.fitted.model import Fitted
from depagg.options import Reading


class OpenInputs:
    """`others` are the further inputs of the command, which no output may overwrite."""

    def __init__(
        self,
        inputs: Inputs,
        segmentation: Input | None,
        reading: Reading,
        others: Sequence[object],
        keep_all: bool = False,
    ) -> None:
        if keep_all and segmentation is not None:
            hint = "Leave one out: with --segmentation, the output has that file's sentences."
            raise DepaggError("--keep-all and --segmentation do not go together", hint)
        self.reading = reading
        self.voters = sources_of(inputs, reading)
        if not self.voters:
            raise DepaggError("there is no parse to merge", "Give at least one parser's output.")
        self.given = (
            None if segmentation is None else source_of(segmentation, "segmentation", reading)
        )
        sources = [*self.voters, *filter(None, [self.given])]
        refuse_double_stdin([*(source.origin for source in sources), *others])
        self.paths = paths_of([*(source.origin for source in sources), *others])
        self.shards: list[Shard] = shards_of(sources, len(self.voters), keep_all)
        self.in_shards = self.shards[0].name is not None

    def keep_for_rereading(self, cleanup: ExitStack) -> None:
        for shard in self.shards:
            for source in shard.corpus.sources:
                source.keep_for_rereading(cleanup)

    def order_in(self, model: Fitted) -> list[int]:
        """The inputs in the order of a model's parsers, matched by name."""
        names = [source.name for source in self.voters]
        if sorted(names) != sorted(model.names):
            listed = [", ".join(map(quote, sorted(each))) for each in (model.names, names)]
            hint = "Give each of its parsers once, as NAME=FILE if the file has another name."
            raise DepaggError(f"the model is for {listed[0]}, but the inputs are {listed[1]}", hint)
        return [names.index(name) for name in model.names]

    def place_of(self, wanted: Input | None, option: str) -> int | None:
        """Which input, or after them the segmentation, is meant by an object, a path or a name."""
        if wanted is None:
            return None
        path = os.fspath(wanted) if isinstance(wanted, str | os.PathLike) else None
        for place, source in enumerate([*self.voters, *filter(None, [self.given])]):
            same_path = (
                path and source.path and os.path.realpath(path) == os.path.realpath(source.path)
            )
            if source.origin is wanted or source.name == path or same_path:
                return place
        hint = "Name one of the merged files, or the --segmentation file."
        raise DepaggError(f"{option} is not one of the inputs", hint, path)
