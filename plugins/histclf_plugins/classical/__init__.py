"""Classifiers that learn from a handful of pages, without torch."""

from ocrd_histclf.api import (
    Deskewer,
    Embedder,
    LabelLister,
    LineEncoder,
    LineFinder,
    Method,
    StampFinder,
    TrainedEmbedder,
    hookimpl,
)


@hookimpl
def histclf_classify() -> list[Method]:
    return [
        Method(
            "classical",
            "your own classes from a few pages each: any features with any learner",
            f"{__name__}.inference:make",
            f"{__name__}.train:train",
            settings=f"{__name__}.inference:Settings",
            needs=(Deskewer, LineFinder, LineEncoder, TrainedEmbedder),
            provides=(Embedder, LabelLister),
        ),
        Method(
            "stamp",
            "a document's class from the stamp it bears",
            f"{__name__}.by_stamp:StampClassifier",
            f"{__name__}.train_stamp:train",
            settings=f"{__name__}.by_stamp:Settings",
            needs=(Deskewer, StampFinder),
            provides=(LabelLister,),
        ),
    ]
