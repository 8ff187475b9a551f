"""What a plugin needs: the hook marker, method descriptions, stage Protocols and errors."""

from ocrd_histclf.api.errors import HistclfError, InputError, ModelError, PluginError
from ocrd_histclf.api.hooks import hookimpl
from ocrd_histclf.api.method import Method, Options, TrainingRun
from ocrd_histclf.api.stages import (
    STAGES,
    Binarizer,
    Classifier,
    Corrector,
    Deskewer,
    Recognizer,
    Segmenter,
    StampFinder,
)

__all__ = [
    "STAGES",
    "Binarizer",
    "Classifier",
    "Corrector",
    "Deskewer",
    "HistclfError",
    "InputError",
    "Method",
    "ModelError",
    "Options",
    "PluginError",
    "Recognizer",
    "Segmenter",
    "StampFinder",
    "TrainingRun",
    "hookimpl",
]
