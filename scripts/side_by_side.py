"""Run one function on many panels, in worker processes, with a progress bar."""

import multiprocessing
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import TypeVar

from tqdm import tqdm

from scripts.panels import PanelFiles, unpacked

Result = TypeVar("Result")
Work = Callable[[str, PanelFiles], Result]


def run_panels(
    work: Work[Result], panels: Mapping[str, PanelFiles], jobs: int
) -> dict[str, Result]:
    """`work` gets each key with its panel unpacked."""
    progress = {"total": len(panels), "unit": "panel", "disable": None}
    if min(jobs, len(panels)) == 1:
        return {key: _run(work, key, panels[key]) for key in tqdm(panels, **progress)}
    # Fresh workers read this; with threads of their own they would fight over the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # The longest text first, so that the workers finish together.
    order = sorted(panels, key=lambda key: -panels[key].gold.stat().st_size)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        futures = {key: pool.submit(_run, work, key, panels[key]) for key in order}
        try:
            for future in tqdm(as_completed(futures.values()), **progress):
                future.result()
        finally:
            pool.shutdown(cancel_futures=True)
    return {key: futures[key].result() for key in panels}


def _run(work: Work[Result], key: str, panel: PanelFiles) -> Result:
    with unpacked(panel) as plain:
        return work(key, plain)
