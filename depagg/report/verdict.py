"""The terminal's sentence on which parser is best."""

from collections.abc import Mapping
from typing import Any

_NAMED = 5


def verdict_sentence(report: Mapping[str, Any]) -> str:
    """Name the winner or the contenders. Return nothing for one parser, or if neither is known."""
    verdict, parsers = report["verdict"], {parser["name"]: parser for parser in report["parsers"]}
    if len(parsers) < 2 or not (verdict["winner"] or verdict["contenders"]):
        return ""
    if verdict["winner"]:
        winner = parsers[verdict["winner"]]
        if verdict["by_gold"]:
            return f"By the gold, {winner['file']} is the best parser."
        chance = min(winner["chance_best"], 0.99)
        return f"{winner['file']} is probably the best parser ({chance:.0%})."
    files = [parsers[name]["file"] for name in verdict["contenders"]]
    if len(files) > _NAMED:
        files[_NAMED - 1 :] = [f"{len(files) - _NAMED + 1} others"]
    listed = f"{', '.join(files[:-1])} and {files[-1]}"
    if verdict["by_gold"]:
        return f"By the gold, {listed} are level."
    return f"Without gold, {listed} cannot be told apart: any of them may be the best."
