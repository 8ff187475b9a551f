"""The kernel models, the dating by language, and adapting the shipped model to a library's catalogue."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

import inserts as draw
from commands import histclf
from histclf_plugins.patches.conventions import CONVENTIONS, conventions
from histclf_plugins.patches.exemplars import Outputs, kernel, weighed
from histclf_plugins.patches.language_prior import LANGUAGE_PLACES, place_predictions
from histclf_plugins.patches.tasks import Tasks
from histclf_plugins.patches.text_dating import language_evidence, text_predictions
from histclf_plugins.patches.train.adaptation import pages_of_each
from histclf_plugins.patches.train.axes import discriminants
from histclf_plugins.patches.train.exemplars import NOISE, Pages, Regression
from histclf_plugins.patches.train.text_dating import fit_language
from ocrd_histclf.registry import Toolbox

EXAMPLE = Path(__file__).parents[3] / "examples" / "page.jpg"
YEARS = np.arange(1505, 2000, 10.0)
METS = """<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink">
<dmdSec ID="D"><mdWrap MDTYPE="MODS"><xmlData><mods xmlns="http://www.loc.gov/mods/v3"><originInfo>
<place><placeTerm>Venetiis</placeTerm></place><dateIssued>1931</dateIssued></originInfo>
</mods></xmlData></mdWrap></dmdSec>
<fileSec><fileGrp USE="MAX"><file ID="F" MIMETYPE="image/png"><FLocat LOCTYPE="OTHER" xlink:href="MAX/1.png"/></file>
</fileGrp></fileSec><structMap TYPE="PHYSICAL"><div><div TYPE="page" ID="P"><fptr FILEID="F"/>
</div></div></structMap></mets>"""


def test_leaving_a_group_out_gives_what_fitting_without_it_does():
    chance = np.random.default_rng(0)
    labels, groups = np.eye(3, dtype=np.uint8)[chance.integers(3, size=30)], chance.integers(5, size=30)
    labels[:4] = 0
    rows = {"reader": chance.integers(-127, 127, (30, 8)).astype(np.int8)}
    pages = Pages(rows, {"font": labels}, np.zeros(30, int), np.ones(30))
    regression = Regression(pages, Tasks({"font": "abc"}), {"shape": {"reader": 1.0}})
    (outputs,) = regression.left_out("font", [groups], {})
    matrix, mean = kernel(regression.similar["shape"]), labels[4:].mean(axis=0)
    for group in range(5):
        kept = labels.any(axis=1) & (groups != group)
        duals = np.linalg.solve(matrix[kept][:, kept] + NOISE["shape"] * np.eye(kept.sum()), labels[kept] - mean)
        expected = matrix[groups == group][:, kept] @ duals + mean
        assert outputs.regressed["shape"][groups == group] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("stratum", ["printed", "handwritten", "early handwritten"])
def test_the_shipped_weights_date_an_unfamiliar_page_less_closely(stratum):
    model = Toolbox()("classify").exemplars
    page = np.flatnonzero(model.arrays["labels/date"][:, 0] == 1494)[0]
    similar = {
        name: sum(s * model.rows[k] @ model.rows[k][page] for k, s in kinds.items())[None]
        for name, kinds in model.kernels.items()
    }
    seen, years, spreads = model.outputs("date", similar, model.arrays["media"][page], {}), model.tasks.years, []
    for familiarity in (1.0, 0.0):
        outputs = Outputs(seen.regressed, seen.nearest, np.array([[familiarity]]), seen.rarity, {})
        (shares,) = weighed(outputs.predictions("date", years), model.weights[f"{stratum}/date"])
        spreads.append(shares @ np.abs(years - 1494))
    assert spreads[1] > 1.1 * spreads[0]


def test_a_language_model_learns_which_spelling_is_older():
    chance, words = random.Random(0), {1600: "vnd seyn thun ewer auff", 1900: "und sein tun euer auf"}
    texts = [(year, " ".join(chance.choices(own.split(), k=300))) for year, own in words.items() for _ in range(4)]
    arrays = {f"ger/{name}": array for name, array in fit_language(texts).items()}
    old, new = (language_evidence(arrays, text, "ger", YEARS) for text in ("vnd ſeyn auff", "und ſein auf"))
    assert YEARS[old.argmax()] < 1650 and YEARS[new.argmax()] > 1850
    assert not language_evidence(arrays, "vnd", "lat", YEARS).any()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("And when they had sayled vp the Riuer, the Sauages came downe vnto vs, hauing many Bowes, and wee gaue "
         "them Kniues, whereof they were verie glad, and shewed vs their Countrey.", 1500, 1650),
        ("The federal program will provide new jobs and help our cities to develop better housing, and the budget "
         "for research in nuclear energy is to be increased by a billion dollars.", 1930, 2000),
    ],
)  # fmt: skip
def test_the_shipped_language_model_dates_english(text, first, last):
    evidence = language_evidence(Toolbox()("classify").texts, text, "eng", YEARS)
    assert first <= YEARS[evidence.argmax()] <= last


def test_only_the_latest_year_counts_and_sums_are_no_years():
    found = text_predictions({}, "born 1702, died 1768; paid 1950,50 and 21999", None, YEARS)
    assert YEARS[found["after-mention"][0].argmax()] == YEARS[found["near-mention"][0].argmax()] - 10 == 1765
    assert not any(row.any() for row in text_predictions({}, "no year", None, YEARS).values())


def test_the_best_axis_parts_documents_and_not_the_pages_of_one():
    chance, documents = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    rows = np.column_stack([5 * chance.normal(size=120), chance.normal(size=40)[documents]])
    axes, ratios = discriminants(rows, documents, np.ones(120), 2, 0.01)
    by_page, by_document = np.abs(axes[:, ratios.argmax()])
    assert by_document > 20 * by_page


def test_a_long_s_changes_only_the_conventions_of_s():
    changed = conventions("the laſt houſe") != conventions("the last house")
    assert [pattern.pattern for pattern, found in zip(CONVENTIONS, changed, strict=True) if found] == ["ſ", "s[a-z]"]


@pytest.mark.parametrize(
    ("text", "language", "counts"),
    [
        ("the neigh-\nbours' honour, at the centre", "eng", [3, 0]),
        ("his favorite color cost $5 in New\nYork", "eng", [0, 4]),
        ("an honorary doctor poured four laborious hours", "eng", [0, 0]),
        ("honor et labor", "lat", [0, 0]),
    ],
)
def test_english_usage_speaks_for_one_side_of_the_atlantic(text, language, counts):
    found = place_predictions(["british-isles", "north-america"], np.ones(len(LANGUAGE_PLACES)), text, language)
    assert np.expm1(found["usage"][0]) == pytest.approx(counts)


def test_short_documents_leave_room_for_more_pages_of_the_long_ones():
    assert pages_of_each([1] * 1000 + [50] * 500, wanted=8, copies=1) == 5
    assert pages_of_each([50] * 4000, wanted=3, copies=1) == 1


def own_page(number):
    words = draw.PROSE.split()
    page = draw.text_page(" ".join(random.Random(number).choices(words, k=70)), draw.ITALIC)
    return page.convert("L").filter(ImageFilter.MinFilter(3))


def classify(*arguments):
    return list(map(json.loads, histclf("classify", *arguments, "--format", "jsonl", "-j", 1).stdout.splitlines()))


def test_a_catalogue_with_one_place_is_learned_without_torch_and_nothing_is_forgotten(tmp_path):
    for number in range(4):
        (volume := tmp_path / "volumes" / str(number) / "MAX").mkdir(parents=True)
        own_page(number).save(volume / "1.png")
        (volume.parent / "mets.xml").write_text(METS)
    own_page(9).save(tmp_path / "other.png")
    program = "import sys, ocrd_histclf.cli as c; c.main(standalone_mode=False); assert 'torch' not in sys.modules"
    arguments = ["train", "classify", tmp_path / "volumes", "--from", "default", "-o", tmp_path / "model", "-j", "1"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    before, after = (classify(tmp_path / "other.png", EXAMPLE, *more) for more in ([], ["--model", tmp_path / "model"]))
    assert before[0]["place"]["candidates"].get("italy", 0) < 0.1 < after[0]["place"]["candidates"]["italy"]
    assert after[0]["date"]["year"] == pytest.approx(1931, abs=12)
    assert (after[1]["medium"]["label"], after[1]["font"]["label"]) == ("printed", "antiqua")
    assert after[1]["date"]["year"] == pytest.approx(before[1]["date"]["year"], abs=15)
    assert next(iter(after[1]["place"]["candidates"])) == next(iter(before[1]["place"]["candidates"]))


def test_new_tasks_and_labels_are_added_to_ours(tmp_path):
    example, rows = Image.open(EXAMPLE), ["file,press,font,library"]
    for number in range(6):
        strip = example.crop((100, 380 + 100 * number, 1050, 700 + 100 * number))
        (own_page(number) if number % 2 else strip).save(tmp_path / f"{number}.png")
        rows.append(f"{number}.png,{'new,house-type' if number % 2 else 'old,'},ours")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    histclf("train", "classify", tmp_path / "labels.csv", "--from", "default", "-o", tmp_path / "model", "-j", 1)
    own_page(9).save(tmp_path / "other.png")
    records = classify(tmp_path / "other.png", EXAMPLE, "--model", tmp_path / "model")
    best = [[next(iter(record[task]["candidates"])) for task in ("press", "font", "library")] for record in records]
    assert best == [["new", "house-type", "ours"], ["old", "antiqua", "ours"]]
    assert all(record["date"] and record["place"] for record in records)
