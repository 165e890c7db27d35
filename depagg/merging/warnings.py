"""Put into words whatever a merge mended, left out or could not do."""

from collections import Counter
from collections.abc import Sequence

from depagg.conll.read import repair_warnings
from depagg.errors import count
from depagg.merging.tally import Tally


def by_file(tally: Tally, what: str, n_files: int) -> list[Counter[str]]:
    """Counts that are keyed by `what`, a file and a name."""
    counts = [Counter[str]() for _ in range(n_files)]
    for key, value in tally.counts.items():
        if key[0] == what:
            counts[int(key[1])][str(key[2])] = value
    return counts


def merge_warnings(tally: Tally, voters: Sequence[str], given: str | None) -> list[str]:
    counts, repairs = tally.counts, by_file(tally, "repair", len(voters) + 1)
    warnings = repair_warnings(voters, repairs[:-1])
    if given:
        del repairs[-1]["no_head"]
        warnings += repair_warnings([given], repairs[-1:], gold=True)
    for place, file in enumerate(voters):
        if stop := tally.examples.get(("stops", place)):
            warnings.append(f"{stop}: stops early, and abstains from here on")
        elif lacking := counts["lacking", place]:
            warnings.append(
                f"{file}: lacks {count(lacking, 'token')} of the text, and abstains there"
            )
        if unplaced := counts["unplaced", place]:
            warnings.append(
                f"{file}: {count(unplaced, 'word')} left out, for not being in the merged text "
                f"(first at {tally.examples['unplaced', place]})"
            )
    if unvoted := counts["unvoted",]:
        warnings.append(
            f"no parser has an arc for {count(unvoted, 'word')}; these hang from the root"
        )
    if dropped := counts["dropped_comments",]:
        warnings.append(
            f"{count(dropped, 'comment')} left out, for being on sentences cut otherwise"
        )
    second = "DEPS and empty nodes" if counts["conllu",] else "PHEAD and PDEPREL"
    if counts["second_arcs_blanked",]:
        warnings.append(f"{second} are blanked, since they could contradict the merged trees")
    if counts["second_arcs_kept",]:
        warnings.append(f"{second} are kept, since all inputs agree on them and on the trees")
    return warnings
