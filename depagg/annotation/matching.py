"""Tell which sentences of people's files are the same text, with no merged text to find them in.

`locate.py` places each version in the merged text. Here the versions get made-up places, at which
they overlap just where they would there. `combine.settle` then treats both alike.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise, permutations, product
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from depagg.align.arrangement import natural_key
from depagg.annotation.locate import MANY_WORDS
from depagg.annotation.own import is_copied_id
from depagg.annotation.search import Sought
from depagg.annotation.typos import MOST_CHANGED
from depagg.annotation.versions import File, Version
from depagg.errors import count, first_few
from depagg.ud.tidy import COUNTED_ID

Group = list[Version]  # of one sentence, from different files

_LAST_NUMBER = re.compile(r"(.*?)(\d+)\D*")
_MOST_SHIFTED = 3  # how far an ID's number may have moved
# A part is looked for in the sentences that share its rarest words, or pairs of words. One typo
# spoils three of these clues.
_CLUES, _COMMONEST_CLUE = 5, 200

# How surely two versions are one sentence: not, by their words alone, or by their places too.
_APART, _BY_WORDS, _BY_NUMBER, _BY_PLACE = range(4)


class _Overlap(NamedTuple):
    whole: Version
    part: Version
    offset: int  # from the start of the whole to that of the part, in characters


def placed(versions: Sequence[Version]) -> tuple[list[Group], list[str]]:
    """Return each sentence's versions with their starts, and warnings. Files are given in order."""
    groups, warnings = _grouped(versions)
    files = _Files(_with_insertions(groups))
    overlaps, doubtful = files.overlaps()
    if doubtful:
        warnings.append(
            f"another file has the words of {count(len(doubtful), 'sentence')} with other breaks "
            f"and IDs, so both count; if they are one, give them one ID: {_places(doubtful)}"
        )
    return files.laid_out(overlaps), warnings


# The same sentence.


def _grouped(versions: Sequence[Version]) -> tuple[list[Group], list[str]]:
    """Gather the versions of each sentence, and return warnings. A file's own repeats differ."""

    def place_in_text(version: Version) -> tuple[object, ...]:
        number, name = version.sentence.number, _id_of(version.sentence)
        return () if number is None else (natural_key(name), number)

    groups: list[Group] = []
    by_text, by_id = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    twice, once = [], []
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
            first = groups[at][0].sentence
            is_numbered = first.number or sentence.number
            if not (name and _id_of(first)) and (fits[at] == _BY_WORDS or not is_numbered):
                once.append(f"{version.place} (as {groups[at][0].place})")
            groups[at].append(version)
        else:
            if _is_long(sentence) and fits.keys() & by_text[sentence.chars]:
                twice.append(version)
            at = len(groups)
            groups.append([version])
        for listed in [by_text[sentence.chars]] + [by_id[name]] * bool(name):
            listed += [at] * (at not in listed)
    warnings = []
    if twice:
        warnings.append(
            f"another file has the words of {count(len(twice), 'sentence')} under another "
            f"`# sent_id`, so both count; if they are one, give them one ID: {_places(twice)}"
        )
    if once:
        warnings.append(
            f"left out {count(len(once), 'sentence')} whose words another file has too, since no "
            f"`# sent_id` shows a true repeat; to keep both, give each an ID: {first_few(once)}"
        )
    return groups, warnings


def _fit(one: Sought, other: Sought) -> int:
    name, other_name = _id_of(one), _id_of(other)
    if one.chars != other.chars:
        is_respelt = _is_edit(one, other) and _has_same_tokens(one, other)
        return _BY_WORDS if is_respelt else _APART
    if name and other_name:
        is_copied = is_copied_id(name, other_name) or is_copied_id(other_name, name)
        return _BY_PLACE if name == other_name else _BY_NUMBER if is_copied else _APART
    if one.number is None and other.number is None:
        if _neighbours(one) & _neighbours(other):
            return _BY_PLACE
        return _BY_WORDS if _is_long(one) else _APART
    if (one.number or one.index + 1) == (other.number or other.index + 1):
        return _BY_PLACE
    return _BY_WORDS if _is_long(one) or None in (one.number, other.number) else _APART


def _is_edit(one: Sought, other: Sought) -> bool:
    """Whether two sentences have one ID, and differ only by mended spellings or a moved end."""
    # Every batch may count from 1, and begin with a heading such as "Chapter 2".
    is_named = _id_of(one) == _id_of(other) and (_is_telling(_id_of(one)) or _is_long(one, other))
    is_recut = one.chars.startswith(other.chars) or other.chars.startswith(one.chars)
    return is_named and (
        is_recut or OSA.normalized_distance(one.chars, other.chars) <= MOST_CHANGED
    )


def _has_same_tokens(one: Sought, other: Sought) -> bool:
    """Whether the tokens go together one by one, however they are spelt."""
    changes = SequenceMatcher(None, one.spelling, other.spelling, False).get_opcodes()
    return all(stop == high for _, _, stop, _, high in changes)


def _neighbours(sentence: Sought) -> set[tuple[int, str]]:
    """Return the text of the sentence on each side. Two that are alone count as alike."""
    table, bounds = sentence.table, sentence.table.sentence_tokens
    return {
        (step, "".join(table.token_forms[bounds[at] : bounds[at + 1]].strings()))
        for step in (-1, 1)
        if 0 <= (at := sentence.index + step) < table.n_sentences
    } or {(0, "")}


def _with_insertions(groups: Sequence[Group]) -> list[Group]:
    """Move the sentences that a file inserts among those of earlier files to their places."""
    by_file = defaultdict[File, dict[int, int]](dict)
    for at, group in enumerate(groups):
        for version in (each for each in group if each.sentence.number is None):
            by_file[version.file][version.sentence.index] = at
    order = list(range(len(groups)))
    for file, own in by_file.items():
        is_new = {at: groups[at][0].file is file for _, at in sorted(own.items())}
        runs = [list(run) for _, run in groupby(is_new, is_new.get)]
        for run, (known, *_) in pairwise(runs):
            # A new batch may end with a sentence that is copied from the middle of an old one.
            is_among = run is not runs[0] or groups[known][0].sentence.index == 0
            if is_new[run[0]] and is_among:
                moved = set(run)
                order = [at for at in order if at not in moved]
                order[order.index(known) : order.index(known)] = run
    return [groups[at] for at in order]


# The same text, with other breaks.


class _Files:
    """The files' running texts, and which of their sentences are the same."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups = groups
        self._group_of = {version: at for at, group in enumerate(groups) for version in group}
        self._at = {(each.file, each.sentence.index): each for each in self._group_of}
        self._files = [{version.file for version in group} for group in groups]
        self._may_be_repeats = set[Version]()

    def overlaps(self) -> tuple[list[_Overlap], list[Version]]:
        """Return what one file joins and another has apart, and the wholes where that is unsure."""
        by_text, by_id = defaultdict[str, Group](list), defaultdict[str, Group](list)
        for version in self._group_of:
            by_text[version.sentence.chars].append(version)
            by_id[_id_of(version.sentence)].append(version)
        overlaps, doubtful = [], []
        for long, short in _likely_wholes([own[0].sentence for own in by_text.values()]):
            pairs = self._pairs(by_text[long.chars], by_text[short.chars])
            if pairs and (offset := _offset_in(long, short.chars)) is not None:
                for whole, part in pairs:
                    found = _Overlap(whole, part, offset)
                    if not (run := self._run(found)):
                        if self._is_lacking(whole, part):
                            overlaps.append(found)
                            is_sure = _is_long(short) and short.chars in long.chars
                            if not is_sure and _id_of(part.sentence) != _id_of(whole.sentence):
                                self._may_be_repeats.add(part)
                    elif self._is_recut(whole, part):
                        overlaps += run
                    elif _is_long(whole.sentence):
                        doubtful.append(whole)
        for own in (own for name, own in by_id.items() if name):
            pairs = self._pairs(own, own)
            overlaps += [_Overlap(a, b, 0) for a, b in pairs if _is_edit(a.sentence, b.sentence)]
        settled = {each.whole for each in overlaps}
        return overlaps, [whole for whole in dict.fromkeys(doubtful) if whole not in settled]

    def _pairs(self, wholes: Group, parts: Group) -> list[tuple[Version, Version]]:
        return [pair for pair in product(wholes, parts) if self._may_overlap(*pair)]

    def _may_overlap(self, one: Version, other: Version) -> bool:
        """Whether no file has both sentences, which would show that they do not overlap."""
        return self._files[self._group_of[one]].isdisjoint(self._files[self._group_of[other]])

    def _beside(self, version: Version, step: int) -> Version | None:
        return self._at.get((version.file, version.sentence.index + step))

    def _around(self, version: Version) -> list[Version]:
        return [each for step in (-1, 1) if (each := self._beside(version, step))]

    def _run(self, found: _Overlap) -> list[_Overlap]:
        """Return a part with those of its file's sentences that spell the rest of the whole.

        Return nothing if they do not.
        """
        whole, size = found.whole, len(found.whole.sentence.chars)
        before, after = (self._beside(whole, step) for step in (-1, 1))
        text = "".join(each.sentence.chars for each in (before, whole, after) if each)
        origin = len(before.sentence.chars) if before else 0
        run = [found]
        for step in -1, 1:
            _, part, offset = found
            while (other := self._beside(part, step)) and self._may_overlap(whole, other):
                chars = other.sentence.chars
                offset += len(part.sentence.chars) if step > 0 else -len(chars)
                if not (-len(chars) < offset < size and _stands_at(chars, text, origin + offset)):
                    break
                run.append(_Overlap(whole, part := other, offset))
        run.sort(key=lambda each: each.offset)
        spelt = "".join(each.part.sentence.chars for each in run)[max(-run[0].offset, 0) :]
        return run if len(run) > 1 and _is_like(whole.sentence.chars, spelt[:size]) else []

    def _is_recut(self, whole: Version, part: Version) -> bool:
        """Whether a run of parts is that very text, and no repeat of it."""
        if any(part.file in self._files[self._group_of[each]] for each in self._around(whole)):
            return True
        names = _names(whole.sentence, part.sentence)
        return _distance(*names) is not None and (_is_telling(names[1]) or _is_long(whole.sentence))

    def _is_lacking(self, whole: Version, part: Version) -> bool:
        """Whether a part stands where the whole's file lacks that sentence.

        A download or a review file lacks many, so there the whole must also have been recut.
        """
        long, short = whole.sentence, part.sentence
        names = _names(long, short)
        may_be_joined = short.number is not None if long.number is None else whole.history.is_recut
        if not may_be_joined or (apart := _distance(*names)) is None:
            return False
        low, high = sorted(map(natural_key, names))
        is_in_gap = not any(
            low < natural_key(_id_of(x.sentence)) < high for x in self._around(whole)
        )
        most_joined = len(long.spelling) - len(short.spelling) if is_in_gap else 0
        is_near = apart <= max(most_joined, _MOST_SHIFTED)
        return is_near and (_is_telling(names[1]) or _is_long(short))

    def laid_out(self, overlaps: Sequence[_Overlap]) -> list[Group]:
        """Give each group a start, so that only those overlap which these connect."""
        starts = [0] * len(self._groups)
        connected = [[at] for at in range(len(self._groups))]
        for whole, part, offset in overlaps:
            staying, moving = self._group_of[whole], self._group_of[part]
            if connected[staying] is not connected[moving]:
                shift = starts[staying] + offset - starts[moving]
                for at in connected[moving]:
                    starts[at] += shift
                    connected[staying].append(at)
                    connected[at] = connected[staying]
        groups, end = list[Group](), 0
        for members in {id(each): each for each in connected}.values():
            members.sort(key=starts.__getitem__)
            shift, ends = end - starts[members[0]], dict[File, int]()
            for at in members:
                # A typo shifts the offsets, but must not make a file's own sentences overlap.
                start = max(starts[at] + shift, *(ends.get(file, 0) for file in self._files[at]))
                groups.append(_placed_at(self._groups[at], start, self._may_be_repeats))
                ends |= {version.file: version.end for version in groups[-1]}
            end = max(ends.values())
        return groups


def _likely_wholes(sentences: Sequence[Sought]) -> Iterator[tuple[Sought, Sought]]:
    """Yield each sentence after any longer one that has some of its rarest words."""
    holders = defaultdict[str, list[int]](list)
    spellings = [sentence.spelling for sentence in sentences]
    clues = [dict.fromkeys([*own, *map("".join, pairwise(own))]) for own in spellings]
    for at, own in enumerate(clues):
        for clue in own:
            holders[clue].append(at)
    for at, own in enumerate(clues):
        shared = [holders[clue] for clue in own if 1 < len(holders[clue]) <= _COMMONEST_CLUE]
        for other in sorted(set[int]().union(*sorted(shared, key=len)[:_CLUES])):
            if len(spellings[other]) > len(spellings[at]):
                yield sentences[other], sentences[at]


def _offset_in(whole: Sought, chars: str) -> int | None:
    """Return the start of the tokens that spell these characters, perhaps with a typo."""
    found = fuzz.partial_ratio_alignment(chars, whole.chars, score_cutoff=100 * (1 - MOST_CHANGED))
    if found is None:
        return None
    edges = [0, *accumulate(map(len, whole.spelling))]
    start = min(edges, key=lambda edge: abs(edge - found.dest_start))
    end = min(edges, key=lambda edge: abs(edge - found.dest_end))
    return start if _is_like(chars, whole.chars[start:end]) else None


def _stands_at(chars: str, text: str, start: int) -> bool:
    """Whether a text has these characters there. A typo may have moved either end."""
    ends = ((start + a, start + len(chars) + b) for a, b in product((0, -1, 1), repeat=2))
    return any(_is_like(chars, text[max(low, 0) : max(high, 0)]) for low, high in ends)


def _is_like(chars: str, other: str) -> bool:
    """Whether only typos differ. No ID vouches for these two, so few characters may."""
    return OSA.distance(chars, other) <= min((len(chars) + 1) // 3, 3 + len(chars) // 10)


def _placed_at(group: Group, start: int, may_be_repeats: set[Version]) -> Group:
    """Put a sentence's versions at one place. A page's spelling is taken for the text's own."""
    text = max(group, key=lambda version: version.is_download).sentence
    versions = []
    for version in group:
        own = version.sentence
        if own.chars != text.chars and len(own.spelling) == len(text.spelling):
            own = replace(own, chars=text.chars, unmended=text.spelling)
        is_unsure = version in may_be_repeats
        versions.append(replace(version, start=start, sentence=own, may_be_repeat=is_unsure))
    return versions


# IDs and sizes.


def _id_of(sentence: Sought) -> str:
    """Return the ID, less what a review file has made up from the sentence's number."""
    return (sentence.sent_id or "").removesuffix(f"@{sentence.number}")


def _names(*sentences: Sought) -> list[str]:
    """Return the IDs, or the sentences' numbers if one has none."""
    ids = list(map(_id_of, sentences))
    return ids if all(ids) else [str(each.number or each.index + 1) for each in sentences]


def _is_telling(name: str) -> bool:
    """Whether an ID is more than a number, which every batch may have."""
    return not COUNTED_ID.fullmatch(name.encode())


def _distance(*names: str) -> int | None:
    """Return how far `story-s7` is from an ID such as `story-s9-2`; None for another document's."""
    for name, other in permutations(names):
        own = _LAST_NUMBER.fullmatch(name)
        if own and other.startswith(own[1]) and (number := re.match(r"\d+", other[len(own[1]) :])):
            return abs(int(own[2]) - int(number[0]))
        if other.startswith(name):
            return 0
    return None


def _is_long(*sentences: Sought) -> bool:
    return any(each.words.stop - each.words.start >= MANY_WORDS for each in sentences)


def _places(versions: Sequence[Version]) -> str:
    return first_few([version.place for version in versions])
