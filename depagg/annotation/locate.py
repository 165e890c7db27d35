"""Give each annotated sentence one of the places that a search found, and make an `Annotation`."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from depagg.annotation.answers import Annotation, answers_in, implies_no_feats, is_edited, is_moved
from depagg.annotation.combine import Joint, settle, without_moved
from depagg.annotation.own import FileSentence, OwnLines
from depagg.annotation.read import OTHER_TEXT_HINT
from depagg.annotation.search import WHOLE_SENTENCE, Place, Searched, Sought, sought_sentences
from depagg.annotation.slips import (
    mended,
    mended_by_own_standard,
    name_lines,
    refuse_all,
    slip_warnings,
    wrong_roots,
)
from depagg.annotation.typos import PlacedFile, place_mended
from depagg.annotation.versions import File, Version, in_turns
from depagg.arrays import offsets
from depagg.conll.column import BLANK, DEPREL, TAG_COLUMNS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.errors import DepaggError, count

MANY_WORDS = 6  # So many are taken for the same phrase even inside a longer sentence.
# A shorter labelled sentence must be a whole sentence of the text: "Yes." is found inside many.
_DISTINCTIVE_CHARS = 24
# Of a file's characters. Two parts of one treebank share less than 1%.
_MOST_BY_CHANCE = 0.05
_FEWEST_LONG_MATCHES = 3
_NAMED_MISSING = 5  # in a file that seems to be of another text
_RESTORE_HINT = (
    "If you mended its spelling, give it the merged file's `# sent_id`, or keep a sentence next to "
    "it. Otherwise restore its words, or remove it."
)
_OTHER_BATCH_HINT = (
    "To learn from work on another text, give each parser a folder that holds its files for the "
    "old batches and the new, or use `depagg parse`, or pass the finished text as --treebank."
)

Places = Mapping[str, list[Place]]  # in order, by a sentence's `chars`


class _Placed(NamedTuple):
    start: int
    sentence: Sought
    is_echo: bool = False  # see `Annotation.is_echo`


def locate_corrections(
    tables: Sequence[Table], text: Searched
) -> tuple[Annotation | None, list[str]]:
    """Return the files' sentences, mended and combined, and warnings. Each must be in the text."""
    files, warnings = [], []
    faults = [fault for table in tables for fault in table.faults]
    for written in tables:
        has_labels = bool(text.conventions.labels)  # A text has none if it has no parser.
        table, slips = (
            mended(written, text.conventions) if has_labels else mended_by_own_standard(written)
        )
        files.append(_by_hints(sought_sentences(table), text.places))
        faults += wrong_roots(table, text.conventions, text.one_root)
        warnings += slip_warnings(slips)
    warnings += place_mended(files, text)
    refuse_all(faults + [fault for file in files for fault in _missing(file, text.places)])

    versions: list[Version] = []
    for (file, turn), placed in zip(in_turns(tables), files, strict=True):
        own, on_repeats = _place_file(placed, text.places, echoing=True)
        versions += [Version(x.start, x.sentence, file, turn, x.is_echo) for x in own]
        warnings += on_repeats
    places = chain(*text.places.values(), *(file.chosen.values() for file in files))
    merged_ids = {place.start: place.sent_id for place in places}
    joints, on_clashes = settle(versions, text.one_root, merged_ids)
    return annotation_of(joints, merged_ids), warnings + on_clashes


def of_other_text(text: Searched) -> tuple[Table | None, list[str]]:
    """Return the sought sentences that a text lacks, once however many files have them.

    A file that has only a few of those gets a warning, since a person may have mangled them.
    """
    files = [_by_hints(sought_sentences(table), text.places) for table in text.tables]
    place_mended(files, text)
    parts, warnings, taken = [], [], set[tuple[str, str | None, int]]()
    for table, (sentences, chosen) in zip(text.tables, files, strict=True):
        missing = [x for x in sentences if x.index not in chosen and not text.places[x.chars]]
        if not missing:
            continue
        if 2 * len(missing) <= len(sentences):
            lines = name_lines([sentence.line for sentence in missing])
            remark = "not in the text, so only learnt from"
            warnings.append(f"{table.name}: {count(len(missing), 'sentence')} {remark}, on {lines}")
        own, seen = [], Counter[tuple[str, str | None]]()
        for sentence in sentences:
            # "Yes." would otherwise be found inside some sentence of this text, and cut it up.
            is_whole = any(x.fit == WHOLE_SENTENCE for x in text.places[sentence.chars])
            is_by_chance = len(sentence.chars) < _DISTINCTIVE_CHARS and not is_whole
            is_missing = sentence.index not in chosen and not text.places[sentence.chars]
            seen[key := (sentence.chars, sentence.sent_id)] += 1
            if (is_missing or is_by_chance) and (*key, seen[key]) not in taken:
                taken.add((*key, seen[key]))
                own.append(sentence.index)
        parts += [table.take(np.array(own))] if own else []
    return Table.chain(parts) if parts else None, warnings


def locate_labelled(sentences: Sequence[Sought], places: Places) -> Annotation | None:
    """Return those labelled sentences that are in the text. Of two that overlap, the longer."""
    placed, _ = _place_file(_by_hints(list(sentences), places), places, echoing=False)
    placed.sort(key=lambda each: len(each.sentence.chars))  # The later turn wins.
    file = File(sentences[0].table)
    versions = [Version(x.start, x.sentence, file, turn) for turn, x in enumerate(placed)]
    return annotation_of(settle(versions, one_root=False)[0], merged_ids={})


class LabelledMatch(NamedTuple):
    sure: Annotation | None  # the sentences with arcs that are surely of this text
    teaching: Table | None  # those to learn from
    warnings: list[str]


def match_labelled(text: Searched) -> LabelledMatch:
    """Tell which labelled sentences are of this text, and which it has only by chance."""
    [table] = text.tables
    with_arcs = set(table.word_sentence[table.head != NO_HEAD].tolist())
    sought = [sentence for sentence in sought_sentences(table) if sentence.index in with_arcs]
    places = {
        chars: [p for p in own if p.fit == WHOLE_SENTENCE or len(chars) >= _DISTINCTIVE_CHARS]
        for chars, own in text.places.items()
    }
    matched = [sentence for sentence in sought if places[sentence.chars]]
    if not matched:
        cause = "none of these sentences is in the inputs' text"
        raise DepaggError(cause, OTHER_TEXT_HINT, table.name)
    used = _without_chance_matches(matched, sought)
    is_other_text, warnings = 2 * len(used) < len(sought), []
    if n_lost := len(sought) - len(matched):
        remark = f"{count(n_lost, 'labelled sentence')} of {len(sought):,} not found"
        remark += " in the inputs' text"
        if by_chance := len(matched) - len(used):
            remark += f", and {by_chance:,} more left out as chance matches"
        if is_other_text:
            remark += "; to learn from annotation of another text, give it as --treebank"
        warnings.append(f"{table.name}: {remark}")
    if not used:
        return LabelledMatch(None, None, warnings)
    if is_other_text:
        # The search for what to learn from would find the rest's short ones inside other sentences.
        table = table.take(np.array([sentence.index for sentence in used]))
    return LabelledMatch(locate_labelled(used, places), table, warnings)


def _without_chance_matches(matched: list[Sought], sought: list[Sought]) -> list[Sought]:
    """Return the matches, less those that two unrelated texts would share.

    Such matches are few, and much shorter than the usual sentence: "Thanks." or a date.
    """
    lengths = [len(sentence.chars) for sentence in sought]
    if sum(len(sentence.chars) for sentence in matched) >= _MOST_BY_CHANCE * sum(lengths):
        return matched
    usual = median(lengths)
    long = [sentence for sentence in matched if len(sentence.chars) >= usual]
    if len(long) < _FEWEST_LONG_MATCHES:
        return []
    # Half of a true part of the file would be long.
    return matched if 3 * len(long) >= len(matched) else long


def _missing(file: PlacedFile, places: Places) -> Iterator[DepaggError]:
    """Yield an error for each sentence that is nowhere in the text, or one if most are not."""
    sentences, chosen = file
    missing = [x for at, x in enumerate(sentences) if at not in chosen and not places[x.chars]]
    is_other_text = 2 * len(missing) > len(sentences) and len(missing) > _NAMED_MISSING
    hint = f"{_RESTORE_HINT}\n  {_OTHER_BATCH_HINT}"
    for sentence in missing[:1] if is_other_text else missing:
        cause = f"this sentence is not in the merged text: {sentence.excerpt}"
        if is_other_text:
            cause += f", nor are {len(missing) - 1:,} more of the {len(sentences):,} here"
            hint = _OTHER_BATCH_HINT
        yield DepaggError(cause, hint, sentence.file, sentence.line)


class Repeats:
    """The places of one text, indexed, since it may be repeated thousands of times."""

    def __init__(self, places: list[Place]) -> None:
        self._places = places
        self._by_id: defaultdict[str | None, list[Place]] = defaultdict(list)
        self._by_number: defaultdict[int | None, list[Place]] = defaultdict(list)
        for place in places:
            self._by_number[place.number].append(place)
            # An ID says little of a few words in the middle of its sentence.
            if place.sent_id and 2 * place.fit > WHOLE_SENTENCE:
                self._by_id[place.sent_id].append(place)

    def left_by_hints(self, sentence: Sought) -> list[Place]:
        """Return the places with the sentence's ID, else those with its number, else all."""
        if named := self._by_id.get(sentence.sent_id):
            best_fit = max(place.fit for place in named)
            named = [place for place in named if place.fit == best_fit]
            return [place for place in named if place.number == sentence.number] or named
        return self._by_number.get(sentence.number, self._places)


def _place_file(file: PlacedFile, places: Places, echoing: bool) -> tuple[list[_Placed], list[str]]:
    """Place the rest of a file's sentences; return them in its order, with warnings.

    A repeated sentence that nothing else places goes to the best free place, or if `echoing`, to
    all the text's repeats.
    """
    sentences, chosen = file
    placed = [_Placed(place.start, sentences[at]) for at, place in chosen.items()]
    unplaced: defaultdict[str, list[Sought]] = defaultdict(list)
    for at, sentence in enumerate(sentences):
        if at not in chosen and places[sentence.chars]:
            unplaced[sentence.chars].append(sentence)
    taken, warnings = sorted(chosen.values()), []
    # The longest go first, and so take their places from the shorter ones inside them.
    for chars in sorted(unplaced, key=len, reverse=True):
        own, remarks = _place_copies(unplaced[chars], places[chars], taken, echoing)
        placed += own
        warnings += remarks
    return sorted(placed, key=lambda each: each.sentence.index), warnings


def _by_hints(sentences: list[Sought], places: Places) -> PlacedFile:
    """Place each sentence that has only one place, or whose ID, number or neighbours pick one."""
    repeats = {chars: Repeats(places[chars]) for chars in {each.chars for each in sentences}}
    chosen = {}
    for at, sentence in enumerate(sentences):
        left = repeats[sentence.chars].left_by_hints(sentence)
        if len(left) == 1:
            chosen[at] = left[0]
        elif left and sentence.number is not None:
            chosen[at] = _nearest(left, sentence.number)
    _add_neighbours(chosen, sentences, places)
    return PlacedFile(sentences, chosen)


def _nearest(places: Sequence[Place], number: int) -> Place:
    """Return the best-fitting place nearest to a number, which moved breaks may have shifted."""
    return min(places, key=lambda place: (-place.fit, abs(place.number - number)))


def _add_neighbours(chosen: dict[int, Place], sentences: Sequence[Sought], places: Places) -> None:
    """Add to `chosen` each sentence that adjoins a placed one both in its file and in the text."""
    for step in 1, -1:
        for at in range(len(sentences))[::step]:
            if at not in chosen and (neighbour := chosen.get(at - step)):
                own, size = places[sentences[at].chars], len(sentences[at].chars)
                start = neighbour.end if step == 1 else neighbour.start - size
                found = bisect_left(own, start, key=lambda place: place.start)
                if found < len(own) and own[found].start == start:
                    chosen[at] = own[found]


def _place_copies(
    copies: Sequence[Sought], places: Sequence[Place], taken: list[Place], echoing: bool
) -> tuple[list[_Placed], list[str]]:
    """Put a file's copies of one text on its best free places, in order, and add these to `taken`.

    Also returns a warning if the text has more such places than the file has copies.
    """
    free = [place for place in places if not _overlaps(taken, place)] or places
    best_first = sorted(free, key=lambda place: -place.fit)
    n_best = sum(place.fit == best_first[0].fit for place in free)
    is_ambiguous = n_best > len(copies)
    everywhere = echoing and is_ambiguous and _is_one_answer(copies, best_first[0].fit)
    n_wanted = n_best if everywhere else len(copies)
    own: list[Place] = []
    for place in best_first:
        if len(own) < n_wanted and not _overlaps(taken, place):
            own.append(place)
            insort(taken, place)
    own = sorted(own) or best_first[:1]
    # Copies that are left over share the last place, and places that are left over get echoes.
    placed = [_Placed(own[min(n, len(own) - 1)].start, copy) for n, copy in enumerate(copies)]
    placed += [_Placed(place.start, copies[0], is_echo=True) for place in own[len(copies) :]]
    if not is_ambiguous:
        return placed, []
    fate = "each is" if everywhere else f"that in sentence {own[0].number} is"
    return placed, [
        f"{copies[0].file}:{copies[0].line}: the text has this sentence {n_best:,} times, and "
        f"{fate} corrected; the merged file's `# sent_id` would pick one"
    ]


def _overlaps(taken: Sequence[Place], place: Place) -> bool:
    """Whether a place overlaps one of those `taken`, which are sorted."""
    before = bisect_left(taken, place.end, key=lambda each: each.start)
    return before > 0 and taken[before - 1].end > place.start


def _is_one_answer(copies: Sequence[Sought], fit: int) -> bool:
    """Whether the copies agree, and the text repeats the sentence, not just a few of its words."""
    arcs = [[word.arc for word in answers_in(copy.table, copy.index)] for copy in copies]
    agree = all(own == arcs[0] for own in arcs) and all(c.shape == copies[0].shape for c in copies)
    return agree and (fit == WHOLE_SENTENCE or len(arcs[0]) >= MANY_WORDS)


def annotation_of(joints: Sequence[Joint], merged_ids: Mapping[int, str]) -> Annotation | None:
    """Gather settled sentences from their tables. Arcs that the page moved are opened.

    `merged_ids` are the IDs of the text's sentences, by where an annotated one starts in them.
    """
    if not joints:
        return None
    placed = [joint.main for joint in joints]
    tables = list(dict.fromkeys(each.sentence.table for each in placed))
    bounds = offsets(np.array([x.n_sentences for x in tables]))
    first_sentence = dict(zip(tables, bounds[:-1], strict=True))
    numbers = [first_sentence[each.sentence.table] + each.sentence.index for each in placed]
    table = Table.chain(tables).take(np.array(numbers))
    moved = is_moved(table)
    table.head[moved] = NO_HEAD
    table.columns[DEPREL][moved] = BLANK
    # A file's name may hold a line break, and a cell may not.
    files = Column.of(each.sentence.file.replace("\n", "\\n") for each in placed)
    implied = {each: implies_no_feats(each) for each in tables}
    versions = [
        [
            FileSentence(
                x.sentence.table, x.sentence.index, x.is_download, bool(x.sentence.unmended)
            )
            for x in joint.versions
        ]
        for joint in joints
    ]
    annotation = Annotation(
        table,
        own=OwnLines.of(versions, [merged_ids.get(each.start, "") for each in placed]),
        spelling=Column.of(token for each in placed for token in each.sentence.spelling),
        start=np.array([each.start for each in placed]),
        is_echo=np.array([all(each.is_echo for each in joint.versions) for joint in joints]),
        sentence_file=files,
        file=files[table.word_sentence],
        line=table.word_line,
        edited={column: is_edited(table, column) for column in TAG_COLUMNS},
        no_feats=np.concatenate([implied[x.sentence.table][x.sentence.words] for x in placed]),
    )
    if combined := {at: joint for at, joint in enumerate(joints) if joint.answers}:
        _write_answers(annotation, combined)
    return annotation


def _write_answers(annotation: Annotation, sentences: Mapping[int, Joint]) -> None:
    """Put answers in place of the cells of these sentences, which are in order."""
    table = annotation.table
    words = np.flatnonzero(np.isin(table.word_sentence, list(sentences)))
    answers = [answer for own in sentences.values() for answer in without_moved(own.answers)]
    annotation.no_feats[words] = [
        at in own.no_feats for own in sentences.values() for at in range(len(own.answers))
    ]
    firsts = table.sentences[table.word_sentence[words]].tolist()
    table.head[words] = [
        NO_HEAD if answer.head is None else ROOT if answer.head == 0 else first + answer.head - 1
        for answer, first in zip(answers, firsts, strict=True)
    ]
    table.columns[DEPREL][words] = Column.of(answer.deprel or BLANK for answer in answers)
    for at, column in enumerate(TAG_COLUMNS):
        table.columns[column][words] = Column.of(answer.tags[at] for answer in answers)
        annotation.edited[column][words] = [column in answer.edited for answer in answers]
    annotation.file[words] = Column.of(answer.file for answer in answers)
    annotation.line[words] = [answer.line for answer in answers]
