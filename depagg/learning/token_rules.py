"""Learn rules for tokens and sentence breaks from the places where the merge misses them.

Each rule that some token suggests goes through the gate. A token that follows the rule counts
for it only as far as the merge misses it there, and any token that breaks it counts against it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from depagg.align.panel import Panel
from depagg.align.segmentation import Segmentation
from depagg.annotation.overlay import Overlay, same_words
from depagg.arrays import Hashes, Ints, sums
from depagg.conll.column import FORM, MISC, Column
from depagg.conll.spacing import is_unspaced
from depagg.conll.table import Table
from depagg.learning.cuts import Written, kind_of_start, learn_cuts, spacing_at
from depagg.learning.gate import evidence_keys, is_believed
from depagg.learning.tokens import WHOLE, Tokenisation, is_glued
from depagg.ud.schemes import ONLY_WORDS

# A rule overrules parsers that see the context, so one exception outweighs several examples.
_EXCEPTION = -3.0
_LONGEST_ENDING = 12  # in characters, of a clitic


class Token(NamedTuple):
    """A token as a person or the merge has cut it. Its form and words are in lower case."""

    form: str
    words: tuple[str, ...]  # or WHOLE
    following: str  # the next token, as it is written
    ends_sentence: bool
    sentence: int  # its key
    cut_is_missed: bool = True  # the merge has other words here
    break_is_missed: bool = True  # the merge's sentence goes on after it
    written: Written | None = None  # if all of its sentence was read


class Rule(NamedTuple):
    """One entry of a field of `Tokenisation`."""

    field: str
    form: str
    words: tuple[str, ...] = WHOLE  # what it is split into, or joined from


def tokens_of(table: Table, sentences: Hashes) -> list[Token]:
    """Return the tokens of annotated sentences, which have these (S,) keys."""
    unspaced = is_unspaced(table.token_column(MISC))
    spacing = np.where(unspaced, "", " ")
    for key in "newdoc", "newpar":
        opens = [each is not None for each in table.comment_values(key)]
        spacing[table.sentence_tokens[:-1][opens] - 1] = "\n"
    tokens = _tokens(table, table.columns[FORM], sentences)
    records_spacing = bool(unspaced.any())
    return [
        token._replace(written=Written(form, space, token.ends_sentence, records_spacing))
        for token, form, space in zip(
            tokens, table.token_forms.strings(), spacing.tolist(), strict=True
        )
    ]


def _tokens(text: Table | Segmentation, words: Column, sentences: Hashes | Ints) -> list[Token]:
    keys = sentences[text.word_sentence[text.tokens[:-1]]].tolist()
    forms, lower = text.token_forms.strings(), words.map(str.lower).strings()
    openings, tokens = set(text.sentence_tokens.tolist()), []
    for at, (first, stop) in enumerate(pairwise(text.tokens.tolist())):
        split = tuple(lower[first:stop]) if stop - first > 1 else WHOLE
        following = forms[(at + 1) % len(forms)]
        tokens.append(Token(forms[at].lower(), split, following, at + 1 in openings, keys[at]))
    return tokens


def tokens_beside_merge(panel: Panel, overlay: Overlay) -> list[Token]:
    """Return the tokens that a person has read in a block, and whether the merge misses them.

    Those are the checked ones, and all in a sentence that the person cut otherwise.
    """
    table, voted, spliced = overlay.annotation.table, overlay.voted, overlay.segmentation
    in_voted = same_words(spliced, voted)[overlay.words]
    is_multiword = (np.diff(table.tokens) > 1)[table.word_token]
    is_respelt = is_multiword & (voted.forms.hashes[in_voted] != table.columns[FORM].hashes)
    cut_is_missed = sums(table.word_token, (in_voted < 0) | is_respelt, table.n_tokens) > 0

    first_word = table.tokens[:-1]
    place = spliced.word_token[overlay.words[first_word]]  # among the block's tokens
    goes_on = ~np.isin(spliced.end[place], voted.end[voted.sentence_tokens[1:] - 1])
    sentence = table.word_sentence[first_word]
    is_recut = np.isin(sentence, sentence[cut_is_missed | (goes_on == table.opens_sentence[1:])])
    is_read = is_recut | overlay.annotation.is_checked[first_word]
    is_whole = ~np.isin(sentence, sentence[~is_read])

    forms, spacing = [*spliced.token_forms.strings(), " "], spacing_at(panel, spliced.end[place])
    tokens = _tokens(table, table.columns[FORM], evidence_keys(overlay))
    return [
        token._replace(
            following=forms[place[at] + 1],
            cut_is_missed=bool(cut_is_missed[at]),
            break_is_missed=bool(goes_on[at]),
            written=Written(forms[place[at]], spacing[at], token.ends_sentence)
            if is_whole[at]
            else None,
        )
        for at, token in enumerate(tokens)
        if is_read[at]
    ]


class _Cases:
    """Tokens, indexed so that those on which a rule bears are quickly found."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.by_form = defaultdict[str, list[Token]](list)
        for token in tokens:
            self.by_form[token.form].append(token)
        self.by_ending = defaultdict[str, list[str]](list)  # the forms that have a host before it
        for form in self.by_form:
            for size in range(1, min(len(form), _LONGEST_ENDING + 1)):
                self.by_ending[form[-size:]].append(form)

    def of(self, rule: Rule) -> list[tuple[Token, bool]]:
        """Return the tokens on which a rule bears, and whether each follows it."""
        own = self.by_form.get(rule.form, [])
        if rule.field == "splits":
            return [(token, token.words == rule.words) for token in own]
        if rule.field == "finals":
            return [(token, token.ends_sentence) for token in own]
        if rule.field == "joins":
            left, right = rule.words
            apart = [x for x in self.by_form.get(left, []) if x.following.lower() == right]
            return [(x, x.words == WHOLE) for x in own] + [(x, False) for x in apart]
        # The other rules are for hosts that were never seen, so each host counts once.
        cases = [(token, False) for token in own]
        for form in self.by_ending.get(rule.form, []):
            token = max(self.by_form[form], key=lambda token: token.cut_is_missed)
            follows = token.words == (form.removesuffix(rule.form), rule.form)
            if follows or rule.field == "endings":
                cases.append((token, follows))
        return cases


def learn_tokenisation(
    annotated: Sequence[Token], treebank: Sequence[Token], sample: Panel, voted: Segmentation
) -> Tokenisation:
    """Return the rules that pass the gate.

    `annotated` are tokens of the text itself. No parser has cut the `treebank`, so its examples
    count as far as a rule is missed in `voted`, the merge's segmentation of the `sample`.
    """
    merged = _tokens(voted, voted.forms, np.arange(voted.n_sentences))
    glued = [merged[at] for at in np.flatnonzero(is_glued(sample, voted)).tolist()]
    pairs = [(token.form, token.following.lower()) for token in glued]
    # Two glued tokens are one more way in which the merge may cut a form.
    as_one = (
        x._replace(form="".join(y), words=("", *y)) for x, y in zip(glued, pairs, strict=True)
    )
    in_merge = _Cases([*merged, *as_one])
    has_parsers = sample.voters[0].dialect.role != ONLY_WORDS
    in_text, in_treebank = _Cases(annotated), _Cases(treebank)

    def missed_in_text(rule: Rule) -> float:
        """Return how much a treebank's example of a rule counts, from 0 to 1."""
        cases = in_merge.of(rule)
        misses = np.array([x.sentence for x, follows in cases if not follows], dtype=np.uint64)
        # Any words may meet or end a sentence, so a stray case shows no other convention.
        if rule.field in ("joins", "finals") and not is_believed(np.ones(len(misses)), misses):
            return 0
        # Parsers that mostly follow a rule know it, and may know its exceptions too.
        return max(2 * len(misses) / len(cases) - 1, 0) if cases else 1

    def passes(rule: Rule) -> bool:
        if rule.field == "splits" and not has_parsers:  # Nothing else splits, so most cases decide.
            follow = [follows for _, follows in in_text.of(rule) + in_treebank.of(rule)]
            return 2 * sum(follow) > len(follow)
        gains, sentences = [], []
        for token, follows in in_text.of(rule):
            is_missed = token.break_is_missed if rule.field == "finals" else token.cut_is_missed
            gains.append(float(is_missed) if follows else _EXCEPTION)
            sentences.append(token.sentence)
        if (elsewhere := in_treebank.of(rule)) and (missed := missed_in_text(rule)):
            gains += [missed if follows else _EXCEPTION for _, follows in elsewhere]
            sentences += [token.sentence for token, _ in elsewhere]
        return is_believed(np.array(gains), np.array(sentences, dtype=np.uint64))

    tokens, rules = [*annotated, *treebank], defaultdict[str, list[Rule]](list)
    for rule in filter(passes, sorted(_suggested(tokens, pairs))):
        rules[rule.field].append(rule)
    finals = [rule.form for rule in rules["finals"]]
    return Tokenisation(
        splits={rule.form: rule.words for rule in rules["splits"]},
        clitics=[rule.form for rule in rules["clitics"]],
        endings=sorted((rule.form for rule in rules["endings"]), key=len),
        joins=[rule.words for rule in rules["joins"]],
        finals=finals,
        starts=_starts([token for token in tokens if token.form in finals]),
        cuts=None if has_parsers else learn_cuts([x.written for x in tokens if x.written]),
    )


def _suggested(tokens: Sequence[Token], glued: Sequence[tuple[str, str]]) -> set[Rule]:
    """Return the rules that would mend some token. `glued` are pairs of the merge's tokens."""
    rules, whole = set(), set()
    for token in tokens:
        if token.ends_sentence and token.break_is_missed:
            rules.add(Rule("finals", token.form))
        if token.cut_is_missed and token.words == WHOLE:
            whole.add(token.form)
        elif token.cut_is_missed:
            rules.add(Rule("splits", token.form, token.words))
            if len(token.words) == 2 and "".join(token.words) == token.form:
                rules |= {Rule("clitics", token.words[1]), Rule("endings", token.words[1])}
    return rules | {Rule("joins", "".join(pair), pair) for pair in glued if "".join(pair) in whole}


def _starts(finals: Sequence[Token]) -> list[str]:
    """Return the kinds of character with which a sentence starts after these tokens."""
    sentences = defaultdict[str, list[int]](list)
    for token in finals:
        if token.ends_sentence and token.break_is_missed:
            sentences[kind_of_start(token.following)].append(token.sentence)
    return [
        kind
        for kind, own in sorted(sentences.items())
        if is_believed(np.ones(len(own)), np.array(own, dtype=np.uint64))
    ]
