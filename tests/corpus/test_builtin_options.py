"""`--builtin` beside every other option, with a stand-in for the parser itself."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import depagg
from depagg.corpus import merge, workers
from depagg.learning import hub, parser
from depagg.learning.encoder import Encoder
from depagg.merging import joining
from tests.corpus.corpora import contents, use_blocks_of
from tests.opinions import stand_in
from tests.parses import opened
from tests.support import GOLD, SYSTEMS, arcs_of, is_tree, row, run, save, sentence, words_of
from tests.treebanks import blocks_of, validation_errors

ONE, THREE = SYSTEMS[:1], SYSTEMS[:3]
SPACY = sentence("We/2/nsubj like/0/ROOT tea/2/dobj in/2/prep bed/4/pobj") * 3
TIGER = sentence("Wir/2/sb mögen/0/ROOT den/4/nk Tee/2/oa") * 3
VERSION_1 = sentence("We/2/nsubj like/0/root tea/2/dobj in/5/case bed/2/nmod") * 3


@pytest.fixture(autouse=True)
def parsed(folder, monkeypatch):
    return stand_in(monkeypatch, folder / "cache")


def text_of(path):
    return Path(path).read_text("utf-8")


def with_cells(text, **cells):
    blocks = (
        "".join("\t".join(word._replace(**cells)) + "\n" for word in words)
        for words in words_of(text)
    )
    return "\n".join(blocks) + "\n"


def in_shards(*files):
    """Cut each file into three shards, in a folder of its name."""
    for file in files:
        blocks = blocks_of(text_of(file))
        Path(file.stem).mkdir()
        for name, own in ("1", blocks[:30]), ("2", blocks[30:-1]), ("3", blocks[-1:]):
            Path(file.stem, f"{name}.conllu").write_text("".join(f"{x.strip()}\n\n" for x in own))
    return [file.stem for file in files]


def test_it_improves_one_parser_and_is_rated_and_scored_beside_it():
    plain, result = depagg.merge(ONE, gold=GOLD), depagg.merge(ONE, gold=GOLD, builtin=True)
    merged, vote, own, builtin = result.scores.systems
    assert plain.builtin is None
    assert vote.las == plain.scores.systems[1].las < merged.las
    assert (builtin.file, builtin.las, builtin.official) == ("builtin", result.builtin.las, True)
    assert builtin.las > own.las
    confidences = [word["confidence"] for word in result.words]
    assert result.confidence == pytest.approx(sum(confidences) / len(confidences), abs=1e-3)
    assert result.text == depagg.merge(ONE, builtin=True).text


def test_its_votes_are_among_the_words_and_the_reviewed_arcs():
    result = depagg.merge(THREE, builtin=True, segmentation=GOLD, review=5)
    gold = [word for words in words_of(text_of(GOLD)) for word in words]
    expected = [(int(word.head), word.deprel.partition(":")[0]) for word in gold]
    assert [word["votes"]["builtin"] for word in result.words] == expected
    for shown in result.review:
        for word, right in zip(shown.words, words_of(text_of(GOLD))[shown.number - 1], strict=True):
            (arc,) = (arc for arc in word.candidates if len(THREE) in arc.supporters)
            assert arc.head == int(right.head)


@pytest.mark.parametrize("command", ["merge", "fit", "rank"])
def test_each_command_names_it_and_says_nothing_against_one_parser(command):
    done = run(command, *ONE, "--builtin", "--json", "report.json")
    report = json.loads(text_of("report.json"))
    (line,) = (x for x in (done.stdout + done.stderr).split("\n") if x.startswith("builtin "))
    assert line.split()[1] == f"{report['builtin']['accuracy']:.1f}"
    assert (len(report["parsers"]), report["warnings"]) == (1, [])


def test_the_verdict_is_about_the_inputs_and_no_gamble_is_foretold(monkeypatch):
    monkeypatch.setattr("depagg.corpus.warnings._GAMBLE", 0)
    assert "gamble" in run("merge", *THREE).stderr
    summary = run("merge", *THREE, "--builtin").stderr
    assert "gamble" not in summary
    assert "the best of your parsers" in summary


def test_an_input_of_its_name_does_not_clash():
    shutil.copy(SYSTEMS[0], "builtin.conllu")
    result = depagg.merge(["builtin.conllu"], builtin=True, html="page.html")
    assert list(result.words[0]["votes"]) == ["builtin", "--builtin"]
    assert '"parsers":["builtin","--builtin"]' in text_of("page.html")
    assert result.text == depagg.merge(ONE, builtin=True).text


@pytest.mark.parametrize("options", [{}, {"to": "conllx"}, {"keep_columns": SYSTEMS[1]}], ids=str)
def test_a_saved_model_gives_the_same_bytes(options):
    depagg.fit(THREE, builtin=True).save("model.json")
    result = depagg.merge(THREE, builtin=True, **options)
    assert depagg.merge(THREE[::-1], model="model.json", **options).text == result.text
    assert depagg.Model.load("model.json").builtin == result.builtin


def test_a_damaged_model_is_refused():
    depagg.fit(ONE, builtin=True).save("model.json")
    for key, value in ("conventions", "AAAA"), ("liking", []), ("overall", {}), ("accuracy", None):
        saved = json.loads(text_of("model.json"))
        saved["builtin"][key] = value
        with pytest.raises(depagg.DepaggError, match="damaged"):
            depagg.Model.load(opened(json.dumps(saved)))


def test_order_names_workers_and_stdin_change_no_byte(monkeypatch):
    use_blocks_of(monkeypatch, 300)
    expected = depagg.merge(THREE, builtin=True, confidence=True, gold=GOLD)
    assert expected.builtin.las > 90
    renamed = {"z": SYSTEMS[0], "y": SYSTEMS[2], "x": SYSTEMS[1]}
    assert depagg.merge(renamed, builtin=True, confidence=True, jobs=2).text == expected.text
    piped = run("merge", "-", *THREE[1:], "--builtin", "--confidence", stdin=text_of(THREE[0]))
    assert piped.stdout == expected.text


@pytest.mark.parametrize("files", [ONE, THREE], ids=len)
def test_copies_of_a_file_change_no_byte(files):
    copies = [*files, opened(text_of(files[-1])), opened(text_of(files[-1]))]
    options = {"builtin": True, "confidence": True}
    alone, copied = (depagg.merge(each, **options) for each in (files, copies))
    assert copied.text == alone.text


def test_what_the_user_holds_or_knows_stays():
    given = words_of(text_of(SYSTEMS[3]))
    options = {"builtin": True, "segmentation": SYSTEMS[3], "keep_columns": SYSTEMS[3]}
    kept = depagg.merge(ONE, keep_arcs=True, **options).text
    assert [[word[:8] for word in words] for words in words_of(kept)] == [
        [word[:8] for word in words] for words in given
    ]
    weights = {file.stem: las for file, las in zip(THREE, (60, 70, 80), strict=True)}
    plain, joined = (depagg.merge(THREE, weights=weights, builtin=x) for x in (False, True))
    assert joined.parsers == plain.parsers


def test_it_goes_with_annotation():
    first = "\n\n".join(text_of(GOLD).split("\n\n")[:3]) + "\n\n"
    Path("first.conllu").write_text(first, "utf-8")
    result = depagg.merge(ONE, builtin=True, corrections="first.conllu", gold=GOLD)
    assert arcs_of(result.text)[:3] == arcs_of(first)
    assert len(result.corrections.unchecked_parser_las) == 1


def test_a_relation_that_the_label_map_removes_does_not_come_back():
    result = depagg.merge(ONE, builtin=True, label_map={"obj": "iobj"}, review=100)
    arcs = (arc for each in result.review for word in each.words for arc in word.candidates)
    assert "obj" not in {arc.deprel for arc in arcs}


def test_it_fills_in_the_tags_and_labels_that_a_parser_lacks():
    bare = with_cells(text_of(SYSTEMS[0]), upos="_", feats="_", deprel="_")
    scores = depagg.merge([opened(bare)], builtin=True, gold=GOLD).scores.systems[0]
    assert scores.upos > 90


def test_valid_output_passes_the_validator():
    result = depagg.merge(ONE, builtin=True, valid=True)
    assert result.invalid_sentences == 0
    assert not validation_errors(result.text)


def test_the_mending_takes_its_tag(monkeypatch):
    """The word is held to `advmod`, which no NOUN may have. Without it, the guess is ADV."""
    right = sentence("Do/3/aux/AUX not/3/advmod/PART go/0/root/VERB")
    (wrong,) = save(".", right.replace("PART", "NOUN"))
    monkeypatch.setattr("tests.opinions.KNOWN", {("Do", "not", "go"): words_of(right)[0]})
    monkeypatch.setattr(joining.Joining, "joined", lambda _, merge, opinion: merge)
    options = {"valid": True, "segmentation": wrong, "keep_arcs": True}
    for builtin, tag in (False, "ADV"), (True, "PART"):
        assert depagg.merge([wrong], builtin=builtin, **options).words[1]["upos"] == tag


def test_a_very_long_sentence_and_a_single_word():
    long = "".join(row(at + 1, f"w{at % 50}", at, "obl" if at else "root") for at in range(3000))
    for text in long + "\n", sentence("Go/0/root/VERB"):
        (words,) = words_of(depagg.merge([opened(text)], builtin=True).text)
        assert is_tree([word.head for word in words])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SPACY, [], "--scheme ud"),
        (TIGER, [], "for UD only"),
        (VERSION_1, [], "second version"),
        (VERSION_1, ["--method", "families"], "does not take --builtin"),
        (VERSION_1, ["--model", "model.json"], "already fitted"),
    ],
)
def test_it_is_refused_before_the_extra_is_missed(text, options, message, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    done = run("merge", *save(".", text), "--builtin", *options)
    assert (done.exit_code != 0, done.stdout) == (True, "")
    assert message in done.stderr


def test_answers_that_mix_the_two_versions_are_taken():
    """A language model may write the first version's `dobj` beside the second's `obl`."""
    mixed = VERSION_1 + VERSION_1.replace("nmod", "obl")
    assert len(words_of(depagg.merge([opened(mixed)], builtin=True).text)) == 6
    with pytest.raises(depagg.DepaggError, match="second version"):
        depagg.merge([opened(VERSION_1 * 2)], builtin=True)


def test_converted_trees_are_taken_and_a_saved_model_refuses_another_scheme():
    assert "obj" in depagg.merge([opened(SPACY)], builtin=True, scheme="ud").text.split("\t")
    model = depagg.fit({"a": SYSTEMS[0]}, builtin=True)
    with pytest.raises(depagg.DepaggError, match="for UD only"):
        depagg.merge({"a": opened(TIGER)}, model=model)


def test_a_missing_extra_is_named_before_the_fit(monkeypatch):
    model = depagg.fit(ONE, builtin=True)
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    monkeypatch.setattr("depagg.corpus.fitting.draw_sample", None)
    for options in {"builtin": True}, {"model": model}:
        with pytest.raises(depagg.DepaggError, match=r"--builtin needs(?s:.*)\[encoder\]"):
            depagg.merge(ONE, **options)


@pytest.mark.parametrize("rows", [300, 30_000])
def test_only_words_that_the_cache_lacks_are_announced(rows, monkeypatch, folder, parsed):
    use_blocks_of(monkeypatch, rows)
    announced, stages = [], set()
    monkeypatch.setattr(Encoder, "announce", lambda _, n_words: announced.append(n_words))
    result = depagg.merge(THREE, builtin=True)
    assert announced == [pytest.approx(result.n_words, rel=0.1)]
    parsed.clear()
    depagg.merge(THREE, builtin=True)
    depagg.merge(THREE, model=result.model)
    assert (len(announced), parsed) == (1, [])
    shutil.rmtree(folder / "cache")
    depagg.merge(THREE, model=result.model, progress=lambda stage, *_: stages.add(stage))
    assert announced[1:] == [pytest.approx(result.n_words, rel=0.1)]
    assert ("encoding" in stages) == (rows > 300)  # Several blocks have a bar of their own.


@pytest.mark.parametrize(("gigabytes", "jobs"), [(8, 1), (64, None)])
def test_the_default_workers_fit_in_the_memory(gigabytes, jobs, monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: 8)
    monkeypatch.setattr(workers, "usable_memory", lambda: gigabytes * 10**9)
    asked = []
    monkeypatch.setattr(merge, "Workers", lambda n, _: asked.append(n) or workers.Workers())
    for options in ["--builtin"], ["--builtin", "--jobs", 3], []:
        run("merge", *ONE, *options)
    assert asked == [jobs, 3, None]


def test_shards_are_redone_only_for_other_weights(monkeypatch):
    inputs = in_shards(GOLD, *ONE)[1:]
    first = depagg.merge(inputs, "merged", builtin=True, gold="gold")
    assert (first.warnings, len(contents("merged"))) == ((), 3)
    assert first.builtin.las > 50
    assert depagg.merge(inputs, "merged", builtin=True, gold="gold").skipped_shards == 3
    for module in joining, parser:
        Path(module.SHIPPED.name).write_bytes(module.SHIPPED.read_bytes() + b" ")
        monkeypatch.setattr(module, "SHIPPED", Path(module.SHIPPED.name).absolute())
        assert depagg.merge(inputs, "merged", model=first.model, gold="gold").skipped_shards == 0
        assert depagg.merge(inputs, "merged", model=first.model, gold="gold").skipped_shards == 3


@pytest.mark.slow
def test_a_merge_without_it_imports_none_of_it():
    program = "import sys, depagg; depagg.merge(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, *THREE], capture_output=True, check=True)
    names = {name.rpartition(".")[2] for name in done.stdout.decode().split() if "depagg" in name}
    assert "pipeline" in names
    assert names.isdisjoint({"builtin", "joining", "conventions", "opinion", "parser", "encoder"})
