import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import inserts
from fakes import histclf
from histclf_plugins.classical.feature_weights import column_scales
from histclf_plugins.classical.learners import LEARNERS
from histclf_plugins.classical.measures import MEASURES, Subject
from ocrd_histclf.domain import Page, Scan
from ocrd_histclf.registry import Toolbox
from stamping import BLACK, clean_page, cut_out, save, stamped

KINDS = ("form", "letter")
EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"
TOOLS = Toolbox()


def page(kind, seed):
    """A ruled form with figures on blue paper, or a letter in lines of words."""
    random = np.random.default_rng(seed)
    pixels = np.full((560, 400, 3), (200, 215, 240) if kind == "form" else (235, 225, 200), np.uint8)
    for y in range(60 + seed % 9, 520 if kind == "form" else 330, 44 if kind == "form" else 22):
        text = "".join(random.choice(list("0147 " if kind == "form" else "aemnosw  "), 9 if kind == "form" else 28))
        cv2.putText(pixels, text, (30, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (30, 30, 30), 1, cv2.LINE_AA)
        if kind == "form":
            cv2.rectangle(pixels, (20, y - 28), (380, y + 16), (30, 30, 30))
    return pixels


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for kind in KINDS:
        for seed in range(5):
            save(folder / "sorted" / kind / f"{kind}{seed}.png", page(kind, seed))
        save(folder / "new" / f"{kind}.png", page(kind, 77))
    save(folder / "new" / "verso.png", np.full((560, 400), 230, np.uint8))
    return folder


def train(data, model, *options, method="classical"):
    return histclf("train", "classify", data, "-o", model, "--method", method, "-j", 1, *options)


def classify(images, *options, task="doctype", field="label"):
    result = histclf("classify", *images, "--format", "jsonl", "-j", 1, *options)
    assert result.exit_code == 0, result.output
    return [(json.loads(line).get(task) or {}).get(field) for line in result.stdout.splitlines()]


def measured(name, pixels):
    return MEASURES[name](Subject.upright(Scan(pixels), Page("page", *pixels.shape[1::-1]), TOOLS))


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_parts_clear_classes_of_unequal_size(learner, count):
    random, classes = np.random.default_rng(0), np.repeat(np.arange(count), [30, 6, 8, 10][:count])
    centres = random.normal(0, 0.25, (count, 16))
    rows, unseen = np.float32(centres[classes] + random.normal(0, 0.04, (2, len(classes), 16)))
    chances = LEARNERS[learner].predict(LEARNERS[learner].fit(rows, classes, 0), unseen)
    assert np.allclose(chances.sum(axis=1), 1) and (chances.argmax(axis=1) == classes).mean() > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (900, 3), (2, 900), (300, 200)])
@pytest.mark.parametrize("name", MEASURES)
def test_an_odd_image_is_measured_like_any_other(name, shape):
    odd = measured(name, np.full(shape, 255, np.uint8))
    assert np.isfinite(odd).all() and odd.shape[-1] == measured(name, page("form", 0)).shape[-1]


@pytest.mark.parametrize("turns", [1, 2])
def test_a_page_on_its_side_or_its_head_is_measured_upright(turns):
    pixels = cv2.imread(EXAMPLE)[:900]
    assert np.allclose(measured("blocks", np.ascontiguousarray(np.rot90(pixels, turns))), measured("blocks", pixels))


def test_the_feature_that_tells_the_classes_counts_most():
    random, classes, owners = np.random.default_rng(0), np.repeat(np.arange(3), 10), np.repeat(np.arange(3), 20)
    rows = random.normal(0, 0.1, (30, 60)) + random.normal(0, 0.1, (3, 60))[classes] * (owners == 1)
    first, telling, last = column_scales(rows, owners, classes, 0)[::20]
    assert telling > 1.5 * max(first, last)


def test_pages_that_look_alike_are_told_apart_by_their_words(tmp_path):
    vocabularies = {
        "bill": "amount payable received shilling goods delivered balance account invoice",
        "will": "bequeath daughter testament executor estate witness deceased heirs widow",
    }
    for kind, vocabulary in vocabularies.items():
        for seed in range(4):
            random, pixels = np.random.default_rng(seed), np.full((260, 520), 235, np.uint8)
            for y in range(50, 230, 34):
                cv2.putText(pixels, " ".join(random.choice(vocabulary.split(), 4)), (30, y), 0, 0.7, 30, 1, cv2.LINE_AA)
            save(tmp_path / ("sorted" if seed else "new") / kind / f"{kind}{seed}.png", pixels)
    assert train(tmp_path / "sorted", tmp_path / "model", "-P", "features", "words").exit_code == 0
    assert classify(sorted(tmp_path.glob("new/*/*")), "--model", tmp_path / "model") == ["bill", "will"]


def test_shares_favour_the_common_class(archive, tmp_path):
    def odds(name, *options):
        assert train(archive / "sorted", tmp_path / name, "-P", "features", "colour", *options).exit_code == 0
        [found] = classify([archive / "new" / "form.png"], "--model", tmp_path / name, field="candidates")
        return found["letter"] / found["form"]

    assert odds("told", "-P", "shares", "Form: 1, letter: 20") > 5 * odds("even")


@pytest.mark.parametrize("shares", ["form: 9", "form: 9, letter: 1, deed: 1", "form: 0, letter: 1", "form"])
def test_shares_must_be_given_for_the_very_classes(archive, tmp_path, shares):
    result = train(archive / "sorted", tmp_path, "-P", "shares", shares)
    assert result.exit_code == 1 and "setting shares" in result.output


def test_a_model_of_the_first_release_gives_the_answers_that_it_gave_then(tmp_path):
    """It learned the head and the foot of the example page, and neither weighs features nor turns pages."""
    pixels = cv2.imread(EXAMPLE)[..., ::-1]
    parts = pixels[:700, 300:], pixels[-700:, :700], pixels[:700, 300:][::-1, ::-1]
    images = [save(tmp_path / f"{k}.png", part) for k, part in enumerate(parts)]
    found = classify(images, "--model", Path(__file__).with_name("stored"), field="candidates")
    assert [candidates["head"] for candidates in found] == pytest.approx([0.9105, 0.3163, 0.2884], abs=0.002)


@pytest.mark.parametrize(
    ("features", "learner"),
    [("hog", "bayes"), ("SIFT", "SVM"), ("colour", "tree"), ("layout", "mlp"), ("blocks + hog", "ferns")],
)
def test_features_and_learners_combine(archive, tmp_path, features, learner):
    assert train(archive / "sorted", tmp_path, "-P", "features", features, "-P", "learner", learner).exit_code == 0
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    assert classify(sorted((archive / "new").iterdir()), "--model", tmp_path) == [*KINDS, None]


def test_the_default_trains_without_torch(archive, tmp_path):
    program = (
        "import sys; from ocrd_histclf.cli import main; main(standalone_mode=False); assert 'torch' not in sys.modules"
    )
    arguments = "train", "classify", archive / "sorted", "-o", tmp_path, "--method", "classical"
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    assert classify(sorted((archive / "new").iterdir()), "--model", tmp_path) == [*KINDS, None]


def test_one_page_of_each_kind_is_enough_to_train(archive, tmp_path, caplog):
    for kind in KINDS:
        save(tmp_path / "data" / kind / "only.png", page(kind, 0))
    assert train(tmp_path / "data", tmp_path / "model", "-P", "features", "hog").exit_code == 0
    assert "one document each" in caplog.text
    result = histclf("classify", archive / "new" / "form.png", "--model", tmp_path / "model", "--format", "jsonl")
    assert next(iter(json.loads(result.stdout)["doctype"]["candidates"])) == "form"


def test_blank_pages_are_classified_where_they_are_a_class(archive, tmp_path):
    data = shutil.copytree(archive / "sorted", tmp_path / "data")
    for tone in range(5):
        save(data / "blank" / f"{tone}.png", np.full((560, 400), 220 + 5 * tone, np.uint8))
    assert train(data, tmp_path / "model", "-P", "features", "hog,blocks").exit_code == 0
    assert classify(sorted((archive / "new").iterdir()), "--model", tmp_path / "model") == [*KINDS, "blank"]


def test_a_cover_sheet_votes_only_where_there_is_no_other_page(archive, tmp_path):
    assert train(archive / "sorted", tmp_path / "model", "-P", "features", "blocks,words").exit_code == 0
    save(tmp_path / "file" / "3.png", page("form", 77))
    for number, name in enumerate(("french", "german")):
        inserts.text_page(inserts.SHEETS[name]).save(tmp_path / "file" / f"{number}.png")
    documents = tmp_path / "file", tmp_path / "file" / "3.png", tmp_path / "file" / "0.png"
    whole, form, alone = classify(documents, "--model", tmp_path / "model", field="candidates")
    assert whole == form and alone


def test_mistakes_are_named(archive, tmp_path):
    assert "choose from: hog" in train(archive / "sorted", tmp_path / "m", "-P", "features", "surf").output
    assert "choose from: bayes" in train(archive / "sorted", tmp_path / "m", "-P", "learner", "knn").output
    data = shutil.copytree(archive / "sorted", tmp_path / "data")
    shutil.rmtree(data / "form")
    assert "only one kind" in train(data, tmp_path / "m").output
    assert not list((tmp_path / "m").iterdir())


@pytest.mark.parametrize("options", [(), ("--method", "classical", "-P", "features", "layout,blocks")])
def test_clusters_follow_the_kinds(archive, tmp_path, options):
    result = histclf("cluster", *archive.glob("sorted/*/*"), "-o", tmp_path, "-j", 1, *options)
    assert result.exit_code == 0, result.output
    rows = list(csv.DictReader((tmp_path / "clusters.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == 10 and len({(row["document"][:-1], row["cluster"]) for row in rows}) == 2
    assert (
        len({row["cluster"] for row in rows}) == 2 and (tmp_path / "index.html").read_text("utf-8").count("<img") == 10
    )


def test_clustering_a_folder_goes_on_past_a_bad_file_and_keeps_names_as_text(tmp_path, caplog):
    for name in ("=1+1", "a&b"):
        save(tmp_path / "in" / f"{name}.png", page("form", len(name)))
    (tmp_path / "in" / "bad.png").write_text("not an image")
    result = histclf(
        "cluster", tmp_path / "in", "-o", tmp_path, "-j", 1, "--method", "classical", "-P", "features", "hog"
    )
    assert result.exit_code == 1 and "bad.png" in caplog.text
    assert "\n'=1+1," in (tmp_path / "clusters.csv").read_text("utf-8")
    assert "a&amp;b" in (tmp_path / "index.html").read_text("utf-8")


def test_the_class_follows_from_the_stamp(tmp_path):
    pages = [save(tmp_path / f"{name}.png", stamped(name, 140, BLACK)) for name in ("abbey", "court", "museum")]
    pages.append(save(tmp_path / "clean.png", clean_page()))
    save(tmp_path / "examples" / "abbey.png", cut_out("abbey"))
    examples = "--method", "stamp", "-P", "examples", tmp_path / "examples"
    assert classify(pages, *examples, task="stamp") == ["abbey", None, None, None]
    for kind, name in (("deed", "abbey"), ("verdict", "court"), ("deed", "museum"), ("verdict", "museum")):
        save(tmp_path / "sorted" / kind / f"{name}.png", stamped(name))
    assert train(tmp_path / "sorted", tmp_path / "model", method="stamp").exit_code == 0
    assert classify(pages, "--model", tmp_path / "model") == ["deed", "verdict", None, None]


def test_a_stored_model_uses_its_own_copy_of_the_network(archive, tmp_path):
    assert train(archive / "sorted", tmp_path).exit_code == 0
    (tmp_path / "embedder" / "patches.onnx").unlink()
    result = histclf("classify", archive / "new" / "form.png", "--model", tmp_path)
    assert result.exit_code == 1 and "embedder lacks its file patches.onnx" in result.stderr


def test_training_finishes_without_a_bad_page_and_says_so_in_its_status(archive, tmp_path):
    data = shutil.copytree(archive / "sorted", tmp_path / "sorted")
    (data / "form/form0.png").write_bytes((data / "form/form0.png").read_bytes()[:300])
    result = train(data, tmp_path / "model", "-P", "features", "colour")
    assert result.exit_code == 1 and "form0.png" in result.output
    assert classify([archive / "new/form.png"], "--model", tmp_path / "model") == ["form"]
