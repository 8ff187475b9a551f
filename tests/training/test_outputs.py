"""Training and synthesis replace nothing unasked."""

from pathlib import Path

import pytest

from commands import histclf
from ocrd_histclf.api import HistclfError
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.models import new_model


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Runs `histclf train` with a trainer that writes `weights`, and calls `meanwhile` before it finishes."""

    def command(weights, *options, meanwhile=lambda run: None, status=0):
        def trainer(run):
            (run.output / "network.checkpoint").touch()
            (run.output / "network.onnx").write_text(weights)
            meanwhile(run)
            new_model(run, "deskew", "upright", {"weights": weights}).save()

        monkeypatch.setattr("ocrd_histclf.cli.train.load", lambda name: trainer)
        return histclf("train", "deskew", tmp_path, "-o", tmp_path / "model", *options, status=status)

    return command


def test_a_finished_model_is_replaced_only_when_asked_and_by_a_finished_one(train, tmp_path):
    def fail(run):
        raise HistclfError("diverged")

    train("first")
    first = contents(tmp_path / "model")
    assert set(first) == {"model.json", "network.onnx"}
    assert "already holds a model" in train("second", status=1).output
    train("second", "--overwrite", meanwhile=fail, status=1)
    assert first.items() <= contents(tmp_path / "model").items()
    train("second", "--overwrite")
    assert Model.open(tmp_path / "model").config == {"weights": "second"}
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == ["model.json", "network.onnx"]


def test_a_model_that_appears_during_training_stays_and_so_does_the_new_one(train, tmp_path):
    other = Model(tmp_path / "model", "deskew", "upright", {"weights": "other"})
    result = train("new", meanwhile=lambda run: other.save(), status=1)
    assert Model.open(other.path).config == other.config
    assert Model.open(Path(result.output.split("is kept in ")[1].strip())).config == {"weights": "new"}


def test_training_leaves_the_checkpoints_of_other_programs(train, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/theirs.checkpoint").write_text("theirs")
    train("first")
    assert (tmp_path / "model/theirs.checkpoint").read_text() == "theirs"


@pytest.mark.parametrize(("kind", "truth"), [("lines", "*.gt.txt"), ("glyphs", "*.gt.txt"), ("pages", "*.xml")])
def test_synthesis_can_be_repeated_but_replaces_no_other_file(tmp_path, kind, truth):
    command = "synthesize", kind, "-o", tmp_path, "-n", 1, "--height", 12
    histclf(*command)
    first = contents(tmp_path)
    histclf(*command)
    assert "--overwrite" in histclf(*command, "--wear", 0, status=1).output
    assert contents(tmp_path) == first
    (edited := next(tmp_path.rglob(truth))).write_text("corrected")
    assert edited.name in histclf(*command, status=1).output
    assert edited.read_text() == "corrected"
    histclf(*command, "--overwrite")
    assert contents(tmp_path) == first
