"""Merge and score CoNLL text held in strings."""

import io

import depagg

METHOD = "vote"  # conftest.py runs some tests again under the default


def opened(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def merged(*contents, segmentation=None, **options):
    """Merge by METHOD, unless told otherwise. The inputs are named input1, input2 and so on."""
    given = None if segmentation is None else opened(segmentation)
    options = {"method": METHOD, "segmentation": given} | options
    return depagg.merge(list(map(opened, contents)), **options)


def scored(gold, *systems, **options):
    return depagg.evaluate(opened(gold), list(map(opened, systems)), **options)


def warnings_on(name, result):
    return [warning for warning in result.warnings if warning.startswith(name)]


def comments_of(text):
    return [line for line in text.split("\n") if line.startswith("#")]
