"""How a job ends when some of its pages or documents failed."""

from collections.abc import Sequence

from ocrd_histclf.api import HistclfError
from ocrd_histclf.runtime.failures import Failure


class Incomplete(HistclfError):
    """Raised at the end, when everything that could be done is done."""

    def __init__(self, failures: Sequence[Failure]) -> None:
        super().__init__(f"pages or documents that failed: {len(failures)}; nothing else is left to do")
        self.failures = tuple(failures)
