"""Finds round stamps by their edges."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_stamps() -> list[Method]:
    return [Method("edges", "round stamps of any colour, from votes of edge runs", f"{__name__}.inference:EdgeFinder")]
