"""Knows a library's cover sheet, a catalogue slip, a bookplate or a colour target from the page alone.

Additions that say nothing of themselves are left to `kits.aggregation.outliers`, which compares them with the book.
"""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from ocrd_histclf.domain import Line, Reading, Scan
from ocrd_histclf.domain.letters import FOREIGN, plain_letters


def _cues(*patterns: str) -> list[re.Pattern[str]]:
    """Each pattern is one notion in several languages. It matches at the start of a word, after `plain_letters`."""
    return [re.compile(rf"\b(?:{pattern})") for pattern in patterns]


TERMS_HEADING = (
    r"(?:terms|conditions) (?:of|for) use|terms (?:and|&) conditions|usage guidelines|conditions d.utilisation"
    r"|nutzungs(?:beding|richtl|hinweis)|condizioni d.uso|(?:condiciones|condicoes|terminos|termos|normas) de uso"
    r"|aviso legal|gebruiksvoorwaarden|anvandarvillkor|podminky (?:vy|po)?uziti|warunki korzystania"
)
STRONG = _cues(
    r"https?\b|www\. ?\w|urn ?: ?nbn|ark ?: ?/|doi ?: ?10|\w+\. ?(?:org|edu|gov)(?:/|$)|permalin[kg]|persistente? ur",
    r"(?:ge|z)?digit(?:i[sz](?:ed|at|ing)|aliz|alis(?:at|ier|eer|er|oi|al))|numeris(?:e|at)|dixitaliz|cyfrow",
    r"digital\w* (?:libr|cop[iy]|collec|imag|reprod|bibliot|samml|kopie|knihov)"
    r"|(?:biblio\w+|copi\w+) (?:digital|numeri)",
    r"google|gallica\. ?bnf|hathi ?trust|e-(?:codices|rara|manuscripta)|europeana|proquest|internet\b|original from$",
    r"creative commons|cc[ -]by\b|public domain|domaine public|dominio publico|pubblico dominio|publiek domein"
    r"|gemeinfrei|domen\w+ publiczn",
    TERMS_HEADING,
)
"""What hardly any page says but a notice about a digital copy."""
TERMS = _cues(
    r"copyright|urheber|droits? d.auteur|diritt\w d.autore|derechos de autor|auteursrecht|autorsk|upphovsr",
    r"(?:non|nicht)?[ck]omm?er[czs]i[ae]e?l|gewerblich|komer[cs]",
    r"permission|consent|genehmigung|zustimmung|auto?ri[sz]+a[tcz]|toestemming|licen[csz]|lizenz",
    r"research|forschung|recherche|ricerca|investigacion|onderzoek|private study",
    r"(?:personal|private|educational|fair) use|usage (?:prive|personnel)|private[nr]? (?:gebrauch|zweck|nutz)"
    r"|uso p(?:riv|ers)",
    r"liab(?:le|ility)|warrant(?:y|ies)|haftung|responsabili|aansprakelijk",
    r"rights reserved|rechte vorbehalten|droits reserves|diritti riservati|derechos reservados|rechten voorbehouden",
    r"(?:these|our) terms|this (?:file|notice)|diese datei|ce fichier|made available|zur verfugung gestellt",
    r"reprodu[ckz]|riprodu|vervielfalt|reutili[sz]|re-?use",
    r"cite|citation|citee|zitier|quellenangabe|attribution|vermeld",
    r"online|en ligne|download|herunterlad|telecharg|descarga|scaric|(?:ge|ein)?scann[et]|pdf\b",
)
HOLDER = _cues(r"\w*bibliot|librar(?:y|ies)|\w*archi[ve]|knihovn")
CATALOGUE = _cues(
    r"(?:m[s5]s?|cod(?:ex)?|hs|clm|cgm|inc)\b[. ]+(?:[a-z]+[. ]+){0,2}\d"
    r"|shelf ?mark|call n|signatur\b|segnatura|cote ?:",
    r"parchment|vellum|pergam|parchemin|velin|membr(?:\.|anac)|perkament",
    r"\d+ ?(?:ff?\b|leaves|fol|b[lu1]{1,2}\b|blatt|feuillets|carte\b|cc\.|hojas|bladen|pp\.)",
    r"\d+ ?[x×] ?\d+(?:[.,]\d)? ?[cem]m|8vo|4to|12mo|in-(?:fol|[48])",
    r"centur(?:y|ies)|cent\.|jahrh|jh\.|siecle|saec|s\. ?x[ivx]|sec(?:olo|\.)|siglo|eeuw",
    r"binding|(?:re)?bound in|einband|reliure|legatura|encuaderna",
    r"provenan|provenien|bequ[ae]|acquired|accession|vorbesitz|erworben",
    r"microfilm|mikrofilm|catalog|katalog",
)
BOOKPLATE = _cues(r"ex[ -]?libris|from the (?:library|books) of|aus der (?:bucherei|bibliothek) (?:von|des|der)")
TARGET = _cues(
    r"colou?r ?(?:control|checker|chart|separation)|gr[ae]y ?scale|farbkarte|graukeil|kodak|x-?rite|tiffen|gretag",
    r"(?:blue|cyan|green|yellow|red|magenta|white|black)\W+(?:cyan|yellow|magenta)|centimet\w+ \d|inches \d",
)
BANNER_TOP, BANNER_BOTTOM = 0.07, 0.82
"""Shares of the height. Libraries put a line of credit above or below these on each page of a book."""
FEW_LINES, SLIP_LINES = 8, 14
FEW_WORDS = 15
TARGET_HUES = 5
WHITE_SHARE = 0.6


def is_insert(
    scan: Scan, read: Sequence[tuple[Line, Reading]], count: int, is_handwritten: bool, is_recent: bool
) -> bool:
    """Whether the page's colours, or those of its `count` lines that were read, show that it was added to the book."""
    lines = [(line, plain_letters(reading.text)) for line, reading in read]
    texts = [text for _, text in lines]
    own = [text for text in texts if not _count(STRONG + TARGET, [text])]
    is_short = count <= FEW_LINES
    if is_short and len(own) < len(texts) and _words(own) <= min(3, _words(texts) / 2):
        return True  # nothing but a line of credit or a target's lettering
    if is_recent and count <= SLIP_LINES and (_count(CATALOGUE + HOLDER, texts) >= 3 or _count(BOOKPLATE, texts)):
        return True
    if is_handwritten:
        return False
    inner = [text for line, text in lines if BANNER_TOP < line.outline[:, 1].mean() / scan.height < BANNER_BOTTOM]
    return _is_notice(inner, count) or (
        is_short and _words(own) < FEW_WORDS and is_recent and shows_colour_target(scan)
    )


def may_be_insert(read: Sequence[tuple[Line, Reading]], count: int, is_handwritten: bool, is_recent: bool) -> bool:
    """Whether more of a page that was read briefly must be read to tell."""
    if count <= (SLIP_LINES if is_recent or not is_handwritten else FEW_LINES):
        return True
    texts = [plain_letters(reading.text) for _, reading in read]
    return not is_handwritten and _count(STRONG + TERMS + HOLDER, texts) > 0


def _is_notice(texts: Sequence[str], lines: int) -> bool:
    """A longer page must state terms in many of its lines: a modern book may well mention a web site or a library."""
    strong, terms, holder = (_count(cues, texts) for cues in (STRONG, TERMS, HOLDER))
    marked = sum(_count(STRONG + TERMS + HOLDER, [text]) > 0 for text in texts) / max(len(texts), 1)
    if not strong:
        return bool(holder) and terms >= 4
    if lines <= FEW_LINES or any(re.fullmatch(rf"\W*(?:{TERMS_HEADING})\w*\W*", text) for text in texts):
        return True
    kinds = strong + terms + holder + _count(CATALOGUE, texts) * (lines <= SLIP_LINES)
    return (kinds >= 3 and marked >= 0.5) or (kinds >= (3 if lines <= SLIP_LINES else 5) and marked >= 0.25)


def _count(cues: Sequence[re.Pattern[str]], texts: Sequence[str]) -> int:
    """How many of the cues occur."""
    return sum(any(cue.search(text) for text in texts) for cue in cues)


def _words(texts: Sequence[str]) -> int:
    return sum(len(re.findall(rf"(?:[^\W\d_]|{FOREIGN}){{3,}}", text)) for text in texts)


def shows_colour_target(scan: Scan) -> bool:
    """Whether there are rectangles of flat, strong colour in many hues."""
    if not scan.coloured:
        return False
    pixels = scan.scaled(min(1.0, 300 / max(scan.width, scan.height)), colour=True)
    flat = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2) < 20
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    strong = flat & (saturation > 90) & (value > 70)
    _, _, boxes, centres = cv2.connectedComponentsWithStats(strong.view(np.uint8), connectivity=4)
    hues = {
        hue[round(y), round(x)] // 15
        for (_, _, width, height, area), (x, y) in zip(boxes[1:], centres[1:], strict=True)
        if area >= max(25, 0.8 * width * height)
    }
    return len(hues) >= TARGET_HUES


def ground_of(scan: Scan) -> str | None:
    """`white` or `bitonal` if most of the page is pure white, as on one that a computer drew. None for paper."""
    tones = np.bincount(scan.grey[::9, ::7].ravel(), minlength=256)
    if tones[253:].sum() < WHITE_SHARE * tones.sum():
        return None
    return "white" if tones[40:215].sum() > 0.2 * tones[:40].sum() else "bitonal"
