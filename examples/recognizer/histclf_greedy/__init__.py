"""Registers a recognizer. It borrows the shipped recognizer's model, where yours would name a folder of its own."""

from importlib.resources import files
from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_recognize() -> list[Method]:
    return [
        Method(
            "greedy",
            "the best symbol of each frame of a CTC network",
            factory=f"{__name__}.method:Greedy",
            model=Path(str(files("histclf_plugins") / "reader" / "model")),
            settings=f"{__name__}.method:Settings",
        )
    ]
