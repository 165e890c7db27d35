"""The review page: one HTML file that works offline. Its sources are in `page/`.

The overview is rendered here, so it needs no script. The sentences go in as JSON, and the
browser draws only those on show.
"""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from depagg.errors import count, printable
from depagg.review import ReviewSentence

# Confidence in percent at which a word stops being doubtful, and at which it is sure.
_TIERS = {"unsure": 60, "sure": 90}
_STYLES = ("page.css", "overview.css", "sentences.css")
# Joined in this order into one script.
_SCRIPTS = ("common.js", "arcs.js", "diagram.js", "candidates.js", "card.js", "list.js")


def render_page(report: Mapping[str, Any], sentences: Sequence[ReviewSentence]) -> str:
    """The page for a `merge --json` report and its sentences, least certain first."""
    import jinja2  # late: most runs write no page

    loader = jinja2.PackageLoader("depagg.report", "page")
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(printable=printable, counted=count)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}

    def joined(names: Sequence[str]) -> str:
        return "\n".join(loader.get_source(environment, name)[0] for name in names)

    script = joined(_SCRIPTS)
    ranking = _ranking(report)
    return environment.get_template("page.html").render(
        report=report,
        ranking=ranking,
        families=_families(ranking),
        agreement_range=_agreement_range(report["agreement"]),
        tiers=_TIERS,
        data={
            "tiers": _TIERS,
            "parsers": [printable(parser["name"]) for parser in report["parsers"]],
            "sentences": [_sentence_data(sentence) for sentence in sentences],
        },
        style=joined(_STYLES),
        script=script,
        # The page's security policy lets this one script run, and nothing else run or load.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _ranking(report: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The parsers best first, each with its `place` among the inputs and its gold `score`."""
    scores = report["scores"]["systems"][2:] if report["scores"] else None
    parsers = [
        {**parser, "place": place, "score": scores[place] if scores else None}
        for place, parser in enumerate(report["parsers"])
    ]
    return sorted(parsers, key=lambda parser: (-parser["accuracy"], parser["name"]))


def _families(ranking: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """The parsers by family, the families in the order of their best members."""
    families: dict[int, list[dict[str, Any]]] = {}
    for parser in ranking:
        families.setdefault(parser["family"], []).append(parser)
    return list(families.values())


def _agreement_range(agreement: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The ends of the heat map's scale.

    It starts at the lowest tenth of the pairs, or one broken parser would leave all the others
    in a single shade.
    """
    pairs = sorted(value for place, row in enumerate(agreement) for value in row[:place])
    return (pairs[len(pairs) // 10], pairs[-1]) if pairs else (0, 100)


def _sentence_data(sentence: ReviewSentence) -> dict[str, Any]:
    """Words and candidates are rows, since they are most of the page; list.js names the columns."""
    return {
        "number": sentence.number,
        "id": sentence.sent_id,
        "text": sentence.text,
        "confidence": round(sentence.confidence, 4),
        "words": [
            [
                word.form,
                word.upos,
                word.head,
                word.deprel,
                round(word.confidence, 4),
                [
                    [arc.head, arc.deprel, round(arc.probability, 4), arc.supporters]
                    for arc in word.candidates
                ],
            ]
            for word in sentence.words
        ],
    }
