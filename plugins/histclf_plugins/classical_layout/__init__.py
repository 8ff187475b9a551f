"""Segmentation without a network: by run-length smoothing, or by projection profiles."""

from ocrd_histclf.api import Method, hookimpl

SETTINGS = f"{__name__}.lines:Settings"


@hookimpl
def histclf_segment() -> list[Method]:
    return [
        Method(
            "rlsa",
            "run-length smoothing joins letters into lines and blocks",
            factory=f"{__name__}.rlsa:Rlsa",
            trainer=f"{__name__}.train:train",
            settings=SETTINGS,
        ),
        Method(
            "projection",
            "gaps in the projections of the ink part columns, lines, words and characters",
            factory=f"{__name__}.projection:Projection",
            settings=SETTINGS,
        ),
    ]
