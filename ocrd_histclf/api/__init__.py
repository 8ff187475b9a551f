"""What a plugin needs: the hook marker, method descriptions, Protocols and errors."""

from ocrd_histclf.api.capabilities import (
    Embedder,
    Explainer,
    LanguageIdentifier,
    LineEncoder,
    LineFinder,
    PageReader,
    TrainedEmbedder,
)
from ocrd_histclf.api.errors import HistclfError, InputError, ModelError, PluginError
from ocrd_histclf.api.hooks import hookimpl
from ocrd_histclf.api.method import Method, Options, TrainingRun
from ocrd_histclf.api.stages import (
    EXPORT,
    STAGES,
    Binarizer,
    Classifier,
    Corrector,
    Deskewer,
    DocumentExporter,
    Exporter,
    LayoutAnalyser,
    PageExporter,
    Recognizer,
    Segmenter,
    StampFinder,
)
from ocrd_histclf.api.tools import Choice, Tools

__all__ = [
    "EXPORT",
    "STAGES",
    "Binarizer",
    "Choice",
    "Classifier",
    "Corrector",
    "Deskewer",
    "DocumentExporter",
    "Embedder",
    "Explainer",
    "Exporter",
    "HistclfError",
    "InputError",
    "LanguageIdentifier",
    "LayoutAnalyser",
    "LineEncoder",
    "LineFinder",
    "Method",
    "ModelError",
    "Options",
    "PageExporter",
    "PageReader",
    "PluginError",
    "Recognizer",
    "Segmenter",
    "StampFinder",
    "Tools",
    "TrainedEmbedder",
    "TrainingRun",
    "hookimpl",
]
