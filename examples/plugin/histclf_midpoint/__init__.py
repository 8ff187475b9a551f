"""Registers the method. This module is imported by every command, so it imports nothing heavy."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_binarize() -> list[Method]:
    return [
        Method(
            "midpoint",
            "one threshold between the darkest and the lightest grey",
            factory=f"{__name__}.method:Midpoint",
            settings=f"{__name__}.method:Settings",
        )
    ]
