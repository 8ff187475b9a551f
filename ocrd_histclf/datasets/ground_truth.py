"""Finds images with their ground truth (PAGE, ALTO, or a `.gt.txt` for the image of a line), and reads it."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.pairing import TRUTH_FOLDERS, pair, walk
from ocrd_histclf.datasets.tables import read_table
from ocrd_histclf.domain import Line, Page, Reading, Region, Scan, Stamp
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.formats.decisions import workspaces_in
from ocrd_histclf.formats.documents import is_image, open_document
from ocrd_histclf.formats.layout import XML_SUFFIXES, read_layout
from ocrd_histclf.formats.page.checked import MARK
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.runtime.outputs import OutputFolder

Folders = Iterable[Path] | Path
NO_LAYOUT = "no image with a PAGE or ALTO file of the same name"


@dataclass(frozen=True)
class Truth:
    document: str
    image: Path
    truth: Path | None = None
    """PAGE, ALTO, the text of a line, or a mask."""
    row: Mapping[str, str] = field(default_factory=dict)
    """The page's columns in `pages.csv` and its document's in `documents.csv`."""
    reading: Path | None = None
    """Another engine's PAGE or ALTO, where that is to be scored."""
    only_checked: bool = False
    """The truth is a result of `run`, of which only the lines that a cataloguer has checked count."""

    @property
    def layout(self) -> Path | None:
        return self.truth if self.truth and self.truth.suffix.lower() in XML_SUFFIXES else None

    @property
    def group(self) -> str:
        return self.row.get("group", "")

    @property
    def all_lines_marked(self) -> bool:
        return self.row.get("complete", "").lower() not in ("0", "0.0", "false", "no")

    @property
    def all_stamps_marked(self) -> bool:
        return self.row.get("stamps") != ""


def find_truth(
    folders: Folders, usable: Callable[[Truth], object] = lambda _: True, missing: str = "no images"
) -> list[Truth]:
    """The `usable` images under the folders, in natural order. A folder without any is refused as holding `missing`.

    A folder's `pages.csv` or `mets.xml` says what belongs together. Without one, files are paired by their stems.
    """
    found: list[Truth] = []
    for folder, name in _names([folders] if isinstance(folders, Path) else [*map(Path, folders)]).items():
        items = _listed(folder) or _in_workspace(folder) or _paired(folder, name)
        if not (kept := list(filter(usable, items))):
            raise InputError(f"{folder} holds {missing}" if items or folder.is_dir() else f"{folder} is not a folder")
        found += kept
    return found


def find_layouts(folders: Folders) -> list[Truth]:
    """The pages on which every line is marked."""
    return find_truth(folders, lambda item: item.layout and item.all_lines_marked, NO_LAYOUT)


def find_transcribed(folders: Folders) -> list[Truth]:
    """The images that have text, less those whose catalogue entry says that it is not what is on the page."""
    found = []
    given = [folders] if isinstance(folders, Path) else [*map(Path, folders)]
    reviewed = {path: own for path in given if (own := workspaces_in(path.parent if path.name == "mets.xml" else path))}
    for folder, workspaces in reviewed.items():
        if not (
            checked := [item for workspace in workspaces for item in _checked(workspace, workspace.parent != folder)]
        ):
            raise InputError(f"no line in {folder} has been checked: confirm or correct some in `histclf review` first")
        found += checked
    others = [folder for folder in given if folder not in reviewed]
    return find_truth(others, _is_transcribed, "no image with a PAGE, ALTO or .gt.txt file of the same name") + found


def _checked(workspace: Path, is_named: bool) -> Iterator[Truth]:
    """The pages with checked lines. In a workspace that is named itself, a PAGE file that was edited counts whole."""
    for item in _in_workspace(workspace):
        if not (item.layout and item.layout.is_file()):
            continue
        name = os.path.relpath(item.layout, workspace)
        if is_named and not OutputFolder(workspace).is_ours(name):
            yield item
        elif MARK in item.layout.read_bytes() and any(
            line.checked for line in read_layout(item.layout, words=False).lines
        ):
            yield replace(item, only_checked=True)


def _is_transcribed(item: Truth) -> bool:
    has_text = item.truth is not None and item.truth.suffix.lower() in (*XML_SUFFIXES, ".txt")
    return has_text and item.row.get("transcription", "").lower() not in ("none", "expanded")


def read_truth(item: Truth, grey: bool = False) -> tuple[Scan, Page]:
    """The image, and its layout in the image's pixels. Without PAGE or ALTO the page is empty."""
    scan = read_scan(item.image, grey=grey)
    if item.layout:
        return scan, read_layout(item.layout, scan)
    return scan, Page(item.image.stem, scan.width, scan.height)


def read_stamps(item: Truth) -> tuple[Scan, list[Stamp]]:
    """The image, and those of its marked stamps that have an area."""
    scan, page = read_truth(item)
    return scan, [stamp for stamp in page.stamps if len(stamp.outline) > 2 and np.ptp(stamp.outline, axis=0).all()]


def read_transcribed(item: Truth) -> tuple[Scan, Page]:
    """The grey image and its lines, with the text as the source has it. A line image is a page of one line."""
    scan, page = read_truth(item, grey=True)
    if item.only_checked:
        page = page.without_lines([line.id for line in page.lines if not line.checked])
    if item.layout or not item.truth:
        return scan, page
    try:
        text = item.truth.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise InputError(f"{item.truth} is not UTF-8 text: save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{item.truth} is not UTF-8 text: it holds zero bytes")
    if "\n" in text:
        raise InputError(f"{item.truth} has several lines, but a text file is for one: give a page PAGE or ALTO")
    whole = rectangle(0, 0, scan.width, scan.height)
    region = Region("region", whole, lines=(Line("line", whole, reading=Reading(text)),))
    return scan, Page(page.id, scan.width, scan.height, regions=(region,))


def _names(folders: list[Path]) -> dict[Path, str]:
    """Each folder's name or, where two share one, its path from their common parent."""
    full = {folder: folder.resolve() for folder in folders}
    counts = Counter(path.name for path in set(full.values()))
    return {
        folder: path.name
        if counts[path.name] == 1
        else path.relative_to(os.path.commonpath([*full.values()])).as_posix()
        for folder, path in full.items()
    }


def _rows(path: Path, *needed: str) -> list[dict[str, str]]:
    """The rows under the first one that names the needed columns, or none."""
    rows = iter(read_table(path) if path.is_file() else ())
    for header in rows:
        names = ["_".join(cell.lower().replace("-", " ").split()) for cell in header.cells]
        if set(needed) <= set(names):
            return [dict(zip(names, row.cells, strict=True)) for row in rows if row.cells != header.cells]
    return []


def _listed(folder: Path) -> list[Truth]:
    if not (pages := _rows(folder / "pages.csv", "doc_id", "image")):
        return []
    documents = {row["doc_id"]: row for row in _rows(folder / "documents.csv", "doc_id")}
    return [
        Truth(
            row["doc_id"],
            folder / row["image"].replace("\\", "/"),
            folder / row["gt"].replace("\\", "/") if row.get("gt") else None,
            documents.get(row["doc_id"], {}) | row,
        )
        for row in pages
        if row["image"]
    ]


def _in_workspace(path: Path) -> list[Truth]:
    mets = path / "mets.xml" if path.is_dir() else path
    if mets.suffix.lower() != ".xml" or not mets.is_file():
        return []
    try:
        document = open_document(mets)
    except InputError:
        if mets == path:
            raise
        return []
    items = [Truth(document.name, page.path, page.layout) for page in document.pages]
    # Transkribus exports a METS whose images may not be where it says.
    return items if mets == path or any(item.truth and item.image.is_file() for item in items) else []


def _paired(folder: Path, name: str) -> list[Truth]:
    files = list(walk(folder))
    images = _images(files)
    pairs = pair(images, (path for path in files if path.suffix.lower() in (*XML_SUFFIXES, ".txt")))
    pairs = pairs or _paired_outside(folder, images)
    return [Truth((name / image.parent.relative_to(folder)).as_posix(), image, pairs.get(image)) for image in images]


def _images(files: Iterable[Path]) -> list[Path]:
    """Of 1.jpg and 1.tif in one folder, only the first."""
    first: dict[Path, Path] = {}
    for image in filter(is_image, files):
        first.setdefault(image.with_suffix(""), image)
    return list(first.values())


def _paired_outside(folder: Path, images: list[Path]) -> dict[Path, Path]:
    """For `images/` or `images/book/`, looks in `truth/` and the like. The other books there compete for its files."""
    own = Path(os.path.abspath(folder))  # noqa: PTH100  (this removes `..` without following links)
    given = {own / image.relative_to(folder): image for image in images}
    for top in (own, own.parent):
        files = [
            path for name in TRUTH_FOLDERS for path in walk(top.parent / name) if path.suffix.lower() in XML_SUFFIXES
        ]
        if top != own:
            files = [path for path in files if path.parent.parent == top.parent or own.name in path.parent.parts]
        pairs = pair(_images(walk(top)), files) if files else {}
        if found := {given[image]: file for image, file in pairs.items() if image in given}:
            return found
    return {}
