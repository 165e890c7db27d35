"""spaCy, Stanza and UDPipe. Each is imported only when it is used."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from importlib import metadata, util
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

from depagg.conll.checksums import checksum_of
from depagg.conll.column import FORM
from depagg.conll.objects import serialise
from depagg.conll.table import Table
from depagg.errors import DepaggError, quote
from depagg.parsers.texts import Piece, Unit

Parse = Callable[[Piece], bytes]  # to CoNLL-U


class Adapter(Protocol):
    def identity(self, model: str) -> object:
        """Return what changes if the parser does. Raise an error if it is not installed."""

    def load(self, model: str, unit: Unit) -> Parse:
        """Return the parser, for texts whose passages are of this unit."""


class Spacy:
    """A model is a package's name or a folder."""

    def identity(self, model: str) -> object:
        version = _version_of("spacy")
        spec = util.find_spec(model) if model.isidentifier() else None
        folder = next(iter(spec.submodule_search_locations or ()), model) if spec else model
        if not os.path.isfile(os.path.join(folder, "meta.json")):
            hint = _installing("-m", "spacy", "download", model)
            if not model.isidentifier():
                hint = "Name an installed model, or the folder that has its meta.json."
            raise DepaggError(f"spaCy has no model {quote(model)}", hint)
        return version, _stamps(folder)

    def load(self, model: str, unit: Unit) -> Parse:
        import spacy
        from spacy.tokens import Doc

        nlp = spacy.load(model, exclude=["ner"])

        def as_sentence(doc: Any) -> Any:
            for token in doc:
                token.is_sent_start = token.i == 0
            return doc

        def parse(piece: Piece) -> bytes:
            docs = map(nlp.make_doc, piece.texts)
            if piece.given:
                docs = map(lambda words: Doc(nlp.vocab, words), _sentences(piece.given))  # noqa: C417
            parsed = nlp.pipe(docs if unit is Unit.PARAGRAPH else map(as_sentence, docs))
            return b"".join(serialise(parsed, model))

        return parse


class Stanza:
    """A model is a language's code, or that and a package, as in `en:ewt`."""

    def identity(self, model: str) -> object:
        version = _version_of("stanza")
        from stanza.resources.common import DEFAULT_MODEL_DIR

        language = model.partition(":")[0].lower()
        if (resources := Path(DEFAULT_MODEL_DIR, "resources.json")).is_file():
            language = json.loads(resources.read_bytes()).get(language, {}).get("alias", language)
        if not (stamps := _stamps(os.path.join(DEFAULT_MODEL_DIR, language))):
            raise self._missing(model)
        return version, stamps

    def load(self, model: str, unit: Unit) -> Parse:
        import stanza

        language, _, package = model.partition(":")
        try:
            pipeline = stanza.Pipeline(
                language,
                package=package or "default",
                processors="tokenize,pos,lemma,depparse",  # It adds mwt where a language has it.
                tokenize_no_ssplit=unit is Unit.LINE,
                tokenize_pretokenized=unit is Unit.WORDS,
                download_method=None,
                logging_level="ERROR",
            )
        except FileNotFoundError:
            raise self._missing(model) from None

        def parse(piece: Piece) -> bytes:
            document = pipeline(_sentences(piece.given) if piece.given else piece.text)
            return b"".join(serialise(document, model))

        return parse

    def _missing(self, model: str) -> DepaggError:
        language, _, package = model.partition(":")
        arguments = json.dumps(language) + (f", package={json.dumps(package)}" if package else "")
        hint = _installing("-c", f"import stanza; stanza.download({arguments})")
        return DepaggError(f"Stanza has no model {quote(model)}", hint)


class UDPipe:
    """A model is a file of UDPipe 1."""

    def identity(self, model: str) -> object:
        version = _version_of("ufal.udpipe")
        if not os.path.isfile(model):
            hint = "Check the path. Models are at https://ufal.mff.cuni.cz/udpipe/1/models."
            raise DepaggError("no such file", hint, model)
        return version, checksum_of(model)

    def load(self, model: str, unit: Unit) -> Parse:
        from ufal.udpipe import Model, Pipeline, ProcessingError

        if (loaded := Model.load(model)) is None:
            raise DepaggError("this is no model of UDPipe 1", "Download it again.", model)
        readers = {Unit.LINE: "tokenizer=presegmented", Unit.WORDS: "horizontal"}

        def parse(piece: Piece) -> bytes:
            text, error = piece.text, ProcessingError()
            if piece.given:  # That reader takes a no-break space for a space inside a word.
                sentences = ([x.replace(" ", "\xa0") for x in s] for s in _sentences(piece.given))
                text = "\n".join(map(" ".join, sentences))
            reader = readers.get(unit, "tokenize")
            pipeline = Pipeline(loaded, reader, Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")
            parsed: str = pipeline.process(text, error)
            if error.occurred():
                raise RuntimeError(error.message)
            return parsed.encode()

        return parse


ADAPTERS: dict[str, Adapter] = {"spacy": Spacy(), "stanza": Stanza(), "udpipe": UDPipe()}


def _sentences(table: Table) -> list[list[str]]:
    forms = table.columns[FORM].strings()
    return [forms[first:stop] for first, stop in pairwise(table.sentences.tolist())]


def _version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        hint = _installing("-m", "pip", "install", package)
        raise DepaggError(f"the package {package} is not installed", hint) from None


def _installing(*arguments: str) -> str:
    return f"Install it with: {shlex.join([sys.executable, *arguments])}"


def _stamps(folder: str) -> list[tuple[str, int, int]]:
    """Return the name, size and time of each file of a model."""
    paths = (path for path in Path(folder).rglob("*") if "__pycache__" not in path.parts)
    files = sorted(path for path in paths if path.is_file())
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
