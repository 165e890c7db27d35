"""Put other arcs in a parse, as if its file had them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from depagg.arrays import Ints, offsets
from depagg.conll.parse import HEAD, MISC, NO_HEAD, ROOT, Parse
from depagg.conll.spans import PADDING, Spans, numerals, padded


@dataclass(frozen=True)
class Rewritten(Parse):
    as_written: Parse = field(kw_only=True)  # the same words, with the file's own arcs


def as_written(parse: Parse) -> Parse:
    """Return the parse with the arcs that its file has."""
    return parse.as_written if isinstance(parse, Rewritten) else parse


def rewritten(parse: Parse, **changes: Any) -> Parse:
    """Return a copy with these fields changed, from which `as_written` gives the original."""
    kept = {each.name: getattr(parse, each.name) for each in fields(Parse)}
    return Rewritten(**kept | changes, as_written=as_written(parse))


def with_arcs(parse: Parse, head: Ints, names: Sequence[str], label: Ints) -> Parse:
    """Return the parse with `head[i]` and `names[label[i]]` on word i, and DEPS blanked."""
    number = np.where(head == ROOT, 0, head - parse.sentences[parse.word_sentence] + 1)
    heads = numerals(np.maximum(number, 0), b"%d\t")
    heads = heads.replaced(np.flatnonzero(head == NO_HEAD), Spans.repeated(b"_\t", parse.n_words))
    labels = Spans.of(f"{name or '_'}\t_".encode() for name in names)[label]
    start, end = parse.cells[HEAD].astype(np.int64) + 1, parse.cells[MISC].astype(np.int64)
    kept = Spans(
        parse.buffer, np.append(0, end), np.append(start, len(parse.buffer) - len(PADDING))
    )
    text = Spans.zip([kept[:-1], heads, labels]).joined() + kept.at(parse.n_words)
    growth = offsets(heads.length + labels.length - (end - start))

    def moved(places: Ints) -> Ints:
        return (places + growth[np.searchsorted(end, places, "right")]).astype(places.dtype)

    cells = parse.cells.copy()
    cells[: HEAD + 1] += growth[:-1]
    cells[MISC:] += growth[1:]
    cells[HEAD + 1] = cells[HEAD] + heads.length
    cells[HEAD + 2] = cells[MISC] - len("\t_")
    buffer = padded(text)
    return rewritten(
        parse,
        buffer=buffer,
        cells=cells,
        head=head,
        multiword_cells=moved(parse.multiword_cells),
        comments=Spans(buffer, moved(parse.comments.start), moved(parse.comments.end)),
        empty_nodes=Spans(buffer, moved(parse.empty_nodes.start), moved(parse.empty_nodes.end)),
    )
