"""`--builtin` on a corpus: refuse what it cannot do, tell of the wait, and fit it on the sample."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from depagg.conll.sources import read_tables
from depagg.corpus.inputs import OpenInputs
from depagg.corpus.schemes import refuse_unless_ud
from depagg.learning.analysis import table_of
from depagg.learning.hub import require_extra
from depagg.learning.parser import Parser, prepare_builtin
from depagg.merging.model import Fitted
from depagg.merging.pipeline import score, scores_as_default, segmented, with_opinion
from depagg.merging.teaching import with_builtin
from depagg.options import Options

if TYPE_CHECKING:
    from depagg.corpus.fitting import SampleFit


def check_before_fit(opened: OpenInputs, options: Options) -> None:
    """Raise if the built-in parser cannot be used. The inputs have their roles."""
    refuse_unless_ud(opened, options.renames)
    require_extra("--builtin")


def joined_fit(
    fit: "SampleFit", opened: OpenInputs, options: Options, will_merge: bool
) -> "SampleFit":
    """Return the fit with the built-in parser in its model."""
    model, panel, parser = fit.model, fit.sample, Parser.shipped()
    # Like the rest of the model, this must not depend on the options of the output.
    sample = fit.scored or score(panel, segmented(panel, model), model, Options())
    n_words = parser.count_new(table_of(sample.arcs.sentences, sample.columns))
    if will_merge and not fit.is_whole and options.scheduler is None:
        n_words = max(n_words, _count_new(opened, parser))
    prepare_builtin(n_words)
    sample = with_opinion(sample, options.progress)
    joined = with_builtin(model, sample)
    if options.accuracies is not None and model.outlook:  # What the user knows is no estimate.
        outlook = replace(model.outlook, chance_of_trailing=None)
        joined = replace(joined, accuracy=model.accuracy, outlook=outlook)
    is_reusable = scores_as_default(panel, options) and options.keep_columns is None
    return replace(fit, model=joined, scored=sample if is_reusable else None)


def prepare_for_model(opened: OpenInputs, options: Options, model: Fitted) -> None:
    """Do for a saved model what a fit does first. A cluster's workers see to their own needs."""
    refuse_unless_ud(opened, model.label_map)
    if options.scheduler is None:
        require_extra("--builtin")
        prepare_builtin(_count_new(opened, Parser.shipped()))


def _count_new(opened: OpenInputs, parser: Parser) -> int:
    """Count roughly the words from where the cache no longer has the text, by one file.

    The merge cuts some sentences otherwise than that file, so half of a stretch counts for all.
    """
    files = (shard.corpus.present[-1] for shard in opened.shards)
    n_known = 0
    # The copy takes note of what is read, so that the merge begins as it would without this.
    for table in (table for file in files if file.can_reread for table in read_tables(copy(file))):
        if 2 * parser.count_new(table) > table.n_words:
            return max(opened.count_words() - n_known, table.n_words)
        n_known += table.n_words
    return 0
