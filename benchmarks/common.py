"""What the benchmarks of single stages share: their arguments, choice of pages, peers and output."""

import json
from collections.abc import Sequence
from pathlib import Path

import click
from timing import time_command

from ocrd_histclf.datasets.ground_truth import Truth

EXISTING = click.Path(exists=True, path_type=Path)


def sample(pages: Sequence[Truth], count: int) -> Sequence[Truth]:
    return pages[:: max(1, len(pages) // count)][:count]


def on_one_thread(*command: object) -> float:
    """The CPU seconds of a command."""
    limits = ("OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS")
    return time_command(*command, env=dict.fromkeys(limits, "1")).cpu


def run_tesseract(image: Path, output: Path, language: str = "eng") -> float:
    """Writes `<stem>.xml` as ALTO, and gives the CPU seconds."""
    return on_one_thread("tesseract", image, output / image.stem, "-l", language, "alto")


def report(**row: object) -> None:
    """One row of a table, as a line of JSON."""
    click.echo(json.dumps(row))
