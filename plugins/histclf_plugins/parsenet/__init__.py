"""A learned line detector in the manner of ParseNet."""

from pathlib import Path

from ocrd_histclf.api import Deskewer, LineFinder, Method, hookimpl


@hookimpl
def histclf_segment() -> list[Method]:
    return [
        Method(
            "parsenet",
            "a network that maps lines, their ends and heights, region borders and pictures",
            factory=f"{__name__}.inference:LineDetector",
            trainer=f"{__name__}.train:LineTrainer.train",
            model=Path(__file__).parent / "model",
            default=True,
            settings=f"{__name__}.inference:Settings",
            needs=(Deskewer,),
            provides=(LineFinder,),
        )
    ]
