import click
import pytest
from click.testing import CliRunner

from ocrd_histclf.api import InputError
from ocrd_histclf.cli.pipeline_options import plan_options
from ocrd_histclf.pipeline.plan import fingerprints, make_plan, read_plan
from ocrd_histclf.registry import Choice, Toolbox

CLEAN = "stamps: no\nbinarize: sauvola\nsegment:\n  method: rlsa\n  gap: 3\n"


def planned(tmp_path, content):
    path = tmp_path / "plan.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return make_plan(**read_plan(path))


def test_stages_bring_what_they_need_and_take_away_what_needs_them():
    assert list(make_plan("correct")) == ["segment", "recognize", "correct"]
    assert list(make_plan(skip="segment")) == ["deskew", "stamps", "classify"]
    assert "binarize" not in make_plan()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("  ", "\t"),
        "---\n# ours\nStamps: 'No'\nBINARIZE : sauvola \n\nSegment:\n  Method: rlsa\n  parameters: {gap: 3}\n",
        "stages: binarize, deskew, layout, correct, classify\nbinarize: sauvola\nsegment: {method: rlsa, gap: 3}\n",
        "skip: [stamps]\nclassify:\nbinarize: {method: sauvola}\nsegment: {method: rlsa, gap: 3}\n",
    ],
)
def test_a_file_as_people_write_it_gives_the_same_plan(tmp_path, content):
    expected = make_plan(skip="stamps", binarize="sauvola", segment=Choice("rlsa", parameters={"gap": 3}))
    assert planned(tmp_path, content) == expected


def test_a_model_is_found_from_the_file_that_names_it(tmp_path):
    assert planned(tmp_path, "recognize:\n  model: models/ours")["recognize"].model == tmp_path / "models/ours"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("segmnet: rlsa", "no stage 'segmnet'"),
        ("segment: [a, b]", "`segment` must be"),
        ("stages: 3", "list of stages"),
        ("stages: []", "no stage is left"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, content)


def test_options_win_over_the_file(tmp_path):
    plans = []

    @click.command()
    @plan_options
    def command(plan, **_):
        plans.append(plan)

    (tmp_path / "plan.yaml").write_text(CLEAN)
    options = "--method segment projection --method stamps colour -P binarize k 0.3 --skip recognize,classify"
    CliRunner().invoke(command, ["-c", str(tmp_path / "plan.yaml"), *options.split()], catch_exceptions=False)
    binarize = Choice("sauvola", parameters={"k": "0.3"})
    assert plans == [make_plan("deskew layout", binarize=binarize, segment="projection", stamps="colour")]


def test_a_path_among_the_settings_is_found_from_the_file_too(tmp_path):
    (tmp_path / "names.txt").write_text("Leipzig\n")
    plan = planned(tmp_path, "correct: {words: names.txt}")
    before = fingerprints(plan)
    assert Toolbox()("correct", plan["correct"]).settings.words == tmp_path / "names.txt"
    (tmp_path / "names.txt").write_text("Halle\n")
    assert fingerprints(plan) != before
