"""The example plugins, installed with pip and used through the commands."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fakes import write_page
from ocrd_histclf.formats.layout import read_layout

EXAMPLES = Path(__file__).parent.parent / "examples"
TEXT = ["the Worm worketh in the Boards, and the", "Borrower, who is worſe than either, carrieth away"]


@pytest.fixture(scope="module")
def histclf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    sources = [shutil.copytree(EXAMPLES / name, folder / name) for name in ("plugin", "recognizer", "exporter")]
    offline = "--quiet", "--no-deps", "--no-index", "--no-build-isolation"
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "-t", folder / "site", *sources], check=True)
    paths = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))

    def run(*words):
        command = sys.executable, "-c", "from ocrd_histclf.cli import main; main()", *words
        return subprocess.check_output(command, env={**os.environ, "PYTHONPATH": paths}, text=True)

    return run


@pytest.fixture(scope="module")
def results(histclf, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    Image.open(EXAMPLES / "page.jpg").crop((100, 500, 1060, 600)).save(folder / "leaf.png")
    chosen = "--stages", "segment,recognize", "--method", "recognize", "greedy", "--export", "lines,wordlist"
    histclf("run", folder / "leaf.png", "-o", folder / "run", *chosen, "-j", "1")
    return folder


def test_they_are_listed_with_their_settings(histclf):
    methods, exporters = histclf("plugins").split("\nexport\n")
    assert "-P level number (default 0.5): Where the threshold lies" in methods and " greedy " in methods
    assert " lines " in exporters and "-P shortest integer (default 1)" in exporters


def test_the_binarizer_takes_its_setting(histclf, tmp_path):
    image = write_page(tmp_path / "page.png", accident=200)
    histclf("binarize", image, "-o", tmp_path / "out", "--method", "midpoint", "-P", "level", "0.9")
    assert np.count_nonzero(np.asarray(Image.open(tmp_path / "out/page.png")) == 0) == 3 * 12 * 160 + 1


def test_the_recognizer_reads_down_to_glyphs(histclf, results, tmp_path):
    histclf("recognize", results / "leaf.png", "-o", tmp_path, "--method", "greedy", "--level", "glyph", "--no-correct")
    page = read_layout(tmp_path / "leaf.xml")
    assert page.text.splitlines() == TEXT
    assert [glyph.text for glyph in page.lines[0].reading.words[1].glyphs] == list("Worm")


def test_run_and_export_write_the_same_files(histclf, results, tmp_path):
    written = {}
    for name, suffix in (("lines", ".lines.json"), ("wordlist", ".words.jsonl")):
        histclf("export", results / "run/leaf/mets.xml", "-o", tmp_path / name, "--format", name)
        [ran], [exported] = (list(folder.rglob(f"*{suffix}")) for folder in (results / "run", tmp_path / name))
        assert ran.read_bytes() == exported.read_bytes()
        written[name] = [json.loads(line) for line in ran.read_bytes().splitlines()]
    assert [line["text"] for line in written["lines"][0]["lines"]] == TEXT
    assert {"word": "Boards", "pages": [1]} in written["wordlist"]
