import numpy as np
import pytest
from click.testing import CliRunner

from commands import histclf
from engines import KRAKEN_NETWORK, centres_from_the_right, drawn, require
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.page import page_xml

TEXTS = ["שלום רב לך", "an old book"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A folder with a page, and the model that kraken's own trainer makes of its two lines."""
    require("kraken")
    from kraken.ketos import cli

    folder = tmp_path_factory.mktemp("kraken")
    image, page = drawn(TEXTS, (400, 220))
    image.save(folder / "p.png")
    (folder / "p.xml").write_bytes(page_xml(page, "p.png"))
    (folder / "train").write_text(f"{folder / 'p.xml'}\n" * 150)
    (folder / "check").write_text(f"{folder / 'p.xml'}\n")
    options = "-d cpu --workers 0 -s 1 train -f page -q fixed -N 1 -r 0.01 --no-augment"
    files = ["-t", folder / "train", "-e", folder / "check", "-o", folder / "model", "-s", f"[{KRAKEN_NETWORK}]"]
    result = CliRunner().invoke(cli, [*options.split(), *map(str, files)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder, next((folder / "model").glob("*.safetensors"))


def test_a_model_that_kraken_trained_reads_both_directions(trained, tmp_path):
    folder, model = trained
    histclf("recognize", folder / "p.png", "-o", tmp_path, "--lines", folder, "--model", model, "--no-correct")
    page = read_layout(tmp_path / "p.xml")
    assert page.text.splitlines() == TEXTS
    assert [line.direction for line in page.lines] == ["right-to-left", "left-to-right"]
    centres = [word.outline[:, 0].mean() for word in page.lines[0].reading.words]
    assert centres == sorted(centres, reverse=True)
    assert np.allclose(centres, centres_from_the_right(TEXTS[0]), atol=40)
    assert page.provenance["recognize"].method == "kraken"


def test_a_file_that_is_no_model_is_named(trained, tmp_path):
    (tmp_path / "bad.mlmodel").write_text("not a model")
    options = "--lines", trained[0], "--model", tmp_path / "bad.mlmodel"
    output = histclf("recognize", trained[0] / "p.png", "-o", tmp_path / "out", *options, status=1).output
    assert "bad.mlmodel is no recognition model" in output
