"""The least methods that meet the contracts for which no installed method may exist."""

from dataclasses import replace

from ocrd_histclf.api import Method, PageReader, Recognizer, Segmenter
from ocrd_histclf.domain import Page


class Joint:
    def __init__(self, options):
        self.segment, self.recognize = options.stage.need(Segmenter).segment, options.stage.need(Recognizer).recognize

    def read_page(self, scan):
        return self.recognize([(scan, Page("p", scan.width, scan.height, regions=self.segment(scan)))])[0].regions


class Paragraphs:
    def __init__(self, options):
        pass

    def analyse_layout(self, scan, page):
        return replace(page, regions=tuple(replace(r, type="paragraph") if r.lines else r for r in page.regions))


def histclf_recognize():
    return [Method("joint", "", "stand_ins:Joint", needs=(Segmenter, Recognizer), provides=(PageReader,))]


def histclf_layout():
    return [Method("paragraphs", "", "stand_ins:Paragraphs")]
