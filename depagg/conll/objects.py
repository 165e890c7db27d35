"""Python objects as CoNLL-U: `conllu`'s sentences, and spaCy's and Stanza's documents.

Neither spaCy nor Stanza is imported.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from typing import Any, Protocol

from conllu import Metadata, Token, TokenList
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS
from conllu.serializer import serialize_field

from depagg.conll.column import DEPREL, FORM, ID, LEMMA, MISC
from depagg.conll.comments import comment_key, comment_value
from depagg.conll.rows import Row, without_words
from depagg.conll.spacing import NO_SPACE
from depagg.errors import DepaggError
from depagg.ud.labels import RELATIONS, base_relation

_CHUNK_LINES = 20_000
_KINDS_HINT = (
    "Give each input as a path, an open file, a list of conllu.TokenList, "
    "or one or more spaCy Docs or Stanza Documents."
)
_LINE_ENDS = str.maketrans("\n\r", "  ")
# The names that older files and versions of `conllu` give to two of the fields.
_OTHER_NAMES = {"upos": "upostag", "xpos": "xpostag"}

# Comment lines, and rows.
_Lines = tuple[list[str], list[Row]]

_COMPARED_CHARS = 200
_SAME_TEXT_PERCENT = 80
_JUDGED_SENTENCES = 1000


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


def _sentences(objects: Iterable[Any], name: str) -> Iterator[_Lines]:
    done = 0
    for are_documents, run in groupby(_checked(objects, name), is_document):
        try:
            for sentence in (
                _document_sentences(run, done + 1) if are_documents else _token_list_rows(run)
            ):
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


def _token_list_rows(sentences: Iterable[TokenList]) -> Iterator[_Lines]:
    """Yield each `TokenList`'s comments and rows. Fields that a token lacks are left blank.

    The rows have CoNLL-U's ten columns, and any extra ones that the first sentence declares.
    """
    fields: list[str] = []
    for sentence in sentences:
        metadata = dict(sentence.metadata)
        if (declared := metadata.pop("global.columns", None)) and not fields:
            fields = _fields(str(declared))
            if len(fields) > len(DEFAULT_FIELDS) or fields == str(declared).lower().split():
                metadata = {"global.columns": " ".join(fields).upper()} | metadata
        fields = fields or list(DEFAULT_FIELDS)
        comments = [
            f"# {key}" if value in (None, "") else f"# {key} = {value}"
            for key, value in metadata.items()
        ]
        rows = [
            [serialize_field(token.get(f, token.get(_OTHER_NAMES.get(f, f)))) for f in fields]
            for token in sentence
        ]
        yield comments, rows


def _fields(declared: str) -> list[str]:
    """Return CoNLL-U's ten fields and then the other declared ones, as `conllu` names them."""
    names = [name for name in declared.lower().split() if name not in _OTHER_NAMES.values()]
    return list(dict.fromkeys([*DEFAULT_FIELDS, *names]))


def token_lists(text: str) -> list[TokenList]:
    """Read depagg's own output. Unlike `conllu.parse`, this keeps forms with two spaces whole."""
    sentences, first_line = [], text.partition("\n")[0]
    is_declared = comment_key(first_line) == "global.columns"
    names = _fields(comment_value(first_line) if is_declared else "")
    for block in filter(None, text.split("\n\n")):
        tokens, metadata = [], Metadata()
        for line in block.split("\n"):
            if line.startswith("#"):
                key, has_value, value = line[1:].partition("=")
                metadata[key.strip()] = value.strip() if has_value else None
            else:
                cells = line.split("\t")
                fields = {
                    name: _value(name, cells, at) for at, name in enumerate(names[: len(cells)])
                }
                tokens.append(Token(fields))
        sentences.append(TokenList(tokens, metadata, default_fields=names))
    return sentences


def _value(field: str, cells: list[str], at: int) -> object:
    parse = DEFAULT_FIELD_PARSERS.get(field)
    try:
        return parse(cells, at) if parse else cells[at]
    except ParseException:
        return cells[at]


class SpacyDoc(Protocol):
    @property
    def sents(self) -> Any: ...


class StanzaDocument(Protocol):
    @property
    def sentences(self) -> list[Any]: ...


Document = SpacyDoc | StanzaDocument


def is_document(thing: object) -> bool:
    return _is_stanza(thing) or _has(thing, "sents")


def refuse_trankit_result(thing: object, name: str | None = None) -> None:
    """Refuse the dict that Trankit gives for a text or for a sentence, and say what to give."""
    parts = thing.get("sentences", thing.get("tokens")) if isinstance(thing, Mapping) else None
    if type(parts) is list and all(type(part) is dict for part in parts[:1]):
        hint = "Give io.StringIO(trankit.trankit2conllu(result)) in its place."
        raise DepaggError("this input is a dict, like Trankit's result", hint, name)


def are_one_parse(things: list[Any]) -> bool:
    """Whether these are one parser's documents, rather than several parsers' on one text."""
    if len(things) < 2 or not all(map(is_document, things)):
        return False
    # One pipeline's documents are of one class and, in spaCy, share a vocabulary.
    if len({(type(each), id(getattr(each, "vocab", None))) for each in things}) > 1:
        return False
    from rapidfuzz.fuzz import ratio

    first, *others = map(_first_chars, things)
    return any(ratio(first, other) < _SAME_TEXT_PERCENT for other in others)


def _document_sentences(documents: Iterable[Any], first_number: int) -> Iterator[_Lines]:
    """Yield the documents' sentences. Those without an ID are numbered on from `first_number`."""
    runs = groupby(documents, _is_stanza)
    read = (_from_stanza(run) if is_stanza else _from_spacy(run) for is_stanza, run in runs)
    number = first_number
    for comments, rows in chain.from_iterable(read):
        spaces = {row[ID] for row in rows if row[ID].isdecimal() and row[FORM].isspace()}
        if rows := without_words(rows, spaces) if spaces else rows:
            if not any(line.startswith("# sent_id") for line in comments):
                comments.append(f"# sent_id = {number}")
            yield [*comments, f"# text = {_text(rows)}"], rows
            number += 1


def _is_stanza(thing: object) -> bool:
    return _has(thing, "sentences") and _has(thing, "iter_words")


def _has(thing: object, name: str) -> bool:
    """`hasattr` that asks the class first, since spaCy's `sents` raises on unsplit text."""
    return hasattr(type(thing), name) or hasattr(thing, name)


def _first_chars(document: Any) -> str:
    sentences = islice(_document_sentences([document], 1), _COMPARED_CHARS)  # Each has a character.
    text = "".join(_text(rows) for _, rows in sentences)
    return "".join(text.split()).casefold()[:_COMPARED_CHARS]


def _row(*cells: object) -> Row:
    return ["_" if cell is None or cell == "" else str(cell) for cell in cells]


def _text(rows: list[Row]) -> str:
    """Return the text that a sentence's tokens spell."""
    parts, covered = [], 0
    for id, form, *_, misc in rows:
        if "." not in id and int(id.partition("-")[0]) > covered:
            covered = int(id.rpartition("-")[2])
            parts.append(form if NO_SPACE in misc.split("|") else f"{form} ")
    return "".join(parts).rstrip()


def _from_spacy(documents: Iterable[Any]) -> Iterator[_Lines]:
    """Yield the sentences, with `root` for spaCy's `ROOT` if all the first labels are UD's.

    Otherwise `ROOT` stays, since it helps to tell the scheme.
    """
    sentences = chain.from_iterable(map(_spacy_sentences, documents))
    opening = list(islice(sentences, _JUDGED_SENTENCES))
    labels = {row[DEPREL] for _, rows in opening for row in rows} - {"_"}
    is_ud = set(map(base_relation, labels)) <= RELATIONS
    for comments, rows in chain(opening, sentences):
        for row in rows:
            if is_ud and row[DEPREL] == "ROOT":
                row[DEPREL] = "root"
        yield comments, rows


def _spacy_sentences(document: Any) -> Iterator[_Lines]:
    """Yield the sentences of a `Doc` or a `Span`."""
    whole = getattr(document, "doc", document)
    if not len(document):
        return
    low, high = document[0].i, document[-1].i + 1
    for sentence in document.sents if whole.has_annotation("SENT_START") else [whole[:]]:
        start, end, rows = max(sentence.start, low), min(sentence.end, high), []
        for token in whole[start:end]:
            head, label = token.head.i, token.dep_
            if head == token.i:
                arc = (0, label) if label else (None, None)
            else:
                arc = (head - start + 1, label) if start <= head < end else (None, None)
            spaced = token.whitespace_ or token.i + 1 == len(whole) or whole[token.i + 1].is_space
            tags = token.lemma_, token.pos_, token.tag_, str(token.morph)
            misc = None if spaced else NO_SPACE
            rows.append(_row(token.i - start + 1, token.text, *tags, *arc, None, misc))
        yield [], rows


def _from_stanza(documents: Iterable[Any]) -> Iterator[_Lines]:
    """Yield the sentences, without the IDs that Stanza made up.

    It counts from 0 in each document, or in `Pipeline.stream` through them all.
    """
    counted = 0
    for document in documents:
        ids = [str(each.sent_id) for each in document.sentences]
        start = 0 if ids[:1] == ["0"] else counted
        is_counted = ids == [str(start + at) for at in range(len(ids))]
        counted = start + len(ids) if is_counted else 0
        yield from _stanza_sentences(document, ("text", "sent_id") if is_counted else ("text",))


def _stanza_sentences(document: Any, made_again: tuple[str, ...]) -> Iterator[_Lines]:
    """Yield a `Document`'s sentences, without the comments whose keys are `made_again`."""
    for sentence in document.sentences:
        comments = [
            line
            for line in sentence.comments
            if line.partition("=")[0].strip("# ") not in made_again
        ]
        empty: dict[int, list[Row]] = {}  # empty nodes, by the word that they follow
        for node in sorted(getattr(sentence, "empty_words", ()), key=lambda node: node.id):
            row = _stanza_row(".".join(map(str, node.id)), node, node.misc)
            empty.setdefault(node.id[0], []).append(row)
        rows = empty.get(0, [])
        for token in sentence.tokens:
            words = token.words
            is_last = sentence is document.sentences[-1] and token is sentence.tokens[-1]
            spacing = None if getattr(token, "spaces_after", " ") or is_last else NO_SPACE
            if len(words) > 1:
                id, misc = f"{words[0].id}-{words[-1].id}", _misc(token.misc, spacing)
                rows.append(_row(id, token.text, *[None] * (MISC - LEMMA), misc))
            for word in words:
                misc = _misc(word.misc, spacing if len(words) == 1 else None)
                rows += [_stanza_row(word.id, word, misc), *empty.get(word.id, [])]
        yield comments, rows


def _stanza_row(id: object, word: Any, misc: str | None) -> Row:
    tags = word.lemma, word.upos, word.xpos, word.feats
    return _row(id, word.text, *tags, word.head, word.deprel, getattr(word, "deps", None), misc)


def _misc(written: str | None, spacing: str | None) -> str:
    entries = [*(written or "").split("|"), spacing or ""]
    return "|".join(dict.fromkeys(entry for entry in entries if entry not in ("", "_")))
