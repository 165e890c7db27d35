"""The benchmark's floor: read each file given, and only split its lines on tabs."""

import sys


def split_lines(paths: list[str]) -> None:
    for path in paths:
        with open(path, encoding="utf-8") as file:
            for line in file:
                line.split("\t")


if __name__ == "__main__":
    split_lines(sys.argv[1:])
