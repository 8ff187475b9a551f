"""Line recognizers made of replaceable stages."""

from pathlib import Path

from ocrd_histclf.api import LineEncoder, Method, hookimpl

GENERAL, HANDS = Path(__file__).with_name("model"), Path(__file__).with_name("hands")


@hookimpl
def histclf_recognize() -> list[Method]:
    return [
        Method(
            "reader",
            "a network that reads whole lines of print or handwriting",
            factory=f"{__name__}.routing:RoutedReader",
            trainer=f"{__name__}.train:ReaderTrainer.train",
            model=GENERAL,
            default=True,
            provides=(LineEncoder,),
            settings=f"{__name__}.inference:Settings",
        )
    ]
