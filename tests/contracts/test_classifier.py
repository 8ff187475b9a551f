import json
from dataclasses import asdict

from ocrd_histclf.api import Classifier
from ocrd_histclf.domain import Evidence
from ocrd_histclf.pipeline.stages import empty_page

STAGE = "classify"


def test_evidence_survives_json_and_a_blank_page_has_no_vote(method, example, blank):
    assert isinstance(method, Classifier)
    found = method.examine([(scan, empty_page("p", scan)) for scan in (blank, example)])
    stored = [Evidence(**json.loads(json.dumps(asdict(evidence)))) for evidence in found]
    record = method.conclude("book", dict(zip("ab", stored, strict=True)))
    assert (record.document, list(record.pages), record.pages["a"].labels) == ("book", ["a", "b"], {})
    assert (
        record.classification.labels
        and record.classification == method.conclude("book", {"b": found[1]}).classification
    )
    for verdict in record.classification.labels.values():
        assert 0 <= verdict.confidence <= 1 and verdict.label in (None, *verdict.candidates)
    json.dumps(record.as_json(), allow_nan=False)


def test_given_lines_lead_to_the_same_labels(method, example, segmented):
    found = method.examine([(example, empty_page("p", example)), (example, segmented)])
    pages = method.conclude("book", dict(zip("ab", found, strict=True))).pages
    plain, lined = ({task: v.label for task, v in pages[name].labels.items() if v.label} for name in "ab")
    assert (both := plain.keys() & lined.keys()) and all(plain[task] == lined[task] for task in both)


def test_an_odd_image_gets_no_label(method, odd):
    [evidence] = method.examine([(odd, empty_page("p", odd))])
    found = method.conclude("odd", {"p": evidence}).classification
    assert not found.date and not any(verdict.label for verdict in found.labels.values())
