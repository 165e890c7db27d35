"""A block of plain Python values, its draft, and its vote features, one word at a time.

Words are numbered through the block, and a head of ROOT is the sentence's root.
"""

from collections import defaultdict, namedtuple
from dataclasses import dataclass
from functools import cached_property
from math import exp, log
from statistics import fmean

ROOT = -1

Word = namedtuple("Word", "form tag feats sentence")
Arc = namedtuple("Arc", "word head relation")
# What one parser says of one word. `arc` is None if it abstains.
Vote = namedtuple("Vote", "arc has_word exact has_tag")
Parser = namedtuple("Parser", "votes draft_weight weight rating share")


@dataclass
class NaiveDraft:
    words: list[Word]
    parsers: list[Parser]

    def voters(self, word):
        return [parser for parser in self.parsers if parser.votes[word].arc]

    def candidates(self, word):
        return {parser.votes[word].arc for parser in self.voters(word)}

    def trust(self, parser, word):
        return 1 if parser.votes[word].exact else 0.25

    def support(self, arc, weight=lambda parser: parser.draft_weight):
        """Return the arc's share of its word's votes."""
        cast = [(p, weight(p) * self.trust(p, arc.word)) for p in self.voters(arc.word)]
        return sum(x for p, x in cast if p.votes[arc.word].arc == arc) / sum(x for _, x in cast)

    def rival(self, arc):
        return max(self.candidates(arc.word) - {arc}, key=self.support, default=None)

    @cached_property
    def tree(self):
        """Each word's best supported arc. ROOT, and a word with no vote, hang from ROOT."""
        return {
            word: max(self.candidates(word), key=self.support, default=Arc(word, ROOT, ""))
            for word in range(len(self.words))
        } | {ROOT: Arc(ROOT, ROOT, "")}

    def sureness(self, word):
        return 1 if word == ROOT else self.support(self.tree[word]) if self.voters(word) else 0

    @cached_property
    def sentences(self):
        sentences = defaultdict(list)
        for at, word in enumerate(self.words):
            sentences[word.sentence].append(at)
        return sentences

    def sentence_of(self, word):
        return self.sentences[self.words[word].sentence]

    def dependents(self, word):
        if word == ROOT:
            return []
        return [other for other in self.sentence_of(word) if self.tree[other].head == word]

    def phrase_edge(self, word, outermost):
        """Follow the outermost dependents, by `min` or `max`, as deep as a draft looks."""
        for _ in range(8):
            word = outermost([word, *self.dependents(word)])
        return word


@dataclass
class NaiveVotes:
    draft: NaiveDraft
    certainty: float

    def lag(self, parser):
        return max(other.rating for other in self.draft.parsers) - parser.rating

    def support(self, arc, weighting):
        weight = {
            "weighted": lambda p: p.weight,
            "even": lambda p: p.share,
            "peaked": lambda p: p.share * exp(-min(self.lag(p), 0.5) / 0.02),
            "flat": lambda p: p.share * exp(-min(self.lag(p), 0.5) / 0.08),
        }
        return self.draft.support(arc, weight[weighting])

    def voices(self, counts):
        return sum(p.share * exp(-self.lag(p) / 0.15) for p in self.draft.parsers if counts(p))

    def present(self, word):
        """Return the voices of the parsers that have some word of this word's sentence."""
        sentence = self.draft.sentence_of(word)
        return self.voices(lambda parser: any(parser.votes[at].has_word for at in sentence))

    def share_with(self, word, mark):
        return self.voices(lambda parser: getattr(parser.votes[word], mark)) / self.present(word)

    @cached_property
    def sureness(self):
        arcs = [self.draft.tree[word] for word in range(len(self.draft.words))]
        return [self.support(arc, "flat") if arc.relation else 0 for arc in arcs]

    @cached_property
    def of_block(self):
        has_word = fmean(self.share_with(at, "has_word") for at in range(len(self.draft.words)))
        return {
            "sureness": log(1.02 - fmean(self.sureness)),
            "level": log(1.03 - max(parser.rating for parser in self.draft.parsers)),
            "cut_otherwise": log(1.01 - has_word) / 2,
            "certainty": self.certainty,
        }

    def of_agreed(self, arc):
        word, tree, usual = arc.word, self.draft.tree, fmean(self.sureness)
        above_usual = {at: value - usual for at, value in enumerate(self.sureness)}
        in_sentence = [above_usual[at] for at in self.draft.sentence_of(word)]
        alike = [x for at, x in above_usual.items() if tree[at].relation == tree[word].relation]
        nearby = sum(above_usual.get(word + step, 0) / abs(step) for step in (-2, -1, 1, 2))
        return self.of_block | {
            "voices": log(min(max(self.present(word), 0.5), 8)),
            "has_word": 4 * self.share_with(word, "has_word"),
            "head_has_word": 4 if arc.head == ROOT else 4 * self.share_with(arc.head, "has_word"),
            "exact": 4 * self.share_with(word, "exact"),
            "has_tag": 4 * self.share_with(word, "has_tag"),
            "votes_cast": 4 * self.share_with(word, "arc"),
            "sentence_sureness": 10 * sum(in_sentence) / (len(in_sentence) + 2),
            "relation_sureness": 10 * sum(alike) / (len(alike) + 6),
            "nearby_sureness": 2 * nearby,
        }

    def proposer(self, arc):
        backers = [parser for parser in self.draft.parsers if parser.votes[arc.word].arc == arc]
        return max(backers, key=lambda parser: (parser.votes[arc.word].exact, parser.rating))

    def of_contested(self, arc):
        features, rival = self.of_agreed(arc), self.draft.rival(arc)
        candidates = self.draft.candidates(arc.word)
        for name in "weighted", "even", "peaked", "flat":
            features[name] = 4 * self.support(arc, name)
            features[f"log_{name}"] = log(self.support(arc, name) + 0.02)
            features[f"rival_{name}"] = 4 * self.support(rival, name)
        for name in "weighted", "flat":
            for part in "head", "relation":
                sharing = [x for x in candidates if getattr(x, part) == getattr(arc, part)]
                features[f"{part}_{name}"] = 4 * sum(self.support(x, name) for x in sharing)
        votes = self.proposer(arc).votes
        features |= {
            "lag": 20 * min(self.lag(self.proposer(arc)), 0.3),
            "rival_lag": 20 * min(self.lag(self.proposer(rival)), 0.3),
            "n_rivals": log(len(candidates)),
            "proposer_exact": votes[arc.word].exact,
            "proposer_has_tag": votes[arc.word].has_tag,
            "proposer_has_head_tag": votes[arc.word if arc.head == ROOT else arc.head].has_tag,
            "rival_has_tag": self.proposer(rival).votes[arc.word].has_tag,
        }
        for name in "log_weighted", "weighted", "flat", "peaked", "even", "lag":
            features[f"few_{name}"] = (2 / exp(features["voices"]) - 0.6) * features[name]
        return features
