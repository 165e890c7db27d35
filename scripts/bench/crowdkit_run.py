"""The benchmark's yardstick: a majority vote by conllu and crowd-kit, with no trees.

Takes the output's path and then the inputs, which must have the same words.
"""

import sys
from collections.abc import Iterator

import conllu
import pandas as pd
from crowdkit.aggregation import MajorityVote


def words(sentence: conllu.TokenList) -> Iterator[conllu.Token]:
    return (token for token in sentence if isinstance(token["id"], int))


def read_votes(paths: list[str]) -> Iterator[tuple[int, int, str]]:
    for worker, path in enumerate(paths):
        with open(path, encoding="utf-8") as file:
            tokens = (word for sentence in conllu.parse_incr(file) for word in words(sentence))
            for task, word in enumerate(tokens):
                yield task, worker, f"{word['head']} {word['deprel']}"


def merge(output: str, paths: list[str]) -> None:
    votes = pd.DataFrame(read_votes(paths), columns=["task", "worker", "label"])
    winners = iter(MajorityVote().fit_predict(votes).sort_index())
    with open(paths[0], encoding="utf-8") as first, open(output, "w", encoding="utf-8") as out:
        for sentence in conllu.parse_incr(first):
            for word in words(sentence):
                word["head"], word["deprel"] = next(winners).split(" ", 1)
            out.write(sentence.serialize())


if __name__ == "__main__":
    merge(sys.argv[1], sys.argv[2:])
