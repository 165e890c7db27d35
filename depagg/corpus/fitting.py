"""Fit a model on a corpus of any size: sample it, estimate, and learn from any annotation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from depagg.align.panel import Panel
from depagg.annotation.read import read_corrections, read_labelled, read_treebank, refuse_as_parsers
from depagg.conll.column import DEPREL
from depagg.conll.read import repair_warnings
from depagg.conll.table import Table
from depagg.corpus.inputs import OpenInputs, lacking_shards
from depagg.corpus.locating import Found, MergedCorpus, Rated, rate_on_labelled, sentences_elsewhere
from depagg.corpus.maps import with_maps_read
from depagg.corpus.sample import SAMPLE_ROWS, draw_sample
from depagg.corpus.schemes import settle_schemes
from depagg.corpus.warnings import RENAMES_NOTHING, gamble_warnings, scheme_warnings
from depagg.corpus.workers import Workers
from depagg.errors import DepaggError
from depagg.machine import release_freed_memory
from depagg.merging.fit import estimate, model_of_words
from depagg.merging.labels import Labels
from depagg.merging.model import Fitted
from depagg.merging.pipeline import scores_as_default
from depagg.merging.scored import Scored
from depagg.merging.tolerance import kinds_of_faults
from depagg.options import Options, Progress, flag_of, needing
from depagg.ud.schemes import rename

_MOST_OF_THE_TEXT = 0.9


@dataclass(frozen=True)
class SampleFit:
    model: Fitted
    order: list[int]  # the inputs, in the model's order
    sample: Panel  # in that order
    is_whole: bool  # the sample is the corpus's one block
    warnings: list[str]
    labelled: Table | None = None  # sentences that are yet to be learnt from
    found: Found | None = None  # where they and the corrections are
    uncorrected: Fitted | None = None  # the model without corrections
    scored: Scored | None = None  # the sample as a merge would score it, if the fit has that


def fit_inputs(opened: OpenInputs, options: Options, will_merge: bool = False) -> SampleFit:
    """Fit the model that `merge`, `fit`, `rank` and `check` share."""
    opened.keep_for_rereading()
    options = with_maps_read(options, opened.voters)
    # These are read first, so that a wrong file does not wait for the fit.
    corrections, on_corrections = read_corrections(
        options.correction_files, options.encoding, refuse_later=True
    )
    treebank, on_treebank = read_treebank(options.treebank_files, options.encoding)
    encoder = None
    if options.encoder is not None:
        from depagg.learning.encoder import Encoder

        encoder = Encoder.named(options.encoder)

    scheme = None if options.takes_treebanks_scheme else options.scheme
    on_schemes = settle_schemes(opened, scheme, options.renames)
    if options.builtin:
        from depagg.corpus import builtin  # A merge without it starts sooner.

        builtin.check_before_fit(opened, options)
    fit = _fit_on_sample(opened, options)
    if options.builtin:
        fit = builtin.joined_fit(fit, opened, options, will_merge)
    fit.warnings.extend(on_schemes + lacking_shards(opened.voters, opened.shards))
    fit.warnings.extend(on_corrections + on_treebank + _usage_warnings(opened, options, fit))
    if not (corrections or fit.labelled or treebank or encoder):
        if not (opened.has_parsers or options.builtin):
            raise nothing_to_parse_with()
        return fit
    from depagg.corpus.teaching import teach  # A merge without annotation starts sooner.

    if encoder:
        n_words = opened.count_words() if will_merge else min(opened.count_words(), SAMPLE_ROWS)
        encoder.announce(n_words + (treebank.n_words if treebank else 0))
    whole = fit.sample if fit.is_whole else None
    corpus = merged_corpus(opened, options, fit.model, fit.order, whole)
    # Parsers have been rated on the labelled sentences, which are then known to be in the text.
    sought = [*corrections, *([fit.labelled] if fit.labelled and not opened.has_parsers else [])]
    corpus, on_other_work = with_other_work(opened, corpus, sought, options.progress)
    fit.warnings.extend(on_other_work)
    fit = teach(fit, corpus, corrections, treebank, encoder, options)
    return _with_taught_faults(fit, corrections, treebank)


def _with_taught_faults(
    fit: SampleFit, corrections: list[Table], treebank: Table | None
) -> SampleFit:
    """Note in the models which of UD's rules the annotation breaks, so that a merge may too."""
    # A treebank shows nothing new by a kind of fault that the parsers have too: their vote decides.
    elsewhere = set(kinds_of_faults([treebank]) if treebank else ())
    elsewhere.difference_update(kinds_of_faults(fit.sample.voters) if elsewhere else ())

    def with_faults(model: Fitted, in_text: list[Table]) -> Fitted:
        return replace(
            model, taught_faults=tuple(sorted(elsewhere.union(kinds_of_faults(in_text))))
        )

    labelled = [fit.labelled] if fit.labelled else []
    model = with_faults(fit.model, corrections + labelled)
    before = fit.uncorrected and with_faults(fit.uncorrected, labelled)
    return replace(fit, model=model, uncorrected=before)


def _fit_on_sample(opened: OpenInputs, options: Options) -> SampleFit:
    names = [source.name for source in opened.voters]
    labelled, warnings = None, list[str]()
    if options.labelled is not None:
        labelled, warnings = read_labelled(options.labelled, options.encoding)
    sample = draw_sample([shard.corpus for shard in opened.shards], len(names), options.progress)
    release_freed_memory()

    # Sums of floats depend on their order, so that order must come from the content.
    def content(file: int) -> tuple[bytes, int, str]:
        return sample.panel.parses[file].head.tobytes(), sample.checksums[file], names[file]

    if not opened.has_parsers:
        _refuse_options_for_parsers(options)
        model = model_of_words(sample.panel)
        return SampleFit(model, [0], sample.panel, sample.is_whole, warnings, labelled)
    order = sorted(range(len(names)), key=content)
    panel, names = sample.panel.reordered(order), [names[file] for file in order]
    rated = Rated(observed=None, n_sentences=0, sentences=None, warnings=[])
    if labelled:
        rated = rate_on_labelled(opened.shards, order, labelled, options.renames)
    options = options_for_workers(opened, options, order)
    model, scored = estimate(panel, names, options, rated.observed)
    scored = scored if scores_as_default(panel, options) else None
    model = replace(model, labelled_sentences=rated.n_sentences)
    warnings += rated.warnings
    return SampleFit(model, order, panel, sample.is_whole, warnings, rated.sentences, scored=scored)


def _refuse_options_for_parsers(options: Options) -> None:
    for name in "method", "weights", "types", "type_map", "label_map":
        if getattr(options, name) != getattr(Options, name):
            raise needing(flag_of(name), "a parser")


def options_for_workers(opened: OpenInputs, options: Options, order: list[int]) -> Options:
    """Return the options as workers get them, for blocks that have their files in this order."""
    kept = opened.place_of(options.keep_columns, "--keep-columns")
    if kept is not None and kept < len(order):  # The segmentation keeps its place, the last.
        kept = order.index(kept)
    return replace(options.for_workers(), kept_input=kept)


def merged_corpus(
    opened: OpenInputs, options: Options, model: Fitted, order: list[int], whole: Panel | None
) -> MergedCorpus:
    workers = Workers(options.jobs, options.scheduler)
    return MergedCorpus(
        opened.shards, model, order, options_for_workers(opened, options, order), workers, whole
    )


def with_other_work(
    opened: OpenInputs, corpus: MergedCorpus, annotated: Sequence[Table], progress: Progress | None
) -> tuple[MergedCorpus, list[str]]:
    """Add a last shard of the annotated sentences that the text lacks, if they can be parsed.

    They are then found and learnt from like any others. Also returns warnings.
    """
    if not (annotated and opened.can_parse):
        return corpus, []
    sentences, warnings = sentences_elsewhere(corpus, annotated, progress)
    if sentences is None:
        return corpus, []
    shard = opened.parse_other_work(sentences)
    return corpus._replace(shards=[*corpus.shards, shard], whole=None), warnings


def nothing_to_parse_with() -> DepaggError:
    hint = "Add --parser or --builtin, or annotate some sentences first."
    return DepaggError("there is no parser, and no annotated arc to learn from", hint)


def _usage_warnings(opened: OpenInputs, options: Options, fit: SampleFit) -> list[str]:
    """Warn of a command that may not do what the user meant, or may not be worth while."""
    warnings = []
    if len(opened.files) == 1 and opened.in_shards and not (options.builtin or opened.can_parse):
        warnings.append(
            f"{opened.voters[0].file}: a folder is one parser's shards, so nothing is merged with "
            "them; if its files are different parsers', give FOLDER/*"
        )
    if options.renames:
        labels = fit.sample.column(DEPREL).distinct()[0]
        labels += [label for parse in fit.sample.parses for label, _ in parse.facts.labels]
        if rename(labels, options.renames) == labels:
            warnings.append(RENAMES_NOTHING)
    # A gold shows how the merge did, which leaves nothing to guess.
    if not options.has_checked_words and options.weights is None and options.gold is None:
        warnings += gamble_warnings(fit.model)
    return warnings


def fit_without_merge(opened: OpenInputs, options: Options) -> SampleFit:
    """Fit for `fit` or `rank`, and refuse what a merge would, even outside the sample."""
    opened.keep_for_rereading()
    refuse_as_parsers(opened.voters)
    fit = fit_inputs(opened, options)
    for shard in opened.shards:
        shard.corpus.settle(options.progress)
    return fit


def sample_warnings(opened: OpenInputs, fit: SampleFit) -> list[str]:
    """Return a fit's warnings, with those that a merge would give from the whole text."""
    files, reference = opened.files, fit.sample.reference
    in_sample = [fit.order.index(place) for place in range(len(files))]
    repairs = [fit.sample.parses[at].repairs for at in in_sample]
    warnings = opened.warnings + fit.warnings + repair_warnings(files, repairs)
    for place, (file, at) in enumerate(zip(files, in_sample, strict=True)):
        covered = reference.placements[at].covered / reference.kept.sum()
        # Missing shards have a warning of their own.
        has_all = all(shard.corpus.sources[place].origin is not None for shard in opened.shards)
        if has_all and covered < _MOST_OF_THE_TEXT:
            warnings.append(f"{file}: has {covered:.0%} of the text, and is rated on that part")
    labels = Labels(fit.sample, fit.model.label_map).counts
    return warnings + scheme_warnings(files, [labels[at] for at in in_sample])
