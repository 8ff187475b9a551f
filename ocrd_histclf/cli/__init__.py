"""The `histclf` command: one module for each subcommand."""

import logging

import click

from ocrd_histclf.cli.lazy import LazyGroup

COMMANDS = (
    *("run", "classify", "binarize", "segment", "stamps", "recognize", "cluster"),
    *("train", "evaluate", "synthesize", "mods", "export", "serve", "plugins"),
)


@click.group(cls=LazyGroup, package=__name__, names=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ocrd_histclf")
def main() -> None:
    """Classify, binarize, segment, read and correct historical documents."""
    logging.basicConfig(format="%(message)s")
    for package in ("ocrd_histclf", "histclf_plugins"):
        logging.getLogger(package).setLevel(logging.INFO)
