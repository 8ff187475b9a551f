"""Segmentation by run-length smoothing."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_segment() -> list[Method]:
    summary = "run-length smoothing joins letters into lines and blocks"
    return [Method("rlsa", summary, f"{__name__}.inference:Rlsa", trainer=f"{__name__}.train:train")]
