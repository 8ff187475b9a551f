"""What each processor adds to its stage, in CPU seconds a page, with the models loaded.

    python benchmarks/processors.py IMAGE...

The stage's figure includes decoding and encoding images.
The processors run as one chain, which is then validated strictly.
"""

import gc
import logging
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from ocrd import Resolver, Workspace
from ocrd_validators import WorkspaceValidator
from timing import time_call

from ocrd_histclf.formats.mets.read import MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import stages

CHAIN = {
    "deskew": stages.deskew,
    "binarize": lambda method, scan, page: (encode(stages.binarize(method, scan) > 127, ".png"), page)[1],
    "stamps": stages.find_stamps,
    "segment": stages.segment,
    "recognize": lambda method, scan, page: stages.recognize(method, [(scan, page)])[0],
    "correct": lambda method, _, page: stages.correct(method, [page])[0],
    "classify": lambda method, scan, page: stages.examine(method, [(scan, without_features(page))])[0],
}


def without_features(page):
    """PAGE does not keep what the recognizer saw of each line's style, so the classifier reads some lines again."""
    return page.with_lines({line.id: replace(line, reading=None, original=None) for line in page.lines})


def apply(stage, method, images, pages):
    scans = (None if stage == "correct" else read_scan(image, exif=False) for image in images)
    return [CHAIN[stage](method, scan, page) for scan, page in zip(scans, pages, strict=False)]


def main(images: list[Path], folder: Path) -> None:
    listed = [MetsPage(f"p{n}", files={"IMG": MetsFile(str(image), "image/png")}) for n, image in enumerate(images)]
    (folder / "mets.xml").write_bytes(mets_xml("benchmark", listed))
    workspace, source = Workspace(Resolver(), str(folder)), "IMG"
    pages = [stages.empty_page("page", read_scan(image, exif=False)) for image in images]
    print("| Stage | Alone | As a processor | Added | Output, kB |\n|---|---|---|---|---|")
    for stage in CHAIN:
        processor = getattr(import_module(f"ocrd_histclf.processors.{stage}"), stage.capitalize())(None, parameter={})
        processor.input_file_grp, processor.output_file_grp, processor.page_id = source, stage, None
        apply(stage, processor.method, images, pages[:1])
        gc.freeze()  # as the processors' commands do
        alone, pages = time_call(apply, stage, processor.method, images, pages)
        whole = time_call(processor.process_workspace, workspace)[0]
        size = sum(path.stat().st_size for path in (folder / stage).iterdir()) / 1000 / len(images)
        costs = " | ".join(f"{cpu / len(images):.3f}" for cpu in (alone.cpu, whole.cpu, whole.cpu - alone.cpu))
        print(f"| {stage} | {costs} | {size:.0f} |", flush=True)
        source = stage
    workspace.save_mets()
    checks = {"page_coordinate_consistency": "both", "skip": ["pixel_density", "multipage", "dimension"]}
    errors = WorkspaceValidator.validate(
        Resolver(), str(folder / "mets.xml"), include_fileGrp=[source], **checks
    ).errors
    print(f"{len(errors)} validation errors", *(str(error)[:200] for error in errors[:10]), sep="\n")


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    cv2.setNumThreads(1)
    with TemporaryDirectory() as temporary:
        main([Path(name).resolve() for name in sys.argv[1:]], Path(temporary))
