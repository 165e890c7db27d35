"""The text features of a candidate arc, from strings and one word at a time."""

import string
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import log, log1p

from depagg.merging.candidates import UD_RELATIONS, UD_TAGS
from depagg.merging.text_features import VIEWS
from tests.merging.naive_draft import ROOT, NaiveDraft, Word

TELLING = ("case", "mark", "cc", "cop", "nsubj", "obj", "det", "aux", "punct")
CONCORD = ("Case", "Number", "Gender")


@dataclass
class NaiveText:
    draft: NaiveDraft
    is_ud: bool
    many_roots: bool

    def word(self, at):
        """Before the block and after it stands the root."""
        words = self.draft.words
        return words[at] if 0 <= at < len(words) else Word("", "(root)", "", None)

    def form(self, at):
        form = self.word(at).form.lower()
        return form[:4], form[-2:], len(form.encode())

    @cached_property
    def uses(self):
        return Counter(map(self.form, self.draft.tree))

    def value(self, at, feature):
        pairs = [pair.split("=") for pair in self.word(at).feats.split("|") if "=" in pair]
        return dict(pairs).get(feature)

    def concord(self, arc, feature):
        own, heads = self.value(arc.word, feature), self.value(arc.head, feature)
        return 0 if None in (own, heads) else 1 if own == heads else -1

    def is_punctuation(self, at):
        form, tag, *_ = self.word(at)
        return tag == "PUNCT" or (0 < len(form.encode()) <= 3 and form[0] in string.punctuation)

    def marker(self, at):
        on_the_left = [other for other in self.draft.dependents(at) if other < at]
        return self.form(on_the_left[0]) if on_the_left else None

    def telling_dependents(self, at):
        relations = [self.draft.tree[other].relation for other in self.draft.dependents(at)]
        return frozenset(x for x in relations if self.is_ud and x in TELLING)

    def relation_number(self, relation):
        return UD_RELATIONS.index(relation) if self.is_ud and relation in UD_RELATIONS else 0

    def twins(self, arc):
        """Count the other words that have this head and relation in the draft."""
        if arc.head == ROOT and self.many_roots:
            return 0
        others = [self.draft.tree[at] for at in self.draft.sentence_of(arc.word) if at != arc.word]
        return sum(other[1:] == arc[1:] for other in others)

    def skipped(self, arc):
        return sum(self.word(at).tag == self.word(arc.head).tag for at in under(arc))

    def commas(self, arc):
        return sum(map(self.is_punctuation, under(arc)))

    def gap(self, arc):
        low, high = span(arc)
        return max(self.draft.phrase_edge(high, min) - self.draft.phrase_edge(low, max) - 1, 0)

    def crossings(self, arc):
        """Of the 12 nearest words under the arc, count those with a draft arc that leaves it."""
        low, high = span(arc)
        return sum(
            any(
                not low <= x <= high for x in [self.draft.tree[at].head, *self.draft.dependents(at)]
            )
            for at in under(arc)
            if abs(at - arc.word) <= 12
        )

    def closes_a_cycle(self, arc):
        ancestors = [arc.head]
        while len(ancestors) <= 4:
            ancestors.append(self.draft.tree[ancestors[-1]].head)
        return arc.word in ancestors

    def properties(self, arc):
        """Return what the views are made of."""
        word, head, relation = arc
        step = 0 if head == ROOT else max(-16, min(head - word, 16))
        properties = {
            "form": self.form(word),
            "case": (self.value(word, "Case"), self.value(word, "VerbForm")),
            "before": self.word(word - 1).tag,
            "after": self.word(word + 1).tag,
            "before_phrase": self.form(self.draft.phrase_edge(word, min) - 1),
            "relation": relation,
            "head_relation": self.draft.tree[head].relation,
            "side": "root" if head == ROOT else "right" if head > word else "left",
            "reach": (step > 0, abs(step).bit_length()),
            "twins": min(self.twins(arc), 2),
            "skipped": min(self.skipped(arc), 3),
            "commas": min(self.commas(arc), 2),
            "gap": self.gap(arc) > 0,
            "concord": tuple(self.concord(arc, feature) for feature in CONCORD),
        }
        for prefix, at in ("", word), ("head_", head):
            properties |= {
                f"{prefix}stem": self.form(at)[0],
                f"{prefix}ending": self.form(at)[1],
                f"{prefix}tag": self.word(at).tag,
                f"{prefix}feats": self.word(at).feats,
                f"{prefix}marker": self.marker(at),
                f"{prefix}dependents": self.telling_dependents(at),
            }
        return properties

    @cached_property
    def alike(self):
        """For each view and arc, the support of each arc that looks the same, in 64ths."""
        groups, alike = defaultdict(dict), {}
        for word in range(len(self.draft.words)):
            for arc in self.draft.candidates(word):
                properties, support = self.properties(arc), round(64 * self.draft.support(arc))
                for view, names in VIEWS.items():
                    alike[view, arc] = groups[view, tuple(properties[x] for x in names.split())]
                    alike[view, arc][arc] = support
        return alike

    def of_any(self, arc):
        word, head, relation = arc
        features = {
            "length": log1p(length(arc)),
            "to_root": head == ROOT,
            "head_sureness": self.draft.sureness(head),
            "sentence_length": log1p(len(self.draft.sentence_of(word))),
            "form_count": log1p(self.uses[self.form(word)]) / 2,
            "head_count": log1p(self.uses[self.form(head)]) / 2,
            "text_length": log1p(len(self.draft.words)) - 8,
            "relation": self.relation_number(relation),
            "tag": UD_TAGS.index(self.word(word).tag),
            "head_tag": UD_TAGS.index(self.word(head).tag),
        }
        left_out = arc, self.draft.rival(arc)
        for view in VIEWS:
            others = [x / 64 for other, x in self.alike[view, arc].items() if other not in left_out]
            features[f"won_{view}"] = log(sum(others) + 0.1) / 2
            features[f"rate_{view}"] = 4 * (sum(others) + 0.4) / (len(others) + 1)
        return features

    def of_contested(self, arc):
        (word, head, relation), draft, rival = arc, self.draft, self.draft.rival(arc)
        features = self.of_any(arc) | {
            "rightward": head > word,
            "adjacent": length(arc) == 1,
            "skipped": log1p(self.skipped(arc)),
            "commas": log1p(self.commas(arc)),
            "gap": log1p(self.gap(arc)),
            "has_twin": self.twins(arc) > 0,
            "crossings": log1p(self.crossings(arc)),
            "cycle": self.closes_a_cycle(arc),
            "n_dependents": log1p(len(draft.dependents(word))),
            "head_n_dependents": log1p(len(set(draft.dependents(head)) - {word})),
            "same_ending": self.form(word)[1] == self.form(head)[1],
            "same_feats": self.word(word).feats == self.word(head).feats,
            "same_tag": self.word(word).tag == self.word(head).tag,
            "same_marker": self.marker(word) == self.marker(head) is not None,
            "is_punctuation": self.is_punctuation(word),
            "head_is_punctuation": self.is_punctuation(head),
            "rival_has_head": rival.head == head,
            "rival_has_relation": rival.relation == relation,
            "longer_than_rival": (length(arc) > length(rival)) - (length(arc) < length(rival)),
            "above_rival": draft.tree[rival.head].head == head,
            "below_rival": draft.tree[head].head == rival.head,
            "head_relation": self.relation_number(draft.tree[head].relation),
            "rival_relation": self.relation_number(rival.relation),
        }
        features |= {f"{name.lower()}_concord": self.concord(arc, name) for name in CONCORD}
        for name in TELLING:
            features[f"has_{name}"] = name in self.telling_dependents(word)
            features[f"head_has_{name}"] = name in self.telling_dependents(head)
        return features


def span(arc):
    return (arc.word, arc.word) if arc.head == ROOT else sorted([arc.word, arc.head])


def under(arc):
    low, high = span(arc)
    return range(low + 1, high)


def length(arc):
    low, high = span(arc)
    return high - low
