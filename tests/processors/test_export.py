import json
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from ocrd import Resolver, Workspace, run_processor

from library import alto
from ocrd_histclf.api import InputError
from ocrd_histclf.formats.mets.read import ALTO_TYPE
from ocrd_histclf.processors.export import Export
from ocrd_histclf.registry import registry


@pytest.fixture
def book(bench):
    bench.add_scans(3, 3)
    for number, text in enumerate(("Zusam-", "menhang"), 1):
        bench.add("OCR", f"p{number}", f"OCR/{number}.xml", ALTO_TYPE, alto(text, f"{number}.png"))
    return bench


def export(workspace, group, pages=None, **parameters):
    groups = {"input_file_grp": "OCR", "output_file_grp": group}
    run_processor(Export, workspace=workspace, page_id=pages, parameter=parameters, **groups)


def listed(book, group):
    return list(book.open().mets.find_files(fileGrp=group))


def test_every_format_is_registered_and_the_workspace_stays_valid(book):
    for _, method in registry().methods("export"):
        export(book.open(), group := f"OUT-{method.name}", method=method.name, base_url="https://example.org/book")
        files = listed(book, group)
        written = {path for path in (book.folder / group).rglob("[!.]*") if path.is_file()}
        assert written and written == {book.folder / file.local_filename for file in files}
        assert all(file.pageId or file.ID.startswith("FULLDOWNLOAD_") for file in files)
    assert not book.errors()
    assert [file.ID for file in listed(book, "OUT-pdf")] == ["FULLDOWNLOAD_PDF_OUT-pdf"]
    manifest = json.loads((book.folder / "OUT-iiif" / "manifest.json").read_bytes())
    assert manifest["id"] == "https://example.org/book/OUT-iiif/manifest.json"


def test_without_parameters_it_writes_alto_for_the_chosen_pages(book):
    export(book.open(), "OUT", "p2")
    [file] = listed(book, "OUT")
    assert (file.pageId, file.mimetype) == ("p2", ALTO_TYPE)
    assert book.values(book.folder / file.local_filename, "//@SUBS_CONTENT") == ["Zusammenhang"]


def test_a_page_that_fails_is_named(book):
    (book.folder / "OCR" / "2.xml").write_text("<alto")
    export(book.open(), "A", "p1", method="tei")
    assert "Incomplete" in (book.folder / listed(book, "A")[0].local_filename).read_text()
    with pytest.raises(InputError, match="1 of 2 pages failed: p2"):
        export(book.open(), "B", method="tei")


def test_jobs_for_single_pages_share_one_file_through_a_mets_server(book, tmp_path_factory):
    socket = tmp_path_factory.mktemp("s") / "mets.sock"
    words = "workspace", "-d", book.folder, "-U", socket, "server", "start"
    with subprocess.Popen([sys.executable, "-c", "from ocrd.cli import cli; cli()", *words]) as server:
        try:
            workspace = None
            while not workspace and server.poll() is None:
                time.sleep(0.1)
                with suppress(OSError):
                    workspace = Workspace(Resolver(), str(book.folder), mets_server_url=str(socket))
            export(workspace, "OUT", "p1", method="fulltext")
            late = {"local_filename": "OCR/3.xml", "mimetype": ALTO_TYPE, "content": alto("Ende")}
            workspace.add_file("OCR", file_id="OCR_p3", page_id="p3", **late)
            export(workspace, "OUT", "p3", method="fulltext")
            workspace.save_mets()
        finally:
            server.terminate()
    [file] = listed(book, "OUT")
    assert (book.folder / file.local_filename).read_text().split() == ["Zusammenhang", "Ende"]
