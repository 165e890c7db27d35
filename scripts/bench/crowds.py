"""Simulated crowds: many workers, each of whom labels a few of the tasks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Crowd:
    tasks: int
    workers: int
    votes_per_task: int
    labels: int
    lure: float = 0.0  # the chance that a wrong vote goes to the task's one tempting label
    copies: int = 0  # workers who nine times in ten repeat the task's first vote
    skew: float = 0.0  # the nth busiest worker labels 1 / n**skew as many tasks as the first
    stubborn: float = 0.0  # the share of workers who nine times in ten give label 0


def sample_crowd(crowd: Crowd, seed: int) -> tuple[Ints, Ints, Ints, Ints]:
    """The (tasks,) true labels, then the task, worker and label of each vote."""
    rng = np.random.default_rng(seed)
    shape = crowd.tasks, crowd.votes_per_task
    truth = rng.integers(crowd.labels, size=(crowd.tasks, 1))
    activity = np.arange(1.0, crowd.workers + 1) ** -crowd.skew
    chance = activity / activity.sum() if crowd.skew else None
    worker = np.array([rng.choice(crowd.workers, shape[1], False, chance) for _ in truth])
    worker.sort(axis=1)
    skill = rng.uniform(max(0.3, 1 / crowd.labels), 0.9, crowd.workers)
    tempting = rng.integers(1, crowd.labels, truth.shape)
    slip = np.where(rng.random(shape) < crowd.lure, tempting, rng.integers(1, crowd.labels, shape))
    label = np.where(rng.random(shape) < skill[worker], truth, (truth + slip) % crowd.labels)
    label = np.where((worker <= crowd.copies) & (rng.random(shape) < 0.9), label[:, :1], label)
    if crowd.stubborn:
        is_stubborn = np.diff(np.floor(np.arange(crowd.workers + 1) * crowd.stubborn + 0.5)) > 0
        label = np.where(is_stubborn[worker] & (rng.random(shape) < 0.9), 0, label)
    task = np.repeat(np.arange(crowd.tasks), crowd.votes_per_task)
    return truth.ravel(), task, worker.ravel(), label.ravel()
