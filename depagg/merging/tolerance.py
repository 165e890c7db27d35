"""Which faults a merge may keep: those that most of its inputs have, or that annotation shows."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from depagg.arrays import Bools, Hashes, Ints, combine, lookup, numbered, offsets, ranges
from depagg.conll.column import DEPREL, FEATS, LEMMA, MISC, UPOS, Column
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.learning.analysis import named
from depagg.learning.gate import is_believed, sentence_keys
from depagg.merging.pipeline import Merged
from depagg.ud.labels import UNIVERSAL_TAGS
from depagg.ud.rules import RELATION_NAMES, TAG_CODE, TAG_NAMES, CodedWords, Faults, Rule, faults_of


def _marking(*rules: Rule) -> Bools:
    """Return a mark for each rule, to be indexed by the rules of many faults."""
    return np.isin(list(Rule), rules)


# As for the validator, these are broken at the head, whichever of its dependents is to blame.
_AT_HEAD = _marking(Rule.SECOND_SUBJECT, Rule.SECOND_OBJECT, Rule.FIXED_PROPER_NOUN)
# Each of these is a different rule for each relation.
_BY_RELATION = _marking(Rule.FUNCTION_WORD_DEPENDENT, Rule.TAG_AND_RELATION, Rule.HEAD_FIRST)
# These look at further arcs than those of their two words, so only a whole tree can break them.
_OF_PHRASES = _marking(Rule.OBLIQUE_OF_NOMINAL, Rule.CROSSING_PUNCTUATION)


class Tolerance:
    """Tells which faults may stay, in some sentences of a merged block and in their revisions."""

    def __init__(
        self, merged: Merged, table: Table, sentences: Ints, taught: Iterable[str], is_copy: Bools
    ) -> None:
        """`table` is the merge's output, and `taught` the kinds of fault that were asked for.

        `is_copy` (K,) marks the inputs that only repeat another, and so have no vote.
        """
        self._taught, self._is_root = tuple(taught), table.head == ROOT
        self._shared = _shared_faults(merged, table, sentences, is_copy)

    def may_stay(self, faults: Faults, words: CodedWords, numbers: Ints) -> Bools:
        """Mark the faults that may. `numbers` are those that their `words` have in the block."""
        stays: Bools = lookup(self._shared, _identities(faults, words, numbers)) >= 0
        if self._taught:
            stays |= _kinds(faults, words).is_in(*self._taught)
        # The vote on tags has settled those that UD lacks, and the decoder the shape of the trees.
        stays[faults.rule == Rule.UNKNOWN_TAG] = True
        stays[faults.rule == Rule.CYCLE] = False
        were_roots = self._is_root[numbers[faults.word]] & self._is_root[numbers[faults.other]]
        return np.where(faults.rule == Rule.SECOND_ROOT, were_roots, stays)


def kinds_of_faults(annotated: Iterable[Table]) -> tuple[str, ...]:
    """Return the kinds of fault that annotation has in enough sentences to teach them."""
    sentences_with = defaultdict[str, list[np.uint64]](list)
    for table in annotated:
        words, is_open = CodedWords.of(table), table.columns[DEPREL].blank | (table.head == NO_HEAD)
        faults, is_unfinished = faults_of(words), np.isin(words.sentence, words.sentence[is_open])
        is_doubtful = is_open[faults.word] | (is_unfinished[faults.word] & _OF_PHRASES[faults.rule])
        faults = faults.take(~is_doubtful)
        keys = sentence_keys(table)[words.sentence[faults.word]]
        for kind, key in zip(_kinds(faults, words).strings(), keys, strict=True):
            sentences_with[kind].append(key)
    found = sorted(sentences_with.items())
    return tuple(kind for kind, keys in found if is_believed(np.ones(len(keys)), np.array(keys)))


def _place(faults: Faults, words: CodedWords) -> Ints:
    """Return the word at which each rule is broken."""
    return np.where(_AT_HEAD[faults.rule], words.parent[faults.word], faults.word)


def _ruling_word(faults: Faults, words: CodedWords) -> Ints:
    """Return the word whose relation brings in each rule: a function word, or the fault's own."""
    of_function_word = faults.rule == Rule.FUNCTION_WORD_DEPENDENT
    return np.where(of_function_word, faults.other, _place(faults, words))


def _relation_and_tag(faults: Faults, words: CodedWords) -> tuple[Ints, Ints]:
    """Return those of each fault's ruling word, or -1 where the rule is not about them."""
    word = _ruling_word(faults, words)
    relation = np.where(_BY_RELATION[faults.rule], words.relation[word], -1)
    return relation, np.where(faults.rule == Rule.TAG_AND_RELATION, words.external_tag[word], -1)


def _identities(faults: Faults, words: CodedWords, numbers: Ints) -> Hashes:
    """Return a hash that two faults share if they break the same rule at the same words."""
    relation, tag = _relation_and_tag(faults, words)
    is_mark = tag == TAG_CODE["PUNCT"]  # which has a rule of its own; other tags are all alike
    places = numbers[_place(faults, words)], numbers[_ruling_word(faults, words)]
    return combine(faults.rule, *places, relation, is_mark)


def _kinds(faults: Faults, words: CodedWords) -> Column:
    """Name each fault's kind, such as `second-object` or `tag-and-relation det NOUN`."""
    relation, tag = _relation_and_tag(faults, words)
    examples, which = numbered(combine(faults.rule, relation, tag))
    names = []
    for at in examples:
        name = Rule(faults.rule[at]).title
        name += f" {RELATION_NAMES[relation[at]]}" if relation[at] >= 0 else ""
        names.append(name + (f" {TAG_NAMES[tag[at]]}" if tag[at] >= 0 else ""))
    return Column.of(names)[which]


def _shared_faults(merged: Merged, table: Table, sentences: Ints, is_copy: Bools) -> Hashes:
    """Return the sorted identities of the faults that most of the inputs with their word have."""
    inputs, numbers, has_word = _as_inputs_have(merged, table, sentences)
    has_word &= np.repeat(~is_copy, len(numbers) // len(is_copy))
    faults = faults_of(inputs)
    # An input has one vote on a fault, however many of its words are to blame.
    once, _ = numbered(_identities(faults, inputs, np.arange(len(numbers))))
    faults = faults.take(once)
    word, identities = _place(faults, inputs), _identities(faults, inputs, numbers)
    examples, which = numbered(identities)
    votes = np.bincount(which, has_word[word], len(examples))
    voters = np.bincount(numbers, has_word)[numbers[word[examples]]]
    return np.sort(identities[examples[2 * votes > voters]])


def _as_inputs_have(
    merged: Merged, table: Table, sentences: Ints
) -> tuple[CodedWords, Ints, Bools]:
    """Return each input's analysis of these sentences, one input after another.

    With it come each word's number in the block, and whether the input has that word with a label.
    """
    alignment, n_voters = merged.alignment, merged.alignment.panel.n_voters
    sizes = np.diff(table.sentences)[sentences]
    words = ranges(table.sentences[sentences], sizes)
    numbers, places = np.tile(words, n_voters), np.arange(len(words) * n_voters + 1)
    same, head, arc = (
        part[:n_voters].take(words, axis=1).ravel()
        for part in (alignment.same, alignment.head, alignment.arc)
    )
    label = merged.labels.label(arc)
    columns = {column: alignment.panel.column(column)[same] for column in (LEMMA, UPOS, FEATS)}
    columns[DEPREL] = named(merged.spellings, label)
    columns[MISC] = table.columns[MISC][numbers]

    # An input that has no universal tag for a word does not dispute the merge's.
    if (is_untagged := (same < 0) | ~columns[UPOS].is_in(*UNIVERSAL_TAGS)).any():
        columns[UPOS][is_untagged] = table.columns[UPOS][numbers[is_untagged]]
    head = np.where(head < 0, head, head + places[:-1] - numbers)
    stacked = Table(columns, head, offsets(np.tile(sizes, n_voters)), tokens=places)
    return CodedWords.of(stacked), numbers, (same >= 0) & (label >= 0)
