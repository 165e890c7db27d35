"""What each input is called, in reports and in a saved model."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import TypeVar

from depagg.io.inputs import STDIN
from depagg.io.outputs import split_compression
from depagg.io.paths import DESCRIPTOR

Origin = TypeVar("Origin")


def stem(file: str) -> str:
    """Return a folder's name, or a file's without its extension and compression suffix."""
    if os.path.isdir(file):
        return os.path.basename(os.path.abspath(file))
    return PurePath(split_compression(file)[0]).stem


def split_name(origin: Origin) -> tuple[str | None, Origin | str]:
    """Split `NAME=FILE` into name and file. The name is None if a file is called just that."""
    if isinstance(origin, str) and not os.path.exists(origin):
        name, equals, file = origin.partition("=")
        if name and equals and file and os.sep not in name:
            return name, file
    return None, origin


def unique_names(files: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """Name each input by the first that is unique: given name, stem, a folder, path, position."""
    above = [PurePath(os.path.abspath(file)).parts[-2:0:-1] for file in files]
    folders: Iterable[Sequence[str]] = zip(*above, strict=False)
    places = [f"input{number}" for number in range(1, len(files) + 1)]
    names = [
        name or (place if file == STDIN or DESCRIPTOR.fullmatch(file) else stem(file))
        for name, file, place in zip(given, files, places, strict=True)
    ]
    for fallback in *folders, files, places:
        names = [
            name if chosen or names.count(name) == 1 else other
            for name, chosen, other in zip(names, given, fallback, strict=True)
        ]
    return names
