"""Put into words whatever a merge mended, left out or could not do."""

from collections.abc import Sequence

from depagg.conll.read import repair_warnings
from depagg.errors import count
from depagg.running.tally import Tally


def merge_warnings(tally: Tally, voters: Sequence[str], given: str | None) -> list[str]:
    """Return a merge's warnings: repairs, each parser's mismatches, and what was left out."""
    repairs = [counts.repairs for counts in tally.files]
    warnings = repair_warnings(voters, repairs[: len(voters)])
    if given:
        del repairs[-1]["no_head"]
        warnings += repair_warnings([given], repairs[-1:], gold=True)
    for file, counts in zip(voters, tally.files, strict=False):
        if counts.stops_at:
            warnings.append(f"{counts.stops_at}: stops early, and has no vote from here on")
        elif counts.lacking:
            lacking = count(counts.lacking, "token")
            warnings.append(f"{file}: lacks {lacking} of the text, and has no vote there")
        if counts.unplaced:
            words = count(counts.unplaced, "word")
            warnings.append(
                f"{file}: {words} left out, for not being in the merged text "
                f"(first at {counts.first_unplaced})"
            )
        if counts.doubled:
            warnings.append(
                f"{file}: has {count(counts.doubled, 'sentence')} twice, and only one copy votes "
                f"(first at {counts.first_doubled})"
            )
        if counts.moved:
            warnings.append(f"{file}: has sentences in another order; they were matched by text")
    if tally.unvoted:
        unvoted = count(tally.unvoted, "word")
        warnings.append(
            f"no parser has an arc for {unvoted}; they were attached to their sentence's root"
        )
    if tally.dropped_comments:
        dropped = count(tally.dropped_comments, "comment")
        warnings.append(f"{dropped} left out, since the merge breaks those sentences elsewhere")
    second = "DEPS and empty nodes" if tally.conllu else "PHEAD and PDEPREL"
    if tally.second_arcs_blanked:
        warnings.append(f"{second} are blanked, since they could contradict the merged trees")
    if tally.second_arcs_kept:
        warnings.append(f"{second} are kept, since all inputs agree on them and on the trees")
    return warnings
