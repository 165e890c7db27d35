"""Choose the output's annotation scheme, and settle each input's role for all its blocks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from depagg.conll.facts import COUNTED_LABELS
from depagg.conll.sources import Source
from depagg.corpus.inputs import OpenInputs, Shard, shards_of
from depagg.errors import DepaggError, quote
from depagg.merging.model import Fitted
from depagg.options import Input
from depagg.ud.schemes import (
    CONVERTERS,
    FOREIGN,
    NATIVE,
    TO_CONVERT,
    LabelCounts,
    Scheme,
    assign_roles,
    converter_for,
    lacks_version_2,
    renamed_counts,
    roles_under_ud,
    scheme_after_renaming,
    scheme_of,
)

_UD = "ud"


def settle_schemes(
    opened: OpenInputs, scheme: Input | None, label_map: Mapping[str, str]
) -> list[str]:
    """Give each input its role. Returns the warnings."""
    if not opened.has_parsers:
        return []
    labels = _labels(opened)
    names = {name for source in opened.voters for name in (source.name, source.path)}
    means_ud = isinstance(scheme, str) and scheme.lower() == _UD and scheme not in names
    if means_ud:
        roles = roles_under_ud(labels, label_map)
        if set(roles) == {FOREIGN}:
            known = (f"{c.name} trees, from {c.parser}'s {c.language} models," for c in CONVERTERS)
            hint = f"Only {' and '.join(known)} can be. Leave out --scheme."
            raise DepaggError("no input is in UD's scheme, or can be converted to it", hint)
    else:
        chosen = opened.place_of(scheme, "--scheme")
        if chosen == len(labels):
            hint = "Name one of the merged files."
            raise DepaggError("--scheme is the --segmentation file, which has no vote", hint)
        roles = assign_roles(labels, label_map, chosen)
    return _give_roles(opened, roles, labels)


def restore_schemes(opened: OpenInputs, model: Fitted, order: Sequence[int]) -> list[str]:
    """Give each input the role that it had in the fit. Returns the warnings."""
    if not (model.roles and model.has_parsers):
        return []
    labels = _labels(opened)
    roles = [model.roles[order.index(voter)] for voter in range(len(order))]
    schemes = list(map(scheme_of, labels))
    natives = [scheme for scheme, role in zip(schemes, roles, strict=True) if role == NATIVE]
    is_ud = TO_CONVERT in roles or Scheme.UD in natives
    for source, role, scheme in zip(opened.voters, roles, schemes, strict=True):
        has_become_ud = role == TO_CONVERT and scheme == Scheme.UD
        now_needs_converting = role == NATIVE and scheme in CONVERTERS
        if is_ud and (has_become_ud or now_needs_converting):
            cause = "this file has another annotation scheme than it had when the model was fitted"
            raise DepaggError(cause, "Fit the model again, on files like these.", source.file)
    return _give_roles(opened, roles, labels)


def refuse_unless_ud(opened: OpenInputs, label_map: Mapping[str, str]) -> None:
    """Raise unless the merge has the relations of UD's second version, or has none at all."""
    roles = [source.reading.role for source in opened.voters]
    natives = [
        (source.file, labels, renamed_counts(labels, label_map))
        for source, labels, role in zip(opened.voters, _labels(opened), roles, strict=True)
        if role == NATIVE and labels
    ]
    if TO_CONVERT in roles or not natives:
        return
    in_ud = [new for _, old, new in natives if scheme_after_renaming(old, label_map) == Scheme.UD]
    if not all(map(lacks_version_2, in_ud)):
        return
    file, labels, _ = natives[0]
    cause = f"--builtin is for UD only, and this merge has another scheme ({_commonest(labels)})"
    hint = "Leave out --builtin. If only the labels' names differ, give UD's with --label-map."
    if in_ud:
        cause = "--builtin follows the second version of UD, and this merge has the first"
        hint = "Leave out --builtin, or convert the parses to version 2."
    elif scheme_of(labels) in CONVERTERS:
        hint = "Add --scheme ud, which converts these trees."
    raise DepaggError(cause, hint, file)


def convert_to_ud(sources: Sequence[Source]) -> list[str]:
    """Have those inputs that can be converted read as UD. Returns what to tell the user."""
    warnings = []
    for source in sources:
        labels = _labels_of(source)
        [role] = roles_under_ud([labels], {})
        if role == TO_CONVERT:
            _give_role([source], role)
            warnings.append(conversion_note(source))
        elif role == FOREIGN:
            warnings.append(f"{source.file}: its scheme ({_commonest(labels)}) cannot be converted")
    return warnings


def conversion_note(source: Source) -> str:
    name, parser, *_ = converter_for(_labels_of(source))
    return f"{source.file}: converted from {parser}'s {name} scheme to UD, heads and labels"


def _labels_of(source: Source) -> LabelCounts:
    return _opening_labels(shards_of([source], n_voters=1), voter=0)


def _labels(opened: OpenInputs) -> list[LabelCounts]:
    return [_opening_labels(opened.shards, voter) for voter in range(len(opened.voters))]


def _give_roles(
    opened: OpenInputs, roles: Sequence[str], labels: Sequence[LabelCounts]
) -> list[str]:
    """Set each parser's role in all its shards, and warn of those converted or left out."""
    warnings = []
    for voter, (source, role) in enumerate(zip(opened.voters, roles, strict=True)):
        _give_role([source, *(shard.corpus.sources[voter] for shard in opened.shards)], role)
        if role == TO_CONVERT:
            warnings.append(conversion_note(source))
        elif role == FOREIGN:
            warnings.append(
                f"{source.file}: has another annotation scheme ({_commonest(labels[voter])}) than "
                "the output, so its arcs are left out, and its words and tags only fill gaps and "
                "break ties; --scheme with this file takes its scheme, and --label-map helps if "
                "only the labels' names differ"
            )
    return warnings


def _opening_labels(shards: Sequence[Shard], voter: int) -> Counter[str]:
    """How often a parser uses each label, in as many of its shards as it takes to tell."""
    labels: Counter[str] = Counter()
    for shard in shards:
        labels.update(dict(shard.corpus.sources[voter].dialect().facts.labels))
        if labels.total() >= COUNTED_LABELS:
            break
    return labels


def _give_role(sources: Iterable[Source], role: str) -> None:
    for source in sources:
        source.reading = replace(source.reading, role=role)


def _commonest(labels: LabelCounts) -> str:
    return ", ".join(map(quote, sorted(labels, key=lambda label: (-labels[label], label))[:3]))
