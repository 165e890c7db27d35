"""The relation labels of a panel: one vote across spellings and subtypes, and how to write them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from depagg.align.panel import Panel
from depagg.align.words import Alignment
from depagg.arrays import Bools, Floats, Ints, on_grid
from depagg.conll.column import BLANK, DEPREL, UPOS, Column
from depagg.conll.facts import has_subtype
from depagg.conll.table import Table
from depagg.conll.trees import NO_HEAD
from depagg.ud.labels import RELATIONS, base_relation, without_subtype
from depagg.ud.schemes import (
    CONVERTED,
    FOREIGN,
    NATIVE,
    ONLY_WORDS,
    Scheme,
    having_role,
    output_is_ud,
    rename,
    renamed_counts,
    scheme_of,
)
from depagg.votes.counting import chosen, copy_discount, plurality
from depagg.votes.families import sample_trust

NO_LABEL = -1
UNSPECIFIED = "dep"


class Labels:
    """A *label* is what a file wrote, in lower case; its *relation* is that without a subtype.

    Both are numbered in alphabetical order, so a tie does not depend on the order of the files.
    """

    def __init__(
        self,
        panel: Panel,
        renames: Mapping[str, str],
        conllu: bool = False,
        learnt: Sequence[str] = (),
    ) -> None:
        """`learnt` are further labels, which keep their spelling unless a file has them."""
        self._panel, self._conllu = panel, conllu
        self.is_ud = output_is_ud(panel.voters, renames)
        if having_role(panel.voters, ONLY_WORDS).any():  # Only what was learnt has a scheme.
            self.is_ud = scheme_of(Counter(learnt)) == Scheme.UD
        self._written = [_written_labels(parse, renames) for parse in panel.parses]
        self.counts = [Counter(written.counts()) for written in self._written]  # for each file
        for counts in self.counts:
            del counts[BLANK]
        # Each file's counts of labels over all its blocks, so that every block writes them alike.
        # They are empty for a file in another scheme than the output.
        self._habits = [
            renamed_counts(
                dict(parse.facts.labels if parse.dialect.role == NATIVE else ()), renames
            )
            for parse in panel.parses
        ]

        in_files = {label.lower() for counts in self.counts for label in counts}
        bare = list(map(without_subtype, learnt))
        self._learnt = {x.lower(): x for x in [*bare, *learnt] if x.lower() not in in_files}
        labels = {*in_files, *self._learnt, UNSPECIFIED}
        self.relations = sorted(set(map(base_relation, labels)))
        self.labels = sorted({*labels, *self.relations})

        label_number = {label: at for at, label in enumerate(self.labels)}
        relation_number = {relation: at for at, relation in enumerate(self.relations)}
        self.bare_label = np.array([label_number[relation] for relation in self.relations])
        word_labels = [
            written.array(lambda label: label_number.get(label.lower(), NO_LABEL), np.int64)
            for written in self._written
        ]
        label_relations = [relation_number[base_relation(label)] for label in self.labels]
        # Each has one more entry, which a missing word or label finds, since both are -1.
        self._label = np.concatenate([*word_labels, [NO_LABEL]])
        self._relation = np.array([*label_relations, NO_LABEL])

    def label(self, words: Ints) -> Ints:
        """The labels of panel words."""
        return self._label[words]

    def relation(self, words: Ints) -> Ints:
        """The relations of panel words."""
        relations: Ints = self._relation[self._label[words]]
        return relations

    @cached_property
    def copy_discount(self) -> Floats:
        """A weight for each file: 1/n for n copies, but nearer 1 where few words show that."""
        parses = self._panel.parses
        arcs = [
            (parse.head.tobytes(), written.hashes.tobytes())
            for parse, written in zip(parses, self._written, strict=True)
        ]
        return on_grid(copy_discount(arcs, sample_trust(max(parse.n_words for parse in parses))))

    def with_subtypes(
        self, alignment: Alignment, words: Ints | slice, head: Ints, relation: Ints, weights: Floats
    ) -> Ints:
        """Return the labels of these merged `words`, given the `head` and `relation` of each.

        Among the parsers that use subtypes, those with that very arc vote; if there are none,
        those with that relation. If there are none of those either, the label is the relation.
        """
        voters = slice(self._panel.n_voters)
        source_word, their_head = alignment.arc[voters, words], alignment.head[voters, words]
        same_relation = (their_head != NO_HEAD) & (self.relation(source_word) == relation)
        may_vote = self._uses_subtypes()[voters, None] & same_relation  # (K, words)
        same_arc = may_vote & (their_head == head)
        voting = same_arc | (may_vote & ~same_arc.any(axis=0))

        label, offered = self.bare_label[relation], self.label(source_word)
        subtyped = np.flatnonzero((voting & (offered != label)).any(axis=0))
        offered, voting = offered[:, subtyped], voting[:, subtyped]
        label[subtyped] = chosen(offered, plurality(offered.astype(np.uint64), voting, weights))
        return label

    def _uses_subtypes(self) -> Bools:
        """Mark the files that do. A converted one counts only if the output has some anyway."""
        uses = np.array([any(map(has_subtype, habits)) for habits in self._habits])
        has_natives = any(self._habits[: self._panel.n_voters])
        uses[having_role(self._panel.parses, CONVERTED)] = uses.any() or not has_natives
        return uses

    def spellings(self) -> list[str]:
        """Return each label in the case that most files give it, or labels like it.

        A tie goes to lower case, which UD's relations have anyway in CoNLL-U.
        """
        tallies = {label: defaultdict[str, float](float) for label in self.labels}
        trust = sample_trust(max(habits.total() for habits in self._habits))
        for habits, counts in zip(self._habits, self.counts, strict=True):
            if habits:
                n_copies = self._habits.count(habits)
                voice = float(on_grid(np.array(n_copies**-trust)))
                for label, spelling in _spelt_by_file(self.labels, habits, counts).items():
                    tallies[label][spelling] += voice
        spellings, in_lower_case = [], self._always_in_lower_case()
        for label, tally in tallies.items():
            usual = max(tally, key=lambda x: (tally[x], x == label, x), default=label)
            is_fixed = base_relation(label) in in_lower_case
            spellings.append(label if is_fixed else self._learnt.get(label, usual))
        return spellings

    def _always_in_lower_case(self) -> frozenset[str]:
        """Return the relations that are written in lower case, whatever the files do."""
        used = {base_relation(label) for habits in self._habits for label in habits}
        # A short text may show no scheme, and yet have only UD's relations.
        if not (self._conllu and (self.is_ud or used <= RELATIONS)):
            return frozenset()
        # Without tags the output cannot be valid, and only `root` departs from the inputs' case.
        is_tagged = any(UPOS in parse.facts.filled for parse in self._panel.parses)
        return frozenset(RELATIONS if is_tagged else ["root"])


def number_labels(labels: Column, spellings: list[str]) -> Ints:
    """Return each label's place in `spellings`, to which any new ones are added."""
    spellings += sorted(set(labels.counts()).difference(spellings))
    return labels.array(spellings.index, np.int64)


def _written_labels(parse: Table, renames: Mapping[str, str]) -> Column:
    """Return a file's labels, renamed. One in a foreign scheme has none."""
    if parse.dialect.role == FOREIGN:
        return Column.repeated(BLANK, parse.n_words)
    if not renames:
        return parse.columns[DEPREL]
    labels, which = parse.columns[DEPREL].distinct()
    return Column.of(rename(labels, renames))[which]


def _spelt_by_file(
    labels: Sequence[str], habits: Counter[str], in_block: Counter[str]
) -> dict[str, str]:
    """Return how one file writes these labels. For one that it lacks, go by its usual case."""
    spelling = {}
    if 2 * sum(label == label.lower() for label in habits) >= len(habits):
        spelling = {label: label for label in labels}
    elif 2 * sum(label == label.upper() for label in habits) > len(habits):
        spelling = {label: label.upper() for label in labels}
    # Later entries replace earlier ones, so the commonest spelling stays.
    rarest_first = sorted({*habits, *in_block}, key=lambda label: (habits[label], label))
    spelling |= {base_relation(label): without_subtype(label) for label in rarest_first}
    spelling |= {label.lower(): label for label in rarest_first}
    return {label: spelling[label] for label in labels if label in spelling}
