"""Folders that a web server can serve to the DFG Viewer or to a IIIF viewer."""

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_export() -> list[Method]:
    return [
        Method(
            "dfg",
            "METS/MODS for the DFG Viewer, with images, ALTO and a PDF",
            f"{__name__}.dfg:Dfg",
            settings=f"{__name__}.settings:DfgSettings",
        ),
        Method(
            "iiif",
            "a IIIF Presentation 3 manifest, with images, annotations and ALTO",
            f"{__name__}.iiif:Iiif",
            settings=f"{__name__}.settings:Settings",
        ),
    ]
