"""Take the CoNLL-U out of the JSON with which UDPipe's web service replies."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from depagg.errors import DepaggError

_REPLY_START = re.compile(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"(?:model|acknowledgements|result)"\s*:')
_GAP = re.compile(r"[\s\ufeff\[,\]]*")  # Replies follow one another, or stand in a list.
_PIECE_BYTES = 1 << 19


def reply_as_conllu(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Yield the `result` of each reply in a UTF-8 text. Any other text passes unchanged."""
    opening = next(chunks, b"")
    if not _REPLY_START.match(opening):
        yield from chain([opening], chunks)
        return
    for result in _results(b"".join([opening, *chunks]).decode(), name):
        data = result.rstrip("\n").encode(errors="replace") + b"\n\n"
        yield from (data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES))


def _results(text: str, name: str) -> Iterator[str]:
    """A long text is sent in parts, so one file may have several replies."""
    place = 0
    while (gap := _GAP.match(text, place)) and (start := gap.end()) < len(text):
        try:
            reply, place = json.JSONDecoder(strict=False).raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "this JSON reply is damaged or cut short"
            hint = "Ask the service again, and check that the download finishes."
            raise DepaggError(cause, hint, name, getattr(error, "lineno", None)) from None
        result = reply.get("result") if isinstance(reply, dict) else None
        if not isinstance(result, str) or "\0" in result:
            cause = 'this JSON has no text under "result", as a reply from UDPipe has'
            hint = "Give a parser's output, in CoNLL-U."
            raise DepaggError(cause, hint, name, text.count("\n", 0, start) + 1)
        yield result
