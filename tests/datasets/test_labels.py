import pytest
from PIL import Image

from ocrd_histclf.api import InputError
from ocrd_histclf.datasets.labels import read_collection

CLEAN = "document,font,not_before,not_after\npostille,fraktur;antiqua,1605,1680\nvirgil,gotico-antiqua,1470,1470\n"
EXPECTED = {
    "postille": ({"font": ("fraktur", "antiqua")}, (1605, 1680)),
    "virgil": ({"font": ("gotico-antiqua",)}, (1470, 1470)),
}


@pytest.fixture
def folder(tmp_path):
    for name in ("images/postille/1.png", "images/postille/2.png", "images/virgil/1.png", "a.tif", "b.tif"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(tmp_path / name)
    return tmp_path


def read(folder, text, **options):
    (folder / "labels.csv").write_bytes(text.encode())
    return {item.document.name: (item.labels, item.date) for item in read_collection([folder], **options)}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.upper(),
        CLEAN.replace("fraktur", "ｆｒａｋｔｕｒ."),
        "Our books,,,\nAs of May\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        'sep=;\nDocument;Font;Not before;Not after\npostille;"Fraktur;Antiqua";1605.0;1680\n'
        "virgil;Gotico Antiqua;1470;1470",
        "font,date,path\nfraktur|antiqua,1605-1680,images\\postille\ngotico_antiqua,1470,./images/virgil/\n",
        "document,font,date\npostille,fraktur,1605-80\npostille,antiqua,\nvirgil,gotico-antiqua,1470\nlost,italic,1600\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_labels(folder, text):
    assert read(folder, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        (
            "FILENAME;SCRIPT_TYPE;DATE_TYPE\na.tif;3;1\nb.tif;10;9\n",
            ({"script": ("half-uncial",)}, (500, 1000)),
            ({"script": ("southern-textualis",)}, (1426, 1450)),
        ),
        (
            "ICDAR_CLAMM;FILE_NAME;Script_type_ICDAR2017;DATE_ICDAR\nTask1;a.tif;1;2\nTask1;b.tif;12;1\n",
            ({"script": ("caroline",)}, (1001, 1100)),
            ({"script": ("uncial",)}, (500, 1000)),
        ),
        (
            "a.tif;Half_uncial;Uncial\nb.tif;Humanistic_Cursive;\n",
            ({"script": ("half-uncial", "uncial")}, None),
            ({"script": ("humanistic-cursive",)}, None),
        ),
        (
            "a.tif,antiqua,italic,-\nb.tif,other_font\n",
            ({"font": ("antiqua", "italic")}, None),
            ({"font": ("other",)}, None),
        ),
        ("a.tif,Cluny\nb.tif,Corbie\n", ({"place": ("cluny",)}, None), ({"place": ("corbie",)}, None)),
        ("a.tif,1100,1199\nb.tif,850,900\n", ({}, (1100, 1199)), ({}, (850, 900))),
    ],
)
def test_the_lists_of_clamm_and_icdar_2021(folder, text, first, second):
    assert read(folder, text) == {"a": first, "b": second}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("document,date\npostille,1605-12\n", "line 2: the date '1605-12' may be a month"),
        ("document,not_before,not_after\npostille,1700,1600\n", "line 2: not_before, 1700, lies after"),
        ("document,not_before,not_after,year\npostille,1600,1650,1784\n", "1784 lies outside 1600-1650"),
        ("file,font\nvirgil,a\n1.png,fraktur\n", "line 3: '1.png' fits several documents"),
        ("file,font\nnothing,fraktur\n", "no column names an image"),
        ("a.tif,hand-1\nb.tif,hand-2\n", "add a first row that names the columns"),
        ("x,y,font\na,b,fraktur\nb,a,italic\n", "columns 1 and 2 both name documents"),
    ],
)
def test_a_doubtful_table_names_the_cause(folder, text, cause):
    with pytest.raises(InputError, match=cause):
        read(folder, text)


def test_any_column_of_categories_is_a_task_but_bookkeeping_is_not(folder):
    text = "document,Scribe,title,font_confidence\npostille,Hand A,Postille,0.9\nvirgil,Hand B,Opera,0.8\n"
    assert read(folder, text)["virgil"] == ({"scribe": ("hand-b",)}, None)
    with pytest.raises(InputError, match="column 'font'"):
        read(folder, text, tasks=["font"])


def test_a_bookkeeping_column_is_a_task_when_it_is_asked_for(folder):
    text = "document,font,language,no_vote\npostille,fraktur,ger,\nvirgil,antiqua,lat,blank\n"
    assert read(folder, text)["virgil"] == ({"font": ("antiqua",)}, None)
    assert read(folder, text, tasks=["Language"])["virgil"] == ({"language": ("lat",)}, None)


def test_one_unknown_font_does_not_turn_a_list_into_places(folder):
    found = read(folder, "a.tif,antiqua,italic\nb.tif,civilite\n")
    assert found["b"] == ({"font": ("civilite",)}, None)


def test_names_that_a_spreadsheet_made_numbers_are_found_and_not_taken_for_its_row_numbers(tmp_path):
    for name in ("0001.png", "0002.png"):
        Image.new("L", (8, 8)).save(tmp_path / name)
    found = read(tmp_path, "id,file,font\n1,2,fraktur\n2,1,italic\n")
    assert found == {"0002": ({"font": ("fraktur",)}, None), "0001": ({"font": ("italic",)}, None)}


def test_pages_listed_one_by_one_stay_together_in_a_split(folder):
    (folder / "labels.csv").write_text("document,file,font\nbook,a.tif,fraktur\nbook,b.tif,italic\n")
    assert [item.group() for item in read_collection([folder])] == ["book", "book"]


def test_subfolders_are_kinds(folder):
    found = read_collection([folder / "images"])
    assert [item.labels for item in found] == [{"doctype": (kind,)} for kind in ("postille", "postille", "virgil")]


@pytest.mark.parametrize(
    ("cells", "date"),
    [
        ("1592,1759,1675", (1592, 1759)),
        ("1653,1653,1675", (1653, 1653)),
        ("1592,1759,1653", (1653, 1653)),
        ("1592,1759,1400", (1400, 1400)),
        ("1650,1660,1653", (1650, 1660)),
    ],
)
def test_a_correction_of_either_the_year_or_the_interval_counts(folder, cells, date):
    table = f"document,not_before,not_after,year,date_candidate\nvirgil,{cells},1675 (1592-1759)\n"
    assert read(folder, table) == {"virgil": ({}, date)}


def test_pdfs_are_documents_in_a_kinds_folder_and_in_a_table(tmp_path, caplog):
    for name in ("deed/a.pdf", "letter/b.PDF", "loose.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (9, 9)).save(tmp_path / name)
    assert [item.labels["doctype"] for item in read_collection([tmp_path])] == [("deed",), ("letter",)]
    assert "loose.png" in caplog.text
    (tmp_path / "labels.csv").write_text("file,font\na.pdf,fraktur\nb,antiqua\n")
    assert [item.document.name for item in read_collection([tmp_path])] == ["a", "b"]
