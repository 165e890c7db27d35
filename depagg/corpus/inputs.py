"""The inputs of a command, and what each is called."""

from collections.abc import Iterable, Mapping
from typing import Any

from depagg.conll.documents import are_one_parse, is_document, refuse_trankit_result
from depagg.conll.sources import Input, Inputs, Source, source_of
from depagg.corpus.names import split_name, unique_names
from depagg.errors import DepaggError, count, quote
from depagg.limits import MAX_INPUTS
from depagg.options import Reading


def sources_of(inputs: Input | Inputs, reading: Reading) -> list[Source]:
    """Wrap and name the inputs. A mapping, or `NAME=FILE`, gives names of the user's own."""
    named: list[tuple[str | None, Input]]
    refuse_trankit_result(inputs)
    if isinstance(inputs, Mapping):
        named = [(str(name), origin) for name, origin in inputs.items()]
    else:
        named = [split_name(origin) for origin in listed_inputs(inputs)]
    if len(named) > MAX_INPUTS:
        cause = f"{count(len(named), 'input')} are more than the limit of {MAX_INPUTS}"
        raise DepaggError(cause, "Give fewer; for a corpus in many files, give folders.")
    sources = [
        source_of(each, name or f"input{number}", reading)
        for number, (name, each) in enumerate(named, 1)
    ]
    given = [name for name, _ in named]
    if twice := next((name for name in given if name and given.count(name) > 1), None):
        raise DepaggError(f"two inputs are named {quote(twice)}", "Give each its own name.")
    for source, name in zip(
        sources, unique_names([source.file for source in sources], given), strict=True
    ):
        source.name, source.reading = name, reading
    return sources


def listed_inputs(inputs: Any) -> list[Input]:
    """Return `inputs` as a list. A single input, even a list of sentences, is wrapped in one."""
    is_single = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
    if is_single or hasattr(inputs, "read") or hasattr(inputs, "as_bytes") or is_document(inputs):
        return [inputs]
    listed = list(inputs)
    # Only a TokenList has this; the list that `conllu.parse` gives has `metadata` too.
    are_sentences = bool(listed) and hasattr(listed[0], "to_tree")
    return [listed] if are_sentences or are_one_parse(listed) else listed
