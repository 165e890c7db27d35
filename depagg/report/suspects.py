"""The most suspect arcs of a treebank, and the rules that it breaks, gathered block by block."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from depagg.arrays import Bools, Floats
from depagg.conll.column import BLANK, DEPREL, FEATS, FORM, UPOS
from depagg.conll.spacing import texts_of
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD, ROOT
from depagg.conll.write import sentence_texts
from depagg.merging.assemble import sent_ids_of
from depagg.report.consistency import Difference
from depagg.report.fingerprint import Fingerprint
from depagg.report.review import Candidate, Remark, ReviewSentence, ReviewWord
from depagg.ud.labels import is_version_1
from depagg.ud.rules import NO_EXTPOS, CodedWords, Fault, Rule, feature_facts, find_faults
from depagg.ud.schemes import output_is_ud, relation_counts

DECIMALS = 4
# Added to the score of a word that breaks a rule, and twice if the fault is grave.
_RULE_BONUS = 100
_NEIGHBOURS = 2  # words on each side, in a suspect's context

_OF_ANY_TREE = {Rule.MISSING_HEAD, Rule.CYCLE}
_OF_ANY_UD = _OF_ANY_TREE | {Rule.SECOND_ROOT, Rule.ROOT_LABEL}
_GRAVE = _OF_ANY_UD | {Rule.UNKNOWN_RELATION}
_NEEDING_UD_TAGS = {Rule.UNKNOWN_TAG, Rule.GOESWITH_ANNOTATION}
# Either of two such words may be the wrong one.
_OF_PAIRS = {Rule.SECOND_ROOT, Rule.SECOND_SUBJECT, Rule.SECOND_OBJECT}


@dataclass(frozen=True)
class Suspect:
    """An arc of the treebank that is disputed or breaks a rule. Heads are IDs, and 0 is the root.

    If a rule is broken but no other arc is proposed, the suggestion is the treebank's own arc.
    """

    sentence: int  # counted from 1 in the treebank
    sent_id: str | None
    id: int
    form: str
    head: int | None  # None if the word has no head
    deprel: str
    suggested_head: int
    suggested_deprel: str
    head_form: str | None  # None for the root
    suggested_head_form: str | None
    score: float  # the list's order: the suggestion's lead, plus 100 or 200 for a broken rule
    suggested_by: tuple[str, ...]  # the names of the parsers that have the suggested arc
    confirmed_by: tuple[str, ...]  # and of those that have the treebank's
    line: int  # in the treebank's file
    context: str  # the word in brackets, between its neighbours
    text: str  # of the sentence
    rule: str | None = None  # the gravest that the word breaks, such as `second-subject`
    rule_description: str | None = None
    file: str | None = None  # if the treebank is a folder

    def to_dict(self) -> dict[str, Any]:
        names = {"suggested_by": list(self.suggested_by), "confirmed_by": list(self.confirmed_by)}
        return asdict(self) | names


class Breach(NamedTuple):
    """A rule that a word breaks."""

    rule: Rule
    description: str


class Testimony(NamedTuple):
    """What a witness says of one word of a treebank."""

    confidence: float  # that the treebank's arc is right
    candidates: tuple[Candidate, ...]  # the likeliest first
    likely_head: int  # an ID, for a word that has no head
    own: Candidate | None  # the treebank's arc, if parsers may have it too
    rival: Candidate | None  # the best other
    remarks: tuple[Remark, ...] = ()
    breaks_before: tuple[int, ...] = ()


class Witness(Protocol):
    """What speaks for and against the arcs of a block: the parsers, or a learnt grammar."""

    margin: Floats  # (N,) how far the best other arc leads the treebank's; -inf without either
    spaced: Table  # the block's words, with the best that is known of their spacing

    def on(self, word: int) -> Testimony: ...


class Findings:
    """The `top` suspects so far, their sentences, and warnings.

    `names` are the parsers'. With `by_rules`, a word that breaks one of UD's rules is suspect too.
    """

    def __init__(self, top: int, names: Sequence[str], by_rules: bool) -> None:
        self._top, self.names, self._by_rules = top, names, by_rules
        self._sentences: dict[int, ReviewSentence] = {}
        self.suspects: list[Suspect] = []
        self.files: list[str] = []  # of a folder, in their natural order
        self.differences: list[Difference] = []
        self.warnings: list[str] = []
        self.unannotated_lines: list[int] = []  # where the sentences without any arc start
        self.text = Fingerprint()
        self.n_sentences = self.n_words = self.n_disputed = self.n_breaking = 0

    def add(self, block: Table, witness: Witness) -> None:
        """Take in the treebank's next block."""
        broken = _breaches(block, witness.margin) if self._by_rules else {}
        score = _scores(witness.margin, broken)
        to_beat = self.suspects[-1].score if len(self.suspects) == self._top else -np.inf
        words = np.argsort(-score, kind="stable")[: self._top]
        words = words[score[words] > to_beat]
        for shown in _described(block, np.unique(block.word_sentence[words]).tolist(), witness):
            number = self.n_sentences + shown.number
            self._sentences[number] = replace(shown, number=number)
        for word in words.tolist():
            suspect = self._suspect(block, word, witness.on(word), score[word], broken.get(word))
            self.suspects.append(suspect)

        self.suspects.sort(key=lambda suspect: (-suspect.score, suspect.sentence, suspect.id))
        del self.suspects[self._top :]
        self._sentences = {each.sentence: self._sentences[each.sentence] for each in self.suspects}
        self.n_sentences += block.n_sentences
        self.n_words += block.n_words
        self.text += Fingerprint.of(block.token_forms)
        self.n_disputed += int(np.sum(witness.margin > -np.inf))
        self.n_breaking += len(broken)
        self.unannotated_lines += block.line[_unannotated(block)].tolist()

    def _suspect(
        self, block: Table, word: int, testimony: Testimony, score: float, breach: Breach | None
    ) -> Suspect:
        """Describe a word of the block that is being added, with the arc to suggest for it."""
        in_block = int(block.word_sentence[word])
        sentence = self._sentences[self.n_sentences + in_block + 1]
        word_id = word - int(block.sentences[in_block]) + 1
        shown, own, rival = sentence.words[word_id - 1], testimony.own, testimony.rival
        if breach and own and own.deprel != shown.deprel and (own.supporters or not rival):
            # The head is confirmed, and the relation is missing or impossible.
            own, rival = None, own
        rival = rival or Candidate(shown.head, shown.deprel, 0.0, ())
        has_head = block.head[word] != NO_HEAD
        form_by_id = [None, *(each.form for each in sentence.words)]
        return Suspect(
            sentence=sentence.number,
            sent_id=sentence.sent_id,
            id=word_id,
            form=shown.form,
            head=shown.head if has_head else None,
            deprel=shown.deprel,
            suggested_head=rival.head,
            suggested_deprel=rival.deprel,
            head_form=form_by_id[shown.head] if has_head else None,
            suggested_head_form=form_by_id[rival.head],
            score=float(score),
            suggested_by=tuple(self.names[place] for place in rival.supporters),
            confirmed_by=tuple(self.names[place] for place in own.supporters) if own else (),
            line=int(block.line[in_block] + block.lines_above[word]),
            context=_context(sentence, word_id),
            text=sentence.text,
            rule=breach.rule.title if breach else None,
            rule_description=breach.description if breach else None,
        )

    def sentences(self) -> list[ReviewSentence]:
        """Return the suspects' sentences for the page, which asks for them in their order."""
        words_of = {number: list(sentence.words) for number, sentence in self._sentences.items()}
        for place, suspect in enumerate(self.suspects):
            words, priority = words_of[suspect.sentence], 1 - place / len(self.suspects)
            words[suspect.id - 1] = replace(words[suspect.id - 1], priority=priority)
        return [replace(self._sentences[n], words=tuple(words)) for n, words in words_of.items()]


def _scores(margin: Floats, broken: Mapping[int, Breach]) -> Floats:
    """(N,) return how suspect each word is. Those that break a rule come before all others."""
    score = margin.copy()
    for word, breach in broken.items():
        bonus = 2 * _RULE_BONUS if breach.rule in _GRAVE else _RULE_BONUS
        # The margin orders the words with one bonus, and is too small to bridge two.
        score[word] = bonus + np.clip(margin[word], -_RULE_BONUS / 4, _RULE_BONUS / 4)
    return np.round(score, DECIMALS)


def _described(block: Table, wanted: list[int], witness: Witness) -> list[ReviewSentence]:
    """Return these sentences as the treebank has them, numbered from 1 in the block."""
    if not wanted:
        return []
    head_id = block.head_id.tolist()

    def described(word: int) -> ReviewWord:
        said = witness.on(word)
        form, upos, deprel = (block.columns[column][word] for column in (FORM, UPOS, DEPREL))
        # The page draws a whole tree, so a word without a head is shown with a likely one.
        head = said.likely_head if head_id[word] < 0 else head_id[word]
        shown = ReviewWord(form, upos, head, deprel, said.confidence, said.candidates)
        return replace(shown, remarks=said.remarks, breaks_before=said.breaks_before)

    taken, texts = block.take(np.array(wanted)), texts_of(witness.spaced.take(np.array(wanted)))
    written = sent_ids_of(taken).strings(), texts, sentence_texts(taken)
    sentences = []
    for at, sent_id, text, lines in zip(wanted, *written, strict=True):
        first, stop = block.sentences[at : at + 2].tolist()
        words = tuple(map(described, range(first, stop)))
        confidence = round(sum(word.confidence for word in words) / len(words), DECIMALS)
        one_root = np.count_nonzero(block.head[first:stop] == ROOT) <= 1
        name = None if sent_id == BLANK else sent_id
        sentences.append(
            ReviewSentence(at + 1, name, text, confidence, words, lines, bool(one_root))
        )
    return sentences


def _context(sentence: ReviewSentence, word_id: int) -> str:
    forms = [word.form for word in sentence.words]
    forms[word_id - 1] = f"[{forms[word_id - 1]}]"
    return " ".join(forms[max(word_id - 1 - _NEIGHBOURS, 0) : word_id + _NEIGHBOURS])


def _breaches(block: Table, margin: Floats) -> dict[int, Breach]:
    """Return the gravest rule that each word breaks. `margin` says how suspect each word is.

    What nobody has annotated yet breaks none: a sentence without heads, a word without UPOS, or a
    fixed expression without ExtPos.
    """
    words, binding = CodedWords.of(block), _binding_rules(block)
    is_unannotated = _unannotated(block)[block.word_sentence]
    opens_fixed = words.has(words.labelled("fixed"))

    def only_lacks_annotation(word: int, rule: Rule) -> bool:
        if is_unannotated[word]:
            return True
        if rule == Rule.TAG_AND_RELATION and opens_fixed[word]:
            return feature_facts(block.columns[FEATS][word]).extpos == NO_EXTPOS
        return rule == Rule.UNKNOWN_TAG and block.columns[UPOS][word] == BLANK

    broken: dict[int, Breach] = {}
    for word, rule, other in find_faults(words):
        if rule in _OF_PAIRS and margin[other] > margin[word]:
            word, other = other, word
        is_gravest = word not in broken or rule < broken[word].rule
        if rule in binding and is_gravest and not only_lacks_annotation(word, rule):
            broken[word] = Breach(rule, words.describe(Fault(word, rule, other)))
    return broken


def _unannotated(block: Table) -> Bools:
    """(S,) mark the sentences in which no word has a head."""
    marked: Bools = np.logical_and.reduceat(block.head == NO_HEAD, block.sentences[:-1])
    return marked


def _binding_rules(treebank: Table) -> set[Rule]:
    """Return the rules that hold in a treebank's scheme."""
    if not output_is_ud([treebank], {}):
        return _OF_ANY_TREE
    if is_version_1(relation_counts(dict(treebank.facts.labels))):
        return _OF_ANY_UD
    has_ud_tags = treebank.dialect.ud_tags and UPOS in treebank.facts.filled
    return set(Rule) if has_ud_tags else set(Rule) - _NEEDING_UD_TAGS
