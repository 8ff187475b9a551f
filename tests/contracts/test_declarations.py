"""What a method says of itself. That it asks only for its `needs` is checked by the fixture, in every contract."""

from contextlib import suppress
from dataclasses import fields

import numpy as np
import pytest

from ocrd_histclf.api import (
    Embedder,
    Explainer,
    Exporter,
    ImprintFinder,
    InputError,
    LabelLister,
    LanguageIdentifier,
    LineEncoder,
    LineFinder,
    Options,
)
from ocrd_histclf.api.stages import PROTOCOLS
from ocrd_histclf.domain import Line, Page, Scan
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.registry import OWN_PACKAGE, load, registry


def test_it_has_what_it_provides_and_its_needs_can_be_met(offer, method):
    stage, described = offer
    assert all(isinstance(method, protocol) for protocol in (PROTOCOLS.get(stage, Exporter), *described.provides))
    assert all(registry().provider(protocol) for protocol in described.needs)


def test_what_it_provides_works(offer, method, example, example_text):
    provides, scan = offer[1].provides, Scan(example.pixels[355:700])
    page = Page("p", scan.width, scan.height)
    if LineFinder in provides:
        assert len(method.find_lines(scan)) == 7
    if LineEncoder in provides:
        given = Page.of_lines("p", scan.width, scan.height, [Line("l", rectangle(140, 52, 1020, 100))])
        assert method.identity and np.isfinite(method.encode_lines([(scan, given)])[0].lines[0].reading.features).all()
    if LanguageIdentifier in provides:
        assert (method.language_of(example_text), method.language_of("")) == ("eng", None)
    if LabelLister in provides:
        known, [evidence] = method.known_labels(), method.examine([(scan, page)])
        verdicts = method.conclude("p", {"p": evidence}).classification.labels
        assert known and all(set(verdict.candidates) <= set(known[task]) for task, verdict in verdicts.items())
    if Embedder in provides:
        first, same, other = method.embed([(scan, page), (scan, page), (Scan(example.pixels[1100:1445]), page)])
        assert np.linalg.norm(first - same) < np.linalg.norm(first - other)
    if ImprintFinder in provides:
        assert method.find_imprint(scan, page) is None
    if Explainer in provides:
        picture = method.explain(scan, page)
        assert (picture.dtype, picture.shape[2:]) == (np.uint8, (3,))
    if offer[1].factory.startswith(OWN_PACKAGE):
        known = LineFinder, LineEncoder, LanguageIdentifier, LabelLister, Embedder, Explainer, ImprintFinder
        assert {protocol for protocol in known if isinstance(method, protocol)} <= set(provides)


def test_the_settings_that_it_declares_are_those_that_it_takes(offer, tools):
    described, asked = offer[1], []

    class Asking(Options):
        def settings(self, kind):
            asked.append(kind)
            raise InputError("that is all that the test wants to know")

    with pytest.raises(InputError) if described.settings else suppress(InputError):
        load(described.factory)(Asking(tools, described.model))
    if described.settings or described.factory.startswith(OWN_PACKAGE):
        declared = fields(load(described.settings)) if described.settings else ()
        assert [item.name for kind in asked for item in fields(kind)] == [item.name for item in declared]
