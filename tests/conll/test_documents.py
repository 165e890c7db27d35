"""spaCy Docs and Stanza Documents as inputs. They are built by hand, so no model is needed."""

import subprocess
import sys

import pytest

import depagg
from tests.parses import comments_of, opened
from tests.support import GOLD, SYSTEMS, arcs_of, row, sentence, words_of
from tests.treebanks import blocks_of, validation_errors

pytestmark = pytest.mark.slow
_EXTRA = "install the `parsers` extra"


@pytest.fixture(scope="module")
def doc():
    """Makes a Doc from (form, head, label) triples, with heads counted from 0 through the text."""
    spacy = pytest.importorskip("spacy", reason=_EXTRA)
    vocab = spacy.Vocab()

    def make(words, **columns):
        forms, heads, labels = map(list, zip(*words, strict=True))
        return spacy.tokens.Doc(vocab, forms, heads=heads, deps=labels, **columns)

    return make


@pytest.fixture(scope="module")
def stanza_document():
    pytest.importorskip("stanza", reason=_EXTRA)
    from stanza.utils.conll import CoNLL

    return lambda text: CoNLL.conll2doc(input_str=text, ignore_gapping=False)


def triples(text):
    found = []
    for words in words_of(text):
        shift = len(found) - 1
        found += [(w.form, shift + (int(w.head) or int(w.id)), w.deprel) for w in words]
    return [(form, head, label.replace("root", "ROOT")) for form, head, label in found]


def test_a_doc_gives_its_columns_and_spacing(doc):
    parsed = doc(
        [("Dogs", 1, "nsubj"), ("bark", 1, "ROOT"), (".", 1, "punct"), ("Yes", 3, "ROOT")],
        spaces=[True, False, True, False],
        lemmas=["dog", "bark", ".", "yes"],
        pos=["NOUN", "VERB", "PUNCT", "INTJ"],
        tags=["NNS", "VBP", ".", "UH"],
        morphs=["Number=Plur", "", "", ""],
    )
    text = depagg.merge([parsed, parsed]).text
    assert "\n1\tDogs\tdog\tNOUN\tNNS\tNumber=Plur\t2\tnsubj\t_\t_\n" in text
    assert comments_of(text)[1::2] == ["# text = Dogs bark.", "# text = Yes"]
    assert not validation_errors(text)


@pytest.mark.parametrize("space", [" ", "\n\n", "\t", "\xa0"])
def test_whitespace_is_dropped_and_its_dependents_are_kept(doc, space):
    words = [(space, 2, "dep"), ("We", 0, "nsubj"), ("left", 2, "ROOT"), (space, 3, "ROOT")]
    words += [(space, 4, "ROOT"), ("!", 4, "punct"), ("Go", 4, "dep")]
    parsed = doc(words, spaces=[False] * 7)
    assert arcs_of(depagg.merge([parsed, parsed]).text) == [
        [("We", "2", "nsubj"), ("left", "0", "root")],
        [("!", "2", "punct"), ("Go", "0", "root")],
    ]


def test_one_doc_a_list_and_a_generator_vote_as_their_files_do(doc):
    texts = [path.read_text() for path in (SYSTEMS[0], SYSTEMS[2], SYSTEMS[3])]
    texts = ["".join(blocks_of(text)[:30]) for text in texts]
    forms = [doc(triples(texts[0]))]
    forms += [[doc(triples(block)) for block in blocks_of(text)] for text in texts[1:]]
    forms[2] = iter(forms[2])
    expected = depagg.merge(list(map(opened, texts)), method="vote").text
    assert arcs_of(depagg.merge(forms, method="vote").text) == arcs_of(expected)


def test_a_list_of_docs_is_one_system_unless_they_hold_one_text(doc):
    gold = sentence("Dogs/2/nsubj bark/0/root") + sentence("Rain/2/nsubj fell/0/root")
    by_sentence = [doc(triples(block)) for block in blocks_of(gold)]
    assert [s.las for s in depagg.evaluate(opened(gold), by_sentence).systems] == [100]
    rivals = [doc(triples(text)) for text in (gold, gold.replace("nsubj", "obj"))]
    assert [s.las for s in depagg.evaluate(rivals[0], rivals).systems] == [100, 50]


def test_a_doc_without_a_parse_is_refused(doc):
    parsed = doc([("Go", 0, "ROOT")])
    with pytest.raises(depagg.DepaggError, match="not parsed"):
        depagg.merge([parsed, type(parsed)(parsed.vocab, ["Go"])])


def test_copies_of_a_stanza_document_merge_to_its_file(stanza_document):
    document = stanza_document(GOLD.read_text())
    text = depagg.merge([document, [document]]).text
    assert words_of(text) == words_of(GOLD.read_text())
    assert sorted(comments_of(text)) == sorted(comments_of(GOLD.read_text()))
    assert not validation_errors(text)


def test_stanza_documents_that_each_count_from_zero_get_unique_ids(stanza_document):
    tokens = "del=2 de/2/case/ADP el/0/root/DET"
    documents = [stanza_document(sentence(words)) for words in (tokens, "Hola/0/root/INTJ")]
    text = depagg.merge([documents, documents]).text
    assert comments_of(text) == ["# sent_id = 1", "# text = del", "# sent_id = 2", "# text = Hola"]
    assert not validation_errors(text)


def test_rank_and_check_take_both_kinds(doc, stanza_document):
    text = GOLD.read_text()
    wrong = text.replace("\tnsubj\t", "\tobj\t", 1)
    parsers = {"spacy": doc(triples(text)), "stanza": stanza_document(text), "file": SYSTEMS[0]}
    assert depagg.rank(parsers).parsers[-1].name == "file"
    suspect = depagg.check(opened(wrong), parsers).suspects[0]
    assert (suspect.deprel, suspect.suggested_deprel) == ("obj", "nsubj")


def test_neither_library_is_imported():
    code = "import sys, depagg.api.merge; sys.exit(bool({'spacy', 'stanza'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_short_doc_is_converted_as_its_file_is(doc):
    text = sentence("We/2/nsubj like/0/ROOT tea/2/dobj")
    parsed = doc(triples(text))
    for options, label in ({"scheme": "ud"}, "obj"), ({}, "dobj"):
        from_docs = arcs_of(depagg.merge([parsed, parsed], **options).text)
        assert from_docs == arcs_of(depagg.merge([opened(text), opened(text)], **options).text)
        assert from_docs[0][2] == ("tea", "2", label)


def test_stanzas_stream_gets_unique_ids(stanza_document):
    documents = [stanza_document(sentence("Go/0/root") * size) for size in (1, 2)]
    documents[1].reindex_sentences(1)  # as Pipeline.stream does
    ids = comments_of(depagg.merge([documents, documents]).text)[::2]
    assert ids == ["# sent_id = 1", "# sent_id = 2", "# sent_id = 3"]


def test_stanzas_enhanced_graph_is_kept_or_blanked_as_its_files_is(stanza_document):
    text = "# sent_id = a\n# text = Go on\n" + row(1, "Go", 0, "root", deps="0:root")
    text += row("1.1", "go", deps="1:conj") + row(2, "on", 1, "obj", deps="1.1:obj") + "\n"
    document = stanza_document(text)
    assert depagg.merge([document, [document]]).text == text
    result = depagg.merge([document, opened(sentence("Go/0/root on/1/obl"))])
    assert any("DEPS and empty nodes are blanked" in line for line in result.warnings)
