"""What each processor adds to its stage, in CPU seconds a page, with the models loaded.

    python benchmarks/processors.py IMAGE...

The stage's figure includes decoding and encoding images. The processors run as one chain, which is then validated.
"""

import gc
import logging
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from ocrd import Resolver, Workspace
from ocrd_utils import config
from ocrd_validators import WorkspaceValidator
from timing import time_call

from ocrd_histclf.formats.mets.read import MetsFile, MetsPage
from ocrd_histclf.formats.mets.write import mets_xml
from ocrd_histclf.pipeline import stages
from ocrd_histclf.processors import binarize, page_file
from ocrd_histclf.runtime.parallel import tune_for_pages

CHAIN = ("deskew", "binarize", "stamps", "segment", "recognize", "correct", "classify")
STAGE_WORK = {
    stages: ("deskew", "binarize", "find_stamps", "segment", "recognize", "correct", "examine"),
    page_file: ("read_scan",),
    binarize: ("encode",),
}


def metered(function, seconds: list[float]):
    def call(*arguments, **options):
        cost, result = time_call(function, *arguments, **options)
        seconds.append(cost.cpu)
        return result

    return call


def main(images: list[Path], folder: Path) -> None:
    listed = [MetsPage(f"p{n}", files={"IMG": MetsFile(str(image), "image/png")}) for n, image in enumerate(images)]
    (folder / "mets.xml").write_bytes(mets_xml("benchmark", listed))
    workspace, source, seconds = Workspace(Resolver(), str(folder)), "IMG", []
    for module, names in STAGE_WORK.items():
        for name in names:
            setattr(module, name, metered(getattr(module, name), seconds))
    print("| Processor | Its stage | Added | Output, kB |\n|---|---|---|---|")
    for stage in CHAIN:
        processor = getattr(import_module(f"ocrd_histclf.processors.{stage}"), stage.capitalize())(None, parameter={})
        processor.input_file_grp, processor.output_file_grp, processor.page_id = source, stage, "p0"
        processor.process_workspace(workspace)
        processor.page_id = None
        seconds.clear()
        whole, own = time_call(processor.process_workspace, workspace)[0].cpu / len(images), sum(seconds) / len(images)
        size = sum(path.stat().st_size for path in (folder / stage).iterdir()) / 1000 / len(images)
        print(f"| {stage} | {own:.3f} | {whole - own:.3f} | {size:.0f} |", flush=True)
        source = stage
    workspace.save_mets()
    checks = {"page_coordinate_consistency": "both", "skip": ["pixel_density", "multipage", "dimension"]}
    errors = WorkspaceValidator.validate(
        Resolver(), str(folder / "mets.xml"), include_fileGrp=[source], **checks
    ).errors
    print(f"{len(errors)} validation errors", *(str(error)[:200] for error in errors[:10]), sep="\n")


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    gc.freeze()
    tune_for_pages()
    config.OCRD_EXISTING_OUTPUT = "OVERWRITE"
    with TemporaryDirectory() as temporary:
        main([Path(name).resolve() for name in sys.argv[1:]], Path(temporary))
