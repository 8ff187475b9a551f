"""`histclf evaluate`: one module for each stage."""

import click

from ocrd_histclf.cli.lazy import LazyGroup


@click.group(
    "evaluate",
    cls=LazyGroup,
    package=__name__,
    names=("classify", "binarize", "segment", "stamps", "recognize", "correct"),
)
def command() -> None:
    """Score a method or a model against your ground truth."""
