"""Put into words whatever a merge mended, left out or could not do."""

from collections.abc import Sequence

from depagg.conll.read import repair_warnings
from depagg.errors import count
from depagg.running.tally import Tally


def merge_warnings(tally: Tally, voters: Sequence[str], given: str | None) -> list[str]:
    repairs = [own.repairs for own in tally.files]
    warnings = repair_warnings(voters, repairs[: len(voters)])
    if given:
        del repairs[-1]["no_head"]
        warnings += repair_warnings([given], repairs[-1:], gold=True)
    for file, own in zip(voters, tally.files, strict=False):
        if own.stops_at:
            warnings.append(f"{own.stops_at}: stops early, and has no vote from here on")
        elif own.lacking:
            lacking = count(own.lacking, "token")
            warnings.append(f"{file}: lacks {lacking} of the text, and has no vote there")
        if own.unplaced:
            warnings.append(
                f"{file}: {count(own.unplaced, 'word')} left out, for not being in the merged text "
                f"(first at {own.first_unplaced})"
            )
        if own.doubled:
            warnings.append(
                f"{file}: has {count(own.doubled, 'sentence')} twice, and only one copy votes "
                f"(first at {own.first_doubled})"
            )
        if own.moved:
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
