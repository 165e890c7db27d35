"""Choose the words of a merged block that a person is asked about, and describe their sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from depagg.align.text import normal_form
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Hashes, Ints, combine, occurrence, offsets, sums
from depagg.conll.column import BLANK, DEPREL, FORM, UPOS
from depagg.conll.spacing import texts_of
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.conll.write import sentence_texts
from depagg.merging.assemble import sent_ids_of, sentence_confidence
from depagg.merging.labels import NO_LABEL
from depagg.merging.pipeline import Merged
from depagg.options import Options
from depagg.report.doubts import candidate_chances, candidate_heads, relation_spellings
from depagg.report.review import (
    TIERS,
    Candidate,
    Checked,
    Cutoffs,
    Remark,
    RemarkKind,
    ReviewSentence,
    ReviewWord,
)
from depagg.ud.labels import base_relation
from depagg.ud.schemes import FOREIGN

# In sampling sentences. A treebank needs its easy ones too, so none is left without a chance.
_LEAST_WEIGHT = 1e-3
# A sentence that lacks only the confirming of its tags outweighs any other, whatever the draws.
_GREATEST_WEIGHT = 2.0**32
_DECIMALS = 6
# By whether a word's head is given, and whether its label is.
_CHECKED: dict[tuple[bool, bool], Checked] = {
    (False, False): "",
    (True, False): "head",
    (False, True): "deprel",
    (True, True): "both",
}


def _priorities(merged: Merged, options: Options) -> Floats:
    """(N,) return the words' priorities: the highest are asked, and a word at 0 never is.

    The least confident words crowd into tables and wrongly split sentences, and teach little of
    the rest of the text. So the top N are a weighted sample (priority sampling), which leans to
    doubtful words in sentences that are otherwise sound.
    """
    votes, confidence, sentence = merged.arcs.votes, merged.confidence, merged.arcs.word_sentence
    is_rival = np.arange(votes.n_candidates) != merged.decoded.candidate[votes.item]
    has_rival = sums(votes.item, is_rival, votes.n_items) > 0
    is_doubtful = 100 * confidence < np.where(has_rival, TIERS["sure"], TIERS["unsure"])
    weight = ((1 - confidence) * sentence_confidence(merged)[sentence]) ** 2
    draws = _random_draws(merged)
    priority: Floats = is_doubtful * weight / draws
    if options.review_by == "sentence":
        priority = _by_sentence(merged, priority, draws)
    priority[~_in_part(merged, options)[sentence]] = 0
    return priority


def _in_part(merged: Merged, options: Options) -> Bools:
    """(S,) mark this annotator's sentences.

    A sentence's words decide, so it stays with one annotator from one merge to the next.
    """
    part, n_parts = options.share
    number = (_text_hashes(merged) >> np.uint64(32)).astype(np.int64)
    is_own: Bools = number % n_parts == part - 1
    return is_own


def _by_sentence(merged: Merged, priority: Floats, draws: Floats) -> Floats:
    """Return priorities by which the top N words are in N sentences, a weighted sample.

    The least confident unchecked word of each unfinished sentence stands for it, with a priority
    over 1. Its other doubtful words stay below 1. A finished one has its arcs and tags checked.
    """
    starts, confidence = merged.arcs.sentences[:-1], sentence_confidence(merged)
    has_arc = merged.checked_head & merged.checked_label
    is_checked = has_arc & (_checked_tags(merged) | merged.columns[UPOS].blank)
    # Within each sentence, the unchecked words come first, and of them the least confident.
    ranked = np.lexsort((merged.confidence, is_checked, merged.arcs.word_sentence))
    leader = ranked[starts]
    weight = np.maximum(((1 - confidence) * confidence) ** 2, _LEAST_WEIGHT)
    weight[np.logical_and.reduceat(has_arc, starts)] = _GREATEST_WEIGHT
    priority = priority / (1 + priority)
    priority[leader] = np.where(is_checked[leader], 0, 1 + weight / draws[starts])
    return priority


def _checked_tags(merged: Merged) -> Bools:
    """(N,) mark the words whose UPOS a person gave or confirmed."""
    is_checked = np.zeros(merged.arcs.n_words, dtype=bool)
    if overlay := merged.overlay:
        voted = merged.voted_columns[UPOS][overlay.words]
        is_checked[overlay.words] = overlay.annotation.given_tags(UPOS, [voted])
    return is_checked


def _random_draws(merged: Merged) -> Floats:
    """(N,) return numbers spread over (0, 1], drawn from the text so that every run asks alike."""
    text, sentence = _text_hashes(merged), merged.arcs.word_sentence
    key = combine(text[sentence], occurrence(text)[sentence], _positions(merged))
    draws: Floats = ((key >> np.uint64(32)) + 1.0) / 2**32
    return draws


def _text_hashes(merged: Merged) -> Hashes:
    """(S,) hash each sentence's forms, in their order."""
    words = combine(merged.columns[FORM].hashes, _positions(merged))
    return np.add.reduceat(words, merged.arcs.sentences[:-1])


def _positions(merged: Merged) -> Ints:
    """(N,) return each word's place in its sentence, from 0."""
    return np.arange(merged.arcs.n_words) - merged.arcs.sentences[merged.arcs.word_sentence]


def worth_reviewing(merged: Merged, options: Options, cutoffs: Cutoffs) -> list[int]:
    """Return the block's sentences that may be among the least certain, or hold a word to ask.

    Without the `cutoffs` that earlier blocks set, describing them would take as long as merging.
    """
    priority = _priorities(merged, options)
    asked = np.argsort(-priority, kind="stable")[: options.reviewed]
    asked = asked[priority[asked] > cutoffs.priority]
    confidence = np.where(_in_part(merged, options), sentence_confidence(merged), np.inf)
    least_certain = np.argsort(confidence, kind="stable")[: options.reviewed]
    least_certain = least_certain[confidence[least_certain] < cutoffs.confidence]
    return sorted({*least_certain.tolist(), *merged.arcs.word_sentence[asked].tolist()})


def review_sentences(
    merged: Merged, table: Table, order: Sequence[int], options: Options, wanted: list[int]
) -> list[ReviewSentence]:
    """Describe the `wanted` sentences of a block, numbered within the block.

    `table` is its output, without confidences. `order` lists the inputs as the model does.
    """
    ballots, priority = Ballots(merged, table, order), _priorities(merged, options).tolist()
    confidence, head_id = np.round(merged.confidence, _DECIMALS).tolist(), table.head_id.tolist()
    is_tag_checked = _checked_tags(merged).tolist()

    def described(word: int) -> ReviewWord:
        candidates = ballots.with_builtin(word, ballots.candidates(word))
        return ReviewWord(
            table.columns[FORM][word],
            table.columns[UPOS][word],
            head_id[word],
            table.columns[DEPREL][word],
            confidence[word],
            likeliest_first(candidates),
            priority[word],
            _CHECKED[bool(merged.checked_head[word]), bool(merged.checked_label[word])],
            ballots.remarks(word, candidates),
            ballots.breaks_before(word),
            is_tag_checked[word],
        )

    shown, expected_las = table.take(np.array(wanted)), sentence_confidence(merged)
    written = sent_ids_of(shown).strings(), texts_of(shown), sentence_texts(shown)
    return [
        ReviewSentence(
            sentence + 1,
            None if sent_id == BLANK else sent_id,
            text,
            float(expected_las[sentence]),
            tuple(map(described, range(*table.sentences[sentence : sentence + 2]))),
            lines,
            merged.one_root,
        )
        for sentence, sent_id, text, lines in zip(wanted, *written, strict=True)
    ]


def likeliest_first(candidates: Sequence[Candidate]) -> tuple[Candidate, ...]:
    return tuple(sorted(candidates, key=lambda candidate: -candidate.probability))


class Ballots:
    """Who voted for which arc of each merged word, and what they really wrote.

    A `file` is a row of the alignment, and `order[file]` its `place` among the user's inputs.
    What is returned names places.
    """

    def __init__(self, merged: Merged, table: Table, order: Sequence[int]) -> None:
        self._merged, self._alignment, self._order = merged, merged.alignment, order
        self._deprel = table.columns[DEPREL]
        votes = merged.arcs.votes
        self._first_candidate = offsets(np.bincount(votes.item, minlength=votes.n_items)).tolist()
        self._first_vote = offsets(votes.supporters).tolist()
        self._chance = np.round(candidate_chances(merged), _DECIMALS).tolist()
        self._head_id = candidate_heads(merged).tolist()
        self._bare_labels = relation_spellings(merged)
        self._is_exact = _on_the_same_words(merged.alignment)
        self._has_text = [_has_text(merged.alignment, file) for file in range(len(order))]
        self._breaks = _unshared_breaks(merged.alignment, order)

    def candidate_numbers(self, word: int) -> range:
        """Return where a word's candidates are among the merge's."""
        return range(self._first_candidate[word], self._first_candidate[word + 1])

    def candidates(self, word: int) -> list[Candidate]:
        """Return a word's candidates, in the merge's order."""
        candidates = []
        for at in self.candidate_numbers(word):
            own_votes = slice(self._first_vote[at], self._first_vote[at + 1])
            voters = self._merged.arcs.votes.expert[own_votes].tolist()
            label = self._label(word, at, voters)
            places = tuple(sorted(self._order[voter] for voter in voters))
            candidates.append(Candidate(self._head_id[at], label, self._chance[at], places))
        return candidates

    def with_builtin(self, word: int, candidates: list[Candidate]) -> list[Candidate]:
        """Add any built-in parser to its arc's supporters. Its place is after the inputs."""
        arcs, own = self._merged.arcs, self._merged.builtin_arcs
        for at, number in enumerate(self.candidate_numbers(word) if own else ()):
            arc = arcs.candidate_head[number], arcs.candidate_relation[number]
            if own and arc == (own[0][word], own[1][word]):
                supporters = *candidates[at].supporters, len(self._order)
                candidates[at] = replace(candidates[at], supporters=supporters)
        return candidates

    def _label(self, word: int, candidate: int, voters: list[int]) -> str:
        """Return a candidate's label. A rival has the subtype that most of its parsers wrote."""
        merged, merged_label = self._merged, self._deprel[word]
        relation = int(merged.arcs.candidate_relation[candidate])
        name = merged.labels.relations[relation]
        if candidate == merged.decoded.candidate[word] and base_relation(merged_label) == name:
            return merged_label
        labels = merged.labels.label(self._alignment.arc[voters, word]).tolist()
        written = sorted(merged.spellings[label] for label in labels if label != NO_LABEL)
        fitting = [label for label in written if base_relation(label) == name]
        return max(fitting, key=fitting.count, default=self._bare_labels[relation])

    def remarks(self, word: int, candidates: Sequence[Candidate]) -> tuple[Remark, ...]:
        """Say which inputs wrote something else than the candidate that they count for."""
        counted_as = {place: arc.deprel for arc in candidates for place in arc.supporters}
        places = defaultdict(list)
        for file, place in enumerate(self._order):
            if place not in counted_as:
                places[self._why_no_vote(file, word)].append(place)
            elif remark := self._vote_remark(file, word, counted_as[place]):
                places[remark].append(place)
        return tuple(Remark(*remark, tuple(sorted(own))) for remark, own in sorted(places.items()))

    def breaks_before(self, word: int) -> tuple[int, ...]:
        """Return the inputs that start a sentence at this word, though the merge does not."""
        return tuple(sorted(self._breaks.get(word, ())))

    def _vote_remark(self, file: int, word: int, counted_as: str) -> tuple[RemarkKind, str] | None:
        """Return a remark's kind and detail; None if the file wrote just what was counted."""
        panel = self._alignment.panel
        parse, original = panel.parses[file], panel.parses[file].unconverted
        own_word = self._alignment.arc[file, word] - panel.word_bounds[file]
        if original and _arc_in_words(original, own_word) != _arc_in_words(parse, own_word):
            return "converted", _arc_in_words(original, own_word)
        if not self._is_exact[file, word]:
            return "tokens", _arc_in_words(parse, own_word)
        written = parse.columns[DEPREL][own_word]
        return None if written == counted_as else ("label", written)

    def _why_no_vote(self, file: int, word: int) -> tuple[RemarkKind, str]:
        panel, same = self._alignment.panel, self._alignment.same[file, word]
        if same < 0:
            return "no_word" if self._has_text[file][word] else "no_text", ""
        parse, own_word = panel.parses[file], same - panel.word_bounds[file]
        if parse.dialect.role == FOREIGN:
            return "foreign", _arc_in_words(parse.as_written, own_word)
        head = int(parse.head[own_word])
        if head < 0 or head == own_word:
            return "no_head", ""
        return "outside", parse.columns[FORM][head]


def _arc_in_words(parse: Table, word: int) -> str:
    """Return a word's arc as linguists write it: `nsubj(left, ferry)`."""
    head, forms = int(parse.head[word]), parse.columns[FORM]
    head_form = "ROOT" if head == ROOT else BLANK if head == NO_HEAD else forms[head]
    return f"{parse.columns[DEPREL][word]}({head_form}, {forms[word]})"


def _on_the_same_words(alignment: Alignment) -> Bools:
    """(files, N) mark the arcs that join words which are spelt as the merged ones are.

    The alignment also pairs words that merely stand in the same place, such as `-2` and `Зенит-2`.
    """
    written = alignment.panel.column(FORM).map(normal_form).hashes
    merged = alignment.segmentation.forms.map(normal_form).hashes
    # Where a file lacks the word, `same` is -1, and reaches a hash that matches nothing.
    is_same = np.append(written, np.uint64(0))[alignment.same] == merged
    head_is_same = np.take_along_axis(is_same, np.maximum(alignment.head, 0), axis=1)
    is_exact: Bools = alignment.exact & is_same & (head_is_same | (alignment.head < 0))
    return is_exact


def _has_text(alignment: Alignment, file: int) -> Bools:
    """(N,) mark the words that some token of a file overlaps."""
    segmentation, own = alignment.segmentation, alignment.panel.reference.placements[file]
    begun_before_end = np.searchsorted(np.sort(own.start), segmentation.end)
    ended_by_start = np.searchsorted(np.sort(own.end), segmentation.start, "right")
    overlaps: Bools = (begun_before_end > ended_by_start)[segmentation.word_token]
    return overlaps


def _unshared_breaks(alignment: Alignment, order: Sequence[int]) -> Mapping[int, list[int]]:
    """Return, by word, the inputs that start a sentence where the merge does not."""
    segmentation, panel = alignment.segmentation, alignment.panel
    breaks = defaultdict(list)
    for file, place in enumerate(order):
        first_tokens = panel.parses[file].sentence_tokens[1:-1]  # of its later sentences
        starts = panel.reference.placements[file].start[first_tokens]
        tokens = np.flatnonzero(np.isin(segmentation.start, starts))
        for token in np.setdiff1d(tokens, segmentation.sentence_tokens):
            breaks[int(segmentation.tokens[token])].append(place)
    return breaks
