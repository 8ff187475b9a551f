"""The default classifier: networks on patches and lines of writing, joined with what the recognizer reads."""

from pathlib import Path

from ocrd_histclf.api import (
    Deskewer,
    Embedder,
    Explainer,
    ImprintFinder,
    LabelLister,
    LanguageIdentifier,
    LineEncoder,
    LineFinder,
    Method,
    Segmenter,
    TrainedEmbedder,
    hookimpl,
)


@hookimpl
def histclf_classify() -> list[Method]:
    return [
        Method(
            "patches",
            "medium, script or font, date and place from patches, lines and text",
            f"{__name__}.inference:PatchClassifier",
            f"{__name__}.train:train",
            Path(__file__).parent / "model",
            default=True,
            settings=f"{__name__}.inference:Settings",
            needs=(Deskewer, LineFinder, Segmenter, LineEncoder, LanguageIdentifier),
            provides=(Embedder, TrainedEmbedder, Explainer, LabelLister, ImprintFinder),
        )
    ]
