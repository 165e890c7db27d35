"""The most suspect arcs of a treebank, gathered block by block."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from depagg.conll.parse import DEPREL, FEATS, FORM, MISC, NO_HEAD, ROOT, UPOS
from depagg.conll.spans import Spans
from depagg.conll.write import Treebank, write
from depagg.merging.assemble import Assembled
from depagg.merging.pipeline import Merged
from depagg.review.describe import review_sentences
from depagg.review.sentences import Candidate, ReviewSentence, ReviewWord
from depagg.review.suspicion import Suspicion

_DECIMALS = 4
_NEIGHBOURS = 2
_SENT_ID = re.compile(r"#\s*sent_id\s*=\s*(.+?)\s*")


@dataclass(frozen=True)
class Suspect:
    """An arc of the treebank that the parsers would replace. Heads are IDs, and 0 is the root."""

    sentence: int  # counted from 1 in the treebank
    sent_id: str | None
    id: int
    form: str
    head: int
    deprel: str
    suggested_head: int
    suggested_deprel: str
    head_form: str | None  # None for the root
    suggested_head_form: str | None
    score: float  # how far the suggestion leads the treebank's arc; the list's order
    suggested_by: tuple[str, ...]  # the names of the parsers that have the suggested arc
    confirmed_by: tuple[str, ...]  # and of those that have the treebank's
    line: int  # in the treebank's file
    context: str  # the word in brackets, between its neighbours
    text: str  # of the sentence

    def to_dict(self) -> dict[str, Any]:
        names = {"suggested_by": list(self.suggested_by), "confirmed_by": list(self.confirmed_by)}
        return asdict(self) | names


class Shortlist:
    """The `top` suspects so far, with their sentences.

    `names` are the parsers'. `order` lists them, and the treebank after them, as the model does.
    """

    def __init__(self, top: int, names: Sequence[str], order: Sequence[int]) -> None:
        self._top, self._names, self._order = top, names, order
        self._sentences: dict[int, ReviewSentence] = {}
        self.suspects: list[Suspect] = []
        self.n_sentences = self.n_words = self.n_disputed = 0

    def add(self, merged: Merged, assembled: Assembled, suspicion: Suspicion) -> None:
        """Take in the next block."""
        treebank = merged.alignment.panel.parses[-1]
        score = np.round(suspicion.margin, _DECIMALS)
        lowest = self.suspects[-1].score if len(self.suspects) == self._top else -np.inf
        words = np.argsort(-score, kind="stable")[: self._top]
        words = words[score[words] > lowest]
        block = _Block(merged, suspicion, self._order)
        wanted = np.unique(treebank.word_sentence[words]).tolist()
        for at, shown in zip(
            wanted, review_sentences(merged, assembled, wanted, self._order), strict=True
        ):
            number = self.n_sentences + at + 1
            self._sentences[number] = replace(block.as_in_treebank(shown, at), number=number)
        for word in words.tolist():
            sentence = self._sentences[self.n_sentences + treebank.word_sentence[word] + 1]
            self.suspects.append(block.suspect(word, sentence, float(score[word]), self._names))

        self.suspects.sort(key=lambda suspect: (-suspect.score, suspect.sentence, suspect.id))
        del self.suspects[self._top :]
        self._sentences = {each.sentence: self._sentences[each.sentence] for each in self.suspects}
        self.n_sentences += treebank.n_sentences
        self.n_words += treebank.n_words
        self.n_disputed += int(np.sum(suspicion.rival >= 0))

    def sentences(self) -> list[ReviewSentence]:
        """The suspects' sentences for the page, which asks for the suspects in their order."""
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
    """Turns a merge's view of a sentence into the treebank's."""

    def __init__(self, merged: Merged, suspicion: Suspicion, order: Sequence[int]) -> None:
        self._arcs, self._suspicion, self._order = merged.arcs, suspicion, order
        self._treebank = merged.alignment.panel.parses[-1]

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
            confidence=round(sum(word.confidence for word in words) / len(words), _DECIMALS),
            sent_id=self._sent_ids.get(sentence),
            conllu=self._lines.at(sentence).decode(),
            one_root=int(np.sum(self._treebank.head[first:stop] == ROOT)) <= 1,
        )

    def _word(self, shown: ReviewWord, word: int) -> ReviewWord:
        treebank, own = self._treebank, self._suspicion.own[word]
        upos, deprel = (treebank.columns[at].at(word).decode() or "_" for at in (UPOS, DEPREL))
        first, stop = np.searchsorted(self._arcs.votes.item, [word, word + 1])
        candidates = []
        for at in range(first, stop):
            arc = self._matching(shown, at)
            chance = round(float(self._suspicion.chance[at]), _DECIMALS)
            label = deprel if at == own and deprel != "_" else arc.deprel
            candidates.append(Candidate(arc.head, label, chance, self._parsers(arc.supporters)))
        remarks = (replace(each, parsers=self._parsers(each.parsers)) for each in shown.remarks)
        head, first_word = treebank.head[word], treebank.sentences[treebank.word_sentence[word]]
        return replace(
            shown,
            upos=upos,
            head={NO_HEAD: shown.head, ROOT: 0}.get(int(head), int(head - first_word + 1)),
            deprel=deprel,
            confidence=round(float(self._suspicion.chance[own]), _DECIMALS) if own >= 0 else 0.0,
            candidates=tuple(sorted(candidates, key=lambda arc: -arc.probability)),
            remarks=tuple(remark for remark in remarks if remark.parsers),
        )

    def _matching(self, shown: ReviewWord, candidate: int) -> Candidate:
        """The shown arc that is this candidate of the merge."""
        votes = self._arcs.votes
        voters = votes.expert[slice(*np.searchsorted(votes.candidate, [candidate, candidate + 1]))]
        places = self._parsers(sorted(self._order[voter] for voter in voters.tolist()))
        # Only the treebank's own arc can be without a parser, so the parsers tell arcs apart.
        return next(arc for arc in shown.candidates if self._parsers(arc.supporters) == places)

    def _parsers(self, voters: Sequence[int]) -> tuple[int, ...]:
        return tuple(place for place in voters if place != len(self._order) - 1)

    def suspect(
        self, word: int, sentence: ReviewSentence, score: float, names: Sequence[str]
    ) -> Suspect:
        treebank = self._treebank
        word_id = word - int(treebank.sentences[treebank.word_sentence[word]]) + 1
        shown, forms = sentence.words[word_id - 1], [None, *(x.form for x in sentence.words)]
        rival = self._matching(shown, self._suspicion.rival[word])
        own = self._matching(shown, self._suspicion.own[word])
        return Suspect(
            sentence=sentence.number,
            sent_id=sentence.sent_id,
            id=word_id,
            form=shown.form,
            head=shown.head,
            deprel=shown.deprel,
            suggested_head=rival.head,
            suggested_deprel=rival.deprel,
            head_form=forms[shown.head],
            suggested_head_form=forms[rival.head],
            score=score,
            suggested_by=tuple(names[place] for place in rival.supporters),
            confirmed_by=tuple(names[place] for place in own.supporters),
            line=int(treebank.line[treebank.word_sentence[word]] + treebank.lines_above[word]),
            context=_context(sentence, word_id),
            text=sentence.text,
        )


def _context(sentence: ReviewSentence, word_id: int) -> str:
    forms = [word.form for word in sentence.words]
    forms[word_id - 1] = f"[{forms[word_id - 1]}]"
    return " ".join(forms[max(word_id - 1 - _NEIGHBOURS, 0) : word_id + _NEIGHBOURS])
