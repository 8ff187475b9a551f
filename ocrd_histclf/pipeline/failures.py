"""How a job ends when some of its pages or documents failed."""

from collections.abc import Sequence

from ocrd_histclf.api import HistclfError
from ocrd_histclf.runtime.failures import Failure


class Incomplete(HistclfError):
    """Raised at the end, when everything that could be done is done."""

    def __init__(self, failures: Sequence[Failure]) -> None:
        count = "1 page or document" if len(failures) == 1 else f"{len(failures)} pages or documents"
        super().__init__(f"{count} failed, as named above; all else is done")
        self.failures = tuple(failures)
