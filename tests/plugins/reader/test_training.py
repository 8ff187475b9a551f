import json
import shutil
from itertools import islice

import numpy as np
import pytest
import yaml

from commands import histclf

torch = pytest.importorskip("torch")

from histclf_plugins.reader import GENERAL, HANDS  # noqa: E402
from histclf_plugins.reader.architecture import SHIPPED, Architecture  # noqa: E402
from histclf_plugins.reader.engine import features_identity  # noqa: E402
from histclf_plugins.reader.network.decoders import Decoder  # noqa: E402
from histclf_plugins.reader.network.rectification import ThinPlateSpline  # noqa: E402
from histclf_plugins.reader.rereading import VOTED  # noqa: E402
from histclf_plugins.reader.train import ReaderTrainer  # noqa: E402
from histclf_plugins.reader.train.batches import Batches, chances  # noqa: E402
from histclf_plugins.reader.train.dataset import (  # noqa: E402
    Sample,
    Settings,
    cut_page,
    load_lines,
)
from histclf_plugins.reader.train.evaluation import curve  # noqa: E402
from histclf_plugins.reader.train.loss import RecognizerModule, merge_symbols  # noqa: E402
from ocrd_histclf.api import TrainingRun  # noqa: E402
from ocrd_histclf.datasets.ground_truth import find_transcribed  # noqa: E402
from ocrd_histclf.kits.line_images import INK, PAPER  # noqa: E402
from ocrd_histclf.registry import Toolbox  # noqa: E402
from ocrd_histclf.runtime.model import Model  # noqa: E402

TINY = {"height": 24, "channels": [16, 32, 32], "blocks": [0, 1], "size": 64, "layers": 1, "decoder_layers": 1}
NAMES = sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def tiny(name):
    return yaml.safe_load((SHIPPED / f"{name}.yaml").read_text()) | TINY | {"blocks": [0, 2]}


def rendered(folder, text, count):
    (source := folder.with_suffix(".txt")).write_text(text, encoding="utf-8")
    histclf("synthesize", "lines", "-o", folder, "--text", source, "--count", count, "--wear", 0)
    return folder


def train(data, output, architecture, *more):
    (description := output.with_suffix(".yaml")).write_text(yaml.safe_dump(architecture))
    small = "-P", "columns", 1024, "-P", "row_width", 512
    histclf("train", "recognize", data, "-o", output, "-P", "architecture", description, *small, *more)
    return output


def cer(data, model, *more):
    return json.loads(histclf("evaluate", "recognize", data, "--model", model, *more).stdout)["groups"]["all"]["cer"]


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    numbers = np.random.default_rng(0).integers(1000, size=(40, 10))
    return rendered(tmp_path_factory.mktemp("data") / "digits", "\n".join(" ".join(map(str, n)) for n in numbers), 40)


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return rendered(tmp_path_factory.mktemp("data") / "few", "1x2 34x 567 890", 4)


@pytest.fixture(scope="module")
def learned(digits, tmp_path_factory):
    quick = "--steps", 350, "-P", "augmentation", 0.2, "-P", "rate", 0.01
    return train(digits, tmp_path_factory.mktemp("models") / "digits", TINY, *quick)


def test_a_network_learns_to_read(digits, learned):
    assert cer(digits, learned) < 5
    assert cer(digits, learned, "-P", "decoding", "beam") < 5


def test_going_on_adds_characters_and_keeps_what_was_learned(digits, few, learned, tmp_path):
    histclf("train", "recognize", few, "--from", learned, "-o", tmp_path, "--steps", 1, "-P", "columns", 2048)
    old, new = (Model.open(path).config["alphabet"] for path in (learned, tmp_path))
    assert new[: len(old)] == old
    assert len(new) > len(old)
    assert cer(digits, tmp_path) < 10


@pytest.mark.parametrize("name", NAMES)
def test_each_architecture_is_exported_and_reads(name, few, tmp_path):
    """Export fails unless ONNX gives torch's answers at other widths and batch sizes than the traced one."""
    architecture = tiny(name)
    model = train(few, tmp_path / "model", architecture, "--steps", 2)
    head = "ctc" if architecture["prediction"] == "ctc" else "decoder"
    sampling = "-P", "head", head, "-P", "decoding", "plain", "-P", "force", "true"
    command = "evaluate", "recognize", few, "--model", model, *sampling, "-P", "seed"
    first, again, other = (histclf(*command, seed).stdout for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize("prediction", ["attention", "transformer"])
def test_a_decoder_reads_step_by_step_as_it_was_taught(prediction):
    plan = Architecture(size=32, prediction=prediction)
    decoder, tokens, memory = Decoder(plan, 9).eval(), torch.randint(9, (2, 5)), torch.randn(2, 7, 128)
    past = torch.zeros(2, 1, plan.state_size)
    taught = decoder(tokens, past, memory)[0]
    for index in range(5):
        logits, state, _ = decoder(tokens[:, index, None], past, memory)
        past = torch.cat([past, state], dim=1)
        assert torch.allclose(logits[:, 0], taught[:, index], atol=1e-4)


def test_the_spline_starts_as_the_identity_and_can_move_a_line():
    spline, images = ThinPlateSpline(40).eval(), torch.rand(1, 1, 40, 96)
    assert torch.allclose(spline(images), images, atol=1e-4)
    torch.nn.init.constant_(spline.locate[-1].bias, np.arctanh(2 * 3 * 2 / 39))
    assert torch.allclose(spline(images)[:, :, :-3], images[:, :, 3:], atol=1e-2)


def sample(width, text="a", document="d", group="g"):
    return Sample(np.full((width, 52), INK, np.uint8), text, document, group)


@pytest.mark.parametrize("name", NAMES)
def test_each_architecture_learns_to_tell_two_signs_apart(name):
    """A high dash is `a` and a low one `b`. Upside down they change places, which only a network that looks notices."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    high, alphabet = np.full((20, 36), PAPER, np.uint8), ["", " ", "a", "b"]
    high[4:16, 9:16] = INK
    signs, words = {"a": high, "b": high[:, ::-1]}, ("abbaba", "baabab", "aababb", "bbabaa")
    lines = [Sample(np.vstack([signs[sign] for sign in word]), word, "d", "g") for word in words]
    settings = Settings(columns=768, row_width=256, augmentation=0)
    batches = iter(Batches(lines, alphabet, settings, torch.device("cpu"), 0))
    module = RecognizerModule({"architecture": tiny(name), "alphabet": alphabet})
    optimizer = torch.optim.Adam(module.parameters(), 4e-3)
    for batch in islice(batches, 200):
        optimizer.zero_grad()
        module(batch).backward()
        torch.nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
    batch = next(batches)
    assert module.eval()(batch) < 0.5 * module(batch._replace(images=batch.images.flip(2)))


def test_a_row_holds_the_lines_that_its_text_names():
    lines = [sample(100, "a"), sample(300, "bb")]
    settings = Settings(columns=8192, row_width=1024, augmentation=0)
    batch = next(iter(Batches(lines, ["", " ", "a", "b"], settings, torch.device("cpu"), 0)))
    for image, targets, length in zip(batch.images, batch.targets, batch.lengths, strict=True):
        edges = np.flatnonzero(np.diff(image[0, 20].numpy() > 0.5))
        words = "".join("_ ab"[code] for code in targets[:length]).split(" ")
        assert [{"a": 100, "bb": 300}[word] for word in words] == (edges[1::2] - edges[::2]).tolist()


def test_groups_get_their_shares_and_long_documents_less_than_their_length():
    lines = [sample(100, document="short"), *[sample(100, document="long")] * 9, sample(100, group="h")]
    short, *long, other = chances(lines, Settings(shares={"g": 4, "h": 1}))
    assert (short / other, sum(long) / other) == pytest.approx((1, 3))


def test_a_merged_s_does_not_count_against_the_long_s():
    logits = torch.tensor([[[0.1, 0.2, 0.7]] * 2]).log()
    merged = merge_symbols(logits, 1, 2, torch.tensor([[True, False]])).softmax(dim=-1)
    assert torch.allclose(merged, torch.tensor([[[0.1, 0.9, 0.0], [0.1, 0.2, 0.7]]]))


def test_texts_are_normalised_and_lines_with_gaps_left_out(few, tmp_path):
    image = next(few.rglob("*.png"))
    for name, text in {"a": "\ufeffM^re é¬\r\n", "b": "a ~~~ b", "c": "да 1", "d": "", "e": "שלום"}.items():
        shutil.copy(image, tmp_path / f"{name}.png")
        (tmp_path / f"{name}.gt.txt").write_bytes(text.encode())
    lines = load_lines(40, Settings(foreign=("cyrillic",)), TrainingRun(None, (), tmp_path), [tmp_path])
    assert [line.text for line in lines] == ["Mre e\u0301-", "\ufffd\ufffd 1"]


def test_calibration_turns_confidence_into_accuracy():
    random = np.random.default_rng(0)
    confidences = random.random(20_000)
    x, y = curve(confidences, random.random(20_000) < confidences**2)
    assert np.interp([0.5, 0.9], x, y) == pytest.approx([0.25, 0.81], abs=0.04)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("-P", "architecture", "resnet"), "neither a file nor one of: attention, crnn"),
        (("-P", "row_width", "abc"), "row_width"),
        (("-P", "optimizer", "fastest"), "timm has no 'fastest'"),
        (("--from", "default", "-P", "architecture", "crnn"), "either --from or an architecture"),
    ],
)
def test_wrong_settings_are_named(words, message, few, tmp_path):
    assert message in histclf("train", "recognize", few, "-o", tmp_path, *words, status=1).output


def test_a_model_passes_on_the_identity_of_its_features_only_while_they_are_frozen(few, learned, tmp_path):
    """The tiny network has five layers up to its features, which are those before the sequence stage."""
    first, second, third = (tmp_path / name for name in "abc")
    for start, output, frozen in ((learned, first, 5), (first, second, 5), (second, third, 4)):
        histclf("train", "recognize", few, "--from", start, "-o", output, "--steps", 3, "-P", "frozen", frozen)
    models = [Model.open(path) for path in (learned, first, second, third)]
    assert [features_identity(model) for model in models] == 3 * [models[0].identity] + [models[3].identity]
    assert len({model.identity for model in models}) == 4
    before, after = (model.arrays("network") for model in (models[0], models[2]))
    assert {key.split(".")[0] for key in before if not np.array_equal(before[key], after[key])} == {"sequence", "head"}


def test_frozen_layers_do_not_learn():
    module = RecognizerModule({"architecture": tiny("default"), "alphabet": ["", " ", "a"]}, frozen=2).train()
    before = {key: value.clone() for key, value in module.encoder.features.state_dict().items()}
    module.encoder(torch.rand(2, 1, 24, 64))[-1][..., 0].sum().backward()
    torch.optim.SGD(module.parameters(), 1.0).step()
    after = module.encoder.features.state_dict()
    assert {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])} == {"2", "3", "4"}


@pytest.mark.parametrize(
    ("document", "hands", "start"),
    [("bnf-ms-3561", "auto", HANDS), ("bnf-ms-3561", "never", GENERAL), ("dta-bebel-frau-1879", "auto", GENERAL)],
)
def test_training_goes_on_from_the_shipped_model_that_suits_the_lines(
    corpus, tmp_path, monkeypatch, document, hands, start
):
    monkeypatch.setattr("histclf_plugins.reader.train.suits_hands", lambda *_: True)
    truth = next(truth for truth in find_transcribed(corpus / "sample") if truth.document == document)
    trainer = ReaderTrainer(TrainingRun(Toolbox(), (), tmp_path, start=GENERAL, parameters={"hands": hands}))
    trainer.load(cut_page(40, (), (truth, "all"))[0][:8], [])
    assert trainer.start.path == trainer.run.start == start
    assert (VOTED in trainer.configure(trainer.start.config)) == (start == HANDS)


def test_a_model_for_a_hand_votes_even_if_it_goes_on_from_the_general_one(corpus, tmp_path):
    truth = next(truth for truth in find_transcribed(corpus / "sample") if truth.document == "bnf-ms-3561")
    trainer = ReaderTrainer(TrainingRun(Toolbox(), (), tmp_path, start=GENERAL))
    trainer.load(cut_page(40, (), (truth, "all"))[0][:8], [])
    assert trainer.start.path == GENERAL
    assert VOTED in trainer.configure(trainer.start.config)
