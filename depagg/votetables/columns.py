"""Find the task, worker and label among a table's column names."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from depagg.errors import DepaggError, quote

# The name that is asked for in each role: "task", "worker", "label" or "gold".
Roles = Mapping[str, Any]

_LISTED = 12
_LABELS = (
    "answer annotation category choice class judgement judgment output prediction rating "
    "response tag vote"
)
# For each role, groups of names. A later group counts only if no column is in an earlier one.
_USUAL_NAMES = {
    "task": (
        "task",
        "item doc document example hit image instance object question sample sentence subject unit",
        "id",
    ),
    "worker": (
        "worker",
        "annotator coder contributor expert judge labeler labeller model participant performer "
        "rater system user voter",
    ),
    "label": ("label", _LABELS),
    "gold": ("gold goldlabel truth groundtruth truelabel reference", "label", _LABELS),
}


def fold(name: Any) -> str:
    """Column names match whatever their case and the spaces around them."""
    return " ".join(str(name).split()).casefold()


def _stem(name: Any) -> str:
    """`WorkerId`, `_worker_id` and `worker name` are all `worker`."""
    return re.sub(r"(?<=.)(id|name)$", "", re.sub(r"[\W_]", "", fold(name)))


def names_gold(name: Any) -> bool:
    return _stem(name) in _USUAL_NAMES["gold"][0].split()


def columns_for(role: str, roles: Roles, names: Sequence[Any]) -> list[int]:
    """The columns that could play a role. Its usual names count unless another was asked for."""
    wanted = roles[role]
    found = [at for at, name in enumerate(names) if name == wanted]
    found = found or [at for at, name in enumerate(names) if fold(name) == fold(wanted)]
    if wanted == role and not found:
        taken = set(map(fold, roles.values()))
        stems = {at: _stem(name) for at, name in enumerate(names) if fold(name) not in taken}
        for group in _USUAL_NAMES[role]:
            found = found or [at for at, stem in stems.items() if stem in group.split()]
    return found


def find_columns(
    names: Sequence[Any], roles: Roles, file: str | None, line: int | None = None
) -> list[int]:
    """The place among `names` of each role's column."""
    places = []
    for role, wanted in roles.items():
        found = columns_for(role, roles, names)
        option = f"--{role}-column" if file else f"{role}_column="
        hint = f"Name the {role}s' column with {option}"
        if "gold" in roles:
            hint = "Give the gold the header task,gold"
        if not found:
            cause = f"there is no column {quote(str(wanted))}; the columns are {listed(names)}"
            if "worker" in roles:
                wide = "--wide" if file else "wide=True"
                hint += f", or add the header task,worker,label. For a column a worker, pass {wide}"
            raise DepaggError(cause, f"{hint}.", file, line)
        if len({fold(names[at]) for at in found}) > 1:
            cause = f"the {role}s could be in any of {listed([names[at] for at in found])}"
            raise DepaggError(cause, f"{hint}.", file, line)
        if len(found) > 1:
            cause = f"{len(found)} columns are named {quote(str(names[found[0]]))}"
            raise DepaggError(cause, "Rename or remove all but one.", file, line)
        places.append(found[0])
    if len(set(places)) < len(places):
        raise DepaggError("one column is named for two purposes", "Name three different columns.")
    return places


def listed(names: Sequence[Any]) -> str:
    shown = ", ".join(quote(str(name), 30) for name in names[:_LISTED]) or "none"
    return shown + (", …" if len(names) > _LISTED else "")
