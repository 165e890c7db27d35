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
from depagg.learning import cache, encoder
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
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 48}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=3, num_attention_heads=2, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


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
    monkeypatch.setattr(encoder, "find_spec", lambda name: None)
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
def test_a_words_vector_is_the_mean_of_its_pieces_whatever_else_is_encoded(tiny, monkeypatch):
    import torch
    import transformers

    batch = transformers.AutoTokenizer.from_pretrained(tiny)("ab c", return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(tiny)(**batch, output_hidden_states=True)
    pieces = torch.stack(states.hidden_states[:3]).mean(dim=0)[0].numpy()
    alone = vectors(tiny, ["ab", "c"])
    assert alone == pytest.approx(np.array([pieces[1:3].mean(axis=0), pieces[3]]), abs=5e-3)
    monkeypatch.setenv("DEPAGG_CACHE", os.environ["DEPAGG_CACHE"] + "2")
    assert np.array_equal(vectors(tiny, ["xy", "z"], ["long"] * 9, ["ab", "c"])[-2:], alone)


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
def test_a_saved_model_names_the_encoder_and_notices_another(tiny, tmp_path):
    own = shutil.copytree(tiny, tmp_path / "own")
    result = merged(treebank=TREEBANK, corrections=TAUGHT, encoder=own, confidence=True)
    assert accuracy(result, "head", "deprel") > 97
    assert result.learnt.encoder == str(own)
    result.model.save(file := io.StringIO())
    assert file.getvalue().count('"kind": "probe"') == 2
    again = merged(model=opened(file.getvalue()), corrections=TAUGHT, confidence=True)
    assert again.text == result.text
    (own / "config.json").write_text((own / "config.json").read_text() + " ")
    with pytest.raises(depagg.DepaggError, match="has changed"):
        merged(model=opened(file.getvalue()))


@needs_torch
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
def test_an_unknown_name_is_refused(tmp_path):
    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Empty) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        error = refused(
            tmp_path, "no/model", HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}", no_proxy="*"
        )
        hub.shutdown()
    assert "Check the name" in error


@needs_torch
def test_a_hub_out_of_reach_is_told_from_an_unknown_name(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "Check the network" in refused(
            tmp_path, "no/model", HF_ENDPOINT=address, no_proxy="*"
        )


@needs_torch
@pytest.mark.parametrize("name", [encoder.RECOMMENDED, "google-bert/bert-base-multilingual-cased"])
def test_a_real_encoder_knows_words_that_the_annotation_lacks(name):
    untagged = edited(
        TRUTH,
        lambda row, _: row._replace(
            upos="X", feats="_", lemma="_", head=str(int(row.id) - 1), deprel="dep"
        ),
    )
    first, rest = "".join(blocks_of(TRUTH)[:30]), "".join(blocks_of(TRUTH)[30:])
    without, probed = (
        scored(
            rest, "".join(blocks_of(merged([untagged], corrections=first, encoder=x).text)[30:])
        ).systems[0]
        for x in (None, name)
    )
    assert probed.upos > without.upos + 5
    assert probed.las > without.las + 5
