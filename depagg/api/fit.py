"""Fit a model once, to apply it many times."""

import os
from collections.abc import Mapping
from contextlib import ExitStack

from depagg.api.choices import FitChoices
from depagg.api.corrections import Corrections, listed, refuse_as_parsers
from depagg.api.fitting import fit_inputs, model_of
from depagg.api.inputs import OpenInputs
from depagg.api.model import Model
from depagg.corpus.sources import Input, Inputs
from depagg.io.inputs import Readable
from depagg.options import Progress, Reading


def fit(
    inputs: Inputs,
    *,
    method: str | None = None,
    types: str | None = None,
    length_threshold: int | None = None,
    type_map: Readable | Mapping[str, str] | None = None,
    label_map: Readable | Mapping[str, str] | None = None,
    scheme: Input | None = None,
    labelled: Input | None = None,
    corrections: Corrections | None = None,
    treebank: Corrections | None = None,
    encoder: "str | os.PathLike[str] | None" = None,
    weights: Readable | Mapping[str, float] | None = None,
    segmentation: Input | None = None,
    keep_all: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    progress: Progress | None = None,
) -> Model:
    """Fit on a sample of the inputs. The arguments mean what they do in `merge`."""
    reading = Reading(format, encoding, skip_invalid)
    choices = FitChoices(
        method,
        types,
        length_threshold,
        type_map,
        label_map,
        labelled,
        weights,
        scheme,
        corrections=listed(corrections),
        treebanks=listed(treebank),
        encoder=encoder,
    )
    with ExitStack() as cleanup:
        opened = OpenInputs(inputs, segmentation, reading, choices.files, keep_all)
        if choices.rereads:
            opened.keep_for_rereading(cleanup)
        refuse_as_parsers(opened.voters)
        return model_of(opened, fit_inputs(opened, choices, progress))
