"""What else a merged word might be, and how likely that is, for the mending to choose from."""

from collections import defaultdict

import numpy as np

from depagg.arrays import Floats, offsets, take_or
from depagg.conll.column import BLANK, FEATS, TAG_COLUMNS, UPOS
from depagg.merging.model import Fitted
from depagg.merging.pipeline import Merged
from depagg.merging.tags import column_voters
from depagg.options import Options
from depagg.ud import tidy
from depagg.ud.labels import UNIVERSAL_TAGS
from depagg.ud.remedies import Tagging, Word
from depagg.ud.rules import feature_facts, relation_of
from depagg.ud.schemes import deferring

_LEAST_CHANCE = 0.02
# A scorer may give an outvoted arc no chance, yet it has this share of the unproposed arcs'.
_OUTVOTED = 0.1
# A tag with twice the votes of another is right about four times as often.
_POWER_OF_VOTES = 2
# A tag that a learner has chosen or confirmed is this many times likelier than its votes say.
_TRUST_IN_LEARNT = 5.0

_Said = tuple[tuple[int, int] | None, ...]  # each parser's codes of a word's tag and features


def _chances(merged: Merged, model: Fitted) -> tuple[Floats, Floats]:
    """(N,) return the chance that each word's decoded arc is right, and that any candidate is."""
    share = take_or(merged.probability, merged.decoded.candidate, 0.0)
    if model.paper_model and not model.learner:
        # These methods go by the votes alone, whereas their confidence reads the whole block.
        arcs, decoded = merged.arcs, merged.decoded
        backers = ((arcs.head == decoded.head) & (arcs.relation == decoded.relation)).sum(axis=0)
        by_votes = (backers + 1) / (backers + 2)  # the rule of succession
        return share * by_votes, by_votes
    own_arc = np.maximum(merged.confidence, _LEAST_CHANCE)
    return own_arc, np.where(share > 0, own_arc / np.maximum(share, 1e-9), merged.any_right)


class ParserProposals:
    """The arcs, tags and features that the parsers gave each merged word, with their chances."""

    def __init__(self, merged: Merged, model: Fitted, options: Options) -> None:
        self._merged, panel, arcs = merged, merged.alignment.panel, merged.arcs
        self.trust_in_tags = _TRUST_IN_LEARNT if model.learner and model.learner.steps else 1.0
        # Only --valid brings in a subtype that no input has.
        self.allows_outer = options.valid or any(
            label.endswith(":outer") for parse in panel.voters for label, _ in parse.facts.labels
        )
        self.allows_extpos = any(parse.facts.has_extpos for parse in panel.voters)
        is_fixed = np.array([name == "fixed" for name in arcs.relations])[merged.decoded.relation]
        self.opens_expression = set(merged.decoded.head[is_fixed].tolist())
        weights = {
            column: deferring(panel.parses, own) * column_voters(panel, column)
            for column, own in zip(TAG_COLUMNS, model.column_weights, strict=True)
        }
        self._weights = list(zip(weights[UPOS].tolist(), weights[FEATS].tolist(), strict=True))
        self._tags, self._features = panel.column(UPOS), panel.column(FEATS)
        self._voices = float(model.families.share.sum())
        self._has_features = any(FEATS in parse.facts.filled for parse in panel.voters)
        self._voted: dict[_Said, list[Tagging]] = {}  # Many words have the same votes.
        self._first_candidate = offsets(np.bincount(arcs.votes.item, minlength=arcs.n_words))
        names = map(tidy.modern_label, arcs.relations) if options.valid else arcs.relations
        self._relations = list(map(relation_of, names))
        own_arc, any_right = _chances(merged, model)
        self.own_arc = np.maximum(own_arc, _LEAST_CHANCE)
        self.nobody: Floats = np.clip(1 - any_right, _LEAST_CHANCE, 1 - _LEAST_CHANCE)

    def arcs(self, word: int) -> list[tuple[int, str, float]]:
        """Return the head, the relation and the chance of each of a word's candidates."""
        merged, nobody, arcs = self._merged, self.nobody.item(word), []
        for candidate in range(self._first_candidate[word], self._first_candidate[word + 1]):
            head = merged.arcs.candidate_head.item(candidate)
            relation = self._relations[merged.arcs.candidate_relation.item(candidate)]
            chance = merged.probability.item(candidate) * (1 - nobody)
            arcs.append((head, relation, max(chance, _OUTVOTED * nobody)))
        return arcs

    def candidate(self, word: int, arc: Word) -> int:
        """Return the candidate that is this arc, or -1."""
        for at, (head, relation, _) in enumerate(self.arcs(word), self._first_candidate[word]):
            if (head, relation) == (arc.head, arc.relation):
                return at
        return -1

    def taggings(self, word: int) -> list[Tagging]:
        """Return a word's universal tags, each with the features that were voted with it."""
        own_words = self._merged.alignment.same[: len(self._weights), word].tolist()
        tags, features = self._tags.codes, self._features.codes
        said = tuple((tags.item(x), features.item(x)) if x >= 0 else None for x in own_words)
        if said not in self._voted:
            self._voted[said] = self._vote(said)
        return self._with_builtin(word, self._voted[said])

    def _with_builtin(self, word: int, voted: list[Tagging]) -> list[Tagging]:
        """Let any built-in parser share one more vote among the tags that it finds likely."""
        if not (opinion := self._merged.opinion):
            return voted
        share = 1 / (1 + self._voices**_POWER_OF_VOTES) if voted else 1.0
        own = dict(zip(opinion.classes.tags, opinion.tags[word].tolist(), strict=True))
        taggings = [
            each._replace(chance=(1 - share) * each.chance + share * own.pop(each.tag, 0))
            for each in voted
        ]
        for tag, chance in own.items():
            if chance > _LEAST_CHANCE and tag in UNIVERSAL_TAGS:
                # Its features belong to its likeliest tag.
                has_features = self._has_features and tag == opinion.likeliest_tags[word]
                feats = opinion.likeliest_features[word] if has_features else BLANK
                taggings.append(Tagging(tag, feats, share * chance))
        return taggings

    def _vote(self, said: _Said) -> list[Tagging]:
        """Count each parser's codes of a tag and features. An ExtPos makes a tag another one."""
        votes = defaultdict[tuple[str, int], float](float)
        feature_votes = defaultdict[tuple[str, int], dict[str, float]](dict)
        for codes, (tag_weight, feature_weight) in zip(said, self._weights, strict=True):
            tag = codes and tidy.modern_tag(self._tags.vocabulary.strings[codes[0]])
            if codes and tag_weight and tag in UNIVERSAL_TAGS:
                feats = tidy.valid_features(self._features.vocabulary.strings[codes[1]])
                key = tag, feature_facts(feats).extpos
                votes[key] += tag_weight
                feature_votes[key][feats] = feature_votes[key].get(feats, 0) + feature_weight
        total, taggings = sum(weight**_POWER_OF_VOTES for weight in votes.values()), []
        for key, of_features in sorted(feature_votes.items()):
            feats = max(sorted(of_features), key=of_features.__getitem__)
            taggings.append(Tagging(key[0], feats, votes[key] ** _POWER_OF_VOTES / total))
        return taggings
