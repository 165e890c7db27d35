"""Count the keys that it takes to correct a whole sentence on the page, in Chromium.

`make keys PANELS=DIR`. The gold stands in for the person. The sentences are those of a page of
`--review-by sentence` that have about twenty words and about eight wrong arcs.
"""

import json
import re
import shutil
import statistics
import tempfile
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from playwright.sync_api import Page, sync_playwright

import depagg
from scripts.panels import find_panels
from scripts.paper.languages import TREEBANKS
from scripts.reporting import RESULTS, ResultTable, publish
from scripts.scoreboard.subsets import SPREAD5, TOP3, read_reference

WORDS, WRONG_ARCS = range(18, 23), range(7, 10)
_ASKED = 400  # sentences on a page, so that a few are of that kind

Arc = tuple[int, str]

# What a person sees of the sentence on show.
_LOOK = """() => {
  const all = (selector) => [...document.querySelectorAll(`#stage ${selector}`)];
  const arc = (row) => [+(row.querySelector("th .note")?.textContent ?? 0),
                        row.querySelector(".relation").textContent];
  return [all(".word").findIndex((word) => word.ariaExpanded === "true") + 1,
          all(".word").map((word) => word.matches(".sure, .checked")),
          all(".choice").map(arc), arc(all(".chosen")[0])];
}"""


class Task(NamedTuple):
    question: int  # its number on the page
    merged: list[Arc]
    gold: list[Arc]


def tasks_of(page: Path) -> Iterator[Task]:
    """Yield the sentences of a page, made with --gold, that have the gold's words and breaks."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8"))[1])
    sentences = {sentence["number"]: sentence for sentence in data["sentences"]}
    for question, (number, _) in enumerate(data["queue"], 1):
        words, golds = sentences[number]["words"], sentences[number].get("gold", [None])
        if all(gold and gold["head"] is not None for gold in golds):
            gold = [(gold["head"], gold["deprel"]) for gold in golds]
            if [head for head, _ in gold].count(0) == 1:
                yield Task(question, [(word[2], word[3]) for word in words], gold)


def n_wrong(task: Task) -> int:
    return sum(own != true for own, true in zip(task.merged, task.gold, strict=True))


class Annotator:
    """Corrects the selected word if it is wrong, and else goes to the first that is.

    It takes the shortest way by the arrows and N, takes an arc by its number if it is listed,
    and else types the head's number and as much of the relation as the page needs.
    """

    def __init__(self, page: Page, task: Task) -> None:
        self._page, self._task, self.keys = page, task, Counter[str]()

    def correct(self) -> Counter[str]:
        """Correct the sentence and confirm it. Return the counts of keys, by their purpose."""
        page, (question, merged, gold) = self._page, self._task
        page.fill("#question", str(question))
        page.keyboard.press("Enter")
        is_rtl = page.get_attribute("#stage .text", "dir") == "rtl"
        arrows = ("ArrowRight", "ArrowLeft") if is_rtl else ("ArrowLeft", "ArrowRight")
        wrong = {word for word, arc in enumerate(merged, 1) if arc != gold[word - 1]}
        while True:
            # The page moves a word to keep a tree, and then its arc is to be checked as well.
            wrong.update(map(int, page.locator("#stage .word.moved b").all_text_contents()))
            if not wrong:
                break
            word, is_settled, choices, shown = page.evaluate(_LOOK)
            if word in wrong:
                self._answer(gold[word - 1], tuple(shown), list(map(tuple, choices)))
                wrong.remove(word)
            else:
                self._press("moving", *_route(word, min(wrong), is_settled, arrows))
        self._check_tree()
        self._press("answering", "c")
        return self.keys

    def _answer(self, true: Arc, shown: Arc, choices: Sequence[Arc]) -> None:
        if true in choices[:9]:
            self._press("answering", str(choices.index(true) + 1))
            return
        head, relation = true
        if head == shown[0]:
            self._press("answering", "r")
        else:
            self._press("answering", "o", *str(head))
        if head and relation != shown[1]:
            self._type_relation(relation)
        # One Enter leaves the head's field, one sets the arc, and one allows a new relation.
        for _ in range(3):
            if self._page.locator(".editor").count():
                self._press("answering", "Enter")

    def _type_relation(self, relation: str) -> None:
        for letter in relation:
            self._press("answering", letter)
            if self._page.locator(".suggestions .taken").all_text_contents() == [relation]:
                return

    def _press(self, purpose: str, *keys: str) -> None:
        for key in keys:
            self._page.keyboard.press(key)
        self.keys[purpose] += len(keys)

    def _check_tree(self) -> None:
        words = self._page.locator("#stage .word")
        forms = words.locator(".form").all_text_contents()
        labels = words.evaluate_all("words => words.map((word) => word.ariaLabel)")
        for label, (head, relation) in zip(labels, self._task.gold, strict=True):
            if (f", {relation} of {forms[head - 1]}, " if head else ", the root, ") not in label:
                raise click.ClickException(f"question {self._task.question} is left with {label}")


def _route(start: int, goal: int, is_settled: Sequence[bool], arrows: Sequence[str]) -> list[str]:
    """Return the fewest keys from one word to another. N goes to the next that is not settled."""
    doubtful = [word for word, settled in enumerate(is_settled, 1) if not settled]
    routes, waiting = {start: list[str]()}, deque([start])
    while goal not in routes:
        word = waiting.popleft()
        following = next((other for other in doubtful if other > word), min(doubtful, default=word))
        for key, other in (arrows[0], word - 1), (arrows[1], word + 1), ("n", following):
            if 1 <= other <= len(is_settled) and other not in routes:
                routes[other] = [*routes[word], key]
                waiting.append(other)
    return routes[goal]


def count_keys(page: Page, path: Path, limit: int) -> list[list[int]]:
    """Return the words, wrong arcs, keys to move and all keys of the first fitting sentences."""
    page.goto(path.as_uri())
    tasks = [x for x in tasks_of(path) if len(x.gold) in WORDS and n_wrong(x) in WRONG_ARCS]
    counts = []
    for task in tasks[:limit]:
        keys = Annotator(page, task).correct()
        counts.append([len(task.gold), n_wrong(task), keys["moving"], keys.total()])
    return counts


def table(counts: dict[str, list[list[int]]], subset: str) -> ResultTable:
    counts = counts | {"all": [each for own in counts.values() for each in own]}
    rows = [
        [name, len(own), *map(statistics.fmean, zip(*own, strict=True))]
        for name, own in counts.items()
        if own
    ]
    header = ["panel", "sentences", "words", "wrong arcs", "keys to move", "all keys"]
    note = f"Means for a sentence, on merges of {subset}. Subtypes count, and so does the last C."
    return ResultTable("keys", "Keys to correct a sentence on the page", header, rows, [note], 1)


@click.command(help=__doc__)
@click.option("--panels", type=click.Path(exists=True, path_type=Path), required=True)
@click.option("--subset", type=click.Choice([SPREAD5, TOP3]), default=SPREAD5)
@click.option("--sentences", type=click.IntRange(1), default=3, help="At most, from each panel.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=RESULTS)
def main(panels: Path, subset: str, sentences: int, out: Path) -> None:
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        raise click.ClickException("chromium is not on PATH")
    treebanks = {name for names in TREEBANKS.values() for name in names}
    found = [panel for panel in find_panels(panels) if Path(panel.name).name in treebanks]
    if not found:
        raise click.ClickException(f"no panel of the paper's ten languages is in {panels}")
    reference, counts = read_reference(panels), {}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for number, panel in enumerate(found):
            listed = reference.get((panel.name, subset), {}).get("systems", "").split(",")
            systems = [x for x in panel.systems if x.name.split(".")[0] in listed] or panel.systems
            path = Path(folder, f"{number}.html")
            depagg.merge(systems, gold=panel.gold, html=path, review=_ASKED, review_by="sentence")
            with browser.new_context(offline=True) as context:
                counts[panel.name] = count_keys(context.new_page(), path, sentences)
    publish(table(counts, subset), out)


if __name__ == "__main__":
    main()
