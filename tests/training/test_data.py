from dataclasses import dataclass, field
from typing import Annotated

import pytest

from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.api.method import settings_from
from ocrd_histclf.runtime.model import Model
from ocrd_histclf.training.data import read_pages
from ocrd_histclf.training.models import new_model
from ocrd_histclf.training.settings import Named, Widths


def halved(number):
    if number % 2:
        raise InputError(f"{number} is odd")
    return number // 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_unreadable_page_is_named_and_left_out_unless_all_are(jobs, tmp_path):
    run = TrainingRun(None, (), tmp_path)
    assert read_pages(halved, [2, 3, 8, 3], jobs, run.leave_out) == [1, 4]
    assert run.failures == ["3 is odd"]
    with pytest.raises(InputError, match="1 is odd"):
        read_pages(halved, [1, 3], jobs)


def test_going_on_with_the_same_recipe_credits_each_source_once(tmp_path):
    first, second = ({"name": name, "licence": "CC0-1.0"} for name in "ab")
    Model(tmp_path, "deskew", "upright", sources=[first]).save()
    run = TrainingRun(None, (), tmp_path / "new", start=tmp_path, sources=(first, second))
    assert new_model(run, "deskew", "upright", {}).sources == [first, second]


@dataclass
class Settings:
    widths: Widths = (1,)
    shares: Annotated[dict[str, float], Named] = field(default_factory=dict)


@pytest.mark.parametrize(
    ("widths", "shares"),
    [([16, 32], {"a b": 1, "c": 0.5}), ("[16, 32]", "{a b: 1, c: 0.5}"), ("16,32", "a b:1,c:0.5")],
)
def test_lists_and_tables_may_be_typed_as_one_word(widths, shares):
    assert settings_from(Settings, {"widths": widths, "shares": shares}) == Settings((16, 32), {"a b": 1, "c": 0.5})
