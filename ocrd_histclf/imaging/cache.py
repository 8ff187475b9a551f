"""What is known of the last few files of many pages, so that reading a page does not mean parsing its whole file."""

import io
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import BinaryIO, Generic, TypeVar

T = TypeVar("T")
SIZE = 4
CLOCK_TICK = 0.02
"""In seconds. A file that changed so recently could change again and keep its times, so it is not cached."""


class FileCache(Generic[T]):
    """One thread at a time uses the values. A forked process starts with none, since it shares open files."""

    def __init__(self, load: Callable[[BinaryIO], T], keep: Callable[[T], bool] = lambda _: True) -> None:
        self._load, self._keep, self._lock = load, keep, Lock()
        self._values: dict[tuple[int, ...], T] = {}
        os.register_at_fork(before=self._lock.acquire, after_in_parent=self._lock.release, after_in_child=self._reset)

    @contextmanager
    def use(self, file: BinaryIO) -> Iterator[T]:
        key = _identity(file)
        with self._lock:
            value = self._values.pop(key) if key in self._values else self._load(file)
            try:
                yield value
            finally:
                if key and self._keep(value):
                    self._values[key] = value
                    if len(self._values) > SIZE:
                        self._drop(self._values.pop(next(iter(self._values))))
                else:
                    self._drop(value)

    def _drop(self, value: T) -> None:
        if hasattr(value, "close"):
            value.close()

    def _reset(self) -> None:
        while self._values:
            self._drop(self._values.popitem()[1])
        self._lock.release()


def _identity(file: BinaryIO) -> tuple[int, ...]:
    """Values that change whenever the content does, or none."""
    if isinstance(file, io.BytesIO):
        return ()
    stat = os.fstat(file.fileno())
    is_recent = abs(time.time() - stat.st_ctime) < CLOCK_TICK
    return () if is_recent else (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
