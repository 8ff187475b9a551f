"""Draws what libraries and owners put before and behind a book, and modern pages that are no such thing."""

import textwrap
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
SANS, SERIF, ITALIC, TYPED = "DejaVuSans", "STIXGeneral", "STIXGeneralItalic", "DejaVuSansMono"

SHEETS = {
    "search-engine": """About this file
This volume stood in a library for a long time before it was scanned, so that anyone can read it online. Its \
copyright has run out, and it now belongs to the public domain in most countries.
Rules for its use
Please keep the watermark on each page, and do not send automated queries to our servers. These files are meant for \
personal, non-commercial purposes. You must find out for yourself whether your use is lawful where you live.
You can search the whole text at http://books.example.com/""",
    "french": """Recueil de sermons et de prières
Les documents de cette bibliothèque numérique reproduisent des œuvres du domaine public. Leur réutilisation non \
commerciale est libre et gratuite, pourvu que la source soit citée.
Tout usage commercial est payant et fait l'objet d'une licence. Certains documents restent protégés par le droit \
d'auteur et ne peuvent être copiés sans l'accord du titulaire.
L'utilisateur s'engage à respecter les présentes conditions d'utilisation.""",
    "short-german": """Muster, Johann
Postilla oder Auslegung der Evangelien
Leipzig 1640
Musterstadt, Staatsbibliothek -- 2 Hom. 114
urn:nbn:de:xyz:12-abc10144021-7""",
    "german": """Nutzungsbedingungen
Dieses Werk wurde von der Universitätsbibliothek digitalisiert und steht für Forschung und Lehre kostenlos zur \
Verfügung. Eine gewerbliche Verwertung bedarf der schriftlichen Genehmigung. Bei jeder Veröffentlichung ist die \
besitzende Einrichtung mit der Signatur zu nennen.""",
    "manuscript-portal": """St. Muster, Stiftsbibliothek, Cod. 212
Parchment, 184 pp., 24 x 17 cm, 13th century
Virtual Manuscript Library
https://www.codices.example.org/en/list/one/0212
DOI: 10.5555/codices-0212
Creative Commons BY-NC 4.0""",
    "consortium": """The history of the parish, by a native.
London, 1788.
https://hdl.example.net/2027/abc.39015
Public Domain
We believe that this work is free of copyright. Others may hold rights in parts of it, which the reader has to \
clear. The images and their text were made by a partner, who asks that they are not sold.""",
    "funding": "Digitized by the Example Archive\nin 2011 with funding from\nUniversity of Exampleton",
    "italian": """Condizioni d'uso
Questo volume è stato digitalizzato dalla biblioteca ed è di pubblico dominio. Le immagini possono essere scaricate \
per motivi di studio. Ogni uso commerciale richiede l'autorizzazione scritta della direzione.""",
    "spanish": """Aviso legal
Esta obra ha sido digitalizada por la biblioteca y es de dominio público. Se permite su descarga para el estudio y \
la investigación, siempre que se cite la procedencia. Queda prohibido el uso comercial sin autorización.""",
    "dutch": """Gebruiksvoorwaarden
Dit boek is door de bibliotheek gedigitaliseerd. Het auteursrecht is verlopen en het werk behoort tot het publiek \
domein. U mag de bestanden vrij gebruiken, mits u de bron vermeldt.""",
    "plain-terms": """Terms of use
The library provides this reproduction for private study and research only. It may not be published, sold or passed \
on without written permission. Please cite the holding institution and the shelfmark whenever you refer to it. The \
library accepts no liability for any loss that arises from its use. Questions may be sent to the reading room.""",
    "no-heading": """This document has been made available by the University Library. The images may be used for \
teaching and private study. Any other use requires the written consent of the Library, which gives no warranty for \
the text. All rights reserved. By using this file you accept these terms.""",
    "polish": """Biblioteka Cyfrowa
Ten utwór nie jest objety prawem autorskim i znajduje sie w domenie publicznej. Mozna go swobodnie kopiowac i \
rozpowszechniac. Digitalizacja zostala sfinansowana ze srodków ministerstwa.
www.biblioteka.example.org""",
}
SLIPS = {
    "english": "MS. Add. 3020\nSermons, in Latin.\nParchment, 142 leaves, 210 x 150 mm.\nEngland, 13th century.\n"
    "Bequeathed to the library in 1894.",
    "german": "Cod. theol. 2° 114\nPredigten, lateinisch\nPergament, 142 Bl., 21 x 15 cm\n13. Jahrhundert\n"
    "Einband 1931 erneuert",
    "french": "Ms. 764\nVies de saints.\nParchemin, 142 feuillets, XIIIe siècle.\nReliure en veau.\n"
    "Provient de l'abbaye.",
    "bookplate": "EX LIBRIS\nHenry Walter Example\nof Exampleton Hall\nPresented to the College Library 1923",
}
NOTES = {
    "purchase": "Bought of a dealer in Bath, May 1921,\nand given to my nephew on his birthday.\nWants the last leaf.",
    "name": "Aus dem Nachlass meines Onkels\nWeihnachten 1934",
}
UNKNOWN_TERMS = """Tervetuloa lukemaan vanhoja kirjoja
Kirjasto on kuvannut teoksen omista kokoelmistaan, jotta jokainen voisi lukea sen kotonaan. Kuvia saa katsella ja \
tulostaa omaa opiskelua varten, mutta niiden myyminen on kielletty ilman kirjaston antamaa kirjallista lupaa.
Jos lainaat teosta, mainitse aina kirjaston nimi ja teoksen tunnus. Kirjasto ei vastaa tekstin virheistä eikä \
vahingoista, joita sen lukemisesta voi seurata. Osa sivuista on kulunut, ja muutama lehti puuttuu kokonaan.
Otamme mielellämme vastaan palautetta ja korjauksia. Lukusali on avoinna arkisin aamusta iltaan, ja henkilökunta \
auttaa sinua löytämään muutkin saman tekijän teokset. Kiitämme kaikkia, jotka ovat tukeneet tätä työtä."""
PROSE = """The committee met again on the first Monday of the month, and the chairman read a letter from the county \
about the state of the bridge. It was agreed that the work could not wait for another winter. Several members spoke \
of the cost, which had doubled since the first estimate, and the treasurer was asked to look for savings elsewhere.
The new library is to open in the spring. Its reading room will seat forty, and the librarian hopes to have the \
catalogue ready by then. A gift of two hundred books was received with thanks. The meeting closed at nine, after \
a long discussion of the lighting in the lower street and of the drains behind the school."""


def text_page(text, font=SANS, size=(1240, 1750), height=28, paper=255, ink=0, top=160, columns=66):
    page = Image.new("RGB", size, (paper,) * 3)
    lines = [line for paragraph in text.split("\n") for line in textwrap.wrap(paragraph, columns)]
    face = ImageFont.truetype(FONTS / f"{font}.ttf", height)
    ImageDraw.Draw(page).text((90, top), "\n".join(lines), (ink,) * 3, face, spacing=0.6 * height)
    return page


def slip(text):
    return text_page(text, TYPED, (1100, 640), 34, paper=228, ink=45, top=90)


def flyleaf(text):
    return text_page(text, ITALIC, height=46, paper=222, ink=125, top=300)


def colour_target(words=("Color Control Patches", "Blue   Cyan   Green   Yellow   Red   Magenta   White   Black")):
    page = text_page("\n".join(words), size=(1400, 1000), height=34, paper=235, top=120, columns=99)
    pen, face = ImageDraw.Draw(page), ImageFont.truetype(FONTS / f"{SANS}.ttf", 28)
    colours = "#2e3192 #00aeef #00a651 #fff200 #ed1c24 #ec008c #ffffff #231f20".split()  # noqa: SIM905
    for k, colour in enumerate(colours):
        pen.rectangle((90 + 150 * k, 330, 230 + 150 * k, 470), colour)
        pen.rectangle((90 + 150 * k, 480, 230 + 150 * k, 620), (30 * k,) * 3)
    for k in range(200):
        pen.line((90 + 6 * k, 720, 90 + 6 * k, 760 if k % 10 == 0 else 738), "black")
    for k in range(20):
        pen.text((90 + 60 * k, 770), str(k), "black", face, "ma")
    return page


def with_banner(page, text="Source: digital library, https://www.example.org - public domain"):
    page = Image.fromarray(np.pad(np.asarray(page.convert("RGB")), ((0, 70), (0, 0), (0, 0)), constant_values=255))
    ImageDraw.Draw(page).text((40, page.height - 50), text, "black", ImageFont.truetype(FONTS / f"{SANS}.ttf", 24))
    return page
