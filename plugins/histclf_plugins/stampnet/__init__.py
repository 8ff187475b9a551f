"""Finds stamps with a small convolutional network."""

from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_stamps() -> list[Method]:
    return [
        Method(
            "stampnet",
            "a learned detector for stamps of any colour and shape",
            factory=f"{__name__}.inference:StampNetFinder",
            trainer=f"{__name__}.train:StampTrainer.train",
            model=Path(__file__).with_name("model"),
            default=True,
            settings=f"{__name__}.inference:Settings",
        )
    ]
