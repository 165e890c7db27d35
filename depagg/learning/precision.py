"""How torch computes here: in the quicker precision, and on one thread. This needs torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


def is_faster_in_bfloat16() -> bool:
    """Whether the processor has instructions for bfloat16. Others emulate it, far more slowly.

    A timed trial would not do: two workers might then choose differently.
    """
    has_instructions = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return bool(torch.backends.mkldnn.is_available() and has_instructions())


def quick_precision() -> Any:
    """Return a context in which matrices are multiplied in bfloat16, if that is faster."""
    return torch.autocast("cpu", torch.bfloat16, enabled=is_faster_in_bfloat16())


def full_precision() -> Any:
    """Return a context that suspends `quick_precision`."""
    return torch.autocast("cpu", enabled=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Within this, the number of cores changes no bit of a result."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
