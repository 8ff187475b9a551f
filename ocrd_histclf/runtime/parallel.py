"""The process pool of the pipeline, the trainers and the plugins.

Each worker has a pipe of its own. The pools of the standard library, loky and pebble share one queue, so a worker that
is killed at the wrong moment, as by the kernel when memory runs out, breaks or blocks all the others.
"""

import ctypes
import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Lock
from typing import Any, Generic, Self, TypeVar

from ocrd_histclf.runtime.failures import Failure, attempt

State = TypeVar("State")
Item = TypeVar("Item")
Result = TypeVar("Result")

AHEAD = 3
"""Items queued for each worker, so that none is idle while the caller waits for one slow item."""
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

# A fork starts in milliseconds with everything imported; it is only safe on Linux.
_context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_parent_ends: set[Connection] = set()
_starting = Lock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def tune_for_pages() -> None:
    """Collect garbage less often, and keep freed memory. Only for our own processes, not a program that imports us.

    glibc would give each page's arrays back to the kernel, and faulting them in again costs up to a tenth of the time.
    """
    gc.set_threshold(50_000)
    if mallopt := sys.platform == "linux" and getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 256 << 20)


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Iterator[tuple[Item, Result | Failure]]:
    """Each item with `work(item)`, lazily and in order, on `jobs` cores. Each process gets `work` only once."""
    processes = min(jobs, len(items)) if isinstance(items, Sized) else jobs
    with Pool(processes if processes > 1 else 0, work) as pool:
        yield from pool.map(_call, items)


def _call(work: Callable[[Item], Result], item: Item) -> Result:
    return work(item)


class Pool(Generic[State]):
    """A context manager for worker processes, each with its own copy of `state` and `threads` for OpenCV.

    With no `processes`, items are worked on in this process, one at a time.
    """

    def __init__(self, processes: int, state: State, threads: int = 1) -> None:
        self.processes, self.state, self.threads = processes, state, threads
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        self._one_at_a_time = Lock()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        import cv2
        from threadpoolctl import threadpool_limits

        with ExitStack() as exits:
            exits.enter_context(threadpool_limits(1))
            exits.callback(cv2.setNumThreads, cv2.getNumThreads())
            # One thread ends OpenCV's others, for which a fork would wait for ever.
            cv2.setNumThreads(1 if self.processes else self.threads)
            self._callers = ThreadPoolExecutor(max(self.processes, 1))
            closing = exits.enter_context(ExitStack())
            exits.callback(self._callers.shutdown, cancel_futures=True)
            for _ in range(self.processes):
                worker = _Worker(self.state, self.threads)
                closing.callback(worker.close)
                exits.callback(worker.stop)
                self._idle.put(worker)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def map(
        self, work: Callable[[State, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result | Failure]]:
        """Each item with `work(state, item)`, in order. An error or a worker's death is that item's `Failure`.

        `work` is a module-level function or a partial of one. `items` is read lazily, and may come from another `map`.
        Several threads may call this at once.
        """
        if not self.processes:
            yield from ((item, self._here(work, item)) for item in items)
            return
        waiting: deque[tuple[Item, Future[Result | Failure]]] = deque()
        try:
            for item in items:
                waiting.append((item, self._callers.submit(self._in_worker, work, item)))
                while waiting and (len(waiting) >= AHEAD * self.processes or waiting[0][1].done()):
                    first, future = waiting.popleft()
                    yield first, future.result()
            while waiting:
                first, future = waiting.popleft()
                yield first, future.result()
        finally:
            for _, future in waiting:
                future.cancel()

    def _here(self, work: Callable[[State, Item], Result], item: Item) -> Result | Failure:
        with self._one_at_a_time:
            return attempt(work, self.state, item)

    def _in_worker(self, work: Callable[[State, Item], Result], item: Item) -> Result | Failure:
        worker = self._idle.get()
        try:
            with suppress(_Died):  # it may have been killed for another's use of memory, or while it was idle
                return worker.call(work, item)
            return worker.call(work, item)
        except _Died as error:
            return Failure(str(error))
        finally:
            self._idle.put(worker)


class _Died(Exception):
    """The worker ended in the middle of a call."""


class _Worker:
    """One process, which is started again if it dies."""

    def __init__(self, state: object, threads: int) -> None:
        self._arguments, self._stopped = (state, threads), False
        self._start()

    def _start(self) -> None:
        with _starting:
            if self._stopped:
                return
            self._connection, other_end = _context.Pipe()
            _parent_ends.add(self._connection)
            self._process = _context.Process(target=_serve, args=(other_end, *self._arguments), daemon=True)
            # A fork that collected an old ONNX Runtime session would wait for ever for threads that it does not have.
            gc.freeze()
            try:
                self._process.start()
            finally:
                gc.unfreeze()
            other_end.close()

    def call(self, work: Callable[[Any, Item], Result], item: Item) -> Result | Failure:
        try:
            self._connection.send((work, item))
            result, error = self._connection.recv()
        except (EOFError, OSError) as lost:
            self.close()
            status = self._process.exitcode
            self._start()
            raise _Died(f"the worker process died with status {status}; it may have run out of memory") from lost
        if error:
            raise error
        return result

    def stop(self) -> None:
        """End the process for good. A call in progress raises `_Died`."""
        with _starting:
            self._stopped = True
            self._process.kill()

    def close(self) -> None:
        self._process.join()
        with _starting:
            _parent_ends.discard(self._connection)
            self._connection.close()


def _serve(connection: Connection, state: object, threads: int) -> None:
    import cv2

    # With no copy of the parent's ends left open, a worker sees the end of its pipe when the parent is killed.
    for inherited in _parent_ends:
        inherited.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    cv2.setNumThreads(threads)
    tune_for_pages()
    with suppress(EOFError, ConnectionError):
        while True:
            work, item = connection.recv()
            try:
                answer: tuple[object, Exception | None] = attempt(work, state, item), None
            except Exception as error:
                answer = None, error
            connection.send(answer)
