"""Find the documents in a file, a folder or a pipe, and tell plain text from given words."""

import os
import re
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import cast

from depagg.conll.inputs import read_chunks
from depagg.conll.outputs import split_compression
from depagg.conll.sources import Source, is_folder, listing
from depagg.errors import DepaggError
from depagg.options import Options, Readable
from depagg.parsers.texts import Document, Unit

# After any comments: a first row with blank cells or many tabs, or a column of numbered words.
_CONLL = re.compile(
    r"(?:\s*#.*\n)*\s*1(?:-\d+)?"
    r"(?:(?:\t.*){5}|[ \t]+\S.*[ \t]_[ \t]+_\s|\t\S+\n[12]\t\S+\n)"
)


def documents_in(texts: Source, copy: Path, options: Options) -> tuple[list[Document], list[str]]:
    """Return the files that have any text, and a warning for those that do not.

    A pipe is saved as `copy`, and is named after that.
    """
    if is_folder(texts):
        files = [(name, path, path) for name, path in listing(texts).items()]
    elif texts.can_reread:
        files = [(os.path.basename(split_compression(texts.file)[0]), texts.file, texts.file)]
    else:
        chunks = read_chunks(cast(Readable, texts.origin), options.encoding, is_text=True)
        copy.parent.mkdir(exist_ok=True)
        with open(copy, "wb") as piped:
            piped.writelines(chunks)
        files = [(copy.name, str(copy), texts.file)]
    plain = Unit.LINE if options.lines else Unit.PARAGRAPH
    documents, empty = dict[str, Document](), []
    for name, path, file in files:
        if not (opening := _opening_of(path, options.encoding, file)):
            empty.append(file)
            continue
        unit = Unit.WORDS if _CONLL.match(opening) else plain
        name = PurePosixPath(name).with_suffix("").as_posix().lstrip(".")
        document = Document(path, file, name, options.encoding, unit)
        if (other := documents.setdefault(document.id, document)) is not document:
            raise DepaggError(f"this text has the same name as {other.file}", "Rename one.", file)
        if (first := next(iter(documents.values()))).unit is not unit:
            hint = "Keep plain text and CoNLL-U in different folders."
            raise DepaggError(f"only one of this and {first.file} is plain text", hint, file)
    if not documents:
        raise DepaggError("there is no text here", "Check that it was saved.", texts.file)
    return list(documents.values()), [f"{file}: has no text, and is left out" for file in empty]


def _opening_of(path: str, encoding: str | None, file: str) -> str:
    """Return a file's first lines, or nothing if it has only white space."""
    with closing(read_chunks(path, encoding, file, is_text=True)) as chunks:
        texts = (chunk.decode().replace("\ufeff", "") for chunk in chunks)
        return next((text for text in texts if text.strip()), "")
