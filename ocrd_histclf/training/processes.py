"""Preparing training data on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_processes(work: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> list[Result]:
    if jobs == 1:
        return [work(item) for item in items]
    cv2.setNumThreads(1)  # this ends OpenCV's threads, for which a forked child would wait for ever
    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(work, items, chunksize=min(32, len(items) // (4 * jobs) + 1)))
