"""`--encoder`, with a tiny model of random weights and with the real one. `make test-encoder`."""

import io
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import depagg
from depagg.conll.column import Column
from depagg.learning import cache, encoder, hub
from depagg.learning.analysis import Analysis
from tests.corpus.corpora import use_blocks_of
from tests.learning.dialect import PARSES, TAUGHT, TREEBANK, accuracy, merged
from tests.parses import opened, scored
from tests.simulated import TRUTH, edited
from tests.support import REPOSITORY, run, save
from tests.treebanks import blocks_of

# `make test-encoder` sets this, so that a missing library fails there.
needs_torch = pytest.mark.skipif(
    not find_spec("transformers") and not os.environ.get("DEPAGG_TEST_ENCODER"),
    reason="needs the encoder extra: run `make test-encoder`",
)

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "max_position_embeddings": 48,
    "num_attention_heads": 2,
    "num_hidden_layers": 3,
}


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPAGG_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    import transformers

    folder, letters = tmp_path_factory.mktemp("tiny"), "abcdefghijklmnopqrstuvwxyz."
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    transformers.BertTokenizer({x: at for at, x in enumerate(pieces)}).save_pretrained(folder)
    config = transformers.BertConfig(vocab_size=len(pieces), **SIZES)
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def _brief_training(monkeypatch):
    from depagg.learning.training import Schedule

    monkeypatch.setattr(Schedule, "for_annotation", lambda n_words, is_new: Schedule(1, 1e-3, 200))


@pytest.fixture(params=["float32", "bfloat16"])
def rounding(request, monkeypatch):
    """Encode in each precision, whatever the processor, and give the error to expect of it."""
    from depagg.learning import transformer

    monkeypatch.setenv("DEPAGG_DEVICE", "cpu")
    monkeypatch.setattr(transformer, "is_faster_in_bfloat16", lambda: request.param == "bfloat16")
    encoder._loaded.cache_clear()
    yield {"float32": 5e-3, "bfloat16": 5e-2}[request.param]
    encoder._loaded.cache_clear()


def vectors(folder, *sentences):
    forms = Column.of(form for each in sentences for form in each)
    bounds = np.cumsum([0, *map(len, sentences)])
    return (
        encoder.Encoder.named(folder).encoded(Analysis.of_words(bounds, forms, True)).vectors.values
    )


def command(*arguments, **environment):
    done = [sys.executable, "-m", "depagg", *map(str, arguments)]
    env = os.environ | {"PYTHONPATH": str(REPOSITORY)} | environment
    return subprocess.run(done, capture_output=True, text=True, env=env)


def refused(folder, name, **environment):
    """Return the error for this encoder, after checking that the output is as it was."""
    *files, answers = save(folder, *PARSES, TAUGHT)
    (output := folder / "out" / "merged.conllu").parent.mkdir()
    output.write_text("as it was")
    arguments = "merge", *files, "--corrections", answers, "--encoder", name, "-o", output
    done = command(*arguments, **environment) if environment else run(*arguments)
    assert (done.returncode if environment else done.exit_code) != 0
    assert "Traceback" not in done.stderr
    assert [path.read_text() for path in output.parent.iterdir()] == ["as it was"]
    return done.stderr


def test_without_the_extra_it_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    assert "pip install '.[encoder]'" in refused(tmp_path, "any")


def test_it_needs_something_to_learn_from():
    with pytest.raises(depagg.DepaggError, match="nothing to learn from"):
        merged(encoder="any")


@needs_torch
def test_corrections_without_an_answer_are_nothing_to_learn_from(tiny):
    blank = dict.fromkeys(("head", "deprel", "lemma", "upos", "feats"), "_")
    with pytest.raises(depagg.DepaggError, match="nothing to learn from"):
        merged(encoder=tiny, corrections=edited(TAUGHT, lambda row, _: row._replace(**blank)))


@needs_torch
def test_without_the_option_nothing_heavy_is_imported(tmp_path):
    *files, answers = save(tmp_path, *PARSES, TAUGHT)
    done = command("merge", *files, "--corrections", answers, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "transformers", "huggingface_hub"}


@needs_torch
def test_a_words_vector_is_the_mean_of_its_pieces(tiny, rounding):
    import torch
    import transformers

    batch = transformers.AutoTokenizer.from_pretrained(tiny)("ab c", return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(tiny)(**batch, output_hidden_states=True)
    pieces = torch.stack(states.hidden_states[:3]).mean(dim=0)[0].numpy()
    alone = vectors(tiny, ["ab", "c"])
    assert alone == pytest.approx(np.array([pieces[1:3].mean(axis=0), pieces[3]]), abs=rounding)


@needs_torch
@pytest.mark.usefixtures("rounding")
@pytest.mark.parametrize("is_real", [False, True])
def test_a_sentences_vectors_are_the_same_whatever_else_is_encoded(tiny, is_real):
    model = encoder.Encoder.named(hub.RECOMMENDED if is_real else tiny).transformer()
    random = np.random.default_rng(0)
    # The first fill whole batches, with the same length; the rest share theirs.
    lengths = [14] * 17 + [11, 12, 13, 15, 16, 50]
    sentences = [random.choice(list("abcde"), n).tolist() for n in lengths]
    together = dict(model.encode(sentences, threads=2))
    backwards = dict(model.encode(sentences[::-1], threads=1))
    for at in range(len(sentences)):
        assert np.array_equal(together[at], backwards[len(sentences) - 1 - at])
    for at in (5, 22):
        assert np.array_equal(together[at], dict(model.encode([sentences[at]], threads=1))[0])


@needs_torch
def test_repeated_and_long_sentences_get_their_own_vectors(tiny):
    short, long = ["ab", "c"], ["word"] * 10 + ["c"]  # The model reads 40 pieces at a time.
    parts = [vectors(tiny, each) for each in (short, long[:10], long[10:], short)]
    cache.cache_file().unlink()
    assert np.array_equal(vectors(tiny, short, long, short), np.concatenate(parts))


@needs_torch
def test_a_word_spelt_as_a_special_piece_is_mere_text(tiny):
    assert np.array_equal(vectors(tiny, ["[SEP]"]), vectors(tiny, ["[sep]"]))


@needs_torch
def test_an_interrupted_run_keeps_what_it_encoded(tiny, monkeypatch):
    monkeypatch.setattr(cache, "_STORED_WORDS", 1)
    words = Analysis.of_words(np.arange(5), Column.of("abcd"), True)

    def interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        encoder.Encoder.named(tiny).encoded(words, interrupt)
    reports = []
    encoder.Encoder.named(tiny).encoded(words, lambda *report: reports.append(report))
    assert reports == [("encoding", 1, 1)]


@needs_torch
@pytest.mark.usefixtures("_brief_training")
def test_a_long_run_says_first_how_long_it_will_take(tiny, folder, monkeypatch, caplog):
    own, files = encoder.Encoder.named(tiny), save(folder, *PARSES)
    model = depagg.fit(files, corrections=opened(TAUGHT), encoder=tiny)
    assert not caplog.messages
    monkeypatch.setattr(encoder, "_FEW_WORDS", 0)
    n_words = sum(line[:1].isdigit() for line in PARSES[0].splitlines())
    own._store_pace(600 / n_words)
    model.save("model.json")
    assert run("merge", *files, "--model", "model.json", "--quiet").exit_code == 0
    assert not caplog.messages
    run("check", files[0], "--encoder", tiny)
    assert len(caplog.messages) == 1
    for options in {"model": model}, {"corrections": opened(TAUGHT), "encoder": tiny}:
        own._store_pace(600 / n_words)
        caplog.clear()
        depagg.merge(files, **options)
        (message,) = caplog.messages
        assert message.startswith(f"Encoding {n_words:,} words takes about 10 minutes")
    cache.cache_file().unlink()  # With no earlier run to go by, it makes a trial.
    own.announce(10**11)
    assert " hours " in caplog.messages[-1]


@needs_torch
def test_long_sentences_long_words_and_words_without_pieces_work(tiny):
    found = vectors(tiny, ["word"] * 200, ["\u200b", "x" * 90, "語", "\u00ad"])
    assert found.shape == (204, 32)
    assert np.isfinite(found).all()
    assert np.abs(found).sum(axis=1).all()


@needs_torch
@pytest.mark.parametrize("damage", ["none", "file", "entry"])
def test_a_second_run_reads_the_cache_and_a_damaged_one_is_rebuilt(tiny, monkeypatch, damage):
    first = vectors(tiny, ["ab", "c"])
    if damage == "file":
        cache.cache_file().write_bytes(b"junk" * 5000)
    elif damage == "entry":
        with closing(sqlite3.connect(cache.cache_file())) as database, database:
            database.execute("UPDATE sentences SET vectors = zeroblob(128)")
    assert np.array_equal(vectors(tiny, ["ab", "c"]), first)
    monkeypatch.setattr(encoder, "_loaded", None)
    assert np.array_equal(vectors(tiny, ["ab", "c"]), first)


@needs_torch
def test_the_cache_drops_its_oldest_entries_at_its_limit(monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 1_000_000)
    keys = [b"%d" % number for number in range(600)]
    for start in range(0, 600, 50):
        cache.store(dict.fromkeys(keys[start : start + 50], bytes(4000)))
    assert cache.cache_file().stat().st_size < 1_300_000
    assert (cache.fetch(keys[:100]), len(cache.fetch(keys[-100:]))) == ({}, 100)


@needs_torch
@pytest.mark.usefixtures("_brief_training")
def test_a_saved_model_names_the_encoder_and_notices_another(tiny, tmp_path):
    own = shutil.copytree(tiny, tmp_path / "own")
    result = merged(treebank=TREEBANK, corrections=TAUGHT, encoder=own, confidence=True)
    assert accuracy(result, "head", "deprel") > 97
    assert result.learnt.encoder == str(own)
    result.model.save(file := io.StringIO())
    assert file.getvalue().count('"kind": "parser"') == 2  # the treebank's, and the corrections'
    again = merged(model=opened(file.getvalue()), corrections=TAUGHT, confidence=True)
    assert again.text == result.text
    (own / "config.json").write_text((own / "config.json").read_text() + " ")
    with pytest.raises(depagg.DepaggError, match="has changed"):
        merged(model=opened(file.getvalue()))


@needs_torch
@pytest.mark.usefixtures("_brief_training")
def test_workers_shards_and_a_cluster_give_the_same_bytes(tiny, folder, monkeypatch):
    from distributed import LocalCluster

    use_blocks_of(monkeypatch, 300)
    model = depagg.fit(files := save(folder, *PARSES), corrections=opened(TAUGHT), encoder=tiny)
    texts = set()
    with LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        for options in {"jobs": 1}, {"jobs": 2}, {"scheduler": cluster.scheduler_address}:
            cache.cache_file().unlink()
            texts.add(depagg.merge(files, model=model, confidence=True, **options).text)
    for path in files:
        Path(path.stem).mkdir()
        shutil.copy(path, Path(path.stem, "1.conllu"))
    depagg.merge([path.stem for path in files], "out", model=model, confidence=True)
    assert texts == {Path("out/1.conllu").read_text()}


@needs_torch
@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "gpt2"}, "no text encoder"),
        ({"model_type": "vit"}, "no text encoder"),
        ({"model_type": "t5"}, "no text encoder"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "its own code"),
    ],
)
def test_other_kinds_of_model_are_refused_and_their_code_is_not_run(
    tiny, tmp_path, config, message
):
    own = shutil.copytree(tiny, tmp_path / "own")
    (own / "config.json").write_text(json.dumps(config))
    (own / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert message in refused(tmp_path, own)
    assert not (tmp_path / "ran").exists()


@needs_torch
def test_pickled_weights_are_refused(tiny, tmp_path):
    own = shutil.copytree(tiny, tmp_path / "own")
    (own / "model.safetensors").rename(own / "pytorch_model.bin")
    assert "safetensors" in refused(tmp_path, own)


@needs_torch
@pytest.mark.parametrize("left", ["nothing", "its settings", "an empty vocabulary"])
def test_a_folder_without_its_tokenizer_is_refused(tiny, tmp_path, left):
    own = shutil.copytree(tiny, tmp_path / "own")
    (own / "tokenizer.json").unlink()
    if left == "nothing":
        (own / "tokenizer_config.json").unlink()
    elif left == "an empty vocabulary":
        (own / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n")
    assert "tokenizer" in refused(tmp_path, own).replace(str(tmp_path), "")


def with_weights(tiny, tmp_path, change):
    from safetensors.numpy import load_file, save_file

    own = shutil.copytree(tiny, tmp_path / "own")
    save_file(change(load_file(tiny / "model.safetensors")), own / "model.safetensors")
    return own


@needs_torch
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda old: {f"other.{key}": old[key] for key in old}, "files lack"),
        (lambda old: {key: old[key] for key in old if ".1.output" not in key}, "lack 4 tensors"),
        (lambda old: old | {"embeddings.LayerNorm.bias": np.zeros(3, "f")}, "lack 1 tensor"),
        (lambda old: {key: old[key] * np.nan for key in old}, "not numbers"),
    ],
)
def test_missing_or_damaged_weights_are_refused(tiny, tmp_path, change, message):
    assert message in refused(tmp_path, with_weights(tiny, tmp_path, change))


@needs_torch
def test_weights_that_are_never_run_may_be_missing(tiny, tmp_path):
    unused = "pooler.", "encoder.layer.2."
    own = with_weights(
        tiny, tmp_path, lambda old: {key: old[key] for key in old if not key.startswith(unused)}
    )
    assert np.array_equal(vectors(own, ["ab", "c"]), vectors(tiny, ["ab", "c"]))


@needs_torch
def test_a_sentencepiece_file_is_tokenizer_enough(tmp_path, monkeypatch):
    import sentencepiece
    import transformers

    from depagg.learning import transformer

    (own := tmp_path / "own").mkdir()
    with (own / "sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["ab c", "de f"]), model_writer=file, vocab_size=10
        )
    config = transformers.XLMRobertaConfig(vocab_size=12, **SIZES)
    transformers.XLMRobertaModel(config).save_pretrained(own)
    with monkeypatch.context() as without:
        without.setattr(transformer, "find_spec", lambda name: None)
        assert "needs sentencepiece" in refused(tmp_path, own)
    assert not np.array_equal(vectors(own, ["ab"]), vectors(own, ["de"]))


@needs_torch
def test_x_mod_needs_a_language_and_works_with_one(tiny, tmp_path):
    import transformers

    own = shutil.copytree(tiny, tmp_path / "own")
    config = transformers.XmodConfig(vocab_size=64, languages=["de_DE", "eu_ES"], **SIZES)
    transformers.XmodModel(config).save_pretrained(own)
    assert "de_DE, eu_ES" in refused(tmp_path, own)
    config.default_language = "eu_ES"
    config.save_pretrained(own)
    assert vectors(own, ["ab", "c"]).shape == (2, 32)


@needs_torch
def test_a_model_that_fails_on_the_text_is_refused(tiny, tmp_path):
    import transformers

    own = shutil.copytree(tiny, tmp_path / "own")  # Its tokenizer has more pieces than this model.
    transformers.BertModel(transformers.BertConfig(vocab_size=6, **SIZES)).save_pretrained(own)
    assert "cannot be run" in refused(tmp_path, own)


@needs_torch
def test_an_accelerator_is_chosen_and_one_that_fails_has_a_way_out(tiny, tmp_path, monkeypatch):
    import torch

    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda: torch.device("meta"))
    encoder._loaded.cache_clear()
    assert "DEPAGG_DEVICE=cpu" in refused(tmp_path, tiny)
    encoder._loaded.cache_clear()
    monkeypatch.setenv("DEPAGG_DEVICE", "cpu")
    assert vectors(tiny, ["ab"]).shape == (1, 32)


@needs_torch
def test_a_revision_can_be_named(tiny, tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    (refs := tmp_path / "models--some--model" / "refs").mkdir(parents=True)
    commits = {"main": "a" * 40, "v1": "b" * 40}
    for ref, commit in commits.items():
        (refs / ref).write_text(commit)
        shutil.copytree(tiny, refs.parent / "snapshots" / commit)
    for suffix, ref in ("", "main"), ("@v1", "v1"), ("@" + "b" * 40, "v1"):
        found = encoder.Encoder.named(f"some/model{suffix}")
        assert (found.name, found.folder().name) == ("some/model", commits[ref])
    for name, message in ("some/model@", "no revision follows"), (f"{tiny}@v1", "a folder has no"):
        with pytest.raises(depagg.DepaggError, match=message):
            encoder.Encoder.named(name)


@needs_torch
@pytest.mark.parametrize(
    ("name", "message"), [("no/model", "Check the name"), ("no/model@v9", "the revision 'v9'")]
)
def test_an_unknown_name_is_refused(tmp_path, name, message):
    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Empty) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        error = refused(
            tmp_path, name, HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}", no_proxy="*"
        )
        hub.shutdown()
    assert message in error


@needs_torch
def test_a_hub_out_of_reach_is_told_from_an_unknown_name(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "Check the network" in refused(
            tmp_path, "no/model", HF_ENDPOINT=address, no_proxy="*"
        )


@needs_torch
@pytest.mark.parametrize("name", [hub.RECOMMENDED, "google-bert/bert-base-multilingual-cased"])
def test_a_real_encoder_knows_words_that_the_annotation_lacks(name):
    untagged = edited(
        TRUTH,
        lambda row, _: row._replace(
            upos="X", feats="_", lemma="_", head=str(int(row.id) - 1), deprel="dep"
        ),
    )
    first, rest = "".join(blocks_of(TRUTH)[:30]), "".join(blocks_of(TRUTH)[30:])
    without, encoded = (
        scored(
            rest, "".join(blocks_of(merged([untagged], corrections=first, encoder=x).text)[30:])
        ).systems[0]
        for x in (None, name)
    )
    assert encoded.upos > without.upos + 5
    assert encoded.las > without.las + 5
