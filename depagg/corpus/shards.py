"""A corpus as the user gave it: one file for each parser, or one folder of shards for each."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from depagg.conll.sources import Source, is_folder, listing
from depagg.corpus.blocks import Corpus
from depagg.errors import DepaggError, count, quote
from depagg.io.outputs import split_compression


class Shard(NamedTuple):
    """The parsers' files for one part of the text.

    `name` is the output's path within its folder, or None when the inputs are plain files.
    """

    name: str | None
    corpus: Corpus


def shards_of(sources: Sequence[Source], n_voters: int, keep_all: bool = False) -> list[Shard]:
    """Group the folders' files by name into shards. Plain files make a single shard.

    A voter may lack shards, but a source after the voters must have every one.
    """
    given = len(sources) > n_voters
    if not any(map(is_folder, sources[:n_voters])):
        return [Shard(None, Corpus(sources, given, keep_all))]
    listings = [listing(source) for source in sources[:n_voters]]
    keys = sorted(set[str]().union(*listings))
    if n_voters > 1 and len(keys) == sum(map(len, listings)):
        some = " and ".join(quote(min(files)) for files in listings[:2])
        hint = f"Give a shard the same name in every folder; here are {some}."
        raise DepaggError("no two of these folders have a file of the same name", hint)
    shards = []
    for key in keys:
        paths = [files.get(key) for files in listings]
        members = [_member(source, key, path) for source, path in zip(sources, paths, strict=False)]
        suffixes = sorted(split_compression(path)[1] for path in paths if path)
        name = key + max(suffixes, key=suffixes.count)
        shards.append(Shard(name, Corpus(members, given, keep_all)))
    for source in sources[n_voters:]:
        for shard, member in zip(shards, counterparts(source, shards), strict=True):
            shard.corpus.sources = [*shard.corpus.sources, member]
    return shards


def counterparts(source: Source, shards: Sequence[Shard]) -> list[Source]:
    """Return each shard's file of the same name in another folder, such as the gold's."""
    if shards[0].name is None:
        return [source]
    files = listing(source)
    keys = [_key(shard.name or "") for shard in shards]
    if lacking := next((key for key in keys if key not in files), None):
        hint = "This folder needs a file for every shard."
        raise DepaggError(f"the shard {quote(lacking)} is missing", hint, source.file)
    return [_member(source, key, files[key]) for key in keys]


def lacking_shards(voters: Sequence[Source], shards: Sequence[Shard]) -> list[str]:
    """Return a warning for each parser that lacks some shards."""
    warnings = []
    for place, voter in enumerate(voters):
        members = [shard.corpus.sources[place] for shard in shards]
        if lacking := [member.file for member in members if member.origin is None]:
            number = count(len(lacking), "missing shard")
            warnings.append(f"{voter.file}: abstains on {number}: {_some(lacking)}")
    return warnings


def unscored_shards(gold: Source, shards: Sequence[Shard]) -> list[str]:
    """Return a warning if the gold has shards that no system has, which scores leave out."""
    if shards[0].name is None:
        return []
    unused = sorted(listing(gold).keys() - {_key(shard.name or "") for shard in shards})
    number = count(len(unused), "shard")
    warning = f"{gold.file}: {number} not scored, for lack of a parse: {_some(unused)}"
    return [warning] if unused else []


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (", …" if names[5:] else "")


def _member(folder: Source, key: str, path: str | None) -> Source:
    # Absolute, since a cluster's workers have other working folders.
    origin = path and os.path.abspath(path)
    return Source(origin, path or os.path.join(folder.file, key), folder.name, folder.reading)


def _key(name: str) -> str:
    return split_compression(name)[0]
