"""The relation labels of a panel: one vote across spellings and subtypes, and how to write them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, pairwise

import numpy as np

from depagg.aggregators.families import sample_trust
from depagg.aggregators.kinship import copy_discount
from depagg.aggregators.plurality import chosen, plurality
from depagg.align.panel import Panel
from depagg.arrays import Bools, Floats, Ints, on_grid, owners
from depagg.conll.facts import has_subtype
from depagg.conll.parse import DEPREL, UPOS
from depagg.ud.labels import RELATIONS, base_relation
from depagg.ud.roles import (
    CONVERTED,
    FOREIGN,
    NATIVE,
    deferring,
    having_role,
    output_is_ud,
    rename,
    renamed_counts,
)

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
        written, which = panel.column(DEPREL).distinct()
        written, file = rename(written, renames), owners(panel.word_bounds)
        if (is_foreign := having_role(panel.parses, FOREIGN)).any():
            kept, which = np.unique(
                np.where(is_foreign[file], len(written), which), return_inverse=True
            )
            written = [written[at] if at < len(written) else "_" for at in kept.tolist()]
        self._parses = panel.parses
        # How each native file uses labels as a whole, so that every block writes them alike.
        self._habits = [
            renamed_counts(dict(parse.facts.labels) if is_native else {}, renames)
            for parse, is_native in zip(
                panel.parses, having_role(panel.parses, NATIVE), strict=True
            )
        ]
        self.is_ud = output_is_ud(panel.parses[: panel.n_voters], renames)
        used = {base_relation(label) for habits in self._habits for label in habits}
        # A short text may show no scheme, and yet have only UD's relations.
        is_ud = conllu and (self.is_ud or used <= RELATIONS)
        # Without tags the output cannot be valid, and only `root` departs from the inputs' case.
        is_tagged = any(UPOS in parse.facts.filled for parse in panel.parses)
        self._in_lower_case = (RELATIONS if is_tagged else {"root"}) if is_ud else set()
        lower = {label.lower() for label in written} - {"_"}
        spelt = {x.partition(":")[0].lower(): x.partition(":")[0] for x in learnt}
        spelt |= {label.lower(): label for label in learnt}
        self._learnt = {label: spelt[label] for label in spelt.keys() - lower}
        lower |= self._learnt.keys()
        self.relations = sorted({base_relation(label) for label in lower} | {UNSPECIFIED})
        self.labels = sorted(lower | set(self.relations))
        number = {label: at for at, label in enumerate(self.labels)}
        relation = {name: at for at, name in enumerate(self.relations)}
        self.bare_label = np.array([number[name] for name in self.relations])
        # Each table has one more entry, so that NO_LABEL and a missing word map to NO_LABEL.
        self._relation = np.array([*(relation[base_relation(x)] for x in self.labels), NO_LABEL])
        self._label = np.array([number.get(x.lower(), NO_LABEL) for x in written], dtype=np.int32)
        self._label = np.append(self._label[which], NO_LABEL)
        uses = np.bincount(
            file * len(written) + which,
            minlength=len(panel.parses) * len(written),
        ).reshape(len(panel.parses), -1)
        self.counts = [_counted(written, row) for row in uses]
        self.copy_discount = _discounting_copies(panel, which)
        self._uses_subtypes = np.array([any(map(has_subtype, used)) for used in self._habits])
        # The conversion's subtypes are written only if the output would have some anyway.
        wanted = self._uses_subtypes.any() or not any(self._habits[: panel.n_voters])
        self._uses_subtypes[having_role(panel.parses, CONVERTED)] = wanted

    def label(self, words: Ints) -> Ints:
        """The labels of panel words."""
        return self._label[words]

    def relation(self, words: Ints) -> Ints:
        """The relations of panel words."""
        return self._relation[self._label[words]]

    def with_subtypes(
        self, relation: Ints, arc: Ints, same_arc: Bools, same_relation: Bools, weights: Floats
    ) -> Ints:
        """Each word's label, chosen among the parsers that use subtypes.

        Those with the whole arc choose; if there are none, those with its relation do.
        """
        subtyping = self._uses_subtypes[: len(arc), None]
        voting = subtyping & np.where((subtyping & same_arc).any(axis=0), same_arc, same_relation)
        label = self.bare_label[relation]
        offered = self.label(arc)
        disputed = np.flatnonzero((voting & (offered != label)).any(axis=0))
        offered = offered[:, disputed]
        weights = deferring(self._parses, weights)
        winner = plurality(offered.astype(np.uint64), voting[:, disputed], weights)
        label[disputed] = chosen(offered, winner)
        return label

    def spellings(self) -> list[str]:
        """Return each label in the case that most files give it, or labels like it.

        A tie goes to lower case, which UD's relations have anyway in CoNLL-U.
        """
        return [
            x.lower() if base_relation(x) in self._in_lower_case else x
            for x in self._usual_spellings()
        ]

    def _usual_spellings(self) -> list[str]:
        votes = {label: defaultdict[str, float](float) for label in self.labels}
        trust = sample_trust(max(used.total() for used in self._habits))
        for used, here in compress(zip(self._habits, self.counts, strict=True), self._habits):
            voice = float(on_grid(np.array(self._habits.count(used) ** -trust)))
            ranked = sorted({*used, *here}, key=lambda label: (used[label], label))
            as_used = {base_relation(x): x.partition(":")[0] for x in ranked}
            as_used |= {label.lower(): label for label in ranked}
            lower = 2 * sum(label == label.lower() for label in used) >= len(used)
            upper = 2 * sum(label == label.upper() for label in used) > len(used)
            for label, tally in votes.items():
                habit = label if lower else label.upper() if upper else None
                if spelling := as_used.get(label, habit):
                    tally[spelling] += voice
        return [
            self._learnt.get(label)
            or max(tally, key=lambda x: (tally[x], x == label, x), default=label)
            for label, tally in votes.items()
        ]


def _discounting_copies(panel: Panel, label: Ints) -> Floats:
    """A weight for each file: 1/n for n copies, but nearer 1 where few words show the copying."""
    arcs = [
        (parse.head.tobytes(), label[low:high].tobytes())
        for parse, (low, high) in zip(panel.parses, pairwise(panel.word_bounds), strict=True)
    ]
    return on_grid(copy_discount(arcs, sample_trust(np.diff(panel.word_bounds).max())))


def _counted(written: list[str], uses: Ints) -> Counter[str]:
    counts: Counter[str] = Counter()
    for at in np.flatnonzero(uses).tolist():
        counts[written[at]] += int(uses[at])
    del counts["_"]
    return counts
