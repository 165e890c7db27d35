"""The fit that `merge`, `fit` and `rank` share."""

from depagg.api.choices import FitChoices
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.parsers import rate_parsers, scheme_warnings
from depagg.api.schemes import settle_schemes
from depagg.arcs.labels import Labels
from depagg.conll.read import repair_warnings
from depagg.corpus.shards import lacking_shards
from depagg.corpus.sources import source_of
from depagg.fitting.fit import SampleFit, fit_corpus
from depagg.options import Progress, Reading

_MOST_OF_THE_TEXT = 0.9


def fit_inputs(opened: OpenInputs, choices: FitChoices, progress: Progress | None) -> SampleFit:
    strictly = Reading(encoding=opened.reading.encoding)
    recipe, labelled = choices.recipe(opened.voters, strictly.encoding), None
    if choices.labelled is not None:
        labelled = source_of(choices.labelled, "labelled", strictly)
    names = [source.name for source in opened.voters]
    on_schemes = settle_schemes(opened, choices.scheme, recipe.label_map)
    fit = fit_corpus(opened.shards, names, recipe, labelled, progress)
    fit.warnings.extend(on_schemes)
    fit.warnings.extend(lacking_shards(opened.voters, opened.shards))
    if len(names) == 2 and labelled is None and choices.weights is None:
        fit.warnings.append(
            "with two parsers, agreement alone cannot tell which is better; "
            "a third parser, --labelled or --weights can"
        )
    return fit


def model_of(opened: OpenInputs, fit: SampleFit) -> Model:
    """The fit as users see it, with what the sample alone shows to warn of."""
    files, reference = [source.file for source in opened.voters], fit.sample.reference
    in_sample = [fit.order.index(place) for place in range(len(files))]
    repairs = [fit.sample.parses[at].repairs for at in in_sample]
    warnings = fit.warnings + repair_warnings(files, repairs)
    for file, at in zip(files, in_sample, strict=True):
        covered = reference.placements[at].covered / reference.kept.sum()
        if covered < _MOST_OF_THE_TEXT:
            warnings.append(f"{file}: has {covered:.0%} of the text, and is rated on that part")
    labels = Labels(fit.sample, fit.model.label_map).counts
    warnings += scheme_warnings(files, [labels[at] for at in in_sample])
    parsers = rate_parsers(fit.model, fit.order, files)
    return Model(fit.model, parsers, tuple(warnings), opened.paths)
