"""Finds stamps by their colour."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_stamps() -> list[Method]:
    return [
        Method(
            "colour",
            "coloured stamps, from projections of the Cb and Cr channels",
            f"{__name__}.inference:ColourFinder",
        )
    ]
