"""One hook for each stage. A plugin returns descriptions of its methods and imports nothing heavy to do so."""

from collections.abc import Iterable

import pluggy

from ocrd_histclf.api.method import Method

hookspec = pluggy.HookspecMarker("histclf")
hookimpl = pluggy.HookimplMarker("histclf")


@hookspec
def histclf_binarize() -> Iterable[Method]:
    """Methods whose factory makes a `Binarizer`."""
    return ()


@hookspec
def histclf_deskew() -> Iterable[Method]:
    """Methods whose factory makes a `Deskewer`."""
    return ()


@hookspec
def histclf_segment() -> Iterable[Method]:
    """Methods whose factory makes a `Segmenter`."""
    return ()


@hookspec
def histclf_layout() -> Iterable[Method]:
    """Methods whose factory makes a `LayoutAnalyser`."""
    return ()


@hookspec
def histclf_stamps() -> Iterable[Method]:
    """Methods whose factory makes a `StampFinder`."""
    return ()


@hookspec
def histclf_recognize() -> Iterable[Method]:
    """Methods whose factory makes a `Recognizer`."""
    return ()


@hookspec
def histclf_correct() -> Iterable[Method]:
    """Methods whose factory makes a `Corrector`."""
    return ()


@hookspec
def histclf_classify() -> Iterable[Method]:
    """Methods whose factory makes a `Classifier`."""
    return ()


@hookspec
def histclf_export() -> Iterable[Method]:
    """Formats whose factory makes a `PageExporter`, a `DocumentExporter` or a `FolderExporter`."""
    return ()
