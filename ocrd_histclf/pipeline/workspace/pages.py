"""Writes one page into its workspace: first what needs the pixels, then what needs the corrected text."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ocrd_histclf.api import Choice
from ocrd_histclf.domain import Evidence, Page, Scan
from ocrd_histclf.domain.words import edges_of
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.mets.write import file_id
from ocrd_histclf.formats.page import page_xml
from ocrd_histclf.imaging.overlay import reduced
from ocrd_histclf.imaging.read import density, is_plain, media_type
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline.engine import Task
from ocrd_histclf.pipeline.exporters import Formats, page_exporters
from ocrd_histclf.pipeline.workspace.state import (
    BINARY,
    IMAGE,
    PAGE,
    Input,
    PageState,
    format_group,
    machine_page,
    read_page_state,
    search_lines,
    write_page_state,
)
from ocrd_histclf.registry import Toolbox
from ocrd_histclf.report.pages import PREVIEW, page_script, page_summary, pictures
from ocrd_histclf.runtime.files import digest, file_version, input_checksum
from ocrd_histclf.runtime.migrations import FOLDER_FORMAT
from ocrd_histclf.runtime.outputs import Origin, OutputFolder

IMAGE_TYPES = {
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".png": "image/png",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".jp2": "image/jp2",
}
USUAL_FORMATS = {"alto": "segment", "text": "recognize"}
"""Written without being asked for, where the stage has run."""


@dataclass(frozen=True)
class RunSettings:
    fingerprints: Mapping[str, str]
    """Of the plan's stages."""
    formats: Formats
    link: bool = False

    def formats_as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps({name: dict(c.parameters) for name, c in self.formats.items()}, default=str))

    def with_earlier_formats(self, earlier: Mapping[str, Any]) -> "RunSettings":
        """What an earlier run exported is kept up to date."""
        formats = {name: Choice(name, parameters=parameters) for name, parameters in earlier.items()}
        return replace(self, formats={**formats, **self.formats}) if formats else self


@dataclass(frozen=True)
class Images:
    """What `export_images` wrote, and from what."""

    input: Input
    files: dict[str, str]
    pictures: dict[str, str]
    text: str


@dataclass(frozen=True, kw_only=True)
class PageTask(Task):
    output: OutputFolder
    key: str
    """The page's id in the METS and in file names."""
    number: int
    settings: RunSettings = field(compare=False)
    kept: frozenset[str] = frozenset()
    """The stages whose stored results stay."""
    from_stored_page: bool = False
    """Start from the stored PAGE file, and not from an empty page."""

    @property
    def exported(self) -> str:
        return digest(sorted(self.settings.formats_as_json().items()), self.number, self.settings.link)

    def load(self) -> tuple[Scan, Page]:
        scan, page = super().load()
        if earlier := read_page_state(self.output.path, self.key):
            page = self._with_kept(page, earlier)
        return scan, replace(page, id=self.key, number=self.number)

    def _with_kept(self, page: Page, earlier: PageState) -> Page:
        path = machine_page(self.output.path, self.key, earlier)
        if self.from_stored_page:
            return read_layout(path)
        if "classify" not in self.kept or not earlier["evidence"]:
            return page
        stored = read_layout(path, words=False) if path.is_file() else page
        provenance = {stage: made for stage, made in stored.provenance.items() if stage in self.kept}
        evidence = Evidence(**earlier["evidence"])
        return replace(page, evidence=evidence, classification=stored.classification, provenance=provenance)

    def export_images(self, scan: Scan, page: Page, binary: np.ndarray | None) -> Images:
        path, earlier = self.source.path, read_page_state(self.output.path, self.key)
        source = Input(version=file_version(path), checksum=input_checksum(path), frame=self.source.frame)
        if earlier:  # if the run stops here, what is being replaced must not pass for done
            stages = {stage: made if stage in self.kept else None for stage, made in earlier["stages"].items()}
            write_page_state(self.output.path, self.key, {**earlier, "stages": stages, "exported": None})
        files = {IMAGE: self._store_image(scan)}
        if binary is not None:
            files[BINARY] = self._name(BINARY, ".png")
            self.output.write(files[BINARY], encode(binary, ".png", dpi=density(self.source)))
        elif earlier and "binarize" in self.kept and (self.output.path / earlier["files"][BINARY]).is_file():
            files[BINARY] = earlier["files"][BINARY]
        shown = {"picture": files[IMAGE]}
        for role, name, content in pictures(self.key, scan, files[IMAGE]):
            self.output.write(name, content)
            shown[role] = name
        if (self.output.path / shown["picture"]).is_symlink():  # the review follows no link out of its folder
            shown["preview"] = f"report/previews/{self.key}.jpg"
            self.output.write(shown["preview"], encode(reduced(scan, PREVIEW)[0], ".jpg", quality=80))
        return Images(source, files, shown, earlier["text"] if earlier and self.from_stored_page else page.text)

    def export(self, tools: Toolbox, page: Page, images: Images) -> None:
        earlier = read_page_state(self.output.path, self.key)
        stages = {stage: made for stage, made in earlier["stages"].items() if stage in self.kept} if earlier else {}
        stages |= {stage: self.settings.fingerprints[stage] for stage in self.plan}
        page, files = replace(page, image=images.files[IMAGE]), {**images.files, PAGE: self._name(PAGE, ".xml")}
        if self.plan or not earlier or earlier["files"][IMAGE] != page.image:
            content = page_xml(page, page.image, binarized=files.get(BINARY), file_id=file_id(PAGE, self.key))
            made_of = digest(images.input["checksum"], self.source.frame, sorted(stages.items()), page.image)
            self.output.write(files[PAGE], content, Origin(settings=made_of))
        for group, name, content in self._exports(tools, page, stages):
            self.output.write(name, content)
            files[group] = name
        script, content = page_script(page)
        self.output.write(script, content)
        written = list(dict.fromkeys([*files.values(), *images.pictures.values(), script]))
        self.output.retire([name for name in earlier["written"] if name not in written] if earlier else [], self.key)
        summary = page_summary(page) | images.pictures
        state = PageState(
            format=FOLDER_FORMAT,
            input=images.input,
            stages=stages,
            exported=self.exported,
            files=files,
            written=written,
            text=images.text,
            evidence=asdict(replace(page.evidence, line_fonts={})) if page.evidence else None,
            edges=list(edges_of(page)),
            lines=search_lines(page),
            summary=summary | {"result": page.classification and page.classification.as_json()},
        )
        write_page_state(self.output.path, self.key, state)

    def _exports(self, tools: Toolbox, page: Page, stages: Mapping[str, object]) -> Iterator[tuple[str, str, bytes]]:
        usual = {name: Choice(name) for name, stage in USUAL_FORMATS.items() if stage in stages}
        for name, exporter in page_exporters({**usual, **self.settings.formats}, tools).items():
            group = format_group(name)
            yield group, self._name(group, exporter.suffix), exporter.export_page(page)

    def _name(self, group: str, suffix: str) -> str:
        return f"{group}/{group}_{self.key}{suffix}"

    def _store_image(self, scan: Scan) -> str:
        """The original file if every OCR-D tool sees in it the pixels that we saw, else those pixels."""
        original, kind = self.source.path, media_type(self.source)
        suffixes = [suffix for suffix, known in IMAGE_TYPES.items() if known == kind]
        if not (suffixes and is_plain(self.source)):
            name = self._name(IMAGE, ".jpg" if kind in ("application/pdf", "image/jpeg") else ".png")
            self.output.write(name, encode(scan.pixels, Path(name).suffix, quality=95, dpi=density(self.source)))
            return name
        name = self._name(IMAGE, original.suffix.lower() if original.suffix.lower() in suffixes else suffixes[0])
        if self.settings.link and not self.source.url:
            self.output.link(name, original)
        else:
            self.output.write(name, original.read_bytes())
        return name
