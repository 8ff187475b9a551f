"""One page of a workspace: its PAGE tree, and its pixels as a stage should see them."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path, PureWindowsPath

from ocrd import Workspace
from ocrd_models import OcrdFileType

from ocrd_histclf.api import InputError
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.formats.mets.read import MetsFile
from ocrd_histclf.formats.page import open_page
from ocrd_histclf.formats.page.outlines import mend_border, mend_outlines
from ocrd_histclf.formats.page.read import page_size, read_page
from ocrd_histclf.formats.page.regions import TURNED, features_of, has_our_border
from ocrd_histclf.formats.page.schema import PC
from ocrd_histclf.formats.page.tree import new_tree, points_of
from ocrd_histclf.formats.xml import Element, tidy
from ocrd_histclf.imaging.read import exif_turn, read_scan
from ocrd_histclf.pipeline.view import View, cropped
from ocrd_histclf.processors.document import located
from ocrd_histclf.processors.views import through_core

HOW_TO_DOWNLOAD = "fetch it with `ocrd workspace find --download`, or set OCRD_DOWNLOAD_INPUT=true"


class PageFile:
    def __init__(self, workspace: Workspace, file: OcrdFileType, output_id: str, download: bool) -> None:
        self.workspace, self.id, self.output_id, self.download = workspace, file.pageId, output_id, download
        self.warnings: list[str] = []
        self.method = ""
        """What signs the result, where that is not the same for all pages."""
        if (location := located(file)).is_remote:
            raise InputError(f"{file.ID} is not in the workspace: {HOW_TO_DOWNLOAD}")
        path = location.path(Path(workspace.directory))
        if location.is_image:
            self.scan = read_scan(path, exif=False)
            self.tree = new_tree(location.href, self.scan.width, self.scan.height)
        else:
            self.tree, self.warnings = open_page(path)
        self.warnings += mend_border(self.tree)
        self.border = next(map(points_of, self.tree.iterfind(PC + "Border")), None)

    def page(self, words: bool = False) -> Page:
        return read_page(self.tree, self.id, words)

    def mended(self, page: Page) -> Page:
        """Repair the broken outlines of a page that was read from here, and give it as it is then."""
        self.warnings += (repairs := mend_outlines(self.tree, page))
        return self.page() if repairs else page

    @cached_property
    def image_path(self) -> Path:
        return self._local(self.tree.get("imageFilename", ""))

    @cached_property
    def scan(self) -> Scan:
        """The original image, to which all coordinates refer."""
        scan, stated = read_scan(self.image_path, exif=False), page_size(self.tree)
        if (scan.width, scan.height) != stated:
            sizes = f"{scan.width} x {scan.height} pixels, but its PAGE file says {stated[0]} x {stated[1]}"
            hint = "; OCR-D does not apply EXIF rotation" if stated == (scan.height, scan.width) else ""
            raise InputError(f"{self.image_path} has {sizes}{hint}")
        return scan

    def original(self, crop: bool = True) -> View:
        """A border that our layout stage has found cuts nothing off, since in one pass it does not either."""
        if not crop or self.border is None or has_our_border(self.tree):
            return View(self.scan)
        return cropped(self.scan, self.border)

    def view(self, crop: bool = True, colour: bool = False) -> View:
        """The newest image that another tool has improved, if there is one, or else the original.

        A binarized image has lost too much, and so has any other where `colour` is needed. But on a dewarped
        page the coordinates fit only a dewarped image, so that is taken even then.
        """
        images = [(image, set(features_of(image))) for image in self.tree.findall(PC + "AlternativeImage")]
        dewarped = [(image, features) for image, features in images if "dewarped" in features]
        improved = [(image, features) for image, features in images if features - TURNED - {"cropped"} and not colour]
        usable = [(image, features) for image, features in dewarped or improved if "binarized" not in features]
        if chosen := usable or dewarped:
            return self._derived(chosen[-1][0])
        return self.original(crop)

    def stage_input(self, view: View, page: Page) -> tuple[Scan, Page]:
        """What to hand to a stage. A photograph that no tool has turned yet is turned as its EXIF tag says."""
        if page.orientation is None:
            page = replace(page, orientation=exif_turn(self.image_path))
        return view.scan, view.enter(page)

    def _derived(self, image: Element) -> View:
        scan = read_scan(self._local(image.get("filename", "")), exif=False)
        return through_core(self.workspace, self.tree, self.border, scan.pixels, features_of(image))

    def _local(self, name: str) -> Path:
        """An image that PAGE names by its path, by a URL that the METS knows, or as other editors do, by name alone."""
        folder, named = Path(self.workspace.directory), MetsFile(name, "")
        if not named.is_remote and named.path(folder).is_file():
            return named.path(folder)
        for file in self.workspace.mets.find_files(pageId=self.id):
            if name == file.url and self.download:
                file = self.workspace.download_file(file)
            if not (location := located(file)).is_remote:
                path = location.path(folder)
                if name == file.url or tidy(PureWindowsPath(name).name) == tidy(path.name):
                    return path
        raise InputError(f"the image {name} is not in the workspace" + f": {HOW_TO_DOWNLOAD}" * named.is_remote)
