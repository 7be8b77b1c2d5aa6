"""Time builds in alternation, and say whether a difference is more than noise."""

import time
from collections.abc import Callable, Sequence

import numpy as np

WARM_UP_SECONDS = 0.1
ENOUGH_SECONDS = 0.75
FEWEST_ROUNDS = 10
"""Slow workloads stop after `ENOUGH_SECONDS`, once they have so many rounds."""

NO_CHANGE, FASTER, SLOWER = "no change", "faster", "slower"


def in_alternation(
    builds: Sequence[str], measure: Callable[[str], float], rounds: int
) -> dict[str, list[float]]:
    """Each round times every build once, in an order of its own. Warm-up rounds are not kept."""
    start = time.monotonic()
    while True:
        for build in builds:
            measure(build)
        if time.monotonic() - start >= WARM_UP_SECONDS:
            break
    samples: dict[str, list[float]] = {build: [] for build in builds}
    random, start = np.random.default_rng(0), time.monotonic()
    for done in range(rounds):
        if done >= FEWEST_ROUNDS and time.monotonic() - start >= ENOUGH_SECONDS:
            break
        for index in random.permutation(len(builds)):
            samples[builds[index]].append(measure(builds[index]))
    return samples


def median(samples: Sequence[float]) -> float:
    return float(np.median(samples))


def spread(samples: Sequence[float]) -> float:
    """Half the distance between the quartiles, as a share of the median."""
    low, high = np.percentile(samples, [25, 75])
    return float(high - low) / 2 / median(samples)


def control_spread(stock: Sequence[float], control: Sequence[float]) -> float:
    """How far from 1 the ratio of stock to itself stays, in nine rounds of ten."""
    return float(np.percentile(abs(np.divide(control, stock) - 1), 90))


def change(ratio: float, noise: float) -> str:
    if abs(ratio - 1) <= noise:
        return NO_CHANGE
    return FASTER if ratio < 1 else SLOWER
