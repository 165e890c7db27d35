"""Put into words what a merge mended, left out or could not do, and why it may not pay."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from depagg.conll.outputs import with_copies
from depagg.conll.read import repair_warnings
from depagg.corpus.tally import FileTally, Tally
from depagg.errors import count, quote
from depagg.merging.model import Fitted
from depagg.ud.schemes import foreign_labels

RENAMES_NOTHING = "the label map renames no label; each of its lines is old, then new"
_GAMBLE = 0.5  # a warning is given only if trailing the best parser is likelier than not
_SETTLING_WORDS = 200
_NAMES_SHOWN = 3


def merge_warnings(tally: Tally, voters: Sequence[str], given: str | None) -> list[str]:
    """Return a merge's warnings: repairs, each parser's mismatches, and what was left out."""
    repairs = [counts.repairs for counts in tally.files]
    warnings = repair_warnings(voters, repairs[: len(voters)])
    if given:
        del repairs[-1]["no_head"]  # A segmentation needs no arcs.
        warnings += repair_warnings([given], repairs[-1:], gold=True)
    for file, counts in zip(voters, tally.files, strict=False):
        warnings += _mismatch_warnings(file, counts)
    if tally.unvoted and voters:
        unvoted = count(tally.unvoted, "word")
        warnings.append(
            f"no parser has an arc for {unvoted}; they were attached to their sentence's root"
        )
    if tally.dropped_comments:
        dropped = count(tally.dropped_comments, "comment")
        warnings.append(f"{dropped} left out, since the merge breaks those sentences elsewhere")
    if tally.without_second_arcs:
        second = "DEPS and empty nodes" if tally.conllu else "PHEAD and PDEPREL"
        warnings.append(
            f"{second} are blanked, since a file has them in every sentence or in none, and for "
            f"{count(tally.without_second_arcs, 'sentence')} there are none that fit the tree"
        )
    if tally.respelt:
        words = count(tally.respelt, "word")
        warnings.append(f"{tally.first_respelt} stands as given; the corrections respell {words}")
    if tally.own_columns_lost:
        warnings.append(
            "CoNLL-X has no place for the corrections' MISC, DEPS or extra columns; "
            "add --to conllu for MISC and DEPS"
        )
    if tally.is_too_wide:
        warnings.append(
            "your extra columns are written, but UD's validator takes only ten; "
            "add --to conllu to leave them out"
        )
    warnings += scheme_warnings(voters, [own.labels for own in tally.files[: len(voters)]])
    return warnings + tally.rules.warnings() + _shard_warnings(tally)


def _mismatch_warnings(file: str, counts: FileTally) -> list[str]:
    warnings = []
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
    return warnings


def _shard_warnings(tally: Tally) -> list[str]:
    warnings = []
    if stale := tally.stale_shards:
        warnings.append(
            f"the output still holds {count(len(stale), 'shard')} of an earlier run that the "
            f"inputs lack, such as {stale[0]}"
        )
    warnings = with_copies(warnings, tally.edited_shards[:_NAMES_SHOWN])
    if more := tally.edited_shards[_NAMES_SHOWN:]:
        warnings.append(f"copies are kept of {count(len(more), 'more output')}, up to {more[-1]}")
    return warnings


def scheme_warnings(files: Sequence[str], labels: Sequence[Counter[str]]) -> list[str]:
    return [
        f"{file}: seems to use another label scheme ({', '.join(map(quote, strange))}); "
        "--label-map FILE renames labels"
        for file, strange in zip(files, foreign_labels(labels), strict=True)
        if strange
    ]


def gamble_warnings(model: Fitted) -> list[str]:
    """Warn if most merges like this one trail their best parser by over a point."""
    chance = model.outlook.chance_of_trailing if model.outlook else None
    if chance is None or chance <= _GAMBLE:
        return []
    percent = round(20 * chance) * 5  # to the nearest 5
    return [
        f"this merge is a gamble: {_kinship(model)}about {percent}% of merges like "
        f"it trail their best parser by over a point; {_SETTLING_WORDS} checked words (--html, "
        "then --corrections) usually settle it"
    ]


def _kinship(model: Fitted) -> str:
    """Name the largest family, if it holds most of the different parsers."""
    _, distinct = np.unique(model.agreement, axis=0, return_index=True)  # Copies count once.
    family = model.families.family[distinct]
    kin = distinct[family == np.bincount(family.astype(np.int64)).argmax()]
    if len(kin) < 2 or 2 * len(kin) <= len(distinct):
        return ""
    names = [quote(name) for name in sorted(model.names[at] for at in kin)]
    listed = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
    return f"{listed} make the same mistakes, and "
