"""The page's modules under node: their own tests, and their UD rules against the package's."""

import json
import os
import random
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from depagg.report.html import rule_tables
from depagg.ud import labels as ud
from depagg.ud.rules import Rule
from tests.support import row
from tests.ud.rules import broken_in

pytestmark = pytest.mark.slow
SCRIPTS = Path(__file__).parent / "scripts"
FEATS = ["Case=Nom", "Polarity=Neg", "Poss=Yes", "ExtPos=ADP", "ExtPos=PROPN", "Typo=Yes"]
# The page cannot be made to break these.
OF_TREES = {"missing-head", "cycle", "second-root", "unknown-tag"}


def node_program():
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    if not (program := shutil.which("node", path=path)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no node; `make test` installs it")
    return program


def node(*arguments, given=""):
    done = subprocess.run([node_program(), *arguments], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_modules_pass_their_own_tests():
    # In one process, since `node --test` starts one for each file.
    imports = "".join(f'import("{path.as_uri()}");' for path in sorted(SCRIPTS.glob("*.test.js")))
    assert re.search(r"pass [1-9]", node("--eval", imports))


def random_rows(rng):
    labels = [*ud.ALLOWED_TAGS, "nsubj:outer", "mine", "det"]
    labels += ["punct", "nsubj", "obj", "obl", "advmod", "goeswith"] * 4
    order = rng.sample(range(1, 8), 7)
    heads = {word: rng.choice(order[:at] or [0]) for at, word in enumerate(order)}
    return [
        row(
            word,
            "w",
            head,
            rng.choice(labels) if head else rng.choice(["root"] * 9 + ["dep"]),
            lemma=rng.choice("_w"),
            upos=rng.choice(sorted(ud.UNIVERSAL_TAGS)),
            feats=rng.choice(FEATS + ["_"] * 2 * (word > 1)),
            misc=rng.choice(["_", "_", "SpaceAfter=No", "Subject=Outer"]),
        ).strip()
        for word, head in sorted(heads.items())
    ]


def test_the_page_finds_the_broken_rules_that_the_package_finds():
    rng = random.Random(0)
    sentences = [random_rows(rng) for _ in range(1500)]
    data = [
        {
            "number": number,
            "rows": rows,
            "words": [
                ["w", cells[3], int(cells[6]), cells[7], 1, [], "", [], []]
                for cells in (each.split("\t") for each in rows)
            ],
        }
        for number, rows in enumerate(sentences, 1)
    ]
    given = json.dumps({"rules": rule_tables(), "sentences": data})
    printed = json.loads(node(SCRIPTS / "broken-rules.js", given=given))
    found = [(7 * at + word - 1, *rest) for at, own in enumerate(printed) for word, *rest in own]
    expected = broken_in("".join("\n".join(rows) + "\n\n" for rows in sentences))[1]

    def comparable(rules):  # A mark may cross several arcs, and either may be named.
        return sorted(
            (word, name, "" if "crossing" in name else text) for word, name, text in rules
        )

    assert comparable(found) == comparable(expected)
    every_rule = {rule.title for rule in Rule}
    assert {name for _, name, _ in found} == every_rule - OF_TREES
