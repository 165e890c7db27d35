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
    if os.path.isdir(file):
        return os.path.basename(os.path.abspath(file))
    return PurePath(split_compression(file)[0]).stem


def split_name(origin: Origin) -> tuple[str | None, Origin | str]:
    """`NAME=FILE` as its parts, unless a file has that very name."""
    if isinstance(origin, str) and not os.path.exists(origin):
        name, equals, file = origin.partition("=")
        if name and equals and file and os.sep not in name:
            return name, file
    return None, origin


def unique_names(files: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """Whichever is first unique: the stem, the folder or one above it, the path, the place."""
    above = [PurePath(os.path.abspath(file)).parts[-2:0:-1] for file in files]
    folders: Iterable[Sequence[str]] = zip(*above, strict=False)
    places = [f"input{number}" for number in range(1, len(files) + 1)]
    names = [
        name or (place if file == STDIN or DESCRIPTOR.fullmatch(file) else stem(file))
        for name, file, place in zip(given, files, places, strict=True)
    ]
    for fallback in *folders, files, places:
        names = [
            name if own or names.count(name) == 1 else other
            for name, own, other in zip(names, given, fallback, strict=True)
        ]
    return names
