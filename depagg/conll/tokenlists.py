"""Python objects to CoNLL-U text, and text to the `conllu` library's sentences."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from conllu import Metadata, Token, TokenList
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS
from conllu.serializer import serialize_field

from depagg.conll.dialects import COLUMN_NAMES
from depagg.conll.documents import Sentence, is_document, refuse_trankit_result, sentences_of
from depagg.errors import DepaggError

_CHUNK_LINES = 20_000
_KINDS_HINT = (
    "Give each input as a path, an open file, a list of conllu.TokenList, "
    "or one or more spaCy Docs or Stanza Documents."
)
_LINE_ENDS = str.maketrans("\n\r", "  ")
# The names that older files and versions of `conllu` give to two of the fields.
_OTHER_NAMES = {"upos": "upostag", "xpos": "xpostag"}


def serialise(objects: Any, name: str) -> Iterator[bytes]:
    """CoNLL-U text for a document, or for several documents or `TokenList`s, in long stretches."""
    lines: list[str] = []
    for comments, rows in _sentences([objects] if is_document(objects) else objects, name):
        lines += comments
        lines += ["\t".join(cell.replace("\t", " ") for cell in row) for row in rows]
        lines.append("")
        if len(lines) >= _CHUNK_LINES:
            yield _encoded(lines)
            lines.clear()
    yield _encoded(lines)


def _encoded(lines: list[str]) -> bytes:
    return "".join(f"{line.translate(_LINE_ENDS)}\n" for line in lines).encode(errors="replace")


def _sentences(objects: Iterable[Any], name: str) -> Iterator[Sentence]:
    done = 0
    for are_documents, run in groupby(_checked(objects, name), is_document):
        try:
            for sentence in sentences_of(run, done + 1) if are_documents else map(_rows, run):
                done += 1
                yield sentence
        except (AttributeError, TypeError, ValueError, ParseException) as error:
            cause = f"sentence {done + 1}, or one soon after it, cannot be read ({error})"
            raise DepaggError(cause, _KINDS_HINT, name) from None


def _checked(objects: Iterable[Any], name: str) -> Iterator[Any]:
    """Yield the objects, and refuse any that is neither a document nor a `TokenList`."""
    refuse_trankit_result(objects, name)
    for number, each in enumerate(objects, 1):
        refuse_trankit_result(each, name)
        if not (is_document(each) or hasattr(each, "metadata")):
            cause = f"item {number} is a {type(each).__name__}, not a TokenList or document"
            raise DepaggError(cause, _KINDS_HINT, name)
        yield each


def _rows(sentence: TokenList) -> Sentence:
    """Return a `TokenList`'s comments and rows. Fields that a token lacks are left blank."""
    comments = [
        f"# {key}" if value in (None, "") else f"# {key} = {value}"
        for key, value in sentence.metadata.items()
        # The rows below are in CoNLL-U's ten columns, whatever they were read from.
        if key != "global.columns" or str(value).upper().split() == list(COLUMN_NAMES)
    ]
    rows = [
        [serialize_field(token.get(f, token.get(_OTHER_NAMES.get(f, f)))) for f in DEFAULT_FIELDS]
        for token in sentence
    ]
    return comments, rows


def token_lists(text: str) -> list[TokenList]:
    """Read depagg's own output. Unlike `conllu.parse`, this keeps forms with two spaces whole."""
    sentences = []
    for block in filter(None, text.split("\n\n")):
        tokens, metadata = [], Metadata()
        for line in block.split("\n"):
            if line.startswith("#"):
                key, has_value, value = line[1:].partition("=")
                metadata[key.strip()] = value.strip() if has_value else None
            else:
                cells = line.split("\t")
                tokens.append(
                    Token((f, _value(f, cells, at)) for at, f in enumerate(DEFAULT_FIELDS))
                )
        sentences.append(TokenList(tokens, metadata, default_fields=DEFAULT_FIELDS))
    return sentences


def _value(field: str, cells: list[str], at: int) -> object:
    parse = DEFAULT_FIELD_PARSERS.get(field)
    try:
        return parse(cells, at) if parse else cells[at]
    except ParseException:
        return cells[at]
