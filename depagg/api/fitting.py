"""The fit that `merge`, `fit` and `rank` share."""

from contextlib import ExitStack

from depagg.annotations.treebanks import read_treebanks
from depagg.api.choices import FitChoices
from depagg.api.corrections import read_all
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.api.parsers import rate_parsers, scheme_warnings
from depagg.api.schemes import settle_schemes
from depagg.api.verdict import gamble_warnings
from depagg.arcs.labels import Labels
from depagg.conll.parse import DEPREL
from depagg.conll.read import repair_warnings
from depagg.corpus.shards import lacking_shards
from depagg.corpus.sources import source_of
from depagg.fitting.fit import SampleFit, fit_corpus
from depagg.fitting.locate import MergedCorpus
from depagg.limits import MAX_LEARNT_WORDS
from depagg.merging.pipeline import MergeOptions
from depagg.options import Progress, Reading
from depagg.running.run import Workers
from depagg.ud.roles import rename

_MOST_OF_THE_TEXT = 0.9


def fit_inputs(
    opened: OpenInputs,
    choices: FitChoices,
    progress: Progress | None,
    settings: MergeOptions | None = None,
    workers: Workers | None = None,
) -> SampleFit:
    """`settings` and `workers` are those of the merge that follows, if one does."""
    strictly = Reading(encoding=opened.reading.encoding)
    recipe, labelled = choices.recipe(opened.voters, strictly.encoding), None
    if choices.labelled is not None:
        labelled = source_of(choices.labelled, "labelled", strictly)
    corrections, warnings = read_all(choices.corrections, strictly.encoding)
    treebanks, remarks = read_treebanks(choices.treebanks, strictly.encoding, MAX_LEARNT_WORDS)
    warnings += remarks
    encoder = None
    if choices.encoder is not None:
        from depagg.learning.encoder import Encoder

        encoder = Encoder.named(choices.encoder)
    names = [source.name for source in opened.voters]
    on_schemes = settle_schemes(opened, choices.scheme, recipe.label_map)
    with ExitStack() as cleanup:
        opened.keep_for_rereading(cleanup)
        fit = fit_corpus(opened.shards, names, recipe, labelled, progress)
    fit.warnings.extend(on_schemes + lacking_shards(opened.voters, opened.shards) + warnings)
    if len(names) == 1 and opened.in_shards:
        fit.warnings.append(
            f"{opened.voters[0].file}: a folder is one parser's shards, so nothing is merged with "
            "them; if its files are different parsers', give FOLDER/*"
        )
    if fit.model.label_map and not _renames_a_label(fit):
        fit.warnings.append("the label map renames no label; each of its lines is old, then new")
    if not choices.rereads and choices.weights is None:
        fit.warnings.extend(gamble_warnings(fit.model))
    if not (corrections or fit.labelled or treebanks or encoder):
        return fit
    from depagg.api.learning import Teaching, taught  # A merge without annotation starts sooner.

    settings = (settings or MergeOptions()).reordered(fit.order)
    whole = fit.sample if fit.is_whole else None
    corpus = MergedCorpus(
        opened.shards, fit.model, fit.order, settings, workers or Workers(), whole
    )
    return taught(
        fit, corpus, Teaching(corrections, next(iter(treebanks), None), encoder), progress
    )


def model_of(opened: OpenInputs, fit: SampleFit) -> Model:
    """The fit as users see it, with what the sample alone shows to warn of."""
    files, reference = [source.file for source in opened.voters], fit.sample.reference
    in_sample = [fit.order.index(place) for place in range(len(files))]
    repairs = [fit.sample.parses[at].repairs for at in in_sample]
    warnings = fit.warnings + repair_warnings(files, repairs)
    for place, (file, at) in enumerate(zip(files, in_sample, strict=True)):
        covered = reference.placements[at].covered / reference.kept.sum()
        # Missing shards have a warning of their own.
        has_all = all(shard.corpus.sources[place].origin is not None for shard in opened.shards)
        if has_all and covered < _MOST_OF_THE_TEXT:
            warnings.append(f"{file}: has {covered:.0%} of the text, and is rated on that part")
    labels = Labels(fit.sample, fit.model.label_map).counts
    warnings += scheme_warnings(files, [labels[at] for at in in_sample])
    parsers = rate_parsers(fit.model, fit.order, files)
    return Model(
        fit.model, parsers, tuple(warnings), opened.paths, fit.found.n_checked if fit.found else 0
    )


def _renames_a_label(fit: SampleFit) -> bool:
    labels = fit.sample.column(DEPREL).distinct()[0]
    labels += [label for parse in fit.sample.parses for label, _ in parse.facts.labels]
    return rename(labels, fit.model.label_map) != labels
