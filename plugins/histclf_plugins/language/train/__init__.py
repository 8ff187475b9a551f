"""`histclf train correct`: counts languages from text and, given held-out pages, learns when to accept a change."""

import logging
import random
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

from histclf_plugins.language import MODEL, SUMMARIES, inference
from histclf_plugins.language.languages import UNDETERMINED, VARIETY, identify, varieties_of
from histclf_plugins.language.ngrams import compressed
from histclf_plugins.language.profiles import profile
from histclf_plugins.language.reranker import WEIGHTS, Reranker
from histclf_plugins.language.train import tuning
from histclf_plugins.language.train.corpus import Corpus, collect, lexicon_of, pseudo_corpus
from histclf_plugins.language.train.counting import estimate
from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.datasets.ground_truth import Truth, find_transcribed, read_transcribed
from ocrd_histclf.datasets.pairing import pair
from ocrd_histclf.datasets.transcription import has_gap, normalise
from ocrd_histclf.domain import Page
from ocrd_histclf.evaluation.correct import true_texts
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.runtime.files import write_atomically
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import limit_per_document, read_pages
from ocrd_histclf.training.models import new_model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    language: str | None = None
    """The ISO 639-2 code of all the texts."""
    order: Annotated[int, Field(ge=2, le=10)] = 7
    ngrams: Annotated[int, Field(ge=1, le=10_000_000)] = 1_000_000
    """For all languages together. A larger one gets more, but less than its share of the text."""
    words: PositiveInt = 200_000
    """The most in each lexicon."""
    list_words: PositiveInt = 50_000
    """The length of the text that is made up from each word list."""
    pages: PositiveInt = 4
    """The most pages of each held-out document to learn from."""
    readings: Path | None = None
    """A folder with another engine's PAGE or ALTO for held-out pages, to learn its mistakes too."""

    def __post_init__(self) -> None:
        if self.language and not VARIETY.fullmatch(self.language.strip()):
            raise InputError(f"language must be an ISO 639-2 code such as lat or ger, not {self.language!r}")


def train(method: str, run: TrainingRun) -> None:
    settings = run.settings(Settings)
    base = inference.open_model(run.start or MODEL)
    corpora = collect(run.data, settings.language, lambda text: _language(text, base))
    if not corpora:
        raise InputError(f"there is no text in {', '.join(map(str, run.data))}")
    examples = read_examples(run, settings)
    config = {"varieties": {}, "confusions": dict(base.config["confusions"]), "features": Reranker(base).features}
    # The rerankers are taken from `base`, and were learned for its thresholds.
    model = replace(new_model(run, "correct", method, config), thresholds=base.thresholds)
    if run.start:
        _inherit(model, base)
        corpora = {_unused(name, model): corpus for name, corpus in corpora.items()}
    count_languages(model, corpora, settings, run.seed)
    rerankers = base.arrays(WEIGHTS)
    if examples:
        rerankers |= tune(model, examples, run.seed)
    model.save_arrays(WEIGHTS, rerankers)
    model.save()


def _language(text: str, model: Model) -> str:
    return identify(text, varieties_of(model)).language or UNDETERMINED


def _inherit(model: Model, base: Model) -> None:
    model.config["varieties"].update(base.config["varieties"])
    for variety in varieties_of(base):
        for file in variety.files:
            write_atomically(model.path / file.name, file.read_bytes())


def _unused(name: str, model: Model) -> str:
    """New text for a language that the model has becomes one more variety of it."""
    known = model.config["varieties"]
    return f"{name}-{len(known)}" if name in known else name


def count_languages(model: Model, corpora: dict[str, Corpus], settings: Settings, seed: int) -> None:
    rng = random.Random(seed)
    texts = {
        name: corpus.texts + [pseudo_corpus(ranked, settings.list_words, rng) for ranked in corpus.lists]
        for name, corpus in corpora.items()
    }
    claims = {name: sum(map(len, documents)) ** 0.5 for name, documents in texts.items()}
    for name, corpus in corpora.items():
        arrays = estimate(texts[name], settings.order, int(settings.ngrams * claims[name] / sum(claims.values())))
        lexicon = lexicon_of(corpus, settings.words)
        model.save_arrays(name, compressed(arrays) | {"profile": profile(texts[name])})
        write_atomically(model.path / f"{name}.words.gz", lexicon.pack())
        sizes = {"characters": sum(map(len, corpus.texts)), "ngrams": len(arrays["symbol"]) - 1}
        model.config["varieties"][name] = {"order": settings.order, **sizes, "words": len(lexicon.entries)}
        log.info("%s: %d n-grams, %d words", name, sizes["ngrams"], len(lexicon.entries))


def read_examples(run: TrainingRun, settings: Settings) -> list[tuning.Example]:
    """Some pages of each held-out document as our recognizer reads them, and all that another engine has read."""
    pages = [page for folder in run.dev for page in find_transcribed(folder)]
    ours = {page.image for page in limit_per_document(pages, settings.pages)}
    readings = pair([page.image for page in pages], settings.readings.rglob("*.xml") if settings.readings else ())

    def read(item: Truth) -> list[tuning.Example]:
        scan, true = read_transcribed(item)
        found = run.stage("recognize").recognize([(scan, true)]) if item.image in ours else []
        if theirs := readings.get(item.image):
            found.append(read_layout(theirs))
        return [tuning.Example(item.document, page, _truth(true, page)) for page in found]

    chosen = [page for page in pages if page.image in ours or page.image in readings]
    return [example for examples in read_pages(read, chosen, 1, run.leave_out) for example in examples]


def _truth(true: Page, read: Page) -> dict[str, str]:
    return {key: normalise(text) for key, text in true_texts(true, read).items() if not has_gap(text)}


def tune(model: Model, examples: list[tuning.Example], seed: int) -> dict[str, np.ndarray]:
    """Adds the confusions of the examples to the model's, and gives the arrays of the rerankers that were learned."""
    for source, learned in tuning.learn_confusions(examples).items():
        known = model.config["confusions"][source]
        merged = {wrong: {**known.get(wrong, {}), **learned.get(wrong, {})} for wrong in sorted({*known, *learned})}
        model.config["confusions"][source] = merged
    examples, rerankers = tuning.with_variants(examples), dict[str, np.ndarray]()
    for method in SUMMARIES:
        found = tuning.cases(inference.Corrector(model, inference.Settings(), method), examples)
        for source, (features, outcomes) in found.items():
            arrays = tuning.fit_reranker(features, outcomes, seed)
            result = "learned" if arrays else "too few to learn from, so it stays as it was"
            log.info("reranker for %s with %s: %d cases, %s", method, source, len(outcomes), result)
            rerankers |= {f"{method}.{source}.{part}": array for part, array in arrays.items()}
    return rerankers


contextual = partial(train, "contextual")
lexical = partial(train, "lexical")
