"""Finds the skew of a page and which way up it lies."""

from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_deskew() -> list[Method]:
    return [
        Method(
            "upright",
            "a small network finds the quarter turns, and projection profiles the skew",
            f"{__name__}.inference:Upright",
            trainer=f"{__name__}.train:UprightTrainer.train",
            model=Path(__file__).parent / "model",
            default=True,
            settings=f"{__name__}.inference:UprightSettings",
        ),
        Method(
            "profile",
            "the skew alone, from projection profiles",
            f"{__name__}.inference:Profile",
            settings=f"{__name__}.inference:SkewSettings",
        ),
    ]
