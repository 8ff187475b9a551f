import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from lxml import etree

from fakes import histclf, installed
from ocrd_histclf.api import InputError
from ocrd_histclf.formats.mets.read import MODS_TYPE
from ocrd_histclf.formats.mods import mods_xml
from ocrd_histclf.pipeline.classify import classify_documents
from ocrd_histclf.processors.document import page_files
from ocrd_histclf.registry import Choice

BIN = Path(sys.executable).parent


def verdict(bench, group="CLASS"):
    """The year, which the fake classifier makes of all the bars it saw, and the pages covered and expected."""
    [mods] = bench.files(group, MODS_TYPE)
    return [
        int(bench.values(mods, f"string({path})"))
        for path in ("//*[local-name()='year']", "//@pagesCovered", "//@pagesExpected")
    ]


def test_the_workspace_is_judged_as_the_command_judges_it(bench):
    bench.add_scans(3, 0, 1)
    bench.run("classify", "IMG", "CLASS")
    [record] = classify_documents([bench.mets], Choice("fake"), jobs=1)
    assert bench.files("CLASS", MODS_TYPE)[0].read_bytes() == mods_xml(record, "fake")
    labels = [bench.values(path, "//p:Label[@type='font']/@value | //@fontFamily") for path in bench.files("CLASS")]
    assert labels == [["antiqua:0.83", "antiqua"], [], ["antiqua:0.50"]]
    assert bench.errors() == []


def test_ranges_add_up_and_overwriting_counts_no_page_twice(bench, monkeypatch):
    bench.add_scans(1, 2, 4)
    bench.run("classify", "IMG", "CLASS", "p3")
    assert verdict(bench) == [1640, 1, 3]
    bench.run("classify", "IMG", "CLASS", "p1..p2")
    assert verdict(bench) == [1670, 3, 3]
    monkeypatch.setenv("OCRD_EXISTING_OUTPUT", "OVERWRITE")
    bench.files("CLASS")[0].write_text("<PcGts")
    bench.run("classify", "IMG", "CLASS", "p2")
    assert verdict(bench) == [1660, 2, 3]
    bench.run("classify", "CLASS", "CLASS", "p2")
    bench.run("classify", "IMG", "CLASS")
    assert verdict(bench) == [1670, 3, 3]
    assert bench.errors() == []


def test_pages_of_another_model_are_pending(bench):
    bench.add_scans(1, 2)
    bench.run("classify", "IMG", "CLASS", "p1")
    [first] = bench.files("CLASS")
    first.write_text(first.read_text().replace('type="model" value="fake"', 'type="model" value="older"'))
    bench.run("classify", "IMG", "CLASS", "p2")
    assert verdict(bench) == [1620, 1, 2]


def test_pages_are_judged_by_their_order_and_not_as_the_file_lists_them(bench):
    bench.add_scans(1, 2, 3)
    content = bench.mets.read_text()
    for page, order in (("p1", 10), ("p2", 2), ("p3", 3)):
        content = content.replace(f'ID="{page}"', f'ID="{page}" ORDER="{order}"')
    bench.mets.write_text(content)
    bench.run("classify", "IMG", "CLASS")
    assert list(page_files(bench.open(), "CLASS")) == ["p2", "p3", "p1"]


def test_a_selection_without_files_fails(bench):
    bench.add_scans(1)
    bench.add("OTHER", "p2", "1.png", "image/png")
    with pytest.raises(InputError, match="IMG has no file for p2"):
        bench.run("classify", "IMG", "CLASS", "p2")


def test_the_command_takes_a_mets_with_a_comment_among_its_files(bench, tmp_path_factory):
    bench.add_scans(1, 2)
    bench.mets.write_text(bench.mets.read_text().replace("</mets:fileGrp>", "<!-- scans --></mets:fileGrp>"))
    words = [BIN / "ocrd-histclf-classify", "-I", "IMG", "-O", "CLASS", "-P", "method", "fake"]
    subprocess.run(words, cwd=bench.folder, env=installed(tmp_path_factory.mktemp("site")), check=True)
    assert verdict(bench) == [1630, 2, 2]


def test_parallel_jobs_under_a_mets_server_give_one_whole_result(bench, tmp_path_factory):
    bench.add_scans(1, 2, 3, 4, 5, 6)
    env = installed(tmp_path_factory.mktemp("site")) | {"OCRD_MAX_PARALLEL_PAGES": "2"}
    address = tmp_path_factory.mktemp("s") / "s"
    server = subprocess.Popen([BIN / "ocrd", "workspace", "-d", bench.folder, "-U", address, "server", "start"])
    try:
        while not address.exists():
            assert server.poll() is None
            time.sleep(0.1)
        words = [BIN / "ocrd-histclf-classify", "-m", bench.mets, "-U", address, "-I", "IMG", "-O", "CLASS"]
        jobs = [
            subprocess.Popen([*words, "-P", "method", "fake", "-g", pages], env=env) for pages in ("p1..p3", "p4..p6")
        ]
        assert [job.wait(300) for job in jobs] == [0, 0]
    finally:
        server.terminate()
        server.wait()
    assert verdict(bench) == [1810, 6, 6]
    assert bench.errors() == []


def test_mods_is_attached_beside_the_catalogue_and_again_changes_nothing(bench, corpus):
    bench.copy(corpus / "workspace")
    bench.run("classify", "OCR-D-IMG", "CLASS")
    before = [etree.tostring(section) for section in bench.values(bench.mets, "//mets:dmdSec")]
    assert histclf("mods", bench.mets).exit_code == 0
    once = bench.mets.read_bytes()
    assert histclf("mods", bench.folder).exit_code == 0
    assert bench.mets.read_bytes() == once
    assert [etree.tostring(section) for section in bench.values(bench.mets, "//mets:dmdSec")][:-1] == before
    assert bench.values(bench.mets, "//mets:div[@TYPE='Monograph']/@DMDID") == ["dmdSec_0001"]
    assert bench.values(bench.mets, "//mets:div[@ID='physroot']/@DMDID") == ["DMD_HISTCLF"]
    assert bench.values(bench.mets, "//mets:div[@ID='physroot']/mets:fptr/@FILEID") == ["FULLDOWNLOAD_MODS_CLASS"]
    assert bench.errors("CLASS") == []


@pytest.mark.parametrize(
    "order",
    [
        ("stamps", "segment", "recognize", "correct", "classify"),
        ("classify", "stamps", "segment", "recognize", "correct"),
    ],
)
def test_language_and_stamps_reach_the_mets_in_any_order(bench, order):
    bench.add_scans(2, stamp=True)
    for source, stage in zip(("IMG", *order), order, strict=False):
        bench.run(stage, source, stage)
    assert histclf("mods", bench.mets).exit_code == 0
    assert bench.values(bench.mets, "//mods:languageTerm/text() | //mods:note[@type='ownership']/text()") == [
        "eng",
        "Town library",
    ]
    assert bench.errors() == []


def test_mods_refuses_without_results_and_beside_a_server(bench, monkeypatch, caplog):
    bench.add_scans(2)
    assert histclf("mods", bench.mets).exit_code == 1
    assert "run ocrd-histclf-classify first" in caplog.text
    monkeypatch.chdir(bench.folder)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("mets.sock")
        result = histclf("mods", bench.mets)
    assert (result.exit_code, "stop the METS Server" in caplog.text) == (1, True)
