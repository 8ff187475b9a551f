"""Models that earlier releases trained open unchanged, and answer as they did. stored_models.py made them."""

import json
import shutil

import pytest

from ocrd_histclf.api import ModelError, TrainingRun
from ocrd_histclf.runtime.migrations import FORMAT_1_THRESHOLDS, MODEL_FORMAT
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.models import new_model
from releases.stored_models import COMMANDS, HERE, answer

TOLERANCE = {"deskew": 1, "segment": 6, "binarize": 0.002, "classify": 0.02}
"""The stored detectors had seconds of training, so their lines move with the scales at which they see the page."""


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_model_of_a_release_keeps_its_identity_and_its_answers(release, name):
    then = json.loads((HERE / release / "answers.json").read_text())[name]
    model = Model.open(HERE / release / name)
    assert model.identity == then["identity"]
    assert model.thresholds == FORMAT_1_THRESHOLDS.get(model.method, {})
    assert answer(model.path) == pytest.approx(then["answer"], abs=TOLERANCE.get(model.stage, 0))


def edited(folder, **changes):
    shutil.copytree(HERE / "0.2.0/reader", folder)
    description = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(description | changes))
    return folder


def test_thresholds_are_passed_on_in_training_and_leave_the_identity_alone(tmp_path):
    start = Model.open(edited(tmp_path / "start", format=2, thresholds={"own": 0.25}))
    assert start.identity == Model.open(HERE / "0.2.0/reader").identity
    new_model(TrainingRun(None, (), tmp_path, start=start.path), "recognize", "reader", {}).save()
    stored = json.loads((tmp_path / "model.json").read_text())
    assert (stored["format"], stored["thresholds"]["own"]) == (MODEL_FORMAT, 0.25)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"format": MODEL_FORMAT + 1}, "needs a newer"), ({"thresholds": {"own": "0,5"}}, "own must be a number")],
)
def test_a_description_that_cannot_be_used_names_the_cause(tmp_path, changes, cause):
    with pytest.raises(ModelError, match=cause):
        Model.open(edited(tmp_path / "model", **changes))
