"""A merge has one scheme, whatever its inputs have."""

import io
import json
from itertools import permutations

import pytest

import depagg
from tests.support import GOLD, SYSTEMS, arcs_of, row, run, save, sentence, words_of
from tests.ud.constructions import clearnlp, ud

TIGER = ["SB", "OA", "NK", "MO", "CJ", "PUNC", "OC"]


def merged(*texts, **options):
    return depagg.merge([io.StringIO(text) for text in texts], **options)


def text_of(result):
    return result.as_bytes().decode()


def as_tiger(text):
    """The same words in a chain, with other labels, tags and features, in longer sentences."""
    sentences, lines = words_of(text), []
    for first in range(0, len(sentences), 2):
        words = [word for words in sentences[first : first + 2] for word in words]
        for head, word in enumerate(words):
            label = TIGER[head % len(TIGER)] if head else "ROOT"
            lines.append(row(head + 1, word.form, head, label, upos="X", lemma="lemma"))
        lines.append("\n")
    return "".join(lines)


def with_other_labels(text):
    return text.replace("\tnsubj\t", "\tobl\t").replace("\tdet\t", "\tamod\t")


@pytest.mark.parametrize("method", [None, "families", "vote", "exchangeable"])
def test_spacy_is_converted_and_the_summary_says_so(method):
    result = merged(clearnlp(), ud(), clearnlp(), method=method)
    assert arcs_of(text_of(result)) == arcs_of(ud())
    assert [line.split(":")[0] for line in result.warnings if "converted" in line] == [
        "input1",
        "input3",
    ]
    assert not any("--label-map" in line or "gamble" in line for line in result.warnings)


@pytest.mark.parametrize("method", [None, "families"])
def test_converted_files_settle_disputes_between_native_ones(method):
    def errors(system):
        return 100 - depagg.evaluate(io.StringIO(ud()), system).systems[0].las

    dissenter = with_other_labels(ud())
    result = merged(dissenter, ud(), clearnlp(), method=method)
    assert errors(result) < errors(io.StringIO(dissenter)) / 5


@pytest.mark.parametrize("method", [None, "families", "vote"])
def test_a_converted_file_counts_as_the_same_trees_in_ud_would(method):
    native = with_other_labels(ud()).replace("\tNOUN\t", "\tX\t") * 8
    spacy = [clearnlp() * 8, clearnlp().replace("\tdet\t", "\tposs\t") * 8]
    in_ud = [text_of(merged(text, scheme="ud")) for text in spacy]
    result, expected = (merged(native, *others, method=method) for others in (spacy, in_ud))
    assert sum("converted from" in warning for warning in result.warnings) == 2
    assert words_of(text_of(result)) == words_of(text_of(expected))
    for parser, same in zip(result.parsers, expected.parsers, strict=True):
        assert (parser.accuracy, parser.weight) == pytest.approx((same.accuracy, same.weight))


def test_the_report_names_a_scheme_that_could_have_been_converted(tmp_path):
    def named(*inputs, **options):
        return depagg.merge(inputs, **options).to_dict()["convertible_scheme"]

    spacy, other, native, tiger = save(tmp_path, clearnlp(), clearnlp(), ud(), as_tiger(ud()))
    assert named(spacy) == named(spacy, other) == "ClearNLP"
    assert named(spacy, other, scheme="ud") is None
    assert named(spacy, native, scheme=spacy) is None
    assert named(spacy, native) is named(native) is named(tiger) is None


@pytest.mark.parametrize("method", [None, "families", "vote", "independent", "exchangeable"])
def test_a_scheme_that_cannot_be_converted_only_fills_gaps(method):
    foreign = as_tiger(ud())
    result = merged(foreign, ud(), foreign.replace("\tSB\t", "\tOA\t"), method=method)
    words, expected = words_of(text_of(result)), words_of(ud())
    assert arcs_of(text_of(result)) == arcs_of(ud())
    assert [w.upos for s in words for w in s] == [w.upos for s in expected for w in s]
    assert {w.lemma for s in words for w in s} == {"lemma"}
    assert sum("its arcs are left out" in line for line in result.warnings) == 2
    assert max(result.parsers, key=lambda parser: parser.accuracy).name == "input2"
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.slow
def test_a_foreign_file_does_not_change_the_arcs_of_a_real_panel():
    texts = [path.read_text() for path in SYSTEMS[:4] if path.stem != "b"]
    alone, beside = merged(*texts), merged(*texts, as_tiger(texts[0]))
    scores = depagg.evaluate(alone, beside).systems[0]
    assert scores.las > 99


@pytest.mark.parametrize("text", [clearnlp(), as_tiger(ud())], ids=["ClearNLP", "TIGER"])
def test_a_panel_in_one_other_scheme_keeps_it(text):
    result = merged(text, text, text)
    assert arcs_of(text_of(result)) == arcs_of(text)
    assert not any("scheme" in line for line in result.warnings)


@pytest.mark.parametrize("text", [clearnlp(), as_tiger(ud())], ids=["ClearNLP", "TIGER"])
def test_the_scheme_option_takes_that_files_scheme(tmp_path, text):
    files = save(tmp_path, ud(), text, with_other_labels(ud()))
    done = run("merge", *files, "--scheme", files[1])
    assert arcs_of(done.stdout) == arcs_of(text)
    assert done.stderr.count("its arcs are left out") == 2


def test_ud_can_be_asked_for_when_no_input_has_it():
    assert arcs_of(text_of(merged(clearnlp(), clearnlp(), scheme="ud"))) == arcs_of(ud())
    with pytest.raises(depagg.DepaggError, match="no input is in UD's scheme"):
        merged(as_tiger(ud()), as_tiger(ud()), scheme="UD")


def test_the_scheme_must_be_an_inputs():
    with pytest.raises(depagg.DepaggError, match="--scheme is not one of the inputs"):
        depagg.merge(SYSTEMS, scheme=GOLD)


@pytest.mark.slow
def test_the_order_of_the_inputs_does_not_choose_the_scheme():
    tiger = as_tiger(ud())
    texts = tiger, tiger.replace("\tSB\t", "\tOA\t"), clearnlp()
    results = {text_of(merged(*order)) for order in permutations(texts)}
    assert len(results) == 1
    assert "\tNK\t" in results.pop()


def test_a_label_map_can_bring_a_file_into_the_scheme():
    labels = {word.deprel for words in words_of(ud()) for word in words}
    renamed = ud()
    for label in labels:
        renamed = renamed.replace(f"\t{label}\t", f"\tx{label}\t")
    label_map = {f"x{label}": label for label in labels}
    result = merged(with_other_labels(ud()), renamed, renamed, ud(), label_map=label_map)
    assert arcs_of(text_of(result)) == arcs_of(ud())
    assert not any("scheme" in line for line in result.warnings)


def test_gold_and_rank_see_the_converted_file(tmp_path):
    gold, *files = save(tmp_path, ud(), with_other_labels(ud()), clearnlp())
    assert depagg.merge(files, gold=gold).parsers[1].las == 100
    assert {p.name: p.las for p in depagg.rank(files, gold=gold).parsers}["p2"] == 100
    assert depagg.evaluate(gold, files[1]).systems[0].las < 50


# Its labels alone do not show its scheme.
SHORT_CLEARNLP = sentence("tea/0/ROOT/NOUN and/1/cc/CCONJ jam/1/conj/NOUN")
SHORT_UD = sentence("tea/0/root/NOUN and/3/cc/CCONJ jam/1/conj/NOUN")


def test_every_shard_has_its_folders_scheme(tmp_path):
    spacy = clearnlp(), SHORT_CLEARNLP
    for name, shards in {"ud": (ud(), SHORT_UD), "sm": spacy, "md": spacy}.items():
        (tmp_path / name).mkdir()
        save(tmp_path / name, *shards)
    folders = [tmp_path / name for name in ("sm", "ud", "md")]
    depagg.merge(folders, tmp_path / "out", method="vote")
    assert arcs_of((tmp_path / "out" / "p1.conllu").read_text()) == arcs_of(SHORT_UD)


def test_a_saved_model_remembers_the_schemes(tmp_path):
    files = save(tmp_path, clearnlp(), ud(), clearnlp())
    depagg.fit(files, method="vote").save(tmp_path / "model.json")
    save(tmp_path, SHORT_CLEARNLP, SHORT_UD, SHORT_CLEARNLP)
    result = depagg.merge(files[::-1], model=tmp_path / "model.json")
    assert arcs_of(text_of(result)) == arcs_of(SHORT_UD)


@pytest.mark.parametrize(("then", "now"), [(clearnlp(), ud()), (ud(), clearnlp())], ids=["1", "2"])
def test_a_model_refuses_a_file_whose_scheme_has_changed(tmp_path, then, now):
    model = depagg.fit(save(tmp_path, ud(), then, as_tiger(ud())))
    with pytest.raises(depagg.DepaggError, match=r"p1\.conllu: .* another annotation scheme"):
        depagg.merge(save(tmp_path, ud(), now, as_tiger(ud())), model=model)


def test_a_long_corpus_is_converted_once_in_every_block(monkeypatch):
    monkeypatch.setattr("depagg.corpus.blocks.BLOCK_ROWS", 40)
    result = merged(clearnlp() * 2, ud() * 2, clearnlp() * 2, method="vote")
    assert arcs_of(text_of(result)) == arcs_of(ud() * 2)
    assert min(map(min, result.agreement)) == 100


def test_subtypes_and_case_do_not_hang_on_where_blocks_fall(monkeypatch):
    def parse(first, later):
        return sentence(f"it/2/{first} went/0/root") + "".join(
            sentence(f"w{n}/2/{later} went/0/root x{n}/2/obl") for n in range(40)
        )

    texts = parse("nsubj:pass", "obl"), parse("nsubj:pass", "obl"), parse("obl", "obl:tmod")
    whole = text_of(merged(*texts, method="vote"))
    monkeypatch.setattr("depagg.corpus.blocks.BLOCK_ROWS", 20)
    assert text_of(merged(*texts, method="vote")) == whole
    assert "obl:tmod" not in whole
