"""Line recognizers made of replaceable stages."""

from collections.abc import Iterable
from pathlib import Path

from ocrd_histclf.api import Method, hookimpl


@hookimpl
def histclf_recognize() -> Iterable[Method]:
    yield Method(
        "reader",
        "a network that reads whole lines of print or handwriting",
        factory="histclf_plugins.reader.inference:Reader",
        trainer="histclf_plugins.reader.train:train",
        model=Path(__file__).with_name("model"),
        default=True,
    )
