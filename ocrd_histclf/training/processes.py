"""Preparing training data on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import TypeVar

import cv2
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_processes(work: Callable[[Item], Result], items: Sequence[Item], jobs: int, doing: str) -> list[Result]:
    """The results in order, with a progress bar that says what it is `doing`."""
    shown = partial(tqdm, desc=doing, total=len(items), leave=False, disable=None)
    if min(jobs, len(items)) <= 1:
        return list(shown(map(work, items)))
    cv2.setNumThreads(1)  # this ends OpenCV's threads, for which a forked child would wait for ever
    with ProcessPoolExecutor(min(jobs, len(items))) as pool:
        return list(shown(pool.map(work, items, chunksize=min(32, len(items) // (4 * jobs) + 1))))
