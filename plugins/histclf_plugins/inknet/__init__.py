"""A small learned binarizer."""

from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_binarize() -> list[Method]:
    return [
        Method(
            "inknet",
            "a small U-Net that tells ink from stains, margins and show-through",
            f"{__name__}.inference:InkNet",
            trainer=f"{__name__}.train:InkTrainer.train",
            model=Path(__file__).parent / "model",
            default=True,
            settings=f"{__name__}.inference:Settings",
        )
    ]
