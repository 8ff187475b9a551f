from ocrd_histclf.evaluation.recognize import PageErrors, TextErrors, summary


def page(true, read):
    result = PageErrors()
    result.errors.add(true, read)
    return result


def test_errors_are_counted_and_named():
    errors = TextErrors()
    errors.add("the cat sat", "tho cat sats")
    errors.add("be it", "boit")
    assert (errors.cer, errors.wer) == (100 * 4 / 16, 100 * 4 / 5)
    assert errors.commonest(1) == [("e", "o", 2)]
    assert (errors.confusions["", "s"], errors.confusions[" ", ""]) == (1, 1)


def test_each_long_document_counts_once_in_its_group():
    pages = [
        ("print", "big", page("a" * 900, "a" * 900)),
        ("print", "small", page("a" * 100, "b" * 20 + "a" * 80)),
        ("print", "small", page("a" * 100, "a" * 100)),
        ("print", "tiny", page("a", "")),
    ]
    result = summary(pages, 5)
    assert result["groups"]["print"] == {"documents": 2, "cer": 5.0, "wer": 25.0}
    assert list(result["documents"]) == ["tiny", "small", "big"]
    assert result["confusions"] == {"a → b": 20, "a → none": 1}
