import shutil
from importlib import import_module

import pytest
from lxml import etree
from ocrd import Resolver, Workspace, run_processor
from ocrd_validators import WorkspaceValidator

from fakes import Fake, write_page
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.mets.read import NAMESPACES, PAGE_TYPE
from ocrd_histclf.formats.page.schema import NAMESPACE
from ocrd_histclf.geometry.reading_order import distribute


class Allotting(Fake):
    """The fake, with a segmenter that heeds the regions it is given."""

    def segment(self, scan, regions=()):
        found = super().segment(scan)
        return distribute([line for region in found for line in region.lines], regions) if regions else found


class Bench:
    """A workspace on disk, with processors that run in this process."""

    def __init__(self, folder):
        self.folder, self.mets = folder, folder / "mets.xml"

    def open(self):
        return Workspace(Resolver(), str(self.folder))

    def add(self, group, page, name, mimetype, content=None, **more):
        workspace = self.open()
        name = {"local_filename": name} if name else {}
        workspace.add_file(group, content, file_id=f"{group}_{page}", page_id=page, mimetype=mimetype, **name, **more)
        workspace.save_mets()

    def copy(self, source):
        shutil.copytree(source, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder in (self.folder, *self.folder.glob("*/")):
            folder.chmod(0o755)

    def add_scans(self, *counts, **options):
        for number, count in enumerate(counts, 1):
            write_page(self.folder / f"{number}.png", count, **options)
            self.add("IMG", f"p{number}", f"{number}.png", "image/png")

    def add_layout(self, body, attributes="", image="1.png", size=(200, 300)):
        content = (
            f'<PcGts xmlns="{NAMESPACE}"><Metadata><Creator>someone</Creator><Created>2020-01-01T00:00:00</Created>'
            "<LastChange>2020-01-01T00:00:00</LastChange></Metadata>"
            f'<Page imageFilename="{image}" imageWidth="{size[0]}" imageHeight="{size[1]}" {attributes}>{body}</Page>'
        )
        self.add("GIVEN", "p1", "given.xml", PAGE_TYPE, content + "</PcGts>")

    def run(self, stage, source, target, pages=None, **parameters):
        processor = getattr(import_module(f"ocrd_histclf.processors.{stage}"), stage.capitalize())
        groups = {"input_file_grp": source, "output_file_grp": target}
        run_processor(
            processor, workspace=self.open(), page_id=pages, parameter={"method": "fake"} | parameters, **groups
        )

    def files(self, group, mimetype=PAGE_TYPE):
        found = self.open().mets.find_files(fileGrp=group, mimetype=mimetype)
        return [self.folder / file.local_filename for file in sorted(found, key=lambda file: file.pageId or "")]

    def pages(self, group):
        return [read_layout(path) for path in self.files(group)]

    def values(self, path, expression):
        return etree.parse(path).xpath(expression, namespaces=NAMESPACES | {"p": NAMESPACE})

    def errors(self, *groups):
        """What OCR-D's strictest validation finds, less the checks that start ImageMagick for each image."""
        report = WorkspaceValidator.validate(
            Resolver(),
            str(self.mets),
            skip=["mets_unique_identifier", "pixel_density", "multipage"],
            page_strictness="strict",
            page_coordinate_consistency="both",
            include_fileGrp=list(groups) or None,
        )
        return report.errors


@pytest.fixture
def bench(tmp_path, fake_plugin, monkeypatch):
    monkeypatch.setattr("fakes.Fake", Allotting)
    monkeypatch.setenv("OCRD_MISSING_OUTPUT", "ABORT")
    Resolver().workspace_from_nothing(str(tmp_path / "book"))
    return Bench(tmp_path / "book")
