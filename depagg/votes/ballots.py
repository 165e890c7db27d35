"""Rows of task, worker and label to `Votes`, and the gold and the types in the same numbers."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from depagg.arrays import Ints, run_starts
from depagg.conll.inputs import name_of
from depagg.conll.pairs import read_pairs
from depagg.conll.sheets import text_of
from depagg.errors import DepaggError, count, quote
from depagg.options import Progress
from depagg.votes.counting import Votes
from depagg.votes.reading import Numbered, is_file, row_error
from depagg.votes.rows import VoteRows

# Among the gold's labels: a task that it does not have, and a label that no worker gave.
NO_GOLD, _UNVOTED_LABEL = -1, -2

_BLANK = -1
_ROWS_A_STEP = 10_000
_LOOKS_BLANK = frozenset({"na", "n/a", "#n/a", "nan", "null", "<na>", "\\n"})
_PADDED_NUMBER = re.compile(r"(-?\d+)[.,]0+")
_UNLISTED_TYPE = "(unlisted)"


@dataclass(frozen=True)
class NamedVotes:
    """Votes, with the names behind their numbers: tasks are items, and labels are categories.

    Tasks and workers are in order of appearance, and labels in order of their text.
    """

    votes: Votes
    tasks: list[Any]
    workers: list[Any]
    labels: list[Any]


class _Numbering:
    """Numbers the values of one column by their text, and keeps the first value with each."""

    def __init__(self, blanks: Iterable[Any] = ()) -> None:
        self.values: list[Any] = []
        self._numbers: dict[Any, int] = dict.fromkeys(["", *map(text_of, blanks)], _BLANK)

    def number(self, value: Any) -> int:
        """Return the value's number, or _BLANK. A list or a dict raises TypeError."""
        # Only these types can be looked up as they are: to a dict, True is 1.
        is_plain = type(value) is str or type(value) is int
        if is_plain and (known := self._numbers.get(value)) is not None:
            return known
        hash(value)  # only to raise that error
        text = text_of(value)
        number = self._numbers.setdefault(text, len(self.values))
        if number == len(self.values):
            value = value.item() if isinstance(value, np.generic) else value
            self.values.append(text if isinstance(value, str | bytes) else value)
        if is_plain:
            self._numbers[value] = number
        return number

    def quoted(self, number: int) -> str:
        return quote(text_of(self.values[number]))


def gather(
    rows: VoteRows,
    file: str | None,
    missing: Iterable[Any],
    progress: Progress | None,
    warnings: list[str],
) -> NamedVotes:
    """Collect votes. A label that is blank or in `missing` means that the worker skipped."""
    tasks, workers, labels = _Numbering(), _Numbering(), _Numbering(missing)
    numbered = _numbered_votes(rows, tasks, workers, labels, file, progress)

    # Sorted by task and worker, a repeated vote follows its first.
    _, task, worker, _ = numbered.T
    order = np.argsort(task * len(workers.values) + worker, kind="stable")
    line, task, worker, label = numbered[order].T
    is_first = run_starts(task) | run_starts(worker)
    if len(changes := np.flatnonzero(~is_first & run_starts(label))):
        at = changes[np.argmin(line[changes])]
        cause = (
            f"worker {workers.quoted(worker[at])} gives task {tasks.quoted(task[at])} the label "
            f"{labels.quoted(label[at])}, but gave it {labels.quoted(label[at - 1])} "
            f"{'on line' if file else 'in row'} {line[at - 1]}"
        )
        raise row_error(cause, "Keep one vote for each worker and task.", file, int(line[at]))

    # Ties go to the lowest category, so it must not depend on the order of the rows.
    texts = list(map(text_of, labels.values))
    by_text = sorted(range(len(texts)), key=texts.__getitem__)
    rank_by_text = np.argsort(by_text)
    category = rank_by_text[label[is_first]]
    voters, expert = np.unique(worker[is_first], return_inverse=True)
    warnings += _label_warnings(sorted(texts))
    warnings += _worker_warnings(text_of(workers.values[number]) for number in voters)
    if repeats := int((~is_first).sum()):
        warnings.append(f"{count(repeats, 'repeated vote')} counted only once")
    return NamedVotes(
        Votes.from_triples(task[is_first], expert, category, len(tasks.values), len(voters)),
        tasks.values,
        [workers.values[number] for number in voters],
        [labels.values[number] for number in by_text],
    )


def _numbered_votes(
    rows: VoteRows,
    tasks: _Numbering,
    workers: _Numbering,
    labels: _Numbering,
    file: str | None,
    progress: Progress | None,
) -> Ints:
    """(V, 4) each vote's line, and the numbers of its task, worker and label."""
    numbers = array("q")
    for n_read, (line, cells) in enumerate(rows, 1):
        try:
            task, worker = tasks.number(cells[0]), workers.number(cells[1])
            label = labels.number(cells[2])
        except TypeError:
            cause = "a task, a worker or a label is a list or an object"
            raise row_error(cause, "Give each as one name or number.", file, line) from None
        if label != _BLANK:
            if _BLANK in (task, worker):
                cause = f"this vote has no {'task' if task == _BLANK else 'worker'}"
                raise row_error(cause, "Fill it in on every row, or remove the row.", file, line)
            numbers.extend((line, task, worker, label))
        if progress and not n_read % _ROWS_A_STEP:
            progress("reading votes", n_read, None)
    if not numbers:
        raise DepaggError("there are no votes", "Give a task, a worker and a label a row.", file)
    return np.frombuffer(numbers, dtype=np.int64).reshape(-1, 4)


def _label_warnings(texts: list[str]) -> list[str]:
    """Warn of labels that look like blanks, and of the first two that look like one label."""
    warnings = [
        f"{quote(text)} is counted as a label; if it means no vote, pass --missing {quote(text)}"
        for text in texts
        if text.casefold() in _LOOKS_BLANK
    ]
    spellings: dict[str, str] = {}
    for text in texts:
        number = _PADDED_NUMBER.fullmatch(text)
        plain = unicodedata.normalize("NFKC", text).casefold().removesuffix(".")
        other = spellings.setdefault(number[1] if number else plain, text)
        if other != text:
            warnings.append(f"{quote(other)} and {quote(text)} are counted as different labels")
            break
    return warnings


def _worker_warnings(names: Iterable[str]) -> list[str]:
    """Name the workers whose names differ only in case or spaces."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        alike["".join(unicodedata.normalize("NFKC", name).casefold().split())].append(name)
    groups = [" and ".join(map(quote, group)) for group in alike.values() if len(group) > 1]
    if not groups:
        return []
    return [
        "these names differ only in case or spaces, and are counted as different workers: "
        f"{'; '.join(groups)}. Spell a name one way if it is one worker's"
    ]


def gold_labels(
    rows: Iterable[Numbered],
    file: str | None,
    ballots: NamedVotes,
    missing: Iterable[Any],
    warnings: list[str],
) -> Ints:
    """(N,) the number of each task's right label, or `NO_GOLD`. `rows` hold a task and a label."""
    blanks = {"", *map(text_of, missing)}
    gold: dict[str, str] = {}
    for line, cells in rows:
        task, label = map(text_of, cells)
        if label not in blanks and gold.setdefault(task, label) != label:
            cause = f"task {quote(task)} has both {quote(gold[task])} and {quote(label)}"
            raise row_error(cause, "Keep one gold label for each task.", file, line)

    tasks = list(map(text_of, ballots.tasks))
    given = [gold[task] for task in tasks if task in gold]
    if not given:
        cause = f"the gold labels none of the tasks, such as {quote(tasks[0])}"
        raise DepaggError(cause, "Name the tasks as the votes do.", file)
    if len(gold) > len(given):
        warnings.append(f"the votes lack {count(len(gold) - len(given), 'task')} of the gold")
    number = {text_of(label): at for at, label in enumerate(ballots.labels)}
    if unvoted := [label for label in given if label not in number]:
        warnings.append(
            f"on {count(len(unvoted), 'task')} the gold has a label that no worker ever "
            f"gives, such as {quote(unvoted[0])}"
        )
    return np.array([number.get(gold[x], _UNVOTED_LABEL) if x in gold else NO_GOLD for x in tasks])


def mapped_types(
    type_map: Any, labels: list[Any], encoding: str | None, warnings: list[str]
) -> list[str]:
    """Return the name of each label's type, from a file or a dict."""
    file = None
    if is_file(type_map):
        file, type_map = name_of(type_map), read_pairs(type_map, encoding)
    if not hasattr(type_map, "items"):
        raise DepaggError("type_map is not a file or a dict", "Pass {label: type}, or a path.")
    type_of = {text_of(label): text_of(name) for label, name in type_map.items()}
    texts = [text_of(label) for label in labels]
    unlisted = [text for text in texts if not type_of.get(text)]
    if len(unlisted) == len(texts):
        cause = f"the type map has none of the votes' labels, such as {quote(texts[0])}"
        raise DepaggError(cause, "Put the labels first and their types second.", file)
    if unlisted:
        warnings.append(
            f"the type map lacks {count(len(unlisted), 'label')}, such as {quote(unlisted[0])}; "
            f"they get the type {_UNLISTED_TYPE}"
        )
    return [type_of.get(text) or _UNLISTED_TYPE for text in texts]
