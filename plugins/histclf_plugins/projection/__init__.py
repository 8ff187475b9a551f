"""Segmentation by projection profiles."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_segment() -> list[Method]:
    summary = "gaps in the projections of the ink part columns, lines, words and characters"
    return [Method("projection", summary, f"{__name__}.inference:Projection")]
