"""One worker process, which keeps its models loaded and is started again if it dies."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Lock
from typing import Any

import cv2

from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.parallel import tune_for_pages

# A fork starts in milliseconds with everything imported; it is only safe on Linux.
CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")

_parent_ends: set[Connection] = set()
_starting = Lock()


class Died(Exception):
    """The worker ended in the middle of a call."""


def _serve(connection: Connection, threads: int) -> None:
    # With no copy of the parent's ends left open, a worker sees the end of its pipe when the parent is killed.
    for inherited in _parent_ends:
        inherited.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    cv2.setNumThreads(threads)
    tune_for_pages()
    tools = Toolbox(threads=threads)
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = connection.recv()
            try:
                answer = function(tools, *arguments)
            except Exception as error:
                answer = error
            connection.send(answer)


class Child:
    def __init__(self, threads: int) -> None:
        self.threads, self._stopped = threads, False
        self._start()

    def _start(self) -> None:
        with _starting:
            self._connection, other_end = CONTEXT.Pipe()
            _parent_ends.add(self._connection)
            self._process = CONTEXT.Process(target=_serve, args=(other_end, self.threads), daemon=True)
            # A fork that collected an old ONNX Runtime session would wait for ever for threads that it does not have.
            gc.freeze()
            try:
                self._process.start()
            finally:
                gc.unfreeze()
            other_end.close()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(tools, *arguments)` in the worker."""
        try:
            self._connection.send((function, arguments))
            answer = self._connection.recv()
        except (EOFError, OSError) as error:
            self.close()
            status = self._process.exitcode
            if not self._stopped:
                self._start()
            raise Died(f"the worker process died with status {status}; it may have run out of memory") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        """End the process for good. A call in progress raises `Died`."""
        self._stopped = True
        self._process.kill()

    def close(self) -> None:
        self._process.join()
        with _starting:
            _parent_ends.discard(self._connection)
            self._connection.close()
