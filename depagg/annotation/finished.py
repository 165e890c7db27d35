"""Join people's files into their finished sentences, without any parse."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from depagg.align.arrangement import natural_key
from depagg.annotation.combine import settle
from depagg.annotation.layering import with_own_lines
from depagg.annotation.locate import MANY_WORDS, annotation_of
from depagg.annotation.marks import is_comment_mark, without_marks
from depagg.annotation.read import read_corrections
from depagg.annotation.search import Sought, searched_form, sought_sentences
from depagg.annotation.slips import Conventions, mended, refuse_all, slip_warnings, wrong_roots
from depagg.annotation.typos import MOST_CHANGED
from depagg.annotation.versions import File, Version, in_turns
from depagg.arrays import Bools, Ints
from depagg.conll.column import DEPREL, MISC, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.errors import DepaggError, count, first_few
from depagg.options import Input
from depagg.ud.tidy import COUNTED_ID

_LAST_NUMBER = re.compile(r"(.*?)(\d+)\D*")
_MOST_JOINED = 3  # how far the number in a part's ID may be from that of the whole


class Finished(NamedTuple):
    """S sentences of N words. Those that only a download or a review file has come last."""

    table: Table  # `line` is each sentence's in its `file`
    is_whole: Bools  # (S,) every arc is checked
    file: Column  # (S,)
    first_file: list[str]  # (S,) the one whose order the sentence follows
    word_file: Column  # (N,) where each word's answer is
    word_line: Ints  # (N,)
    warnings: list[str]

    def places(self, sentences: Bools) -> list[str]:
        """Return the file and line of these sentences."""
        return [f"{self.file[at]}:{self.table.line[at]}" for at in np.flatnonzero(sentences)]


def read_finished(given: Sequence[Input], encoding: str | None = None) -> Finished:
    """Combine files as --corrections does, with only what they hold. One sentence must be whole."""
    tables, warnings = read_corrections(given, encoding)
    versions = []
    for file, turn in sorted(
        in_turns(tables), key=lambda x: (x[1], natural_key(x[0].written.name))
    ):
        conventions = Conventions.of_file(file.written)
        table, slips = mended(file.written, conventions)
        refuse_all(wrong_roots(table, conventions, one_root=conventions.ud_relations))
        warnings += slip_warnings(slips)
        versions += [Version(0, sentence, file, turn) for sentence in sought_sentences(table)]
    groups, on_repeats = _grouped(versions)
    room = sum(version.end for version in versions)  # so that only parts and wholes overlap
    starts = _starts(groups, room)
    placed = [version for at, own in enumerate(groups) for version in _placed(own, starts[at])]
    joints, on_clashes = settle(placed, one_root=True)
    if not (annotation := annotation_of(joints, merged_ids={})):
        raise _nothing_finished(warnings)

    table = annotation.table
    kept = ~table.comments.array(is_comment_mark)
    table = table.with_columns({MISC: table.columns[MISC].map(without_marks)})
    table = replace(
        table, comments=table.comments[kept], comment_sentence=table.comment_sentence[kept]
    )
    numbers, text = np.arange(table.n_sentences), "".join(annotation.chars)
    table = with_own_lines(table, numbers, annotation, text, misc_is_voted=False)
    is_checked = (table.head != NO_HEAD) & ~table.columns[DEPREL].blank
    is_whole = np.logical_and.reduceat(is_checked, table.sentences[:-1])
    if not is_whole.any():
        raise _nothing_finished(warnings)
    return Finished(
        table,
        is_whole,
        file=annotation.sentence_file,
        first_file=[groups[joint.main.start // room][0].sentence.file for joint in joints],
        word_file=annotation.file,
        word_line=annotation.line,
        warnings=warnings + on_repeats + on_clashes,
    )


def _nothing_finished(warnings: Sequence[str]) -> DepaggError:
    hint = "Give CoNLL-U in which every word of some sentence has a checked HEAD and DEPREL."
    return DepaggError("no sentence is finished", "\n  ".join([*warnings, hint]))


def _grouped(versions: Sequence[Version]) -> tuple[list[list[Version]], list[str]]:
    """Gather the versions of each sentence, with no text to place them in. Also return warnings.

    A file's own repeats are different sentences.
    """

    def place_in_text(version: Version) -> tuple[object, ...]:
        number, name = version.sentence.number, _id_of(version.sentence)
        return () if number is None else (natural_key(name), number)

    groups: list[list[Version]] = []
    by_text, by_id = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    doubtful = []
    for version in sorted(versions, key=place_in_text):
        sentence, name = version.sentence, _id_of(version.sentence)
        others = [
            at
            for at in by_text[sentence.chars] + by_id[name]
            if all(other.file is not version.file for other in groups[at])
        ]
        fits = {at: max(_fit(sentence, other.sentence) for other in groups[at]) for at in others}
        if any(fits.values()):
            at = max(fits, key=fits.__getitem__)
            groups[at].append(version)
        else:
            if _is_long(sentence) and fits.keys() & by_text[sentence.chars]:
                doubtful.append(f"{sentence.file}:{sentence.line}")
            at = len(groups)
            groups.append([version])
        for listed in [by_text[sentence.chars]] + [by_id[name]] * bool(name):
            listed += [at] * (at not in listed)
    warning = (
        f"another file has the words of {count(len(doubtful), 'sentence')} under another "
        f"`# sent_id`, so both count; if they are one, give them one ID: {first_few(doubtful)}"
    )
    return groups, [warning] * bool(doubtful)


def _fit(one: Sought, other: Sought) -> int:
    """Return how surely the sentences of two files are the same one; 0 if they are not."""
    name, other_name = _id_of(one), _id_of(other)
    if one.chars != other.chars:
        # Every batch may count from 1, and begin with a heading such as "Chapter 2".
        is_telling = not COUNTED_ID.fullmatch(name.encode()) or _is_long(one) or _is_long(other)
        is_recut = one.chars.startswith(other.chars) or other.chars.startswith(one.chars)
        is_mended = is_recut or OSA.normalized_distance(one.chars, other.chars) <= MOST_CHANGED
        return int(name == other_name and is_telling and is_mended)
    if name and other_name:
        # --valid puts a shard's name before an ID that is a number.
        is_prefixed = name.endswith(f":{other_name}") or other_name.endswith(f":{name}")
        return 3 if name == other_name else 2 * is_prefixed
    if one.number is None and other.number is None:
        return 3 if _neighbours(one) & _neighbours(other) else 2 * _is_long(one)
    if (one.number or one.index + 1) == (other.number or other.index + 1):
        return 3
    return 2 * (_is_long(one) or None in (one.number, other.number))


def _starts(groups: Sequence[Sequence[Version]], room: int) -> list[int]:
    """Return a place for each group. What one file joins and another has apart overlaps there."""
    by_text = defaultdict[str, list[tuple[int, Version]]](list)
    for at, own in enumerate(groups):
        for version in own:
            by_text[version.sentence.chars].append((at, version))

    def files(at: int, version: Version) -> set[File]:
        return {x.file for x in groups[at] if x.sentence.chars == version.sentence.chars}

    starts = [at * room for at in range(len(groups))]
    members = {at: [at] for at in range(len(groups))}  # of each room
    for at, whole in (each for own in by_text.values() for each in own):
        for offset, chars in _parts(whole.sentence, by_text):
            for other, part in by_text[chars]:
                first, last = sorted((starts[at] // room, starts[other] // room))
                if first == last or files(at, whole) & files(other, part):
                    continue  # A file that has both shows that they are two.
                if _is_part(part.sentence, whole.sentence):
                    shift = starts[at] + offset - starts[other]
                    for each in members[starts[other] // room]:
                        starts[each] += shift
                    members[first] += members.pop(last)
                    shift = first * room - min(starts[each] for each in members[first])
                    for each in members[first]:
                        starts[each] += shift
    return starts


def _parts(whole: Sought, known: Container[str]) -> Iterator[tuple[int, str]]:
    """Yield the known texts that end a sentence or follow on from its start, with their offsets."""
    starts = [0]
    for end in accumulate(map(len, whole.spelling[:-1])):
        if whole.chars[end:] in known:
            yield end, whole.chars[end:]
        if found := [start for start in starts if whole.chars[start:end] in known]:
            yield from ((start, whole.chars[start:end]) for start in found)
            starts.append(end)


def _is_part(part: Sought, whole: Sought) -> bool:
    """Whether a sentence whose words stand in another file's longer one is that very text."""
    names = [_id_of(part), _id_of(whole)]
    if has_no_id := not all(names):
        names = [str(each.number or each.index + 1) for each in (part, whole)]
    is_near = _is_near(*names) or _is_near(*reversed(names))
    is_telling = not COUNTED_ID.fullmatch(names[0].encode())
    # A download's sentence, which the running text would otherwise lack.
    is_lacking = part.number is not None and whole.number is None
    if is_lacking and is_near and (is_telling or _is_long(part)):
        return True
    if not (is_near or has_no_id) or not (is_telling or _is_long(whole)):
        return False
    beside = ((step, searched_form(text)) for step, text in _neighbours(part) if step)
    return any(
        (part.chars + x if step > 0 else x + part.chars) in whole.chars for step, x in beside
    )


def _is_near(name: str, other: str) -> bool:
    """Whether an ID such as `story-s7` is close to another, such as `story-s6` or `story-s7-2`."""
    own = _LAST_NUMBER.fullmatch(name)
    if own and other.startswith(own[1]) and (number := re.match(r"\d+", other[len(own[1]) :])):
        return abs(int(own[2]) - int(number[0])) <= _MOST_JOINED
    return other.startswith(name)


def _id_of(sentence: Sought) -> str:
    """Return the ID, less what a review file has made up from the sentence's number."""
    return (sentence.sent_id or "").removesuffix(f"@{sentence.number}")


def _is_long(sentence: Sought) -> bool:
    return bool(sentence.words.stop - sentence.words.start >= MANY_WORDS)


def _neighbours(sentence: Sought) -> set[tuple[int, str]]:
    """Return the text of the sentence on each side. Two that are alone count as alike."""
    table, bounds = sentence.table, sentence.table.sentence_tokens
    return {
        (step, "".join(table.token_forms[bounds[at] : bounds[at + 1]].strings()))
        for step in (-1, 1)
        if 0 <= (at := sentence.index + step) < table.n_sentences
    } or {(0, "")}


def _placed(versions: Sequence[Version], start: int) -> list[Version]:
    """Put a sentence's versions at one place. A page's spelling is taken for the text's own."""
    text = max(versions, key=lambda version: version.is_download).sentence
    placed = []
    for version in versions:
        own = version.sentence
        if own.chars != text.chars and len(own.spelling) == len(text.spelling):
            own = replace(own, chars=text.chars, unmended=text.spelling)
        placed.append(replace(version, start=start, sentence=own))
    return placed
