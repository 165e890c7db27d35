"""What each command says, as notes and tables made from the dict that its `--json` writes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from depagg.errors import count, first_few
from depagg.report.parts import Grid, Note, Part, Report
from depagg.report.scores import eval_summary

_CHANGES_SHOWN = 8
_CHANGED_THINGS = {
    "DEPREL": "relation",
    "UPOS": "tag",
    "FEATS": "feature",
    "LEMMA": "lemma",
    "FORM": "token",
}
_CONTENDERS_SHOWN = 5
_WORKERS_SHOWN = 30
_FAULTS_SHOWN = 200
_ID_CHARS = 16
_ABOUT_ESTIMATES = (
    "LAS is the percentage of words with the right head and relation. "
    "Without gold, it is an estimate that can run high or low by several points."
)


def fit_summary(report: Report) -> Iterator[Part]:
    """Describe a fit: how much text it saw, what it learnt from, and the parsers."""
    yield Note(f"The model was fitted on {count(report['sample_words'], 'word')}.", "bold")
    if report["learnt"]:
        yield from _learning(report["learnt"])
    if report["parsers"]:
        yield from _parsers(report)


def _parsers(report: Report, for_programs: bool = False) -> Iterator[Part]:
    """Yield the table of parsers, best first, and the notes under it."""
    parsers = sorted(report["parsers"], key=lambda parser: -parser["accuracy"])
    letters = family_letters(parsers)
    parsers = sorted([*parsers, *builtin_rows(report)], key=lambda parser: -parser["accuracy"])
    rows = [_parser_cells(parser, letters, for_programs) for parser in parsers]
    header = [title for title in rows[0] if any(row[title] not in (None, "") for row in rows)]
    left = [at for at, title in enumerate(header) if title in ("parser", "note")]
    yield Grid(header, [[row[title] for title in header] for row in rows], left)
    if verdict := _verdict(report):
        yield Note(verdict)
    if letters:
        yield Note("Parsers of one family make the same mistakes, so each counts for less.", "dim")
    used = _counted(
        (report["labelled_sentences"], "labelled sentence"),
        (report["checked_words"], "checked word"),
    )
    if not used and not report.get("scores"):
        yield Note(_ABOUT_ESTIMATES, "dim")
    elif used and not report.get("learnt"):  # What was learnt has a line of its own.
        yield Note(f"The expected LAS takes account of {used}.", "dim")


def builtin_rows(report: Report) -> list[Report]:
    """Return any built-in parser as if it were an input. Its say differs from word to word."""
    if not (own := report.get("builtin")):
        return []
    return [{**own, "file": own["name"], **dict.fromkeys(["weight", "family", "copy_of"])}]


def _parser_cells(parser: Report, letters: dict[int, str], for_programs: bool) -> dict[str, object]:
    """Return a parser's cells, by the title of their column. Programs get plain numbers."""
    cells: dict[str, object] = {"parser": parser["file"]}
    if for_programs:
        cells |= {"est. accuracy": parser["accuracy"], "true LAS": parser["las"]}
        cells["weight"] = parser["weight"]
    else:
        cells |= {"expected LAS": f"{parser['accuracy']:.1f}", "true LAS": parser["las"]}
        cells["weight"] = "" if parser["weight"] is None else f"{parser['weight']:.0%}"
    cells["family"] = letters.get(parser["family"], "")
    cells["note"] = f"copy of {parser['copy_of']}" if parser["copy_of"] else ""
    if parser["weight"] is None:
        cells["note"] = "depagg's own"
    return cells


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
    best = "the best of your parsers" if report.get("builtin") else "the best parser"
    if verdict["winner"]:
        winner = parsers[verdict["winner"]]
        if verdict["by_gold"]:
            return f"By the gold, {winner['file']} is {best}."
        chance = min(winner["chance_best"], 0.99)  # An estimate is never shown as 100%.
        return f"{winner['file']} is probably {best} ({chance:.0%} likely)."
    files = [parsers[name]["file"] for name in verdict["contenders"]]
    if len(files) > _CONTENDERS_SHOWN:
        files[_CONTENDERS_SHOWN - 1 :] = [f"{len(files) - _CONTENDERS_SHOWN + 1} others"]
    listed = f"{', '.join(files[:-1])} and {files[-1]}"
    if verdict["by_gold"]:
        return f"By the gold, {listed} are level."
    which = "either" if len(files) == 2 else "any of them"
    best = best.removesuffix(" parser")
    return f"Without gold, {listed} cannot be told apart: {which} may be {best}."


def _learning(learnt: Report) -> Iterator[Note]:
    if sources := _counted(
        (learnt["annotated_words"], "annotated word"), (learnt["treebank_words"], "treebank word")
    ):
        line = f"Learnt from {sources}"
        if learnt["encoder"]:
            line += f", with {learnt['encoder']}"
        if (gain := learnt["expected_gain"]) is not None:
            is_shown = round(gain, 1) > 0
            line += (
                f"; expect {gain:+.1f} LAS on the rest" if is_shown else "; no clear gain in LAS"
            )
        yield Note(line + ".")


def merge_summary(
    report: Report,
    by_word: bool = False,
    filtered: bool = False,
    blanked: bool = False,
    valid: bool = False,
) -> Iterator[Part]:
    """Describe a merge. The flags name options whose counts are wanted even where they are zero."""
    size = f"{count(report['words'], 'word')} in {count(report['sentences'], 'sentence')}"
    quality = f"with an expected LAS of {100 * report['confidence']:.1f}"
    if (unchecked := report["unchecked_words"]) < report["words"]:
        rest = count(unchecked, "unchecked word")
        quality = f"{quality} on the {rest}" if unchecked else "all of them checked"
    yield Note(f"{'Merged' if report['parsers'] else 'Parsed'} {size}, {quality}.", "bold")
    if scheme := report["convertible_scheme"]:
        yield Note(
            f"The output has spaCy's {scheme} labels, as the inputs do; "
            "--scheme ud converts it to Universal Dependencies."
        )
    if skipped := report["skipped_shards"]:
        files = count(report["shards"], "file")
        yield Note(f"An earlier run had finished {skipped:,} of the {files} already.")
    if len(report["parsers"]) > 1 or report.get("builtin"):
        yield from (Note(), *_parsers(report), Note())
    elif not report["learnt"] and not report["scores"]:
        yield Note(_ABOUT_ESTIMATES, "dim")
    if by_word or report["non_trees"]:
        yield Note(f"Sentences that are not trees: {report['non_trees']:,}.")
    if valid:
        arcs, tags = count(report["mended_arcs"], "arc"), count(report["mended_tags"], "tag")
        yield Note(f"Changed {arcs} and {tags} to obey UD's universal rules.")
    if invalid := report["invalid_sentences"]:
        way_out = "see the warnings" if valid else "--valid mends them"
        yield Note(f"Sentences that break a universal rule of UD: {invalid:,}; {way_out}.")
    if report["corrections"] and (report["parsers"] or report["builtin"]):
        yield from _corrections(report["corrections"])
    if report["learnt"]:
        yield from _learning(report["learnt"])
        yield from _changes(report["learnt"])
    if filtered or report["rejected_words"]:
        yield _kept_sentences(report)
    if filtered or blanked or report["kept_share"] < 1:
        yield _kept_arcs(report)
    if report["scores"]:
        yield Note()
        yield from eval_summary(report["scores"], of_merge=bool(report["parsers"]))


def _corrections(counts: Report) -> Iterator[Note]:
    yield Note(
        f"Corrections: {count(counts['checked_words'], 'word')} checked, of which the merge had "
        f"{counts['wrong_words']:,} wrong; "
        f"{count(counts['other_words_changed'], 'other arc')} changed."
    )
    if recut := counts["recut_sentences"]:
        yield Note(f"They changed the tokens or the breaks of {count(recut, 'sentence')}.")
    if (las := counts["unchecked_las"]) is not None:
        best = max(parser_las or 0 for parser_las in counts["unchecked_parser_las"])
        yield Note(f"LAS on the unchecked words: {las:.2f}; the best parser has {best:.2f}.")


def _changes(learnt: Report) -> Iterator[Note]:
    """Say how many words were changed by what was learnt, and list the commonest changes."""
    if shown := learnt["changes"][:_CHANGES_SHOWN]:
        words = count(learnt["changed_words"], "unchecked word")
        yield Note(f"Learning changed {words}. The commonest changes:")
        sizes = [count(change["words"], "word") for change in shown]
        for size, change in zip(sizes, shown, strict=True):
            yield Note(f"  {size:>{len(sizes[0])}}: {change_in_words(change)}")


def change_in_words(change: Report) -> str:
    """Describe one of the changes that were learnt, as in "the tag PRON became DET"."""
    column, old, new = change["column"], change["old"], change["new"]
    if column == "HEAD":
        return f"the relation {old} got another head" + ("" if old == new else f" and became {new}")
    noun = _CHANGED_THINGS[column]
    if column == "LEMMA":  # Or "the lemma the" would be hard to read.
        old, new = (each if each == "_" else f"'{each}'" for each in (old, new))
    if column == "FEATS" and old == new:
        return "the features were put in another order"
    if column == "FEATS" and "|" in (new if old == "_" else old):
        noun = "features"
    if "_" in (old, new) and column != "FORM":
        verb = "were" if noun == "features" else "was"
        return (
            f"the {noun} {new} {verb} added" if old == "_" else f"the {noun} {old} {verb} removed"
        )
    return f"the {noun} {old} became {new}"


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


def rank_summary(report: Report, markup: str | None = None) -> Iterator[Part]:
    """Describe the parsers, then any breakdowns and the agreement of each pair."""
    yield from _parsers(report, for_programs=markup == "csv")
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
    yield Grid([breakdown, *(parser["name"] for parser in parsers)], rows, is_wide=True)


def check_summary(report: Report) -> Iterator[Part]:
    """List how a treebank's files differ, then its suspect arcs, and say how they were chosen."""
    if len(report["files"]) > 1:
        yield from _differences(report["differences"], report["files"])
    suspects, words = report["suspects"], count(report["words"], "word")
    if not suspects:
        nobody = "No parser has another arc" if report["parsers"] else "No other arc is likelier"
        yield Note(f"{nobody} for any of the {words}.")
        return
    n_breaking = sum(bool(suspect["rule"]) for suspect in suspects)
    header = ["sentence", "line", "ID", "word", "treebank", "suggestion"]
    header[1:1] = ["file"] if report["files"] else []
    header += ["votes"] if report["parsers"] else []
    header += ["rule"] if n_breaking else []
    rows = [[cells[title] for title in header] for cells in map(_suspect_cells, suspects)]
    left = [at for at, title in enumerate(header) if title not in ("line", "ID", "votes")]
    yield Grid(header, rows, left, is_wide=True)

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


def _differences(differences: Sequence[Report], files: Sequence[str]) -> Iterator[Part]:
    """Say what the files annotate differently, with counts and lines."""
    ways = count(len(differences), "way") if differences else "no way that is clear"
    yield Note(f"The {len(files):,} files differ in {ways}.", "bold")
    for difference in differences:
        first, second = usages = difference["usages"]
        where = [f"in {first_few(list(usage['lines']))}" for usage in usages]
        *_, last_of_first = first["lines"]
        first_of_second, *_ = second["lines"]
        is_turn = files.index(last_of_first) < files.index(first_of_second)
        if is_turn and len(first["lines"]) + len(second["lines"]) > 2:
            where = [f"until {last_of_first}", f"from {first_of_second}"]
        told = ", but ".join(f"{x['value']} {y}" for x, y in zip(usages, where, strict=True))
        yield Note(f"The {difference['aspect']} of {difference['words']}: {told}")
        for usage in usages:
            places = [f"{file}:{n}" for file, lines in usage["lines"].items() for n in lines]
            yield Note(
                f"  {usage['value']}, {count(len(places), 'word')}: {first_few(places)}", "dim"
            )
    yield Note()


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
        "file": suspect["file"],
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


def release_summary(report: Report) -> Iterator[Part]:
    """Count what was released and what was left out, and name the faults."""
    sets = report["sets"].values()
    sizes = [[x["file"], *(f"{x[key]:,}" for key in ("sentences", "words"))] for x in sets]
    yield Grid(["file", "sentences", "words"], sizes)
    for key in "tags", "relations":
        uses = sum((Counter(each[key]) for each in sets), Counter[str]())
        yield Note(f"{key.title()}: {', '.join(f'{x} {n:,}' for x, n in uses.most_common())}.")
    n_words, n_lacking = (sum(each[key] for each in sets) for key in ("words", "without_lemma"))
    if 0 < n_lacking < n_words:
        yield Note(f"There is no lemma on {n_lacking:,} of the {n_words:,} words.")
    if unfinished := report["unfinished"]:
        sentences = count(len(unfinished), "sentence")
        yield Note(f"Left out {sentences} with an unchecked arc: {first_few(unfinished)}.")
    yield Note()
    faults = report["faults"]
    for fault in faults[:_FAULTS_SHOWN]:
        yield Note(f"{fault['file']}:{fault['line']}: {fault['message']} [{fault['rule']}]")
    if more := len(faults[_FAULTS_SHOWN:]):
        yield Note(f"There are {more:,} more, which --json lists.")
    found = count(len(faults), "fault") if faults else "no fault"
    if not report["validated"]:
        yield Note(f"UD's universal rules for tags and arcs show {found}.", "bold")
        yield Note(
            "The form of features, MISC and DEPS was not checked, nor were the language's own "
            "lists of features, relations and auxiliaries. For those: pip install 'udtools>=0.2.9'"
        )
        return
    yield Note(f"UD's validator finds {found}.", "bold")
    if (
        "relations" in report["unregistered"]
    ):  # Every language that UD knows has the universal ones.
        yield Note(
            "UD knows no language with the code in --name. It uses the two-letter code where there "
            "is one, such as `it` and not `ita`. If yours is right, the language is new to UD."
        )
    if lists := [f"{name} ({count(n, 'use')})" for name, n in report["unregistered"].items()]:
        yield Note(
            f"Before UD can accept the treebank, register the language's {', '.join(lists)}. "
            "See https://universaldependencies.org/contributing/language_specific.html"
        )


def aggregate_summary(report: Report) -> Iterator[Part]:
    """Describe a table of votes: its workers, the ties, and any scores against a gold."""
    yield Note(
        f"Labelled {count(report['tasks'], 'task')} from {count(report['votes'], 'vote')} by "
        f"{count(len(report['workers']), 'worker')}, with {count(report['labels'], 'label')}.",
        "bold",
    )
    yield _workers(report)
    if ties := report["ties"]:
        yield Note(f"The label that sorts first was taken in {count(ties, 'tie')}.")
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
