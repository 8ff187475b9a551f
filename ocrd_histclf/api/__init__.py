"""What a plugin needs besides the values of `domain`: hooks, Protocols, errors, models and line images."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ocrd_histclf.api.capabilities import (
    Embedder,
    Explainer,
    ImprintFinder,
    LabelLister,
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
    FolderExporter,
    LayoutAnalyser,
    PageExporter,
    Recognizer,
    Segmenter,
    StampFinder,
)
from ocrd_histclf.api.tools import Choice, Tools

if TYPE_CHECKING:
    from ocrd_histclf.kits.recognition import DecodedLine, LineCrop, crop_lines, reading_of, with_readings
    from ocrd_histclf.runtime.model import Model
    from ocrd_histclf.runtime.network import Network

# These are built on this package, and are imported only when a plugin asks for them.
_LAZY = {
    "Model": "runtime.model",
    "Network": "runtime.network",
    **dict.fromkeys(("DecodedLine", "LineCrop", "crop_lines", "reading_of", "with_readings"), "kits.recognition"),
}

__all__ = [
    "EXPORT",
    "STAGES",
    "Binarizer",
    "Choice",
    "Classifier",
    "Corrector",
    "DecodedLine",
    "Deskewer",
    "DocumentExporter",
    "Embedder",
    "Explainer",
    "Exporter",
    "FolderExporter",
    "HistclfError",
    "ImprintFinder",
    "InputError",
    "LabelLister",
    "LanguageIdentifier",
    "LayoutAnalyser",
    "LineCrop",
    "LineEncoder",
    "LineFinder",
    "Method",
    "Model",
    "ModelError",
    "Network",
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
    "crop_lines",
    "hookimpl",
    "reading_of",
    "with_readings",
]


def _imported(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"ocrd_histclf.{_LAZY[name]}"), name)


if not TYPE_CHECKING:  # or else mypy would accept any name
    __getattr__ = _imported
