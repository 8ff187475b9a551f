"""Fits, for each language, a linear model from a few lines of text to a distribution over decades."""

import csv
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from histclf_plugins.patches.tasks import DATE_STEP, Scores
from histclf_plugins.patches.text_dating import BITS, LANGUAGES, date_basis, text_features
from ocrd_histclf.api import InputError
from ocrd_histclf.runtime.perceptron import softmax

log = logging.getLogger(__name__)
SNIPPET, SNIPPETS = 450, 18
"""The characters that a page's sample has, and the most such pieces of one text."""
BLUR_YEARS = 12
PENALTY = 0.05
ITERATIONS = 40


def fit_text_dating(table: Path) -> tuple[Scores, list[dict[str, str]]]:
    """The models and their credits, from a CSV with the columns `language`, `year` and `text`."""
    texts, credits = defaultdict(list), {}
    csv.field_size_limit(1 << 30)
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            for row in csv.DictReader(file):
                if len(row["text"]) >= SNIPPET:
                    texts[LANGUAGES.get(row["language"], row["language"])].append((int(row["year"]), row["text"]))
                    credits[row.get("repo")] = row.get("licence") or "not stated"
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{table} must be a UTF-8 CSV with a language, a year and a text in each row") from error
    arrays = Scores()
    for language, dated in texts.items():
        log.info("dating by language: %d texts in %s", len(dated), language)
        arrays |= {f"{language}/{name}": array for name, array in fit_language(dated).items()}
    return arrays, [{"name": name, "licence": licence} for name, licence in credits.items() if name]


def fit_language(dated: list[tuple[int, str]]) -> Scores:
    """Multinomial logistic regression, in which each period counts about alike however many texts it has."""
    pieces = [
        (year, text_features(text[start : start + SNIPPET]))
        for year, text in dated
        for start in range(0, len(text) - SNIPPET + 1, max(SNIPPET, len(text) // SNIPPETS))
    ]
    true, counts = np.array([year for year, _ in pieces]), np.array([len(found) for _, found in pieces])
    columns, ends = np.concatenate([found for _, found in pieces]), np.concatenate([[0], counts.cumsum()])
    # Rare runs may move further than common ones, which also lets the fit end in few steps.
    reach = (np.bincount(columns, minlength=1 << BITS) / len(pieces) + 0.03) ** -0.5 / 3
    values = (np.repeat(counts**-0.5, counts) * reach[columns]).astype(np.float32)
    inputs = csr_array((values, columns.astype(np.int32), ends.astype(np.int32)), (len(pieces), 1 << BITS))
    mean = inputs.mean(axis=0)
    period = np.array([true.min(), true.max()], np.float32)
    years = np.arange(period[0], period[1] + DATE_STEP, DATE_STEP)
    basis, target = date_basis(period, years), softmax(-0.5 * ((years - true[:, None]) / BLUR_YEARS) ** 2)
    weights = 1 / (target @ target.sum(axis=0))
    weights /= weights.mean()

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        matrix = parameters.reshape(-1, len(basis))
        heights = inputs @ matrix[1:].astype(np.float32) - mean @ matrix[1:] + 0.1 * matrix[0]
        probabilities = softmax(heights @ basis)
        loss = PENALTY * parameters @ parameters - weights @ (target * np.log(probabilities + 1e-30)).sum(axis=1)
        errors = (weights[:, None] * (probabilities - target)) @ basis.T
        total = errors.sum(axis=0)
        gradient = np.vstack([0.1 * total, inputs.T @ errors.astype(np.float32) - np.outer(mean, total)])
        return loss, 2 * PENALTY * parameters + gradient.ravel()

    start = np.zeros(((1 << BITS) + 1) * len(basis))
    fitted = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS, "maxcor": 4}).x
    bias, *_ = matrix = fitted.reshape(-1, len(basis))
    scaled = matrix[1:] * reach[:, None]
    unit = np.abs(scaled).max(axis=0) / 127 + 1e-12
    return {
        "weights": np.round(scaled / unit).astype(np.int8),
        "unit": unit.astype(np.float32),
        "bias": (0.1 * bias - mean @ matrix[1:]).astype(np.float32),
        "period": period,
    }
