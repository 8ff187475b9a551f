import numpy as np
import pytest

from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.network import onnx_engine

torch = pytest.importorskip("torch")


@pytest.mark.parametrize(
    ("channels", "kernel", "stride", "padding"), [(1, 3, 1, 1), (1, 5, 2, 2), (1, 4, 2, 1), (3, 7, 2, 3)]
)
def test_a_folded_stem_gives_the_same_answers(tmp_path, channels, kernel, stride, padding):
    from ocrd_histclf.training.export import export

    torch.manual_seed(0)
    layers = torch.nn.Conv2d(channels, 16, kernel, stride, padding), torch.nn.ReLU(), torch.nn.Conv2d(16, 16, 3)
    examples = [[torch.rand(2, channels, 12, width).numpy() - 0.3] for width in (16, 32, 44)]
    model = Model(tmp_path, "recognize", "test", {})
    for name in ("plain", "folded"):
        export(torch.nn.Sequential(*layers), model, examples, {"image": {3: "width"}}, name, fold=name == "folded")
    assert b"stem/" in (tmp_path / "folded.onnx").read_bytes()
    plain, folded = (onnx_engine(tmp_path / f"{name}.onnx") for name in ("plain", "folded"))
    assert all(np.array_equal(plain(*example)[0], folded(*example)[0]) for example in examples)
