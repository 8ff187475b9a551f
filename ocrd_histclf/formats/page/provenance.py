"""Which method and model made each stage's results, as PAGE's processing steps."""

import re
from collections.abc import Mapping

from ocrd_histclf import SOFTWARE
from ocrd_histclf.domain import Provenance
from ocrd_histclf.formats.page.schema import PC
from ocrd_histclf.formats.page.tree import add_step
from ocrd_histclf.formats.xml import VERSION, Element

STEPS = {
    "binarize": "preprocessing/optimization/binarization",
    "deskew": "preprocessing/optimization/deskewing",
    "segment": "layout/segmentation/line",
    "stamps": "layout/segmentation/region",
    "layout": "layout/segmentation/classification",
    "recognize": "recognition/text-recognition",
    "correct": "recognition/post-correction",
    "classify": "recognition/font-identification",
}
"""OCR-D's name for each stage."""
PROGRAM = re.compile(r"(?:ocrd-histclf-|histclf )(.+)")


def put_provenance(page: Element, provenance: Mapping[str, Provenance]) -> None:
    """Add a step for each stage, unless the file already says the same of it."""
    known = read_provenance(page)
    for stage, maker in provenance.items():
        if known.get(stage) != maker:
            versions = {SOFTWARE: VERSION, "method": str(maker)}
            add_step(page, STEPS.get(stage, stage), f"histclf {stage}", {"method": maker.method}, versions)


def read_provenance(page: Element) -> dict[str, Provenance]:
    """The last step of each stage, by one of our commands or processors."""
    found: dict[str, Provenance] = {}
    for item in page.getparent().iterfind(f"{PC}Metadata/{PC}MetadataItem[@type='processingStep']"):
        label = item.find(f"{PC}Labels[@externalId='version']/{PC}Label[@type='method']")
        if label is not None and (program := PROGRAM.fullmatch(item.get("value", ""))):
            method, _, model = label.get("value", "").partition(" ")
            found.pop(program[1], None)
            found[program[1]] = Provenance(method, model or None)
    return found
