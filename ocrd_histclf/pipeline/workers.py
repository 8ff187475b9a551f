"""Spreads pages over the cores, each of which keeps its methods loaded."""

from ocrd_histclf.registry import Toolbox
from ocrd_histclf.runtime.parallel import Pool, cores


class Workers(Pool[Toolbox]):
    """A context manager for `jobs` cores, of which no more become processes than there are `pages`.

    `map(work, items)` calls `work(tools, item)`. A single page is worked on in this process, with threads.
    """

    def __init__(self, device: str = "cpu", jobs: int | None = None, pages: int = 1) -> None:
        self.jobs = jobs or cores()
        processes = min(self.jobs, pages) if pages > 1 else 0
        threads = self.jobs // max(1, processes)
        self.tools = Toolbox(device, threads)
        """This process's methods. Building one before entering checks a user's choice early."""
        # Workers build their own, since a foreign method that this process has built need not survive a fork.
        super().__init__(processes, Toolbox(device, threads) if processes else self.tools, threads)
