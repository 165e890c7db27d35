"""Keep the `Entity` brackets of CorefUD balanced.

MISC is voted word by word, empty nodes are dropped and sentences may be cut elsewhere, so a
mention can lose one of its ends.
"""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

from depagg.conll.column import HEAD, ID, MISC

_ENTITY = re.compile(r"Entity=(?:\([^( )]+\)?|[^( )]+\))+")
_BRACKET = re.compile(r"\(([^( )]+)(\))?|([^( )]+)\)")
_PART = re.compile(r"\[([0-9]{1,9})/([0-9]{1,9})\]")
_LINK_KEYS = ("Bridge", "SplitAnte")
_HEAD_ATTRIBUTE = 2  # in `e1-person-2`, the head is the mention's second word


@dataclass(eq=False)
class _Span:
    """A mention, or one part of a discontinuous one. `first` and `last` are places in the rows."""

    opening: str  # its ID and attributes
    first: int
    closing: str = ""
    last: int = -1

    @property
    def id(self) -> str:
        return self.opening.partition("-")[0]


def with_whole_mentions(text: bytes, spared: Container[int] = ()) -> bytes:
    """Return CoNLL-U without the mentions that lack an end or a part, and the links to them.

    The sentences whose numbers are `spared` stay as they are.
    """
    if b"Entity=" not in text:
        return text
    sentences = text.decode().split("\n\n")
    for at, sentence in enumerate(sentences):
        if "Entity=" in sentence and at not in spared:
            sentences[at] = _mended(sentence)
    return "\n\n".join(sentences).encode()


def _mended(sentence: str) -> str:
    """Return a sentence with only its whole mentions, each with a head inside it."""
    lines = [line.split("\t") for line in sentence.split("\n")]
    rows = [cells for cells in lines if cells[0][:1].isdecimal()]
    spans, is_sound = _paired(rows)
    mentions = _whole(spans)
    moved_heads = [_move_head_inside(mention, rows) for mention in mentions]
    whole = {span for mention in mentions for span in mention}
    if is_sound and len(whole) == len(spans) and not any(moved_heads):
        return sentence
    opening, closing = defaultdict[int, list[_Span]](list), defaultdict[int, list[_Span]](list)
    for span in filter(whole.__contains__, spans):
        opening[span.first].append(span)
        if span.last > span.first:
            closing[span.last].append(span)
    for at, cells in enumerate(rows):
        entries = (_rewritten(x, opening[at], closing[at]) for x in cells[MISC].split("|"))
        cells[MISC] = "|".join(filter(None, entries)) or "_"
    return "\n".join(map("\t".join, lines))


def _paired(rows: list[list[str]]) -> tuple[list[_Span], bool]:
    """Return the spans that have both ends, in order, and whether every bracket is in one."""
    spans, unclosed, n_brackets = [], defaultdict[str, list[_Span]](list), 0
    for at, cells in enumerate(rows):
        entry = next(filter(_ENTITY.fullmatch, cells[MISC].split("|")), "")
        for opening, closed, closing in _BRACKET.findall(entry.removeprefix("Entity=")):
            n_brackets += 2 if closed else 1
            if "-" in cells[ID]:
                continue  # A multiword token's line may hold none.
            if opening:
                spans.append(span := _Span(opening, at, last=at if closed else -1))
                if not closed:
                    unclosed[span.id].append(span)
            elif stack := unclosed[closing.partition("-")[0]]:
                span = stack.pop()
                span.closing, span.last = closing, at
    spans = [span for span in spans if span.last >= 0]
    return spans, 2 * len(spans) == n_brackets


def _whole(spans: list[_Span]) -> list[list[_Span]]:
    """Group the spans into mentions, and return those that have all their parts."""
    mentions, begun = [], dict[str, list[_Span]]()
    for span in spans:
        part = _PART.search(span.id)
        if not part:
            mentions.append([span])
            continue
        number, n_parts = int(part[1]), int(part[2])  # `e1[2/3]` is the second of three
        key = _PART.sub("", span.id) + "/" + part[2]
        earlier = begun.get(key, []) if number > 1 else []
        parts = begun[key] = [*earlier, span]
        if len(parts) == number == n_parts:
            mentions.append(parts)
    return mentions


def _move_head_inside(mention: list[_Span], rows: list[list[str]]) -> bool:
    """If a mention's head is numbered past its end, take it from the tree and return True."""
    stated = [*mention[0].opening.split("-"), "", ""][_HEAD_ATTRIBUTE]  # "" if it has none
    nodes = [x for span in mention for x in rows[span.first : span.last + 1] if "-" not in x[ID]]
    if not stated.isdecimal() or int(stated[:9]) <= len(nodes):  # `int` refuses huge numbers
        return False
    inside = {cells[ID] for cells in nodes}
    head = next((at for at, cells in enumerate(nodes, 1) if cells[HEAD] not in inside), 1)
    for span in mention:
        attributes = span.opening.split("-")
        attributes[_HEAD_ATTRIBUTE : _HEAD_ATTRIBUTE + 1] = [str(head)]
        span.opening = "-".join(attributes)
    return True


def _rewritten(entry: str, opening: list[_Span], closing: list[_Span]) -> str:
    """Return an entry of MISC for a word that starts and ends just these spans; it may be empty."""
    key, _, value = entry.partition("=")
    if _ENTITY.fullmatch(entry):
        single = [f"({span.opening})" for span in opening if span.last == span.first]
        starts = [f"({span.opening}" for span in opening if span.last > span.first]
        ends = [f"{span.closing})" for span in reversed(closing)]
        value = "".join(single + ends + starts if ends else starts + single)
    elif key in _LINK_KEYS:
        # A link such as `e1<e2:part` stands where a mention of e2 starts.
        begun = {_PART.sub("", span.id) for span in opening}
        value = ",".join(x for x in value.split(",") if re.sub(r".*<|:.*", "", x) in begun)
    else:
        return entry
    return value and f"{key}={value}"
