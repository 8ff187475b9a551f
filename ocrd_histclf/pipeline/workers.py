"""Spreads pages over the cores, or feeds them to a GPU, and gives the results back in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, Self, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from ocrd_histclf.pipeline.child import Child, Died
from ocrd_histclf.pipeline.failures import Failure, attempt
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.network import check_device

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Toolbox, Sequence[Any]], Sequence[Result]]

GPU_BATCH = 8
AHEAD = 3
"""Pages in hand for each worker, so that none idles behind one slow page."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _same(item: Item) -> Item:
    return item


def _work_on(tools: Toolbox, work: Work[Result], loaded: Sequence[Any]) -> list[Result | Failure]:
    """One result for each of a batch. If the batch fails, its members are tried alone to find the bad one."""
    good = [item for item in loaded if not isinstance(item, Failure)]
    results = attempt(work, tools, good) if good else []
    if isinstance(results, Failure):
        done = iter([results] if len(good) == 1 else [_work_on(tools, work, [item])[0] for item in good])
    else:
        done = iter(results)
    return [item if isinstance(item, Failure) else next(done) for item in loaded]


def _do(tools: Toolbox, work: Work[Result], load: Callable[[Any], Any], item: Any) -> Result | Failure:
    return _work_on(tools, work, [attempt(load, item)])[0]


class Workers:
    """A context manager for `jobs` cores, of which no more become processes than there are `pages`.

    A single page is worked on in this process, with threads. So is everything on a GPU.
    """

    def __init__(self, device: str = "cpu", jobs: int | None = None, pages: int = 1) -> None:
        check_device(device)
        self.jobs = jobs or cores()
        self.processes = min(self.jobs, pages) if device == "cpu" and pages > 1 else 0
        self.tools = Toolbox(device, self.jobs // max(1, self.processes))
        """This process's methods. Building one before entering checks a user's choice early."""
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(threadpool_limits(1))
        self._exits.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1 if self.processes else self.jobs)  # this ends OpenCV's threads, which a fork would lose
        children = [Child(self.tools.threads) for _ in range(self.processes)]
        self._threads = ThreadPoolExecutor(self.processes or self.jobs)
        for child in children:
            self._idle.put(child)
            self._exits.callback(child.close)
        self._exits.callback(self._threads.shutdown, cancel_futures=True)
        for child in children:
            self._exits.callback(child.stop)
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def map(
        self, work: Work[Result], items: Iterable[Item], load: Callable[[Item], Any] = _same
    ) -> Iterator[tuple[Item, Result | Failure]]:
        """Each item with its result. `load(item)` decodes; `work(tools, loaded)` gives a result for each of a batch.

        Both are module-level functions or partials of them. `items` is read lazily, and may come from another `map`.
        """
        if self.processes:
            return self._ahead(partial(self._in_child, work, load), items, AHEAD * self.processes)
        if self.tools.device == "cpu":
            return ((item, _do(self.tools, work, load, item)) for item in items)
        return self._batched(work, self._ahead(partial(attempt, load), items, 2 * GPU_BATCH))

    def _batched(self, work: Work[Result], ready: Iterator[tuple[Item, Any]]) -> Iterator[tuple[Item, Any]]:
        while batch := list(islice(ready, GPU_BATCH)):
            items, loaded = zip(*batch, strict=True)
            yield from zip(items, _work_on(self.tools, work, loaded), strict=True)

    def _ahead(self, action: Callable[[Item], Any], items: Iterable[Item], depth: int) -> Iterator[tuple[Item, Any]]:
        waiting: deque[tuple[Item, Future[Any]]] = deque()
        for item in items:
            waiting.append((item, self._threads.submit(action, item)))
            while waiting and (len(waiting) >= depth or waiting[0][1].done()):
                first, future = waiting.popleft()
                yield first, future.result()
        for item, future in waiting:
            yield item, future.result()

    def _in_child(self, work: Work[Result], load: Callable[[Any], Any], item: Any) -> Result | Failure:
        child = self._idle.get()
        try:
            with suppress(Died):  # it may have been killed for another's use of memory, or while it was idle
                return child.call(_do, work, load, item)
            return child.call(_do, work, load, item)
        except Died as error:
            return Failure(str(error))
        finally:
            self._idle.put(child)
