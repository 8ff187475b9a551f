"""The `histclf` command: one module for each subcommand."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings

import click

from ocrd_histclf.cli.lazy import LazyGroup

# Idle OpenBLAS threads spin for a tenth of a second on each core, from the import of NumPy and of OpenCV on.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")

COMMANDS = (
    *(
        "run",
        "review",
        "search",
        "apply",
        "classify",
        "binarize",
        "segment",
        "layout",
        "stamps",
        "recognize",
        "cluster",
    ),
    *("train", "evaluate", "synthesize", "mods", "export", "serve", "plugins"),
)
HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 120}


@click.group(cls=LazyGroup, package=__name__, names=COMMANDS, context_settings=HELP)
@click.version_option(package_name="ocrd_histclf")
def main() -> None:
    """Classify, binarize, segment, read and correct historical documents."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8, whatever the locale and the files' names
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if click.get_current_context().invoked_subcommand != "search":  # which is over before NumPy would be imported
        from ocrd_histclf.runtime.parallel import tune_for_pages

        tune_for_pages()
    atexit.register(gc.freeze)  # or Python searches all objects for garbage before it ends
    warnings.filterwarnings("ignore", module=r"PIL\.", category=UserWarning)  # odd tags, which change no pixel
    logging.basicConfig(format="%(message)s")
    for package in ("ocrd_histclf", "histclf_plugins"):
        logging.getLogger(package).setLevel(logging.INFO)
