"""Classical binarization: global and local thresholds, with clean-up before and after."""

from ocrd_histclf.api import Method, hookimpl

SUMMARIES = {
    "otsu": "one threshold, by clustering",
    "kapur": "one threshold, by entropy",
    "triangle": "one threshold, by histogram shape: the foot of the paper's peak",
    "valley": "one threshold, by histogram shape: the dip between two peaks",
    "sauvola": "a local threshold from mean and deviation",
    "isauvola": "Sauvola's, keeping only marks of high contrast",
    "wolf": "Sauvola's, relative to the page's contrast",
    "nick": "a local threshold lowered for light pages",
    "su": "a local threshold from the pixels at the edges of strokes",
    "gatos": "a threshold under an estimate of the paper",
}
GLOBAL = ("otsu", "kapur", "triangle", "valley")


@hookimpl
def histclf_binarize() -> list[Method]:
    local, cleanup = f"{__name__}.methods:LocalSettings", f"{__name__}.cleanup:Cleanup"
    return [
        Method(name, summary, f"{__name__}.methods:{name}", settings=cleanup if name in GLOBAL else local)
        for name, summary in SUMMARIES.items()
    ]
