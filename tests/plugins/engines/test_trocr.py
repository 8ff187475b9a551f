import shutil
from pathlib import Path

import numpy as np
import pytest

from engines import drawn, random_trocr, require
from histclf_plugins.engines import trocr
from ocrd_histclf.api import Choice, ModelError, PluginError
from ocrd_histclf.domain import Scan
from ocrd_histclf.registry import Toolbox, registry


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    require("trocr")
    return random_trocr(tmp_path_factory.mktemp("trocr"))


@pytest.fixture
def downloads(model, monkeypatch):
    """The names that are asked of the hub, which answers each with the tiny model."""
    asked = []
    trocr._download.cache_clear()
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: asked.append(name) or model)
    yield asked
    trocr._download.cache_clear()


def read(model, **settings):
    image, page = drawn(["one line", "and another", "a third"])
    return Toolbox()("recognize", Choice("trocr", model, settings)).recognize([(Scan(np.array(image)), page)])[0]


@pytest.mark.parametrize("beams", [1, 2])
def test_the_size_of_a_batch_does_not_change_the_text(model, downloads, beams):
    alone, together = read(model, batch=1, beams=beams), read(model, batch=2, beams=beams)
    assert alone.text == together.text and len(alone.lines[0].reading.text) > 20
    assert all(0 < line.reading.confidence < 0.5 for line in together.lines)
    assert not (alone.warnings or downloads)


@pytest.mark.filterwarnings("ignore:Unfeasible length")
def test_a_line_that_is_cut_off_is_named(model):
    assert read(model, max_tokens=5).warnings == ("cut off at `max_tokens`: l0, l1, l2",)


def test_only_a_name_that_the_user_gives_is_downloaded(model, downloads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    for wrong in (None, "models", "models/mistyped", "mistyped", tmp_path / "a" / "b"):
        with pytest.raises(ModelError, match="needs a model's folder, or its name"):
            read(wrong)
    assert not downloads
    assert read("owner/name").text == read(model).text
    assert downloads == ["owner/name"]


def test_a_folder_without_its_tokenizer_is_refused(model, tmp_path):
    shutil.copytree(model, tmp_path / "copy", ignore=shutil.ignore_patterns("tokenizer*", "vocab*", "merges*"))
    with pytest.raises(ModelError, match="copy "):
        read(tmp_path / "copy")


@pytest.mark.parametrize("name", ["tesseract", "kraken", "trocr"])
def test_a_missing_engine_names_its_extra(name, monkeypatch):
    monkeypatch.setattr("ocrd_histclf.api.method.find_spec", lambda _: None)
    with pytest.raises(PluginError, match=rf'needs the package .* pip install "\.\[{name}\]"'):
        registry().resolve("recognize", Choice(name))
