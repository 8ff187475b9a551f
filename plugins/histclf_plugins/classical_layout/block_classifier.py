"""The MLP that predicts the kind of each RLSA block."""

import numpy as np

from ocrd_histclf.api import ModelError
from ocrd_histclf.kits.blocks import FEATURES
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.runtime.perceptron import run_perceptron

TEXT_PRIOR = 3.0
"""Another kind must be this many times as likely as text, since writing that is classified otherwise is not read."""


class BlockClassifier:
    def __init__(self, model: Model) -> None:
        if tuple(model.config["features"]) != FEATURES:
            raise ModelError(f"{model.path} was trained on other block features: train it again")
        self.names, self.arrays = model.config["kinds"], model.arrays("blocks")

    def kinds(self, features: np.ndarray) -> list[str]:
        """A region kind for each row of `block_features`."""
        probabilities = run_perceptron(self.arrays, (features - self.arrays["mean"]) / self.arrays["spread"])
        return [
            self.names[best]
            for best in (probabilities * np.where(np.equal(self.names, "text"), TEXT_PRIOR, 1)).argmax(1)
        ]
