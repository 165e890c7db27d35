"""The parsers' output that `merge`, `fit` and `rank` work on."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

from depagg.api.choices import FitChoices
from depagg.api.model import Model
from depagg.api.parsers import rate_parsers, scheme_warnings
from depagg.arcs.labels import Labels
from depagg.conll.read import repair_warnings
from depagg.corpus.shards import Shard, lacking_shards, shards_of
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
from depagg.fitting.fit import SampleFit, fit_corpus
from depagg.options import Progress, Reading

_MOST_OF_THE_TEXT = 0.9


class OpenInputs:
    """`others` are the further inputs of the command, which no output may overwrite."""

    def __init__(
        self,
        inputs: Inputs,
        segmentation: Input | None,
        reading: Reading,
        others: Sequence[object],
    ) -> None:
        self.reading = reading
        self.voters = sources_of(inputs, reading)
        if len(self.voters) < 2:
            cause = f"at least two parsers are needed, not {len(self.voters)}"
            hint = "Give each parser's output for the same text."
            if any(os.path.isdir(source.path or "") for source in self.voters):
                hint = "A folder is one parser's shards. To merge the files in it, give FOLDER/*."
            raise DepaggError(cause, hint)
        self.given = (
            None if segmentation is None else source_of(segmentation, "segmentation", reading)
        )
        sources = [*self.voters, *filter(None, [self.given])]
        refuse_double_stdin([*(source.origin for source in sources), *others])
        self.paths = paths_of([*(source.origin for source in sources), *others])
        self.shards: list[Shard] = shards_of(sources, len(self.voters))
        self.in_shards = self.shards[0].name is not None

    def keep_for_rereading(self, cleanup: ExitStack) -> None:
        for shard in self.shards:
            for source in shard.corpus.sources:
                source.keep_for_rereading(cleanup)

    def fit(self, choices: FitChoices, progress: Progress | None) -> SampleFit:
        recipe = choices.recipe(self.voters, self.reading.encoding)
        labelled = (
            None
            if choices.labelled is None
            else source_of(choices.labelled, "labelled", Reading(encoding=self.reading.encoding))
        )
        names = [source.name for source in self.voters]
        return fit_corpus(self.shards, names, recipe, labelled, progress)

    def model(self, fit: SampleFit, choices: FitChoices) -> Model:
        """The fit as users see it, with what the sample alone shows to warn of."""
        files = [source.file for source in self.voters]
        parsers = rate_parsers(fit.model, fit.order, files)
        in_sample = [fit.order.index(place) for place in range(len(files))]
        labels = Labels(fit.sample, fit.model.label_map).counts
        warnings = self.warnings(fit, choices)
        warnings += repair_warnings(files, [fit.sample.parses[at].repairs for at in in_sample])
        reference = fit.sample.reference
        for file, at in zip(files, in_sample, strict=True):
            covered = reference.placements[at].covered / reference.kept.sum()
            if covered < _MOST_OF_THE_TEXT:
                warnings.append(f"{file}: has {covered:.0%} of the text, and is rated on that part")
        warnings += scheme_warnings(files, [labels[at] for at in in_sample])
        return Model(fit.model, parsers, tuple(warnings), self.paths)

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

    def warnings(self, fit: SampleFit | None, choices: FitChoices) -> list[str]:
        """Of the inputs as a whole, and of the fit if there was one."""
        warnings = [*(fit.warnings if fit else ()), *lacking_shards(self.voters, self.shards)]
        if fit and len(self.voters) == 2 and choices.labelled is None and choices.weights is None:
            warnings.append(
                "with two parsers, agreement alone cannot tell which is better; "
                "a third parser, --labelled or --weights can"
            )
        return warnings
