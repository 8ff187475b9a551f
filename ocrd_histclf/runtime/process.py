"""Settings for processes that are ours alone. A program that imports the package keeps its own."""

import ctypes
import gc
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def tune_for_pages() -> None:
    """Keep Python from searching a page's thousands of words for cycles again and again, and keep freed memory.

    glibc would give each page's arrays back to the kernel, and faulting them in again costs up to a tenth of the time.
    """
    gc.set_threshold(50_000)
    if mallopt := sys.platform == "linux" and getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 32 << 20)
        mallopt(M_TRIM_THRESHOLD, 256 << 20)
