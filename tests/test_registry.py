import subprocess
import sys
from dataclasses import dataclass

import pluggy
import pytest

from fakes import Plugin, histclf, installed
from ocrd_histclf import api
from ocrd_histclf.api import STAGES, InputError, Method, ModelError, PluginError, hookimpl
from ocrd_histclf.api.method import settings_from
from ocrd_histclf.registry import Choice, Registry, Toolbox, load


def test_every_stage_has_one_default_and_no_plugin_is_broken():
    registry = Registry()
    assert registry.broken == {}
    assert all(registry.method(stage).default for stage in STAGES if registry.methods(stage))


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(PluginError, match=r"no binarize method 'sauvolla'; choose from: .*sauvola"):
        Registry().method("binarize", "sauvolla")


def test_a_name_claimed_twice_is_an_error_for_that_name_alone():
    registry = Registry()
    registry.add("first", Plugin)
    registry.add("second", Plugin())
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


class Usurper:
    @hookimpl
    def histclf_recognize(self):
        return [Method("usurper", "", "fakes:Fake", default=True)]


def test_another_packages_default_leaves_ours_in_place_and_can_be_named():
    registry = Registry()
    registry.add("usurper", Usurper())
    assert registry.method("recognize").name == "reader"
    assert registry.method("recognize", "usurper").factory == "fakes:Fake"


def test_a_misspelled_hook_is_an_error_and_later_plugins_still_load():
    class Misspelled:
        @hookimpl
        def histclf_binarise(self):
            return []

    registry = Registry()
    with pytest.raises(pluggy.PluginValidationError, match="histclf_binarise"):
        registry.add("misspelled", Misspelled())
    registry.add("fake", Plugin)
    assert registry.method("binarize", "fake").name == "fake"


def test_plugins_lists_settings_needs_and_capabilities(fake_plugin):
    listed = histclf("plugins", "segment")
    assert listed.exit_code == 0 and "\n  * parsenet " in listed.stdout and "\n    fake " in listed.stdout
    assert "\n      needs Deskewer\n      provides LineFinder\n" in listed.stdout
    assert "-P level line|word|glyph (default line): The finest unit" in listed.stdout


def test_the_api_has_every_name_and_listing_plugins_imports_nothing_heavy():
    assert all(hasattr(api, name) for name in api.__all__)
    code = (
        "import sys, ocrd_histclf.api; assert 'ocrd_histclf.runtime' not in sys.modules\n"
        "from ocrd_histclf.cli.plugins import command; command([], standalone_mode=False)\n"
        "sys.exit(' '.join({'torch', 'onnxruntime', 'ocrd', 'sklearn', 'scipy'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)


def test_switches_are_checked_like_other_settings():
    @dataclass(frozen=True)
    class Settings:
        quick: bool = False
        thorough: bool = False

        def __post_init__(self):
            if self.quick and self.thorough:
                raise ValueError("choose one")

    assert settings_from(Settings, {"Quick": True}) == settings_from(Settings, {"quick": "yes"}) == Settings(quick=True)
    for wrong, cause in (({"quick": True, "thorough": True}, "choose one"), ({"slow": True}, "unknown setting")):
        with pytest.raises(InputError, match=cause):
            settings_from(Settings, wrong)
