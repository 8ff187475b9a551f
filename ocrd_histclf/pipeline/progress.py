"""The progress bar on standard error, and the list of what failed."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

from ocrd_histclf.pipeline.failures import Incomplete
from ocrd_histclf.runtime.failures import Failure, attempt

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


class _Log:
    """Standard error where it is no terminal: each state of the bar is a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr)


class Progress:
    """Names each failure as it happens. A single page gets no bar."""

    def __init__(self) -> None:
        self.failures: list[Failure] = []
        self._bar: Any = None

    def start(self, pages: int, label: str | None = None) -> Self:
        if pages > 1:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # its thread would be running when workers are forked
            logged = {} if sys.stderr.isatty() else {"file": _Log(), "mininterval": 30, "maxinterval": 300}
            self._bar = tqdm(desc=label, total=pages, unit="page", smoothing=0.05, **logged)
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, pages: int = 1) -> None:
        if self._bar is not None:
            self._bar.update(pages)

    def clear(self) -> None:
        """Make room on the terminal for a line of other output."""
        if self._bar is not None:
            self._bar.clear()

    def warn(self, message: str) -> None:
        self.clear()
        log.warning("%s", message)

    def fail(self, subject: object, failure: Failure) -> Failure:
        self.failures.append(failure.about(subject))
        self.clear()
        log.error("%s", self.failures[-1].cause)
        return self.failures[-1]

    def attempt(self, subject: object, action: Callable[..., Result], *arguments: Any) -> list[Result]:
        """The action's result, or none if it failed: that is named by `subject`."""
        result = attempt(action, *arguments)
        if isinstance(result, Failure):
            self.fail(subject, result)
            return []
        return [result]

    def successes(
        self, results: Iterable[tuple[Item, Result | Failure]], subject: Callable[[Item], object]
    ) -> Iterator[tuple[Item, Result]]:
        """Count each result and pass it on, unless it is a failure: that is named by its item's `subject`."""
        for item, result in results:
            self.advance()
            if isinstance(result, Failure):
                self.fail(subject(item), result)
            else:
                yield item, result

    def raise_failures(self) -> None:
        if self.failures:
            raise Incomplete(self.failures)
