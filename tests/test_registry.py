import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fakes import Plugin, installed, write_page
from ocrd_histclf.api import STAGES, Method, ModelError, PluginError, hookimpl
from ocrd_histclf.registry import Choice, Registry, Toolbox, load


def test_every_stage_has_one_default_and_no_plugin_is_broken():
    registry = Registry()
    assert registry.broken == {}
    assert all(registry.method(stage).default for stage in STAGES)


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(PluginError, match=r"no binarize method 'sauvolla'; choose from: .*sauvola"):
        Registry().method("binarize", "sauvolla")


def test_a_name_claimed_twice_is_an_error_for_that_name_alone():
    registry = Registry()
    registry.add("first", Plugin)
    registry.add("second", Plugin)
    with pytest.raises(PluginError, match="first, second"):
        registry.method("binarize", "fake")
    assert registry.method("binarize", " Sauvola").name == "sauvola"


def test_a_broken_plugin_is_reported_and_disables_no_other(tmp_path, monkeypatch):
    installed(tmp_path)
    with (tmp_path / "fake-1.dist-info/entry_points.txt").open("a") as file:
        file.write("ruin = no_such_module\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry = Registry()
    assert list(registry.broken) == ["ruin"] and "no_such_module" in registry.broken["ruin"]
    assert registry.method("segment", "fake").factory == "fakes:Fake"


def test_a_plugin_with_a_failing_hook_registers_nothing():
    class Half:
        @hookimpl
        def histclf_binarize(self):
            return [Method("half", "", "fakes:Fake")]

        @hookimpl
        def histclf_segment(self):
            raise RuntimeError

    registry = Registry()
    with pytest.raises(RuntimeError):
        registry.add("half", Half())
    assert "half" not in [method.name for _, method in registry.methods("binarize")]


def test_a_factory_that_cannot_be_imported_is_named():
    with pytest.raises(PluginError, match="fakes:Absent"):
        load("fakes:Absent")


def test_a_method_is_built_once_for_each_setting_and_refuses_a_model_it_cannot_use(fake_plugin, tmp_path):
    tools = Toolbox()
    assert tools("segment", Choice("fake")) is tools("segment", Choice("FAKE"))
    assert tools("segment", Choice("fake")) is not tools("segment", Choice("fake", parameters={"a": 1}))
    with pytest.raises(ModelError, match="takes no model"):
        tools("segment", Choice("fake", tmp_path))


def test_the_example_plugin_can_be_installed_and_used(tmp_path):
    source = shutil.copytree(Path(__file__).parent.parent / "examples/plugin", tmp_path / "source")
    offline = "--quiet", "--no-deps", "--no-index", "--no-build-isolation"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "site", source], check=True
    )
    image = write_page(tmp_path / "page.png", accident=200)
    arguments = "binarize", image, "-o", tmp_path / "out", "--method", "midpoint", "-P", "level", "0.9"
    command = sys.executable, "-c", "from ocrd_histclf.cli import main; main()"
    subprocess.run([*command, *arguments], env={**os.environ, "PYTHONPATH": str(tmp_path / "site")}, check=True)
    assert np.count_nonzero(np.asarray(Image.open(tmp_path / "out/page.png")) == 0) == 3 * 12 * 160 + 1
