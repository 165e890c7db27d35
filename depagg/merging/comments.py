"""The comments of the merged sentences, their IDs among them. docs/formats.md gives the rules."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.align.words import Alignment
from depagg.annotation.marks import is_comment_mark
from depagg.arrays import (
    Bools,
    Floats,
    Ints,
    combine,
    lookup,
    numbered,
    occurrence,
    run_starts,
    take_or,
)
from depagg.conll.column import Column
from depagg.conll.comments import comment_keys, comment_value
from depagg.conll.facts import ids_collide
from depagg.conll.spacing import spelt_texts
from depagg.conll.table import Table
from depagg.merging.misc import Ballot, heaviest, vote_keys

_MARKS = frozenset({"newdoc", "newpar"})  # a file that uses these votes against one by omitting it
# The vote only places these two. What they say is settled apart.
_PLACED_KEYS = ("sent_id", "text")
_PARALLEL_ID = re.compile(r"([^/]*/[^/]*)(?:/(?:alt([0-9]{1,9}))?(?:part([0-9]{1,9}))?)?")
# Comments that name the program or model that made a file are false of a merge.
_TOOLS = "udpipe|stanza|spacy|trankit|corenlp|nametag|morphodita|classla|supar|udify|machamp"
_MAKER_KEY = re.compile(
    r"(meta::)?(generator|model|parser|tagger|udpipe|spacy|trankit)(:.*)?"
    r"|(generated|parsed|tagged)[ _](by|with|using)\b.*"
    rf"|(model|parser|tagger|{_TOOLS})[ _.-](model\w*|version|name|package)\b.*"
    r"|(model|parser)[ _.-](id|path|file|licen[cs]e)",
    re.IGNORECASE,
)
# These may name a person, or a program that only transcribed the text, so the value decides.
_AGENT_KEY = re.compile(r"(tool|software|system|pipeline|annotator|\w+[ _](by|with))\b.*", re.I)
_TOOL = re.compile(_TOOLS, re.IGNORECASE)
# A parser's score of its own tree. One on which two files agree came with the text.
_SCORE_KEYS = ("score", "log_prob", "logprob")

Entry = tuple[str, str]  # a comment's key, and its whole line


def merge_comments(
    panel: Panel,
    segmentation: Segmentation,
    no_space_after: Bools,
    weights: Floats,
    id_lines: Sequence[str],
    without: Collection[str],
) -> tuple[Column, Ints]:
    """Return the merged comment lines, and the sentence of each.

    `id_lines` are from `sent_id_lines`. Keys in `without` are left out.
    """
    comments = panel.comments
    is_left_out = comments.with_key(*without) | _is_about_one_parser(panel)
    sentence = np.where(is_left_out, -1, _merged_sentences(panel, segmentation))
    if panel.has_given:
        return _given_comments(panel, segmentation, sentence, no_space_after, id_lines)

    layouts = _voted_layouts(panel, segmentation, sentence, weights)
    settled = {"sent_id": id_lines, "text": _text_lines(panel, segmentation, no_space_after)}
    lines = [
        settled[key][number] if key in settled else line
        for number, layout in enumerate(layouts)
        for key, line in layout
    ]
    if (is_parallel := comments.with_key("parallel_id")).any():
        ids = ParallelIds()
        offered = set(comments.line[is_parallel].strings())
        for line in offered:
            ids.note(line)
        lines = [ids.renumbered(line) if line in offered else line for line in lines]
    return Column.of(lines), np.repeat(np.arange(len(layouts)), list(map(len, layouts)))


def _is_about_one_parser(panel: Panel) -> Bools:
    """Mark the comments that name a file's maker, or give its score of its own tree."""
    comments = panel.comments
    is_maker = comments.key.array(_AGENT_KEY.fullmatch)
    is_maker[is_maker] = comments.line[is_maker].array(_TOOL.search)
    is_maker |= comments.key.array(_MAKER_KEY.fullmatch)
    if panel.n_voters > 1:
        scores = np.flatnonzero(comments.with_key(*_SCORE_KEYS) & (comments.file < panel.n_voters))
        said = combine(comments.start[scores], comments.line[scores].hashes)
        _, which, n_files = np.unique(said, return_inverse=True, return_counts=True)
        is_maker[scores] = n_files[which] == 1
    return is_maker


def _given_comments(
    panel: Panel,
    segmentation: Segmentation,
    sentence: Ints,
    no_space_after: Bools,
    id_lines: Sequence[str],
) -> tuple[Column, Ints]:
    """Return the given file's comments, with a new text and ID where a person moved its breaks."""
    comments, keys = panel.comments, panel.parses[-1].facts.comment_keys
    kept = (comments.file == panel.n_voters) & (sentence >= 0)
    kept[kept] = ~comments.line[kept].array(is_comment_mark)
    if (
        segmentation.n_sentences == panel.parses[-1].n_sentences
        and _has_same_end(panel, segmentation, sentence)[kept].all()
    ):
        return comments.line[kept], sentence[kept]
    kept &= _has_same_end(panel, segmentation, sentence) | ~comments.with_key("text")
    lines, numbers = comments.line[kept].strings(), sentence[kept].tolist()
    texts = spelt_texts(segmentation.token_forms, no_space_after, segmentation.sentence_tokens)
    for key, made in ("sent_id", id_lines), ("text", [f"# text = {text}" for text in texts]):
        having = set(sentence[kept & comments.with_key(key)].tolist())
        lacking = [at for at in range(len(made)) if key in keys and at not in having]
        lines += [made[at] for at in lacking]
        numbers += lacking
    order = np.argsort(numbers, kind="stable")
    return Column.of(lines)[order], np.array(numbers, dtype=np.int64)[order]


def dropped_comments(alignment: Alignment) -> int:
    """Count the comments on sentences that the merge does not have."""
    panel, comments = alignment.panel, alignment.panel.comments
    is_lost = _merged_sentences(panel, alignment.segmentation) < 0
    if panel.has_given:
        is_lost &= comments.file == panel.n_voters
    return int(np.sum(is_lost & ~comments.with_key(*_PLACED_KEYS, *_MARKS, "confidence")))


def with_ids_free(table: Table, taken: Collection[str]) -> Table:
    """Return the table with `7-1` for an ID `7` that a person has given to some sentence."""
    if not taken:
        return table

    def renamed(line: str) -> str:
        if (name := comment_value(line)) not in taken:
            return line
        name += "-1"
        while name in taken:
            name += "b"
        return f"# sent_id = {name}"

    comments = table.comments
    is_id = comment_keys(comments).is_in("sent_id")
    return replace(table, comments=comments.replaced(is_id, comments[is_id].map(renamed)))


def _starts(segmentation: Segmentation) -> Ints:
    """(S,) where each merged sentence starts in the reference."""
    return segmentation.start[segmentation.sentence_tokens[:-1]]


def _has_same_end(panel: Panel, segmentation: Segmentation, sentence: Ints) -> Bools:
    """Mark the comments whose own sentence ends where their merged `sentence`, if any, does."""
    ends = segmentation.end[segmentation.sentence_tokens[1:] - 1]
    same_end: Bools = take_or(ends, sentence, -1) == panel.comments.end
    return same_end & (sentence >= 0)


def _merged_sentences(panel: Panel, segmentation: Segmentation) -> Ints:
    """Return the merged sentence that starts where each comment's does, or -1.

    A parser's translation or transliteration must also end where its own sentence does.
    """
    comments = panel.comments
    sentence = lookup(_starts(segmentation), comments.start)
    if not panel.has_given:
        is_translation = comments.key.array(
            lambda key: key != "text" and key.startswith(("text", "translit"))
        )
        sentence[is_translation & ~_has_same_end(panel, segmentation, sentence)] = -1
    return sentence


def _voted_layouts(
    panel: Panel, segmentation: Segmentation, sentence: Ints, weights: Floats
) -> list[list[Entry]]:
    """Return each merged sentence's *layout*: its comments, with `sent_id` and `text` left empty.

    `sentence` is the merged one of each of the panel's comments, or -1.
    """
    comments, starts = panel.comments, _starts(segmentation)
    # (K, S) the file starts a sentence there too. A spare last column takes the misses, at -1.
    opens = np.zeros((panel.n_voters, len(starts) + 1), dtype=bool)
    for file, (parse, at) in enumerate(zip(panel.voters, panel.reference.placements, strict=True)):
        opens[file, lookup(starts, at.start[parse.sentence_tokens[:-1]])] = True
    opens = opens[:, :-1]

    # Most sentences have the same layouts as many others, and one vote serves them all.
    is_placed = comments.with_key(*_PLACED_KEYS)
    content = np.where(is_placed, comments.key.hashes, comments.line.hashes)
    kept, layout_hash = sentence >= 0, combine(*opens)
    np.add.at(layout_hash, sentence[kept], combine(comments.file, comments.position, content)[kept])
    examples, which = numbered(layout_hash)

    entries: defaultdict[tuple[int, int], list[Entry]] = defaultdict(list)
    needed = np.isin(sentence, examples)
    places = zip(sentence[needed].tolist(), comments.file[needed].tolist(), strict=True)
    keys, lines = comments.key[needed].strings(), comments.line[needed].strings()
    for place, key, line in zip(places, keys, lines, strict=True):
        entry = key, "" if key in _PLACED_KEYS else line
        if entry[1] or entry not in entries[place]:  # a second `sent_id` or `text` is dropped
            entries[place].append(entry)

    layouts = []
    for number in examples.tolist():
        offers = {file: entries[number, file] for file in np.flatnonzero(opens[:, number]).tolist()}
        layouts.append(_voted_layout(panel, offers, weights.tolist()))
    return [layouts[at] for at in which.tolist()]


def _voted_layout(
    panel: Panel, offers: dict[int, list[Entry]], weights: list[float]
) -> list[Entry]:
    """Merge the comments of the files that open a sentence at one place. `offers` is by file."""
    used_keys = [parse.facts.comment_keys for parse in panel.voters]
    ballots = [
        Ballot(weights[file], [key for key, _ in entries], used_keys[file] & _MARKS)
        for file, entries in offers.items()
    ]
    layout, entries = [], list(offers.values())
    for key, places in vote_keys(ballots):
        lines = [entries[ballot][place][1] for ballot, place in places.items()]
        layout.append((key, heaviest(lines, [ballots[ballot].weight for ballot in places])))
    # A file that has no sentence here would have given it an ID or a text.
    missed = {key for file, keys in enumerate(used_keys) if file not in offers for key in keys}
    return layout + [(x, "") for x in _PLACED_KEYS if x in missed and (x, "") not in layout]


def _text_lines(panel: Panel, segmentation: Segmentation, no_space_after: Bools) -> list[str]:
    """Return each sentence's `# text`: the files' own if they agree on it, else spelt anew.

    Their text may hold more than the tokens show: a double or a no-break space, say.
    """
    texts = spelt_texts(segmentation.token_forms, no_space_after, segmentation.sentence_tokens)
    written = panel.comments.line.vocabulary
    return [
        f"# text = {text}" if code < 0 else written.strings[code]
        for text, code in zip(texts, _agreed_text_codes(panel, segmentation).tolist(), strict=True)
    ]


def _agreed_text_codes(panel: Panel, segmentation: Segmentation) -> Ints:
    """(S,) the code of the `# text` line that every file has for a sentence.

    It is -1 if they differ, or if a person has cut one of the sentence's tokens.
    """
    comments = panel.comments
    comment_sentence = lookup(_starts(segmentation), comments.start)
    is_text = comments.with_key("text") & _has_same_end(panel, segmentation, comment_sentence)
    codes = np.full((panel.n_voters, segmentation.n_sentences), -1)
    codes[comments.file[is_text], comment_sentence[is_text]] = comments.line.codes[is_text]
    is_proposed = (segmentation.same_token >= 0).any(axis=0)
    is_as_parsed = np.logical_and.reduceat(is_proposed, segmentation.sentence_tokens[:-1])
    return np.where(is_as_parsed & (codes == codes[0]).all(axis=0), codes[0], -1)


def sent_id_scores(panel: Panel, segmentation: Segmentation) -> Floats:
    """(K,) how well each file's sentences with a sent_id match the merged ones; 0 without any."""
    comments, n_files = panel.comments, len(panel.parses)
    is_id = comments.with_key("sent_id")
    is_merged = lookup(_starts(segmentation), comments.start[is_id]) >= 0
    n_shared = np.bincount(comments.file[is_id], is_merged, minlength=n_files)
    n_own = np.bincount(comments.file[is_id], minlength=n_files)
    scores: Floats = 2 * n_shared / (n_own + max(segmentation.n_sentences, 1))
    return scores[: panel.n_voters]


def sent_id_lines(
    panel: Panel, segmentation: Segmentation, sent_id_fit: Floats, block_number: int
) -> list[str]:
    """Return each merged sentence's `# sent_id` line.

    Further pieces of sentence `7` are `7-2` and `7-3`. Any before the first ID go by the block.
    """
    comments, written = panel.comments, _written_ids(panel, sent_id_fit)
    # Each sentence goes by the last ID at or before its start. The first is for where none is.
    written_lines = ["", *comments.line[written].strings()]
    which = np.searchsorted(comments.start[written], _starts(segmentation), "right")
    piece = occurrence(which) + 1
    lines = [written_lines[at] for at in which.tolist()]
    unnamed = np.flatnonzero((piece > 1) | (which == 0)).tolist()
    if not unnamed:
        return lines
    ids = [f"part{block_number + 1}", *map(comment_value, written_lines[1:])]
    taken = set(ids[1:])
    for sentence in unnamed:
        made_up = f"{ids[which[sentence]]}-{piece[sentence]}"
        while made_up in taken:
            made_up += "b"
        lines[sentence] = f"# sent_id = {made_up}"
    return lines


def _id_givers(panel: Panel, sent_id_fit: Floats) -> list[int]:
    """Return the files whose IDs may be written: the best fit, then those that do not clash.

    Only facts of whole files count, so that every block has the same list.
    """
    if panel.has_given:
        return [panel.n_voters]
    facts = [parse.facts for parse in panel.voters]

    def merit(file: int) -> tuple[object, ...]:
        own = facts[file]  # its contents break a tie, so that the order of the files cannot
        return sent_id_fit[file], own.first_sent_ids, own.labels

    named = [file for file, each in enumerate(facts) if "sent_id" in each.comment_keys]
    givers: list[int] = []
    for file in sorted(named, key=merit, reverse=True):
        sample = facts[file].sent_id_sample
        if not any(ids_collide(facts[giver].sent_id_sample, sample) for giver in givers):
            givers.append(file)
    return givers


def _written_ids(panel: Panel, sent_id_fit: Floats) -> Ints:
    """Return the first giver's ID comments, and the others' for text that it lacks; in order."""
    comments = panel.comments
    is_id = comments.with_key("sent_id") & (comments.start >= 0)
    taken: Ints = np.zeros(0, dtype=np.int64)
    for file in _id_givers(panel, sent_id_fit):
        own = np.flatnonzero(is_id & (comments.file == file))
        own = own[run_starts(comments.start[own])]  # the first ID of each sentence
        if len(taken):
            # Keep those that start outside the taken sentence above. With none above, -1 finds
            # the last, which starts later.
            start = comments.start[own]
            above = taken[np.searchsorted(comments.start[taken], start, "right") - 1]
            end_above = np.maximum(comments.end[above], comments.start[above] + 1)
            own = own[(start < comments.start[above]) | (start >= end_above)]
        if len(taken) and len(own):
            used = set(map(comment_value, comments.line[taken].strings()))
            own = own[[comment_value(line) not in used for line in comments.line[own].strings()]]
        taken = np.append(taken, own)
        taken = taken[np.argsort(comments.start[taken], kind="stable")]
    return taken


class ParallelIds:
    """Numbers `altN` and `partN` without gaps, where only some of the `parallel_id`s are kept."""

    def __init__(self) -> None:
        # Keyed by a sentence and its alt, for parts; by a sentence and None, for alts.
        self._lowest: dict[tuple[str, int | None], int] = {}
        self._alts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._parts: defaultdict[tuple[str, int], int] = defaultdict(int)

    def note(self, line: str) -> None:
        """Take note of a comment line, kept or not, since numbering starts at the lowest."""
        sentence, alt, part = _parallel_id(line)
        for key, number in ((sentence, None), alt), ((sentence, alt), part):
            if number:
                self._lowest[key] = min(self._lowest.get(key, number), number)

    def renumbered(self, line: str) -> str:
        """Return the next kept line, which must have been noted, with its new numbers."""
        sentence, alt, _ = _parallel_id(line)
        suffix = ""
        if alt:
            place = self._alts[sentence].setdefault(alt, len(self._alts[sentence]))
            suffix += f"alt{self._lowest[sentence, None] + place}"
        if first_part := self._lowest.get((sentence, alt)):
            suffix += f"part{first_part + self._parts[sentence, alt]}"
            self._parts[sentence, alt] += 1
        return f"{sentence}/{suffix}" if suffix else line


def _parallel_id(line: str) -> tuple[str, int, int]:
    """Return the line up to its suffix, and its `alt` and `part` numbers, 0 where it has none."""
    found = _PARALLEL_ID.fullmatch(line)
    return (found[1], int(found[2] or 0), int(found[3] or 0)) if found else (line, 0, 0)
