"""The constants of `families` on parses, where a script can replace them."""

from dataclasses import dataclass

from depagg.aggregators.settings import FamiliesSettings


@dataclass(frozen=True)
class ParsingSettings(FamiliesSettings):
    """Those for any table of votes, and those that know of words."""

    base_weight: float = 0.1  # of the text's evidence, beside the votes
    root_length: int = 3  # short arcs are likelier than long ones; one to the root is this long
    inexact_trust: float = 0.25  # an arc made for other tokens is only a hint
    smoothing: float = 0.3
    merit_scale: float = 0.43
    merit_words: int = 500  # on this many, half of a parser's apparent merit is believed
    brevity_slope: float = 3.0  # points of wrong words, for each 1% of description length
    popularity_slope: float = 0.005  # being used by many parsers speaks for a tokeniser, just
    parser_in_columns: float = 0.2  # how far being a good parser speaks for one's other columns
    joining_slope: float = 0.3
    popularity_share: float = 0.1  # of a column's weight, which goes by a tagger's users
    unlabelled_worth: int = 600  # the estimates made without labels, in labelled words


PARSING = ParsingSettings()
