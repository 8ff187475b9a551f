"""Stamp detection without a network: by colour, or by the edges of round stamps."""

from ocrd_histclf.api import Method, hookimpl

SETTINGS = "ocrd_histclf.kits.stamps.finder:FinderSettings"


@hookimpl
def histclf_stamps() -> list[Method]:
    return [
        Method(
            "colour",
            "coloured stamps, from projections of the Cb and Cr channels",
            factory=f"{__name__}.colour:ColourFinder",
            settings=SETTINGS,
        ),
        Method(
            "edges",
            "round stamps of any colour, from votes of edge runs",
            factory=f"{__name__}.edges:EdgeFinder",
            settings=SETTINGS,
        ),
    ]
