"""To and from the `conllu` library's sentences."""

from collections.abc import Iterable, Iterator

from conllu import Metadata, Token, TokenList
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS
from conllu.serializer import serialize_field

from depagg.errors import DepaggError

_CHUNK_LINES = 20_000
_LINE_ENDS = str.maketrans("\n\r", "  ")


def serialise(sentences: Iterable[TokenList], name: str) -> Iterator[bytes]:
    """CoNLL-U text, many sentences at a time. Fields that a token lacks are left blank."""
    lines: list[str] = []
    for number, sentence in enumerate(sentences, 1):
        try:
            lines += _lines(sentence)
        except (AttributeError, TypeError, ValueError, ParseException) as error:
            cause = f"sentence {number} is not a TokenList that can be written ({error})"
            hint = "Give each input as a path, an open file or a list of conllu.TokenList."
            raise DepaggError(cause, hint, name) from None
        if len(lines) >= _CHUNK_LINES:
            yield "".join(lines).encode(errors="replace")
            lines.clear()
    yield "".join(lines).encode(errors="replace")


def _lines(sentence: TokenList) -> list[str]:
    metadata = sentence.metadata.items()
    lines = [f"# {key}" if value in (None, "") else f"# {key} = {value}" for key, value in metadata]
    lines = [line.translate(_LINE_ENDS) for line in lines]
    for token in sentence:
        cells = (serialize_field(token.get(field)) for field in DEFAULT_FIELDS)
        lines.append("\t".join(cell.replace("\t", " ") for cell in cells).translate(_LINE_ENDS))
    return [f"{line}\n" for line in (*lines, "")]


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
