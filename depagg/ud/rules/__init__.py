"""UD's universal rules: what an analysis must obey in every language.

`tables` has the rules as plain data, `analysis` the columns as numbers, and `faults` the checks.
"""

from depagg.ud.rules.analysis import Analysis, analysis_of, analysis_of_parse
from depagg.ud.rules.descriptions import BrokenRule, broken_rules
from depagg.ud.rules.faults import Faults, Rule, find_faults

__all__ = [
    "Analysis",
    "BrokenRule",
    "Faults",
    "Rule",
    "analysis_of",
    "analysis_of_parse",
    "broken_rules",
    "find_faults",
]
