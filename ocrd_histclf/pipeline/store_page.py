"""Writes one page into its workspace: first what needs the pixels, then what needs the corrected text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from ocrd_histclf.domain import Classification, Page, Scan
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.mets.write import file_id
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.formats.text import plain_text
from ocrd_histclf.imaging.read import density, is_plain
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import chain, stages
from ocrd_histclf.pipeline.edits import checksum
from ocrd_histclf.pipeline.plan import Plan
from ocrd_histclf.pipeline.sources import load_page
from ocrd_histclf.pipeline.workspace import Slot, write_state
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.pages import page_summary, write_page_script, write_pictures
from ocrd_histclf.runtime.failures import Failure
from ocrd_histclf.runtime.files import write_atomically

IMAGE, BINARY, PAGE, ALTO, TEXT = "OCR-D-IMG", "OCR-D-IMG-BIN", "OCR-D-OCR", "OCR-D-OCR-ALTO", "OCR-D-OCR-TXT"
IMAGE_TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".jp2": "image/jp2",
}


@dataclass(frozen=True)
class Draft:
    """A page between the two steps. File names are relative to the workspace."""

    page: Page
    files: dict[str, str]
    """By file group."""
    pictures: dict[str, str]
    context: tuple[str, ...] = ()


def load_slot(slot: Slot) -> tuple[Slot, Scan, Page]:
    scan, page = load_page(slot.source)
    return slot, scan, replace(page, id=slot.key)


def draft_pages(plan: Plan, link: bool, tools: Toolbox, batch: Sequence[tuple[Slot, Scan, Page]]) -> list[Draft]:
    drafts = []
    for (slot, scan, _), page in zip(batch, chain.look(plan, tools, [entry[1:] for entry in batch]), strict=True):
        slot.clear()
        files = {IMAGE: _store_image(slot, scan, link)}
        if "binarize" in plan:
            files[BINARY] = slot.name(BINARY, ".png")
            binary = stages.binarize(tools("binarize", plan["binarize"]), scan)
            write_atomically(slot.folder / files[BINARY], encode(binary, ".png", dpi=density(slot.source)))
        drafts.append(Draft(_lightened(page), files, write_pictures(slot.folder, slot.key, scan, files[IMAGE])))
    return drafts


def _lightened(page: Page) -> Page:
    """Without the features of each symbol, which have served the classifier and are most of a page's size."""
    lines = (replace(line, reading=replace(line.reading, seen=None)) for line in page.lines if line.reading)
    return page.with_lines({line.id: line for line in lines})


def _store_image(slot: Slot, scan: Scan, link: bool) -> str:
    """The original file if every OCR-D tool sees in it the pixels that we saw, else those pixels."""
    original = slot.source.path
    suffix = original.suffix.lower()
    if suffix in IMAGE_TYPES and is_plain(slot.source):
        target = slot.folder / slot.name(IMAGE, suffix)
        if link:
            target.parent.mkdir(exist_ok=True)
            target.unlink(missing_ok=True)
            target.symlink_to(original.resolve())
        else:
            write_atomically(target, original.read_bytes())
    else:
        suffix = ".jpg" if suffix in (".pdf", ".jpg", ".jpeg") else ".png"
        content = encode(scan.pixels, suffix, quality=95, dpi=density(slot.source))
        write_atomically(slot.folder / slot.name(IMAGE, suffix), content)
    return slot.name(IMAGE, suffix)


def unless_failed(entry: tuple[Slot, Draft | Failure]) -> tuple[Slot, Draft | Failure] | Failure:
    return entry[1] if isinstance(entry[1], Failure) else entry


def store_pages(plan: Plan, tools: Toolbox, batch: Sequence[tuple[Slot, Draft]]) -> list[None]:
    for slot, draft in batch:
        page, files = chain.proofread(plan, tools, draft.page, draft.context), dict(draft.files)
        checksums = {}
        for group, content in _exports(plan, page, chain.page_labels(plan, tools, page), files):
            files[group] = slot.name(group, ".txt" if group == TEXT else ".xml")
            write_atomically(slot.folder / files[group], content)
            checksums[files[group]] = checksum(content)
        script = write_page_script(slot.folder, page)
        state = {
            "fingerprint": slot.fingerprint,
            "files": files,
            "written": [*files.values(), *draft.pictures.values(), script],
            "checksums": checksums,
            "text": draft.page.text,
            "evidence": page.evidence and asdict(replace(page.evidence, line_fonts={})),
            "summary": page_summary(page) | draft.pictures,
        }
        write_state(slot.state, state)
    return [None] * len(batch)


def _exports(
    plan: Plan, page: Page, labels: Classification | None, images: Mapping[str, str]
) -> Iterator[tuple[str, bytes]]:
    yield (
        PAGE,
        page_xml(
            replace(page, classification=labels),
            images[IMAGE],
            binarized=images.get(BINARY),
            file_id=file_id(PAGE, page.id),
        ),
    )
    if "segment" in plan:
        yield ALTO, alto_xml(replace(page, image=images[IMAGE], classification=labels))
    if "recognize" in plan:
        yield TEXT, plain_text(page).encode()
