"""A corrections file that a shell's `*` puts among the parsers is refused, not counted as one."""

import pytest

import depagg
from tests.parses import merged
from tests.support import GOLD, SYSTEMS, run, save, sentence

NUMBERED = "sent_id = 1", "sentence_number = 1"
TAGGED = "We/2/nsubj/PRON left/0/root/VERB"
PARSE = sentence(TAGGED)
AS_THE_PAGE_SAVES = sentence("We/2/nsubj left/_/_", *NUMBERED)


@pytest.mark.parametrize("command", [["merge"], ["rank"], ["fit", "-o", "model.json"]])
def test_the_error_says_to_repeat_the_option(command, folder):
    *parses, first, second = save(folder, PARSE, PARSE, AS_THE_PAGE_SAVES, AS_THE_PAGE_SAVES)
    result = run(*command, *parses, "--corrections", first, second)
    assert result.exit_code != 0
    assert f"{second}: this is a corrections file" in result.stderr
    assert "--corrections A --corrections B" in result.stderr
    assert run(*command, *parses, "--corrections", first, "--corrections", second).exit_code == 0


def test_a_review_file_is_refused_too(folder):
    model = depagg.merge(SYSTEMS, method="vote", review_file="f.conllu", review=2).model
    for options in {}, {"model": model}:
        with pytest.raises(depagg.DepaggError, match=r"f\.conllu: this is a corrections file"):
            depagg.merge([*SYSTEMS, "f.conllu"], **options)
    with pytest.raises(depagg.DepaggError, match="give it to `apply`"):
        depagg.check(GOLD, [*SYSTEMS, "f.conllu"])


@pytest.mark.parametrize(
    "parse",
    [
        sentence(TAGGED, *NUMBERED),
        sentence("We/2/nsubj left/0/root"),
        sentence(f"{TAGGED}/Doubt=0.4"),
    ],
    ids=["numbered", "untagged", "doubting"],
)
def test_a_parse_with_one_of_the_signs_votes(parse):
    assert merged(PARSE, parse).parsers[1].voted == 100


def test_people_can_still_be_compared_by_their_saved_answers():
    answers = sentence("We/2/nsubj left/0/root", *NUMBERED)
    assert [parser.voted for parser in merged(answers, answers).parsers] == [100, 100]
