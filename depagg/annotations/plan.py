"""Which block of which shard holds each checked sentence."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from depagg.annotations.place import Placed
from depagg.corpus.blocks import Block


@dataclass(frozen=True)
class ShardChecks:
    """Blocks are counted from 0, and a sentence's start from the start of its block."""

    by_block: Mapping[int, Sequence[Placed]] = field(default_factory=dict)
    # The blocks that continue the one before, because a checked sentence spans the cut.
    continuing: frozenset[int] = frozenset()

    def with_blocks(self, blocks: Iterable[Block]) -> Iterator[tuple[Block, Sequence[Placed]]]:
        held: Block | None = None
        for at, block in enumerate(blocks):
            if held is None:
                held, placed = block, self.by_block.get(at, ())
            else:
                held = held.joined(block)
            if at + 1 not in self.continuing:
                yield held, placed
                held = None


def by_shard(placed: Sequence[Placed], block_starts: Sequence[Sequence[int]]) -> list[ShardChecks]:
    """`placed` is in order, and `block_starts` has each shard's, in the whole text."""
    blocks = [(shard, at) for shard, own in enumerate(block_starts) for at in range(len(own))]
    starts = [start for own in block_starts for start in own]
    held: list[defaultdict[int, list[Placed]]] = [defaultdict(list) for _ in block_starts]
    continuing: list[set[int]] = [set() for _ in block_starts]
    for each in placed:
        first, last = (bisect_right(starts, at) - 1 for at in (each.start, each.end - 1))
        shard, block = blocks[first]
        continuing[shard].update(range(block + 1, block + 1 + last - first))
        while block in continuing[shard]:
            block -= 1
        held[shard][block].append(each._replace(start=each.start - block_starts[shard][block]))
    return [
        ShardChecks(dict(own), frozenset(cuts)) for own, cuts in zip(held, continuing, strict=True)
    ]
