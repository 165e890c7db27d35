"""The most suspect arcs of a treebank, gathered block by block."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from depagg.arrays import Floats
from depagg.conll.parse import DEPREL, FEATS, FORM, MISC, NO_HEAD, ROOT, UPOS, Parse
from depagg.conll.spans import Spans
from depagg.conll.write import Treebank, write
from depagg.review.sentences import Candidate, ReviewSentence, ReviewWord

DECIMALS = 4
# Added to the score of a word that breaks a rule, and twice if the fault is grave.
_RULE_BONUS = 100
_NEIGHBOURS = 2
_SENT_ID = re.compile(r"#\s*sent_id\s*=\s*(.+?)\s*")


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

    def to_dict(self) -> dict[str, Any]:
        names = {"suggested_by": list(self.suggested_by), "confirmed_by": list(self.confirmed_by)}
        return asdict(self) | names


class Breach(NamedTuple):
    """A rule that a word breaks."""

    rule: str
    description: str
    is_grave: bool  # the sentence is no labelled tree


class Evidence(Protocol):
    """What speaks for and against the arcs of a block: the parsers, or a learnt grammar."""

    @property
    def margin(self) -> Floats:
        """(N,) how far the best other arc leads the treebank's; -inf if either is missing."""

    def sentences(self, wanted: Sequence[int]) -> list[ReviewSentence]:
        """Return these sentences, each word with its candidates and the chance of its own arc."""

    def own_and_rival(
        self, word: int, shown: ReviewWord
    ) -> tuple[Candidate | None, Candidate | None]:
        """Return the treebank's arc and the best other, among a word's candidates."""


class Shortlist:
    """The `top` suspects so far, with their sentences. `names` are the parsers'."""

    def __init__(self, top: int, names: Sequence[str]) -> None:
        self._top, self._names = top, names
        self._sentences: dict[int, ReviewSentence] = {}
        self.suspects: list[Suspect] = []
        self.n_sentences = self.n_words = self.n_disputed = self.n_breaking = 0

    def add(self, treebank: Parse, evidence: Evidence, breaches: Mapping[int, Breach]) -> None:
        """Take in the next block, with the rules that its words break."""
        score = evidence.margin.copy()
        for word, breach in breaches.items():
            lead = np.clip(score[word], -_RULE_BONUS / 4, _RULE_BONUS / 4)
            score[word] = lead + _RULE_BONUS * (1 + breach.is_grave)
        score = np.round(score, DECIMALS)
        lowest = self.suspects[-1].score if len(self.suspects) == self._top else -np.inf
        words = np.argsort(-score, kind="stable")[: self._top]
        words = words[score[words] > lowest]
        block = _Block(treebank, evidence)
        wanted = np.unique(treebank.word_sentence[words]).tolist()
        for at, shown in zip(wanted, evidence.sentences(wanted), strict=True):
            number = self.n_sentences + at + 1
            self._sentences[number] = replace(block.as_in_treebank(shown, at), number=number)
        for word in words.tolist():
            sentence = self._sentences[self.n_sentences + treebank.word_sentence[word] + 1]
            self.suspects.append(
                block.suspect(word, sentence, float(score[word]), self._names, breaches.get(word))
            )

        self.suspects.sort(key=lambda suspect: (-suspect.score, suspect.sentence, suspect.id))
        del self.suspects[self._top :]
        self._sentences = {each.sentence: self._sentences[each.sentence] for each in self.suspects}
        self.n_sentences += treebank.n_sentences
        self.n_words += treebank.n_words
        self.n_disputed += int(np.sum(evidence.margin > -np.inf))
        self.n_breaking += len(breaches)

    def sentences(self) -> list[ReviewSentence]:
        """Return the suspects' sentences for the page, which asks for them in their order."""
        priority = {
            (suspect.sentence, suspect.id): 1 - place / len(self.suspects)
            for place, suspect in enumerate(self.suspects)
        }
        return [
            replace(
                sentence,
                words=tuple(
                    replace(word, priority=priority.get((number, word_id), 0.0))
                    for word_id, word in enumerate(sentence.words, 1)
                ),
            )
            for number, sentence in self._sentences.items()
        ]


class _Block:
    """Turns the evidence's view of a sentence into the treebank's."""

    def __init__(self, treebank: Parse, evidence: Evidence) -> None:
        self._treebank, self._evidence = treebank, evidence

    @cached_property
    def _lines(self) -> Spans:
        parse = self._treebank
        columns = [parse.columns[column] for column in range(FORM, MISC + 1)]
        tokens = parse.token_forms, parse.token_column(FEATS), parse.token_column(MISC)
        comments = parse.comments, parse.comment_sentence
        nodes = parse.empty_nodes, parse.empty_node_place
        return write(Treebank(columns, parse.sentences, parse.tokens, *tokens, *comments, *nodes))

    @cached_property
    def _sent_ids(self) -> dict[int, str]:
        sentences, lines = self._treebank.comment_sentence.tolist(), self._treebank.comments
        found = zip(sentences, map(_SENT_ID.fullmatch, lines.strings()), strict=True)
        return {sentence: line[1] for sentence, line in found if line}

    def as_in_treebank(self, shown: ReviewSentence, sentence: int) -> ReviewSentence:
        first, stop = self._treebank.sentences[sentence : sentence + 2].tolist()
        words = tuple(map(self._word, shown.words, range(first, stop)))
        return replace(
            shown,
            words=words,
            confidence=round(sum(word.confidence for word in words) / len(words), DECIMALS),
            sent_id=self._sent_ids.get(sentence),
            conllu=self._lines.at(sentence).decode(),
            one_root=int(np.sum(self._treebank.head[first:stop] == ROOT)) <= 1,
        )

    def _word(self, shown: ReviewWord, word: int) -> ReviewWord:
        treebank = self._treebank
        upos, deprel = (treebank.columns[at].at(word).decode() or "_" for at in (UPOS, DEPREL))
        head, first_word = treebank.head[word], treebank.sentences[treebank.word_sentence[word]]
        # The page draws a whole tree, so a word without a head is shown with a likely one.
        head_id = {NO_HEAD: shown.head, ROOT: 0}.get(int(head), int(head - first_word + 1))
        return replace(shown, upos=upos, head=head_id, deprel=deprel)

    def suspect(
        self,
        word: int,
        sentence: ReviewSentence,
        score: float,
        names: Sequence[str],
        breach: Breach | None,
    ) -> Suspect:
        treebank = self._treebank
        word_id = word - int(treebank.sentences[treebank.word_sentence[word]]) + 1
        shown, forms = sentence.words[word_id - 1], [None, *(x.form for x in sentence.words)]
        own, rival = self._evidence.own_and_rival(word, shown)
        if breach and own and own.deprel != shown.deprel and (own.supporters or not rival):
            # The head is confirmed, and the relation is missing or impossible.
            own, rival = None, own
        rival = rival or Candidate(shown.head, shown.deprel, 0.0, ())
        has_head = treebank.head[word] != NO_HEAD
        return Suspect(
            sentence=sentence.number,
            sent_id=sentence.sent_id,
            id=word_id,
            form=shown.form,
            head=shown.head if has_head else None,
            deprel=shown.deprel,
            suggested_head=rival.head,
            suggested_deprel=rival.deprel,
            head_form=forms[shown.head] if has_head else None,
            suggested_head_form=forms[rival.head],
            score=score,
            suggested_by=tuple(names[place] for place in rival.supporters),
            confirmed_by=tuple(names[place] for place in own.supporters) if own else (),
            line=int(treebank.line[treebank.word_sentence[word]] + treebank.lines_above[word]),
            context=_context(sentence, word_id),
            text=sentence.text,
            rule=breach.rule if breach else None,
            rule_description=breach.description if breach else None,
        )


def _context(sentence: ReviewSentence, word_id: int) -> str:
    forms = [word.form for word in sentence.words]
    forms[word_id - 1] = f"[{forms[word_id - 1]}]"
    return " ".join(forms[max(word_id - 1 - _NEIGHBOURS, 0) : word_id + _NEIGHBOURS])
