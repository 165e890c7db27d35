"""A command's parses as the user gave them: a file for each parser, or a folder of shards."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

from depagg.conll.inputs import STDIN
from depagg.conll.objects import are_one_parse, is_document, refuse_trankit_result
from depagg.conll.outputs import DESCRIPTOR, split_compression
from depagg.conll.sources import (
    Source,
    is_folder,
    listing,
    paths_of,
    refuse_double_stdin,
    source_of,
)
from depagg.conll.table import Table
from depagg.corpus.blocks import Corpus, is_unparsed
from depagg.errors import DepaggError, count, first_few, quote
from depagg.limits import MAX_INPUTS
from depagg.merging.model import Fitted
from depagg.options import Input, Inputs, Options, Reading
from depagg.ud.schemes import ONLY_WORDS


class Shard(NamedTuple):
    """The parsers' files for one part of the text.

    `name` is the output's path within its folder, or None when the inputs are plain files.
    """

    name: str | None
    corpus: Corpus


class OpenInputs(ExitStack):
    """The parsers' files and the segmentation. Leaving its `with` removes any copies of pipes."""

    def __init__(
        self, inputs: Input | Inputs, options: Options, only_shards: Collection[str] | None = None
    ) -> None:
        super().__init__()
        self.options, self.warnings = options, list[str]()
        self.voters = sources_of(inputs, options.reading)
        if not self.voters:
            raise DepaggError("there is no parse to merge", "Give at least one parser's output.")
        self.given: Source | None = None
        if options.segmentation is not None:
            self.given = source_of(options.segmentation, "segmentation", options.reading)
        self._sources = [*self.voters, self.given] if self.given else self.voters
        origins = [*(source.origin for source in self.voters), *options.files_read]
        refuse_double_stdin(origins)
        self.paths = paths_of(origins)  # which no output may overwrite
        self.shards = shards_of(self._sources, len(self.voters), options.keep_all, only_shards)
        self.in_shards = self.shards[0].name is not None

    @property
    def files(self) -> list[str]:
        """The parsers' files, as the user typed them."""
        return [source.file for source in self.voters if self.has_parsers]

    @property
    def has_parsers(self) -> bool:
        return self.voters[0].reading.role != ONLY_WORDS

    def accept_words(self) -> None:
        """Take a lone input that is not parsed for the words, if the options can parse them."""
        if len(self.voters) == 1 and self.options.can_parse_alone:
            sources = [shard.corpus.sources[0] for shard in self.shards]
            if all(is_unparsed(source.dialect()) for source in sources):
                for source in (*self.voters, *sources):
                    source.reading = replace(source.reading, role=ONLY_WORDS)

    @property
    def can_parse(self) -> bool:
        """Whether the parsers are at hand, to be run on more text."""
        return False

    def parse_other_work(self, sentences: Table) -> Shard:
        """Return the parses of annotated sentences that are not in the text, if it `can_parse`."""
        raise NotImplementedError

    def keep_for_rereading(self) -> None:
        for shard in self.shards:
            for source in shard.corpus.sources:
                source.keep_for_rereading(self)
                if not self.in_shards:  # There may be more shards than a process can keep open.
                    source.keep_if_frame(self)

    def count_words(self) -> int:
        """Count the text's words, roughly, by one file of each shard. A pipe counts as empty."""
        n_words = 0
        for shard in self.shards:
            files = [source for source in shard.corpus.present if source.can_reread]
            n_words += files[0].count_rows() if files else 0
        return n_words

    def order_in(self, model: Fitted) -> list[int]:
        """Return the inputs in the order of the parsers that a model knows, by their names."""
        names = [source.name for source in self.voters if self.has_parsers]
        refuse_other_parsers(model, names, "as NAME=FILE")
        return [names.index(name) for name in model.parser_names] or [0]

    def place_of(self, wanted: Input | None, option: str) -> int | None:
        """Which input, or after them the segmentation, is meant by an object, a path or a name."""
        if wanted is None:
            return None
        path = os.fspath(wanted) if isinstance(wanted, str | os.PathLike) else None
        for place, source in enumerate(self._sources):
            same_path = (
                path and source.path and os.path.realpath(path) == os.path.realpath(source.path)
            )
            if source.origin is wanted or source.name == path or same_path:
                return place
        hint = "Name one of the merged files, or the --segmentation file."
        raise DepaggError(f"{option} is not one of the inputs", hint, path)


# Names.


def refuse_other_parsers(model: Fitted, names: Sequence[str], naming: str) -> None:
    """Refuse parsers that are not a model's own. `naming` says how one is given a name."""
    if sorted(names) != sorted(known := model.parser_names):
        listed = [", ".join(map(quote, sorted(each))) or "bare words" for each in (known, names)]
        hint = f"Give each of its parsers once, {naming} if it has another name."
        hint = hint if known else "Give the text to `depagg parse`, with no --parser."
        raise DepaggError(f"the model is for {listed[0]}, but the inputs are {listed[1]}", hint)


def sources_of(inputs: Input | Inputs, reading: Reading) -> list[Source]:
    """Wrap and name the inputs. A mapping, or `NAME=FILE`, gives names of the user's own."""
    named: list[tuple[str | None, Input]]
    refuse_trankit_result(inputs)
    if isinstance(inputs, Mapping):
        named = [(str(name), origin) for name, origin in inputs.items()]
    else:
        named = [split_name(origin) for origin in listed_inputs(inputs)]
    if len(named) > MAX_INPUTS:
        cause = f"{count(len(named), 'input')} are more than the limit of {MAX_INPUTS}"
        raise DepaggError(cause, "Give fewer; for a corpus in many files, give folders.")
    sources = [
        source_of(each, name or f"input{number}", reading)
        for number, (name, each) in enumerate(named, 1)
    ]
    given = [name for name, _ in named]
    if twice := next((name for name in given if name and given.count(name) > 1), None):
        raise DepaggError(f"two inputs are named {quote(twice)}", "Give each its own name.")
    names = _unique_names([source.file for source in sources], given)
    for source, name in zip(sources, names, strict=True):
        source.name, source.reading = name, reading
    return sources


def listed_inputs(inputs: Any) -> list[Input]:
    """Return `inputs` as a list. A single input, even a list of sentences, is wrapped in one."""
    is_single = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
    if is_single or hasattr(inputs, "read") or hasattr(inputs, "as_bytes") or is_document(inputs):
        return [inputs]
    listed = list(inputs)
    # Only a TokenList has this; the list that `conllu.parse` gives has `metadata` too.
    are_sentences = bool(listed) and hasattr(listed[0], "to_tree")
    return [listed] if are_sentences or are_one_parse(listed) else listed


def stem(file: str) -> str:
    """Return a folder's name, or a file's without its extension and compression suffix."""
    if os.path.isdir(file):
        return os.path.basename(os.path.abspath(file))
    return PurePath(split_compression(file)[0]).stem


def split_name(origin: Any) -> tuple[str | None, Any]:
    """Split `NAME=FILE` into name and file. The name is None if a file is called just that."""
    if isinstance(origin, str) and not os.path.exists(origin):
        name, equals, file = origin.partition("=")
        if name and equals and file and os.sep not in name:
            return name, file
    return None, origin


def _unique_names(files: Sequence[str], given: Sequence[str | None]) -> list[str]:
    """Name each input by the first that is unique: given name, stem, a folder, path, position."""
    # Each file's folders, from the nearest outwards and without the root.
    above = [PurePath(os.path.abspath(file)).parent.parts[:0:-1] for file in files]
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


# Shards.


def shards_of(
    sources: Sequence[Source],
    n_voters: int,
    keep_all: bool = False,
    only: Collection[str] | None = None,
) -> list[Shard]:
    """Group the folders' files by name into shards. Plain files make a single shard.

    A voter may lack shards, but a source after the voters must have every one. With `only`, files
    of other names are passed over.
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
    shards: list[Shard] = []
    for key in keys if only is None else sorted(only):
        paths = [files.get(key) for files in listings]
        members = [
            _shard_source(source, key, path) for source, path in zip(sources, paths, strict=False)
        ]
        suffixes = sorted(split_compression(path)[1] for path in paths if path)
        name = key + max(suffixes, key=suffixes.count)  # compressed as most of its inputs are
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
    keys = [_uncompressed_name(shard) for shard in shards]
    if lacking := next((key for key in keys if key not in files), None):
        hint = "This folder needs a file for every shard."
        raise DepaggError(f"the shard {quote(lacking)} is missing", hint, source.file)
    return [_shard_source(source, key, files[key]) for key in keys]


def lacking_shards(voters: Sequence[Source], shards: Sequence[Shard]) -> list[str]:
    """Return a warning for each parser that lacks some shards."""
    warnings = []
    for place, voter in enumerate(voters):
        members = [shard.corpus.sources[place] for shard in shards]
        if lacking := [member.file for member in members if member.origin is None]:
            number = count(len(lacking), "missing shard")
            warnings.append(f"{voter.file}: abstains on {number}: {first_few(lacking)}")
    return warnings


def unscored_shards(gold: Source, shards: Sequence[Shard]) -> list[str]:
    """Return a warning if the gold has shards that no system has, which scores leave out."""
    if shards[0].name is None:
        return []
    unused = sorted(listing(gold).keys() - set(map(_uncompressed_name, shards)))
    number = count(len(unused), "shard")
    warning = f"{gold.file}: {number} not scored, for lack of a parse: {first_few(unused)}"
    return [warning] if unused else []


def _shard_source(folder: Source, key: str, path: str | None) -> Source:
    """Return the source for one file in a parser's folder. `path` is None if it is missing."""
    # Absolute, since a cluster's workers have other working folders.
    origin = path and os.path.abspath(path)
    return Source(origin, path or os.path.join(folder.file, key), folder.name, folder.reading)


def _uncompressed_name(shard: Shard) -> str:
    return split_compression(shard.name or "")[0]
