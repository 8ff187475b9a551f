import json
from itertools import repeat
from pathlib import Path

import pytest
from PIL import Image, ImageFilter

from commands import histclf
from ocrd_histclf.api import Choice
from ocrd_histclf.datasets.labels import Labelled
from ocrd_histclf.domain import DocumentSource, Page
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.registry import Toolbox

pytest.importorskip("torch")

from histclf_plugins.patches.train.steps import document_folds
from histclf_plugins.patches.train.trainer import NetworkTrainer

EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"
SMALL = ["-j", 1, "-P", "batch", 8, "-P", "patches", 6, "-P", "copies", 0]
FROM_SCRATCH = ["-P", "pretrained", "false", "-P", "height", 48, "-P", "width", 64]


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """Strips of one page, half of them leaning, with a table as a spreadsheet saves it."""
    folder, page = tmp_path_factory.mktemp("collection"), Image.open(EXAMPLE).convert("L")
    rows = ["Our books;;", "File;Press;Year"]
    for k in range(12):
        strip = page.crop((100, 380 + 60 * k, 1050, 640 + 60 * k))
        if k % 2:
            strip = strip.transform(strip.size, Image.AFFINE, (1, 0.4, -50, 0, 1, 0), fillcolor=225)
            strip = strip.filter(ImageFilter.MinFilter(3))
        strip.save(folder / f"{k}.png")
        rows.append(f"{k}.png;{'Leaning' if k % 2 else 'Upright'};{1700 if k % 2 else 1600}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def test_our_networks_learn_a_users_own_task(collection, tmp_path):
    histclf(
        "train",
        "classify",
        collection,
        "-o",
        tmp_path / "m",
        "--from",
        "default",
        "--steps",
        25,
        *SMALL,
        "-P",
        "rate",
        0.01,
    )
    assert sorted(path.suffix for path in (tmp_path / "m").iterdir()) == [
        ".json",
        *[".onnx"] * 2,
        *[".safetensors"] * 3,
    ]
    scores = json.loads(histclf("evaluate", "classify", collection, "--model", tmp_path / "m", "-o", tmp_path).stdout)
    assert scores["scores"]["all"]["press"]["accuracy"] > 90
    assert {path.stem for path in tmp_path.glob("*.png")} == {"confusion-press", "calibration", "dates"}


@pytest.mark.parametrize(
    "settings",
    [
        "backbone resnet10t colour true heads 0 multilabel mean reader_features true pseudo_labels true",
        "backbone resnet10t ensemble 2 heads 2 teacher resnet10t fusion logistic aggregation confident",
    ],
)
def test_each_method_learns_the_labels_and_the_dates(collection, tmp_path, settings):
    words = settings.split()
    options = [word for pair in zip(words[::2], words[1::2], strict=True) for word in ("-P", *pair)]
    histclf(
        "train",
        "classify",
        collection,
        "-o",
        tmp_path,
        *SMALL,
        *FROM_SCRATCH,
        "--steps",
        40,
        "-P",
        "rate",
        0.005,
        *options,
    )
    classifier, records = Toolbox()("classify", Choice(model=tmp_path)), []
    for k in range(6):
        scan = read_scan(collection / f"{k}.png")
        (evidence,) = classifier.examine([(scan, Page("p", scan.width, scan.height))])
        records.append(classifier.conclude("strip", {"p": evidence}).classification)
    assert [next(iter(record.labels["press"].candidates)) for record in records] == ["upright", "leaning"] * 3
    assert [record.date.year > 1650 for record in records] == [False, True] * 3
    assert list(records[0].labels) == ["press"]


def test_masked_pretraining_lowers_its_loss_before_the_labels_are_learned(collection, tmp_path, monkeypatch):
    losses, loop = {}, NetworkTrainer._loop

    def measured(self, module, loss, batches, name):
        batch = next(batches)
        before = loss(batch).item()
        loop(self, module, loss, repeat(batch), name)
        losses[name] = loss(batch).item() / before

    monkeypatch.setattr(NetworkTrainer, "_loop", measured)
    masked = ["-P", "backbone", "vit_tiny_patch16_224", "-P", "masked_pretraining", "true", "-P", "scores_only", "true"]
    histclf("train", "classify", collection, "-o", tmp_path, *SMALL, *FROM_SCRATCH, "--steps", 12, *masked)
    assert list(losses) == ["fold0-patches0-tokens", "fold0-patches0-masked", "fold0-patches0"]
    assert losses["fold0-patches0-masked"] < 0.9


def test_an_interrupted_run_repeats_no_finished_fold(collection, tmp_path, monkeypatch):
    trained, fit = [], NetworkTrainer.fit

    def failing_once(self, targets, fold):
        trained.append(fold)
        if trained == ["fold0", "fold1"]:
            raise OSError("power cut")
        return fit(self, targets, fold)

    monkeypatch.setattr(NetworkTrainer, "fit", failing_once)
    command = ["train", "classify", collection, "-o", tmp_path, *SMALL, *FROM_SCRATCH, "--steps", 1, "-P", "folds", 2]
    histclf(*command, status=1)
    histclf(*command)
    assert trained == ["fold0", "fold1", "fold1", "foldNone"]


def test_folds_keep_groups_whole_and_never_hold_out_the_only_example_of_a_class():
    items = [
        Labelled(DocumentSource(str(k), Path(str(k)), ()), {"font": (font,)}, row={"document": f"{font}{k // 2}"})
        for k, font in enumerate(["fraktur"] * 20 + ["antiqua"] * 20 + ["greek"] * 2)
    ]
    for folds in (0, 3):
        assigned = document_folds(items, folds, "document", 0)
        assert assigned[::2] == assigned[1::2]
    held = document_folds(items, 0, "document", 0)
    assert (held[:20].count(0), held[20:40].count(0), held[40:]) == (4, 4, [-1, -1])
