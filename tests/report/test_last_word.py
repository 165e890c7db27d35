"""Any run of answers, undos, saves, loads and edits gives each last answer, or a named clash.

The page's modules run under node, and the package makes their pages and merges their folder. The
oracle knows nothing of names or files' histories. It notes each time that a value is given, and
crosses that out when someone who has it before them overrules it.
"""

import io
import json
import random
import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

import depagg
from depagg.conll.column import Column
from depagg.report.fingerprint import Fingerprint
from tests.annotation.ways import by_apply
from tests.parses import opened
from tests.report.test_scripts import SCRIPTS, node_program
from tests.support import arcs_of, row, sentence, words_of

pytestmark = pytest.mark.slow
FORMS = {1: ["Ann", "sang", "söngs"], 2: ["Bo", "read", "books"]}
CELLS = [f"{n} {id} {column}" for n in FORMS for id in (1, 3) for column in ("deprel", "lemma")]
SEEDS = range(12)
COLUMNS = {"lemma": 2, "deprel": 7}


def parse(relation):
    return "".join(
        sentence(f"{a}/2/nsubj {b}/0/root {c}/2/{relation}", f"sent_id = {number}")
        for number, (a, b, c) in FORMS.items()
    )


def parses():
    return {relation: io.StringIO(parse(relation)) for relation in ("obj", "obl")}


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.getvalue().decode())[1])


@dataclass(eq=False)
class Given:
    cell: str
    value: str
    by: object
    overruled_by: set = field(default_factory=set)


@dataclass(eq=False)
class Step:
    had: set  # what the page had before it
    is_saved: bool = False


@dataclass(eq=False)
class File:
    path: Path
    has: set
    page: object = None  # that saved it, while it is unedited


class Person:
    def __init__(self, history, name, part):
        self.history, self.name, self.part = history, name, part
        self.has, self.offered, self.steps = set(), set(), []
        self.open_new_page()

    def order(self, *order):
        self.view = self.history.ask([self.name, *order])
        self.shown = self.view["shown"]
        return self.view.get("text")

    def step(self, *order):
        """Give an order; return its step, if it can be undone."""
        n_steps = self.view["steps"]
        self.order(*order)
        if self.view["steps"] > n_steps:
            self.steps.append(Step(set(self.has)))
            return self.steps[-1]
        return None

    def overrule(self, cell, step):
        """Cross out what the page had in a cell, and note what it shows there as given."""
        for given in self.has:
            if given.cell == cell:
                given.overruled_by.add(step)
        if cell in self.shown:
            self.has.add(self.history.give(cell, self.shown[cell], self))

    def open_new_page(self):
        page = io.BytesIO()
        if isinstance(self.history.merge(html=page, part=self.part), depagg.DepaggError):
            return
        self.data = data_of(page)
        self.numbers = [each["number"] for each in self.data["sentences"]]
        if getattr(self, "key", None) != self.data["key"]:
            self.key, self.page, self.steps = self.data["key"], object(), []
        in_folder = {given for file in self.history.files for given in file.has}
        self.has |= {given for given in in_folder if int(given.cell[0]) in self.numbers}
        self.order("open", self.data)

    def reload(self):
        before = self.view | {"text": None}
        self.order("open")
        assert self.view | {"text": None} == before

    def answer(self):
        cell = self.history.rng.choice([x for x in CELLS if int(x[0]) in self.numbers])
        self.overrule(cell, self.step("answer", cell, self.history.new_value()))

    def clear(self):
        """Clear a word, unless that would only show what the page was made from."""
        rng = self.history.rng
        shown, id = rng.choice(self.data["sentences"]), rng.choice([1, 3])
        if "earlier" not in shown:
            step = self.step("clear", shown["number"], id)
            for column in COLUMNS:
                self.overrule(f"{shown['number']} {id} {column}", step)

    def undo(self):
        if not (self.steps and self.view["canUndo"]):
            return
        step, before = self.steps.pop(), self.shown
        self.order("undo")
        touched = {x.cell for x in self.history.given if step in x.overruled_by}
        touched |= {cell for cell in CELLS if before.get(cell) != self.shown.get(cell)}
        for given in self.has - step.had:
            is_gone = given.cell in touched or given.value != self.shown.get(given.cell)
            if given.by is self and is_gone:
                given.overruled_by.add("undo")
        self.has = step.had | {given for given in self.has if given.by is self}
        if not step.is_saved:
            for given in self.history.given:
                given.overruled_by.discard(step)
        for cell in touched & self.shown.keys() if step.is_saved else ():
            self.has.add(self.history.give(cell, self.shown[cell], self))

    def save(self):
        if text := self.order("save", self.history.rng.randrange(10**12)):
            self.history.add(text, self.has, self.page)
        for step in self.steps:
            step.is_saved = True

    def load(self, file=None):
        if file := file or self.history.any_file():
            self.step("load", file.path.read_text(encoding="utf-8"))
            self.offered |= file.has
            self.has |= {given for given in file.has if self.shown.get(given.cell) == given.value}

    def decide(self):
        if waiting := self.view["waiting"]:
            cell = self.history.rng.choice(waiting)[1]
            values = {value for _, each, value in waiting if each == cell}
            step = self.step("decide", cell, self.history.rng.random() < 0.5)
            self.has |= {given for given in self.offered if given.value in values}
            self.overrule(cell, step)


class History:
    def __init__(self, seed, folder, ask, model):
        self.rng, self.folder, self.ask, self.model = random.Random(seed), folder, ask, model
        self.given, self.files, self.counter = [], [], count()
        parts = ["1/2", "2/2"] if seed % 3 == 0 else [None, None]
        self.people = [Person(self, f"{seed} {n}", part) for n, part in enumerate(parts)]

    def new_value(self):
        return "obl:" + "".join(chr(97 + int(digit)) for digit in f"{next(self.counter):03}")

    def give(self, cell, value, by):
        self.given.append(Given(cell, value, by))
        return self.given[-1]

    def add(self, text, has, page=None):
        path = self.folder / f"{self.rng.randrange(10**9)}.conllu"
        path.write_text(text, encoding="utf-8")
        has = {given for given in has if f"\t{given.value}\t" in text}
        self.files.append(File(path, has, page))
        return self.files[-1]

    def any_file(self):
        return self.rng.choice(self.files) if self.files else None

    def write_by_hand(self):
        number, value = self.rng.choice(list(FORMS)), self.new_value()
        first, second, third = FORMS[number]
        text = row(1, first, 2, value) + row(2, second) + row(3, third) + "\n"
        given = self.give(f"{number} 1 deprel", value, "editor")
        self.add(f"# sentence_number = {number}\n{text}", {given})

    def edit_a_download(self):
        """Change or blank one cell of a download that a page filled, in place or in a copy."""
        file, cell = self.any_file(), self.rng.choice(CELLS)
        text = file.path.read_text(encoding="utf-8") if file else ""
        number, id, column = cell.split()
        line = re.search(rf"^{id}\t{FORMS[int(number)][int(id) - 1]}\t.*", text, re.MULTILINE)
        old = {given for given in file.has if given.cell == cell} if file else set()
        is_typed = any(given.by == "editor" and given.cell == cell for given in self.given)
        if not line or "depagg_page" not in text or is_typed:
            return
        if self.rng.random() < 0.5:
            file = self.add(text, file.has)
        cells, value = line[0].split("\t"), self.rng.choice([self.new_value()] * 2 + ["_"])
        cells[COLUMNS[column]] = value
        if column == "deprel":
            cells[6] = "_" if value == "_" else "2"
        elif value == "_":
            cells[9] = "_"
        file.path.write_text(text.replace(line[0], "\t".join(cells)), encoding="utf-8")
        for given in old:
            given.overruled_by.add("editor")
        file.has, file.page = file.has - old, None
        if value != "_":
            file.has.add(self.give(cell, value, "editor"))

    def delete_a_replaced_download(self):
        file = self.any_file()
        if (
            file
            and file.page
            and any(x.page is file.page for x in self.files[self.files.index(file) + 1 :])
        ):
            self.files.remove(file)
            file.path.unlink()

    def merge(self, **options):
        try:
            return depagg.merge(parses(), corrections=self.folder, model=self.model, **options).text
        except depagg.DepaggError as error:
            return error

    def apply(self):
        try:
            depagg.apply(io.StringIO(parse("obj")), self.folder, output := io.BytesIO())
            return output.getvalue().decode()
        except depagg.DepaggError as error:
            return error

    def run(self, n_steps):
        actions = {"answer": 10, "save": 8, "load": 6, "undo": 5, "decide": 5, "clear": 3}
        actions |= {"reload": 1, "open_new_page": 1, "edit_a_download": 4}
        actions |= {"write_by_hand": 1, "delete_a_replaced_download": 2}
        if self.rng.random() < 0.5:  # A second round, whose page is made from the first.
            for action in ["answer"] * 4 + ["save"]:
                getattr(self.people[0], action)()
            self.people[1].open_new_page()
        for action in self.rng.choices(list(actions), list(actions.values()), k=n_steps):
            getattr(self if hasattr(self, action) else self.rng.choice(self.people), action)()
        for person in self.people:
            person.save()

    def review(self):
        """Let the first person load every file, decide every clash and save."""
        reviewer = self.people[0]
        for file in self.rng.sample(self.files, len(self.files)):
            reviewer.load(file)
        while reviewer.view["waiting"]:
            reviewer.decide()
        reviewer.save()

    def check(self, result):
        """Return "clash" or "merged", whichever the history rightly led to."""
        standing = defaultdict(set)
        for given in self.given:
            if not given.overruled_by:
                standing[given.cell].add(given.value)
        clashing = set().union(*(values for values in standing.values() if len(values) > 1))
        if clashing:
            assert isinstance(result, depagg.DepaggError)
            named = re.findall(r"(\S+\.conllu):(\d+): .*(obl:\w+)", result.cause)
            for path, line, value in named:
                assert value in Path(path).read_text(encoding="utf-8").split("\n")[int(line) - 1]
            assert set() < {value for _, _, value in named} <= clashing
            return "clash"
        assert isinstance(result, str), result
        words = words_of(result)
        for cell in CELLS:
            number, id, column = cell.split()
            value = getattr(words[int(number) - 1][int(id) - 1], column)
            assert ({value} if value.startswith("obl:") else set()) == standing[cell], cell
        return "merged"


@pytest.fixture
def ask():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([node_program(), SCRIPTS / "annotators.js"], **pipes) as node:

        def ask(order):
            print(json.dumps(order), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield ask


def test_a_folder_gives_each_last_answer_or_names_the_clash(ask, tmp_path):
    model, outcomes = depagg.fit(parses(), method="vote"), Counter()
    for seed in SEEDS:
        (folder := tmp_path / f"seed{seed}").mkdir()
        history = History(seed, folder, ask, model)
        history.run(n_steps=40)
        outcomes[history.check(history.merge())] += 1
        history.check(history.apply())
        history.review()
        assert history.check(history.merge()) == "merged"
    assert min(outcomes["clash"], outcomes["merged"]) >= 3, outcomes


def test_a_folder_gives_the_trees_on_the_page_of_the_one_who_decided_every_clash(ask, tmp_path):
    """Here answers change heads, so that they displace one another and clash as cycles or roots."""
    page, treebank = io.BytesIO(), parse("obj")
    depagg.merge([io.StringIO(treebank)], html=page, method="vote")
    data = data_of(page) | {"subject": "treebank"}
    for seed in SEEDS:
        rng, files = random.Random(seed), [""]
        for name in "ab":
            ask([f"{name}{seed}", "open", data])
        for _ in range(40):
            name, number, id = f"{rng.choice('ab')}{seed}", rng.choice([1, 2]), rng.randint(1, 3)
            attach = ["attach", number, id, rng.choice([x for x in range(4) if x != id])]
            decide = ["decide", f"{number} {id} deprel", rng.random() < 0.5]
            others = ["clear", number, id], ["undo"], ["load", rng.choice(files)], decide
            view = ask([name, *rng.choice([attach, ["save", 0]] * 3 + [*others])])
            files += filter(None, [view.get("text")])
        files += [ask([f"{name}{seed}", "save", 0])["text"] for name in "ab"]
        for file in files:
            view = ask([f"a{seed}", "load", file])
        while view["waiting"]:
            view = ask([f"a{seed}", "decide", view["waiting"][0][1], rng.random() < 0.5])
        files.append(ask([f"a{seed}", "save", 0])["text"])
        (folder := tmp_path / f"seed{seed}").mkdir()
        for file in filter(None, files):
            (folder / f"{rng.randrange(10**9)}.conllu").write_text(file, encoding="utf-8")
        depagg.apply(io.StringIO(treebank), folder, output := io.BytesIO())
        heads = [[int(word.head) for word in own] for own in words_of(output.getvalue().decode())]
        assert dict(enumerate(heads, 1)) == dict(view["heads"]), seed


@pytest.fixture
def download(ask):
    """Gives one person's orders to a treebank's page, and returns what they then save."""
    depagg.merge([io.StringIO(parse("obj"))], html=(page := io.BytesIO()), method="vote")
    ask(["one", "open", data_of(page) | {"subject": "treebank"}])

    def download(*orders):
        for order in orders:
            ask(["one", *order])
        return ask(["one", "save", 0])["text"]

    return download


@pytest.mark.parametrize("newpar", ["# newpar\n", "# newpar id = p1\n"])
def test_a_download_keeps_the_mark_of_a_paragraph(ask, newpar):
    depagg.merge([io.StringIO(newpar + parse("obj"))], html=(page := io.BytesIO()), method="vote")
    ask(["one", "open", data_of(page)])
    ask(["one", "answer", "1 3 deprel", "iobj"])
    assert ask(["one", "save", 0])["text"].startswith(f"{newpar}# sent")


def merged_folder(folder, *texts):
    for name, text in enumerate(texts):
        (folder / f"{name}.conllu").write_text(text, encoding="utf-8")
    return arcs_of(depagg.merge(parses(), corrections=folder, method="vote").text)[0]


def test_one_by_one_an_answer_stays_taken_back_unless_its_file_comes_last(download):
    files = download(["answer", "1 3 deprel", "iobj"]), download(["undo"])
    assert "iobj" not in by_apply(parse("obj"), *files)[0]
    text, [warning] = by_apply(parse("obj"), *files[::-1])
    assert ("iobj" in text, "overruled by corrections2" in warning) == (True, True)


def test_a_moved_arc_that_is_retyped_by_hand_is_an_answer(download, tmp_path):
    file = download(["attach", 1, 3, 0])
    retyped = re.sub(r"\d\t\w+(\t_\tAnswer=Moved)", r"3\tacl\1", file)
    assert merged_folder(tmp_path, file, retyped)[1] == ("sang", "3", "acl")


def test_a_download_that_is_recut_by_hand_beats_its_original(download, tmp_path):
    file = download(["answer", "1 1 deprel", "obl"])
    recut = file.replace("3\tsöngs", "3\tsöng" + "\t_" * 7 + "\tSpaceAfter=No\n4\ts")
    words = merged_folder(tmp_path, recut, file)
    assert ([form for form, _, _ in words[2:]], words[0][2]) == (["söng", "s"], "obl")


@pytest.mark.parametrize(
    "edit",
    [("söngs", "songs"), ("3\tsöngs", "3\tsöng" + "\t_" * 8 + "\n4\ts")],
    ids=["typo", "cut"],
)
def test_an_answer_stays_taken_back_when_its_download_gets_other_words(download, tmp_path, edit):
    first, second = download(["answer", "1 1 deprel", "obl"]), download(["undo"])
    words = merged_folder(tmp_path, first.replace(*edit), second)
    assert (words[0][2], words[2][0] == "söngs") == ("nsubj", False)


def test_features_stay_taken_back_when_an_editor_reorders_them(download):
    first, second = download(["answer", "1 1 feats", "Z=z|A=a"]), download(["undo"])
    assert "Z=z|A=a" in by_apply(parse("obj"), first)[0]
    assert by_apply(parse("obj"), first.replace("Z=z|A=a", "A=a|Z=z"), second)[0] == parse("obj")


def test_a_gloss_in_a_later_download_beats_an_earlier_file(download):
    earlier = parse("obj").replace("nsubj\t_\t_", "nsubj\t_\tGloss=old")
    later = download(["answer", "1 1 deprel", "obl"]).replace("obl\t_\t_", "obl\t_\tGloss=new")
    result = depagg.merge(parses(), corrections=[opened(earlier), opened(later)], method="vote")
    assert "obl\t_\tGloss=new" in result.text


def test_a_page_made_with_the_winner_last_can_settle_the_folder_for_good(ask, tmp_path):
    for name in "iobj", "obl":
        (tmp_path / f"{name}.conllu").write_text(parse(name), encoding="utf-8")
    corrections, page = [tmp_path, tmp_path / "obl.conllu"], io.BytesIO()
    depagg.merge(parses(), corrections=corrections, html=page, method="vote")
    ask(["one", "open", data_of(page)])
    for _, cell, _ in ask(["one", "load", parse("iobj")])["waiting"]:
        ask(["one", "decide", cell, False])
    assert merged_folder(tmp_path, ask(["one", "save", 0])["text"])[2] == ("söngs", "2", "obl")


def test_a_download_whose_answers_are_all_taken_back_gives_way_to_other_tokens(download, tmp_path):
    files = download(["answer", "1 1 deprel", "obl"]), download(["undo"])
    words = merged_folder(tmp_path, *files, sentence("Annsang/0/root söngs/1/obj"))
    assert words[0] == ("Annsang", "0", "root")


def test_a_page_knows_its_text_in_any_tokens_and_among_more_shards(folder):
    def text_of(inputs, output=None):
        depagg.merge(inputs, output, html=(page := io.BytesIO()), method="vote")
        return set(data_of(page)["text"])

    own = text_of(parses())
    assert own == text_of([io.StringIO(sentence("Annsang/0/root söngs/1/obj Boreadbooks/1/dep"))])
    assert own.isdisjoint(text_of([io.StringIO(parse("obj").replace("Ann", "Nan"))]))
    (folder / "a").mkdir()
    for name, text in ("1", parse("obj")), ("2", sentence("More/0/root text/1/obj")):
        (folder / "a" / f"{name}.conllu").write_text(text, encoding="utf-8")
        grown = text_of(["a"], "out")
    assert own < grown
    halves = [Fingerprint.of(Column.of(forms)) for forms in FORMS.values()]
    assert own == {str(halves[0] + halves[1])}


@pytest.fixture
def review(ask):
    """The first sentence of a review file, whose arcs and lemmas the open page has otherwise."""
    earlier = (parse(x).replace("söngs\t_", "söngs\told") for x in ("iobj", "nmod"))
    depagg.merge(list(map(io.StringIO, earlier)), review_file=(file := io.BytesIO()), method="vote")
    depagg.merge(parses(), html=(page := io.BytesIO()), method="vote")
    ask(["one", "open", data_of(page)])
    return next(x for x in file.getvalue().decode().split("\n\n") if "söngs" in x) + "\n\n"


@pytest.mark.parametrize(
    ("old", "new", "is_loaded"),
    [
        ("", "", False),
        ("read = no", "read = Not yet", False),
        ("read = no", "read = yes", True),
        ("\tnsubj", "\tvocative", True),
        ("\told", "\tsöng", True),
    ],
)
def test_a_later_page_loads_only_what_was_read_of_a_review_file(ask, review, old, new, is_loaded):
    assert bool(ask(["one", "load", review.replace(old, new)])["shown"]) == is_loaded


@pytest.mark.parametrize(("lemma", "n_clashes"), [("old", 0), ("theirs", 1)])
def test_on_an_open_word_only_a_changed_tag_clashes_with_the_page(ask, review, lemma, n_clashes):
    ask(["one", "answer", "1 3 lemma", "mine"])
    file = re.sub(r"old(\t_\t_\t_)\t2\t\w+", rf"{lemma}\1\t_\t_", review)
    assert len(ask(["one", "load", file])["waiting"]) == n_clashes


def test_a_download_that_lost_its_comments_keeps_its_answers_and_hides_no_clash(download, tmp_path):
    first = download(["answer", "1 1 deprel", "obl"])
    second = re.sub("#.*\n", "", download(["answer", "1 1 deprel", "iobj"]))
    assert merged_folder(tmp_path, second)[0] == ("Ann", "2", "iobj")
    with pytest.raises(depagg.DepaggError, match="these files disagree"):
        merged_folder(tmp_path, first, second)
