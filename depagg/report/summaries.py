"""What each command says, as notes and tables made from the dict that its `--json` writes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from depagg.errors import count
from depagg.options import PAPER_METHODS
from depagg.report.terminal import Grid, Note, Part

Report = Mapping[str, Any]

_ALPHAS_SHOWN = 6
_CHANGES_SHOWN = 5
_CONFUSIONS_SHOWN = 10
_CONTENDERS_SHOWN = 5
_WORKERS_SHOWN = 30
_ID_CHARS = 16

_PARSER_COLUMNS = {
    "accuracy": "est. accuracy",
    "las": "true LAS",
    "weight": "weight",
    "family": "family",
    "voted": "voted %",
}
_SCORERS = {
    "ud": "labels without subtypes, words aligned as in the CoNLL 2018 task",
    "conll07": "exact labels, with punctuation",
    "conll06": "exact labels, without punctuation",
}
_SCORES = {"las": "LAS", "uas": "UAS", "label_accuracy": "Label"}
_UD_SCORES = {
    name.lower(): name
    for name in ("CLAS", "MLAS", "BLEX", "UPOS", "XPOS", "UFeats", "AllTags", "Lemmas")
}
_SEGMENTATION_SCORES = {"tokens": "Tokens", "sentences": "Sentences", "words": "Words"}
_ERRORS = {"head": "head only", "label": "label only", "both": "both", "unmatched": "no such word"}


def fit_summary(report: Report) -> Iterator[Part]:
    """Describe a fit: the parsers, the method, and what it learnt from."""
    yield from _parsers(report)
    facts = [f"Method {report['method']}", f"fitted on {count(report['sample_words'], 'word')}"]
    if report["iterations"] and report["method"] in PAPER_METHODS:
        outcome = "" if report["converged"] else " (not converged)"
        facts.append(count(report["iterations"], "iteration") + outcome)
    alphas = [
        f"{alpha:.3g}" if report["types"] == "none" else f"{alpha:.3g} ({name})"
        for name, alpha in report["alpha"].items()
    ]
    if len(alphas) > _ALPHAS_SHOWN:
        alphas[_ALPHAS_SHOWN:] = ["..."]
    if alphas:
        facts.append(f"alpha {', '.join(alphas)}")
    yield Note(", ".join(facts) + ".")
    if report["learnt"]:
        yield from _learning(report["learnt"])


def _parsers(report: Report) -> Iterator[Part]:
    """Yield the table of parsers, best first, and the notes under it."""
    parsers = sorted(report["parsers"], key=lambda parser: -parser["accuracy"])
    letters = family_letters(parsers)
    parsers = [{**parser, "family": letters.get(parser["family"])} for parser in parsers]
    keys = [key for key in _PARSER_COLUMNS if any(parser[key] is not None for parser in parsers)]
    header = ["parser", *(_PARSER_COLUMNS[key] for key in keys)]
    rows = [[parser["file"], *(parser[key] for key in keys)] for parser in parsers]
    if any(parser["copy_of"] for parser in parsers):
        header.append("note")
        for row, parser in zip(rows, parsers, strict=True):
            row.append(f"copy of {parser['copy_of']}" if parser["copy_of"] else "")
    note_column = len(keys) + 1
    yield Grid(header, rows, left=(0, note_column))
    if verdict := _verdict(report):
        yield Note(verdict)
    if letters:
        yield Note("Parsers of one family make the same mistakes.", "dim")
    if used := _counted(
        (report["labelled_sentences"], "labelled sentence"),
        (report["checked_words"], "checked word"),
    ):
        yield Note(f"Estimates use {used}.", "dim")
    else:
        yield Note("Estimates without gold can run high or low by several points.", "dim")


def family_letters(parsers: Iterable[Report]) -> dict[int, str]:
    """Name each family of several parsers A, B, ... Z, AA, which cannot be taken for ranks."""

    def letters(number: int) -> str:
        return (letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)

    sizes = Counter(parser["family"] for parser in parsers)
    shared = [family for family, size in sizes.items() if size > 1]
    return {family: letters(number) for number, family in enumerate(shared)}


def _counted(*amounts: tuple[int, str]) -> str:
    """Return "2 words and 1 tag", without the amounts that are zero."""
    return " and ".join(count(number, noun) for number, noun in amounts if number)


def _verdict(report: Report) -> str:
    """Name the winner or the contenders. Return nothing for one parser, or if neither is known."""
    verdict, parsers = report["verdict"], {parser["name"]: parser for parser in report["parsers"]}
    if len(parsers) < 2 or not (verdict["winner"] or verdict["contenders"]):
        return ""
    if verdict["winner"]:
        winner = parsers[verdict["winner"]]
        if verdict["by_gold"]:
            return f"By the gold, {winner['file']} is the best parser."
        chance = min(winner["chance_best"], 0.99)  # An estimate is never shown as 100%.
        return f"{winner['file']} is probably the best parser ({chance:.0%})."
    files = [parsers[name]["file"] for name in verdict["contenders"]]
    if len(files) > _CONTENDERS_SHOWN:
        files[_CONTENDERS_SHOWN - 1 :] = [f"{len(files) - _CONTENDERS_SHOWN + 1} others"]
    listed = f"{', '.join(files[:-1])} and {files[-1]}"
    if verdict["by_gold"]:
        return f"By the gold, {listed} are level."
    return f"Without gold, {listed} cannot be told apart: any of them may be the best."


def _learning(learnt: Report) -> Iterator[Note]:
    if sources := _counted(
        (learnt["annotated_words"], "annotated word"), (learnt["treebank_words"], "treebank word")
    ):
        line = f"Learnt from {sources}"
        if learnt["encoder"]:
            line += f", with {learnt['encoder']}"
        if learnt["expected_gain"] is not None:
            line += f"; cross-validation expects {learnt['expected_gain']:+.1f} LAS"
        yield Note(line + ".")


def merge_summary(
    report: Report,
    by_word: bool = False,
    filtered: bool = False,
    blanked: bool = False,
    valid: bool = False,
) -> Iterator[Part]:
    """Describe a merge. The flags name options whose counts are wanted even where they are zero."""
    yield from fit_summary(report)
    yield Note(
        f"Merged {count(report['words'], 'word')} in {count(report['sentences'], 'sentence')}: "
        f"{report['candidates_per_word']:.2f} candidates per word, "
        f"expected LAS {100 * report['confidence']:.1f}."
    )
    if report["shards"]:
        yield Note(
            f"Shards: {report['shards']:,}, of which {report['skipped_shards']:,} were "
            "already finished and skipped."
        )
    if by_word or report["non_trees"]:
        yield Note(f"Sentences that are not trees: {report['non_trees']:,}.")
    if valid:
        arcs, tags = count(report["mended_arcs"], "arc"), count(report["mended_tags"], "tag")
        yield Note(f"Changed {arcs} and {tags} to obey UD's universal rules.")
    if invalid := report["invalid_sentences"]:
        way_out = "see the warnings" if valid else "--valid mends them"
        yield Note(f"Sentences that break a universal rule of UD: {invalid:,}; {way_out}.")
    if report["corrections"]:
        yield from _corrections(report["corrections"])
    if report["learnt"] and report["learnt"]["changes"]:
        yield from _changes(report["learnt"]["changes"])
    if filtered or report["rejected_words"]:
        yield _kept_sentences(report)
    if filtered or blanked or report["kept_share"] < 1:
        yield _kept_arcs(report)
    if report["scores"]:
        yield Note()
        yield from eval_summary(report["scores"])


def _corrections(counts: Report) -> Iterator[Note]:
    yield Note(
        f"Corrections: {count(counts['checked_words'], 'word')} checked, of which the merge had "
        f"{counts['wrong_words']:,} wrong; "
        f"{count(counts['other_words_changed'], 'other word')} changed."
    )
    if recut := counts["recut_sentences"]:
        yield Note(f"They changed the tokens or the breaks of {count(recut, 'sentence')}.")
    if (las := counts["unchecked_las"]) is not None:
        best = max(parser_las or 0 for parser_las in counts["unchecked_parser_las"])
        yield Note(f"LAS on the unchecked words: {las:.2f}; the best parser has {best:.2f}.")


def _changes(changes: Sequence[Report]) -> Iterator[Note]:
    """List the few commonest changes, and the commonest in each column that those leave out."""
    yield Note("The commonest changes to other words:")
    columns_shown = set()
    for rank, change in enumerate(changes):
        column = change["column"]
        if rank < _CHANGES_SHOWN or column not in columns_shown:
            columns_shown.add(column)
            new = change["new"] + (" of another head" if column == "HEAD" else "")
            yield Note(f"  {column:6} {change['old']} → {new}, {count(change['words'], 'word')}")


def _kept_sentences(report: Report) -> Note:
    def size(sentences: int, words: int) -> str:
        return f"{count(sentences, 'sentence')} ({count(words, 'word')})"

    kept = size(report["kept_sentences"], report["words"] - report["rejected_words"])
    rejected = size(report["rejected_sentences"], report["rejected_words"])
    return Note(f"Kept {kept}, rejected {rejected}.")


def _kept_arcs(report: Report) -> Note:
    facts = [f"Kept the arcs of {count(report['kept_words'], 'word')} ({report['kept_share']:.1%})"]
    if report["kept_confidence"] is not None:
        facts.append(f"expected LAS {100 * report['kept_confidence']:.1f}")
    if report["kept_las"] is not None:
        facts.append(f"LAS against the gold {report['kept_las']:.2f}")
    return Note(", ".join(facts) + ".")


def rank_summary(report: Report) -> Iterator[Part]:
    """Describe the parsers, then any breakdowns and the agreement of each pair."""
    yield from _parsers(report)
    for breakdown in report["parsers"][0]["by"]:
        yield Note()
        yield from _parsers_by(breakdown, report)
    if agreement := report["agreement"]:
        yield Note()
        yield Note("Agreement of each pair, on the words that both annotate")
        rows = [list(pair.values()) for pair in agreement["pairs"]]
        yield Grid(["first", "second", "words", "UAS", "LAS", "Label"], rows, left=(0, 1))
        alpha = "undefined" if agreement["alpha"] is None else f"{agreement['alpha']:.3f}"
        yield Note(
            f"Krippendorff's alpha: {alpha}, for the relation and the distance to the head, "
            f"on {count(agreement['words'], 'word')}."
        )


def _parsers_by(breakdown: str, report: Report) -> Iterator[Part]:
    """Yield a table with a column for each parser, and a row for each class of words."""
    parsers = report["parsers"]
    systems = report["scores"]["systems"] if report["scores"] else []
    by_gold = {system["file"]: system["by"].get(breakdown, {}) for system in systems}

    def cell(parser: Report, name: str) -> str:
        scores = by_gold.get(parser["file"], {})
        true = scores.get(name) or {key.lower(): each for key, each in scores.items()}.get(name)
        estimate = f"{parser['by'][breakdown][name]:.1f}"
        return f"{estimate} ({true['recall']:.1f})" if true else estimate

    brackets = " (true LAS in brackets)" if systems else ""
    yield Note(f"Agreement with unrelated parsers, by {breakdown}{brackets}")
    classes = parsers[0]["by"][breakdown]
    rows = [[name, *(cell(parser, name) for parser in parsers)] for name in classes]
    yield Grid([breakdown, *(parser["name"] for parser in parsers)], rows)


def eval_summary(report: Report, markup: str | None = None) -> Iterator[Part]:
    """Describe the scores against a gold. With `markup`, a table must make sense without notes."""
    yield _scores(report, markup)
    yield from _notes_on_scores(report)
    for breakdown in report["systems"][0]["by"]:
        yield from _scores_by(breakdown, report["systems"], markup)
    yield from _confusions(report["systems"])


def _scores(report: Report, markup: str | None) -> Grid:
    systems = report["systems"]
    columns = _SCORES | (_UD_SCORES if report["scorer"] == "ud" else {})
    for key, title in _SEGMENTATION_SCORES.items():
        if markup == "csv" or any(system[key] < 100 for system in systems):
            columns[key] = title
    header = ["file", *columns.values()]
    if len(systems) > 1:
        header.append("p")
    if markup and not all(system["official"] for system in systems):
        header.append("official")
    rows = []
    for system in systems:
        star = "" if markup or system["official"] else " *"
        row = [system["file"] + star, *(system[key] for key in columns)]
        if "p" in header:
            row.append(system["p_value"] and f"{system['p_value']:.4f}")  # The first has None.
        if "official" in header:
            row.append("yes" if system["official"] else "no")
        rows.append(row)
    return Grid(header, rows)


def _notes_on_scores(report: Report) -> Iterator[Note]:
    systems, scorer = report["systems"], report["scorer"]
    yield Note(f"Scorer {scorer} ({_SCORERS[scorer]}), {count(report['gold_words'], 'gold word')}.")
    unofficial = [system for system in systems if not system["official"]]
    reasons = {system["file"]: "; ".join(system["unofficial_because"]) for system in unofficial}
    if len(different := set(reasons.values())) == 1:
        yield Note(f"* Unofficial: {different.pop()}.")
    else:
        yield from (Note(f"* Unofficial, {file}: {why}.") for file, why in reasons.items())
    if len(systems) > 1:
        yield Note(f"Oracle LAS (some file is right): {report['oracle']:.2f}.")
        yield Note(
            "p: paired permutation test of LAS against the first file, "
            f"{report['trials']:,} trials, seed {report['seed']}.",
            "dim",
        )
    for system in systems:
        if calibration := system["calibration"]:
            facts = f"calibration error {calibration['error']:.3f}"
            if calibration["auc"] is not None:
                facts += f", area under the ROC curve {calibration['auc']:.3f}"
            yield Note(f"Confidence of {system['file']}: {facts}.")


def _scores_by(breakdown: str, systems: Sequence[Report], markup: str | None) -> Iterator[Part]:
    """Yield a table for each file; in markup, which has no titles, one that names the files."""
    header = [breakdown, "gold", "system", "precision", "recall (LAS)", "F1"]
    joined = []
    for system in systems:
        rows = [[name, *scores.values()] for name, scores in system["by"][breakdown].items()]
        if markup:
            joined += [[system["file"], *row] for row in rows]
        else:
            yield from (Note(), Note(f"{system['file']} by {breakdown}"), Grid(header, rows))
    if markup:
        yield Grid(["file", *header], joined, left=(0, 1))


def _confusions(systems: Sequence[Report]) -> Iterator[Part]:
    kinds, pairs = [], []
    for system in systems:
        if confusions := system["confusions"]:
            errors = sum(confusions[kind] for kind in _ERRORS)
            shares = [100 * confusions[kind] / max(errors, 1) for kind in _ERRORS]
            kinds.append([system["file"], errors, *shares])
            shown = confusions["pairs"][:_CONFUSIONS_SHOWN]
            pairs += [[system["file"], *pair.values()] for pair in shown]
    if kinds:
        yield from (Note(), Note("Gold words that are wrong, and what is wrong with them"))
        yield Grid(["file", "errors", *(f"{title} %" for title in _ERRORS.values())], kinds)
    if pairs:
        yield from (Note(), Note("The commonest confusions of relations"))
        yield Grid(["file", "gold", "predicted", "words", "with right head"], pairs, left=(0, 1, 2))


def check_summary(report: Report) -> Iterator[Part]:
    """List a treebank's suspect arcs, and say how they were chosen."""
    suspects, words = report["suspects"], count(report["words"], "word")
    if not suspects:
        nobody = "No parser has another arc" if report["parsers"] else "No other arc is likelier"
        yield Note(f"{nobody} for any of the {words}.")
        return
    n_breaking = sum(bool(suspect["rule"]) for suspect in suspects)
    header = ["sentence", "line", "ID", "word", "treebank", "suggestion"]
    header += ["votes"] if report["parsers"] else []
    header += ["rule"] if n_breaking else []
    rows = [[cells[title] for title in header] for cells in map(_suspect_cells, suspects)]
    left = [at for at, title in enumerate(header) if title not in ("line", "ID", "votes")]
    yield Grid(header, rows, left)

    notes = []
    if n_breaking_in_all := report["rule_breaking_words"]:
        some = f"{n_breaking:,} of the " if n_breaking < n_breaking_in_all else ""
        notes.append(f"First come {some}{count(n_breaking_in_all, 'word')} with a broken rule.")
        if n_breaking == len(suspects) < report["disputed_words"]:
            notes.append("For other suspects, raise --top or pass --no-rules.")
    if rest := len(suspects) - n_breaking:
        opening = "Then the" if n_breaking else "The"
        disputed = count(report["disputed_words"], "disputed arc")
        notes.append(f"{opening} {rest:,} most suspect of {disputed} in {words}.")
    if report["parsers"]:
        notes.append("Votes of 3:1 mean three parsers for the suggestion, one for the treebank.")
    yield Note(" ".join(notes), "dim")


def _suspect_cells(suspect: Report) -> dict[str, str]:
    """Return a suspect's cells, by the title of their column."""

    def arc(head: int | None, deprel: str, head_form: str | None) -> str:
        if head is None:
            return "no head"
        return f"{deprel} of {head} {head_form}" if head else f"{deprel} (0)"

    own = arc(suspect["head"], suspect["deprel"], suspect["head_form"])
    suggested = arc(
        suspect["suggested_head"], suspect["suggested_deprel"], suspect["suggested_head_form"]
    )
    name = suspect["sent_id"] or str(suspect["sentence"])
    return {
        # Many IDs are long, and differ at the end.
        "sentence": name if len(name) <= _ID_CHARS else f"…{name[1 - _ID_CHARS :]}",
        "line": str(suspect["line"]),
        "ID": str(suspect["id"]),
        "word": suspect["context"],
        "treebank": own,
        "suggestion": "-" if suggested == own else suggested,
        "votes": f"{len(suspect['suggested_by'])}:{len(suspect['confirmed_by'])}",
        "rule": suspect["rule_description"] or "",
    }


def apply_summary(report: Report) -> Iterator[Part]:
    """Count what `apply` changed."""
    checked = count(report["checked_words"], "checked word")
    sentences = count(report["changed_sentences"], "sentence")
    line = f"Changed {report['changed_words']:,} of {checked}, in {sentences}"
    if moved := report["moved_words"]:
        line += f", and moved {moved:,} more to keep the trees whole"
    yield Note(line + ".")


def aggregate_summary(report: Report) -> Iterator[Part]:
    """Describe a table of votes: its workers, the method, and any scores against a gold."""
    yield Note(
        f"Labelled {count(report['tasks'], 'task')} from {count(report['votes'], 'vote')} by "
        f"{count(len(report['workers']), 'worker')}, with {count(report['labels'], 'label')}.",
        "bold",
    )
    yield _workers(report)
    facts = [
        f"method {report['method']}",
        f"{report['candidates_per_task']:.2f} candidates per task",
    ]
    if report["types"]:
        facts.append(count(len(set(report["types"].values())), "type"))
    if 0 < len(report["alpha"]) <= _ALPHAS_SHOWN:
        facts.append("α " + " ".join(f"{alpha:.3g}" for alpha in report["alpha"].values()))
    if report["iterations"]:
        facts.append(count(report["iterations"], "iteration"))
    if report["ties"]:
        facts.append(f"{count(report['ties'], 'tie')} given to the label that sorts first")
    yield Note("; ".join(facts))
    if scores := report["scores"]:
        yield Note(
            f"Accuracy on {count(scores['tasks'], 'task')} of the gold: {scores['accuracy']:.2f}; "
            f"the plain vote has {scores['vote']:.2f}.",
            "bold",
        )


def _workers(report: Report) -> Grid:
    """Return the table of workers; of many, the best and the worst."""
    columns = {"accuracy": "estimated accuracy"}
    if report["scores"]:
        columns["true_accuracy"] = "true accuracy"
    rows = [
        [str(worker["worker"]), f"{worker['votes']:,}", *(worker[key] for key in columns)]
        for worker in report["workers"]
    ]
    if len(rows) > _WORKERS_SHOWN:
        half, left_out = _WORKERS_SHOWN // 2, len(rows) - _WORKERS_SHOWN
        rows[half:-half] = [[f"({left_out:,} more in --json)", "", *("" for _ in columns)]]
    return Grid(["worker", "votes", *columns.values()], rows)
