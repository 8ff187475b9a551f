import json
import os

import pytest

from fakes import histclf, write_document, write_page

pytestmark = pytest.mark.usefixtures("fake_plugin")
FAKE = ("--method", "fake", "-j", 1)


def test_records_are_utf8_even_if_a_file_name_is_not(tmp_path):
    name = os.fsdecode(b"B\xfccher ") + "Ж"
    result = histclf("classify", write_page(tmp_path / f"{name}.png"), "--format", "jsonl", *FAKE)
    assert json.loads(result.stdout_bytes.decode())["document"] == name


def test_a_system_error_names_the_path_and_the_cause(tmp_path):
    image = write_page(tmp_path / "a.png")
    result = histclf("binarize", image, "-o", image / "out", *FAKE)
    assert result.exit_code == 1 and result.stderr.endswith(": Not a directory\n") and "Errno" not in result.stderr


def test_a_folder_that_is_called_like_a_method_is_not_taken_for_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fake").mkdir()
    options = "--segmenter", "fake", "--corrector", "fake", "--no-stamps", "--no-deskew"
    assert histclf("recognize", write_page(tmp_path / "a.png"), "-o", "fake", *options, *FAKE).exit_code == 0


@pytest.mark.parametrize("line", ["steps: many", "minutes: 0", "sources: ours"])
def test_a_wrong_value_in_a_recipe_is_named(tmp_path, line):
    (tmp_path / "recipe.yaml").write_text(line)
    result = histclf("train", "correct", tmp_path, "-o", tmp_path / "model", "--recipe", tmp_path / "recipe.yaml")
    assert result.exit_code == 1 and line.partition(":")[0] in result.stderr


def test_labels_that_the_model_cannot_give_are_not_scored_as_nothing(tmp_path):
    write_document(tmp_path / "letter/first")
    assert "the labels are for doctype" in histclf("evaluate", "classify", tmp_path, *FAKE).stderr
    assert "no column 'shelf'" in histclf("evaluate", "classify", tmp_path, "--by", "shelf", *FAKE).stderr
