"""The user's choices for a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from depagg.aggregators.methods import DEFAULT_METHOD
from depagg.arcs.settings import PARSING, ParsingSettings
from depagg.options import LENGTH_THRESHOLD


@dataclass(frozen=True)
class Recipe:
    method: str = DEFAULT_METHOD
    types: str = "none"
    length_threshold: int = LENGTH_THRESHOLD
    type_map: Mapping[str, str] | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    accuracies: Mapping[str, float] | None = None
    settings: ParsingSettings = PARSING
