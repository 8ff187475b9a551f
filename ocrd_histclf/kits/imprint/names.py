"""The title, the author, the city and the publisher among the rows of a page."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ocrd_histclf.datasets.gazetteer import Mention, Place, mentions, misread
from ocrd_histclf.kits.imprint.rows import Row, folded, is_sure, running_text
from ocrd_histclf.kits.imprint.years import ARABIC, ROMAN

PRINTED = (
    r"(?:ge[dt]r[uvo]e?c?kt|impress(?:um|us|a|o|e|ae)|impreso|imprime+"
    r"|(?:[ij]m|re|e[mn])?pr[iy]n ?ted|published|stampat[oa]"
    r"|excus(?:um|a)|gh?eprent|tryc?kt|verlegt\w*|uit ?gegeven|acheve d.imprimer)"
)
PUBLISHERS = (
    r"(?:pr[iy]nted|published|\w\.|,) for|^for|^pour|published (?:and sold )?by|(?<!\w )verlag (?:von|der|des)"
    r"|und verlag (?:von|der)|verleg(?:ts|ung|t (?:bei|bey|von|durch))|uit ?gegeven (?:door|bij)|\bche[sz]|\bapud"
    r"|s[uv]m[pt]+ib(?:us|\.)|impensis|\b(?:ap)?presso|en casa de|(?<=[,.:/] )(?:be[iy]|bij|hos)|^(?:be[iy]|bij|hos)"
)
PRINTERS = (
    r"(?:imprimerie|imprenta|imp\.|officina|oficina|t[iy]pogra\w+|\w*drukkerij|stamperia)(?: (?:de|di|da|van))?"
    r"|typis|literis|excudebat|dr[uv]c?k von|(?:pr[iy]nted|sold) (?:by|at(?= the))|par|per|por|durch|be?y|bei|bij|door"
)
"""What comes before the name of a publisher, and of a printer."""
TRADE = re.compile(
    rf"\b{PRINTED}\b|verlag|b[uv]chh|b[uv]chdr|dr[uv]c?k|publish|printer|\bpress\b|booksell"
    r"|(?:\b(?:and|und|et|en)|&) ?(?:co|comp|sons?|sohne?|cie|fils|zoon)\b|company|\bbrothers"
    r"|librai|librer|livrar|edit(?:eur|or[ei]|ri[cz]|ora)|imprim|imprent|\bimp\b"
    r"|t[iy]pogra|typis|types|officin|oficin|ex[ck][uv]d|\bap[uv]d\b|s[uv]m[pt]+ib|impensis|bibliopol|\bche[zs]\b|presso"
    r"|stamp|uitgev|boekh|forlag|tryck|kustann|nakl|^\W*(?:be[iy]|bij|pour|hos)\b|office|fratelli|freres|gebr"
)
STREET = re.compile(
    r"street|\b(?:st|row|lane|square|road|avenue|place|strand|rue|calle|via|quai)\b|stra(?:at|sse|ße)|\d"
)
PREPOSITION = r"(?:a|at|in|zu|zuo|tzu|te|tot|t|en|em|i|v|w|u|na)"
LEAD = re.compile(rf"\W*(?:(?:\w )?{PREPOSITION}(?!\.)\W+)?(?:\d{{4}}\W+)?")
AFTER_VERB = re.compile(rf"\b{PRINTED}\W+(?:{PREPOSITION}\W+)?$|\b{PRINTED}\b.*\b{PREPOSITION} $")
CLOSED = re.compile(
    rf"\s*(?:$|[^\w\s'’-]|-\W|- ?\d|\d|m[ .]*[dc]|(?:and|und|et|en|e|u|be[iy]|b[iy]j?|che[zs]|ap[uv]d|typis|ex|p[aeo]r|"
    rf"in|im|anno|durch|for|voor|den|le|{PRINTED})\b)"
)
ENDED = re.compile(rf"\s*(?:$|[,.;:/=—–(]|- |\d|(?:be[iy]|che[zs]|ap[uv]d|typis|{PRINTED})\b)")
"""What follows the name of a city. That of a small town or a misread one must end more clearly."""
PLACED = re.compile(r" (?:by|for|in|at|par|pour|per|por|durch|door|von|im|anno)\b")
SEPARATED = re.compile(rf"(?:[,;:*—–-]|\w\w\.| \.|\b{PREPOSITION})\s*$")
"""What precedes a city inside a row. After an initial, the name is a person's."""
PROFESSION = re.compile(r",? (?:edit(?:eur|or[ei]?)|publisher|printer|libraire|imprimeur|verlag)s?\W*")
OFFICE = re.compile(r"prof|universit|colleg|pastor|pfarrer|predi|lehrer|docent|doctor|academ|societ|member|mitglied")

AUTHOR = re.compile(
    r"\W*(?:(?:written|compose\w*|verfas\w+|beschrieben|gestel\w+) )?"
    r"(?:(?P<sure>by|par|durch|door|por|a[uv][ct]+h?ore)|von|di|da|af|av|van)\b\W*"
)
OTHER_ROLE = re.compile(
    r"transl|tradu|edited|illustr|drawn|revis|herausg|ue?berse|bearb|vertaa|herzien|bewerkt|uitgave|publi|introd"
    r"|prefac|notes|annot"
)
HONORIFICS = re.compile(
    r"(?:(?:dr|mr|mrs|mme|m|sr|rev|prof|herrn?|sir|the|le|sieur|monsieur|don|ds|miss)\b\.? ?)+(?=\S)"
)
PARTICLE = r"(?:de|du|des|la|le|van|von|der|den|di|da|del|della|ten|ter|te|y|zu)"
FORENAME = re.compile(
    r"\w\.|(?:[ij]o[hs]|giov|giu|wil|guil|thom|hen[dr]|heinr|georg|[ck]arl|[ij]a[ck]|ro[bg]ert|ed[uwm]|fran[cksz]|frie?d"
    r"|fred|paul|louis|lud|lui|ant[oh]|alex|al[bf]|arth?ur|adol|ernest|emil|eugen|gustav|ni[ck]ol|ott[oa]|rud|theod"
    r"|eli[sz]|christ[io][anp]|andr)\w*|(?:[ij]eh?an|[ij]ua?n|wm|charles|james|richard|pe?ter|pierre|pi?e[dt]ro|paolo"
    r"|augus?t[eo]?|ernst|hans|her+man+|hugo|jules|julius|mar[iy][ae]?|martin|mich\w+l|samuel|victor|walter|ann[ae]"
    r"|david|daniel|manuel|miguel|max)\b"
)
"""An initial, or a common given name. Without a word such as `by`, nothing else tells a name from a title."""
AFTER_TITLE = re.compile(
    r"\W*(?:vol\b|volume|tom[eou]|in (?:two|three|four) |with |mit |avec |cum |met |con |containing|comprehending"
    r"|being |author of|a (?:new|second) ed"
    r"|(?:\S+ ){1,3}(?:edition|editio|auflage|ausgabe|druk|band|theil|teil|partie|part|deel)\b)"
)
SHORT_WORD = re.compile(
    r"(?:[aeoy]|[ivx]+|a[bdflmnstuv]|b[ey]|c[ei]|d[aeiouvr]|e[lmnrstx]|go|he|i[flmnst]|j[ae]|l[aeo]|m[aeyr]|n[ao]"
    r"|o[fmnprsuv]|pa|s[aeiotu]|t[eo]|u[mnpst]|v[mnt]|we|z[uv])\W?"
)
LONGEST_TITLE = 160


@dataclass(frozen=True)
class CityRow:
    index: int
    mention: Mention
    leads: bool
    """Whether the name begins its row or follows a word for printing, and so is no part of an address."""

    @property
    def place(self) -> Place:
        return self.mention.place


def names_trade(row: Row) -> bool:
    """Whether a row speaks of printing or bookselling, or names partners."""
    return bool(TRADE.search(row.plain) or re.search(r"[A-Z]\w+,? ?& ?[A-Z]", row.text))


def find_city(rows: Sequence[Row], first: int = 0) -> CityRow | None:
    """The first of the cities from row `first` on that stand most surely as imprints have them."""
    found = (
        (judged[0], CityRow(index, mention, judged[1]))
        for index in range(first, len(rows))
        for mention, text in cities_in(rows[index])
        if (judged := _judged(rows, index, mention, folded(text)))
    )
    return min(found, key=lambda entry: entry[0], default=(0, None))[1]


def _judged(rows: Sequence[Row], index: int, mention: Mention, plain: str) -> tuple[int, bool] | None:
    """How doubtful a name is as the place of printing, from 0 to 2, and whether it leads. None if it is none."""

    def supported(start: int, end: int) -> bool:
        return any(row.years or names_trade(row) for row in rows[max(start, 0) : end])

    before, after = plain[: mention.start], plain[mention.end :]
    previous, following = (rows[at].plain if 0 <= at < len(rows) else "" for at in (index - 1, index + 1))
    if AFTER_VERB.search(before) and (mention.usual or ENDED.match(after) or PLACED.match(after)):
        return 0 if mention.usual else 1, True
    is_ended = ENDED.match(after) or (CLOSED.match(after) and (mention.usual or mentions(after)))
    if not is_ended or PROFESSION.fullmatch(after):
        return None
    if LEAD.fullmatch(before):
        if re.match(r" ?:", after):
            return int(not mention.usual and _is_address(rows, index)), True
        if not mention.usual:
            has_mark = bool(rows[index].years or re.search("[a-z]", before))
            is_place = not _is_address(rows, index) and supported(index + (not has_mark), index + 3)
            return (0 if re.search("[a-z]{2}", before) else 2 - has_mark, True) if is_place else None
        if rows[index].years:
            return int(_is_address(rows, index)), True
        goes_on = re.match(r", ?[a-z]{2}", after) and not (TRADE.search(after) or mentions(after))
        continues = re.search(r"\b(?:of|at|in|zu|de|te|von)$", previous) or OFFICE.search(previous)
        # The source of a motto may stand right above the imprint.
        is_above = re.fullmatch(r"[a-z ]{4,16}[:,]", following) and any(cities_in(rows[index + 1]))
        is_close = supported(index - 1, index + 3) or STREET.search(following)
        if is_close or supported(index, index + 5) or index >= len(rows) - 2:
            return int(bool(goes_on or continues or is_above or not is_close)), True
    elif (mention.usual or (mention.place.well_known and re.match(r" ?(?:;|$)", after))) and SEPARATED.search(before):
        is_address = TRADE.search(before) or "&" in before or (STREET.search(before) and supported(index - 1, index))
        if (is_address or rows[index].years) and not OFFICE.search(before):
            return int(not is_address), False
    return None


def _is_address(rows: Sequence[Row], index: int) -> bool:
    """English imprints go on from the printer to streets and signs, many of which are named as towns are."""
    return any(re.search(r"\b(?:sold|printed (?:by|for))\b", row.plain) for row in rows[max(index - 4, 0) : index])


def cities_in(row: Row) -> Iterator[tuple[Mention, str]]:
    """The names in a row with the text that they stand in, from each of its readings."""
    for text in dict.fromkeys((row.text, *row.others)):
        exact = [found for found in mentions(text) if re.search(r"\b[^\Wa-z]", text[found.start : found.end])]
        near = [found for found in _near(text) if not any(_covers(other, found) for other in exact)]
        for found in sorted((*exact, *near), key=lambda found: found.start):
            if found.usual or ((text == row.text or found.place.well_known) and not _ends_in_initial(found, text)):
                yield found, text


def _ends_in_initial(found: Mention, text: str) -> bool:
    """A word and a person's initial may happen to spell a town, as `PAR L.` does Paarl."""
    return bool(re.search(r"\w\w\W+[A-Z]\.$", text[found.start : found.end + 1]))


def _covers(exact: Mention, near: Mention) -> bool:
    return exact.start < near.end and exact.end > near.start and (exact.usual or exact.end >= near.end)


def _near(text: str) -> Iterator[Mention]:
    """Names between marks of punctuation that have a preposition or a Latin ending attached, or one wrong letter."""
    for chunk in re.finditer(r"[A-Z�][\w� '’-]{3,}[\w�]", _without_links(text)):
        name = folded(chunk[0])
        bare = re.sub(rf"^{PREPOSITION}\W+", "", name)
        forms = (*(name.removeprefix(word) for word in ("a", "at", "in", "en", "t", "te", "zu")),)
        forms += (re.sub(r"(?:i?ae|ii?)$", "", bare), re.sub(r"e$", "ae", bare))
        whole = (found for form in forms for found in mentions(form) if found.end - found.start == len(form) > 3)
        place = next((found.place for found in whole if found.usual), None)
        if place := place or (misread(bare) if bare.count(" ") < 2 else None):
            yield Mention(place, chunk.start(), chunk.end(), usual=False)


def _without_links(text: str) -> str:
    """With stops in place of figures and of the words that may follow a city."""
    return re.sub(r"(?i)\d| (?:und|and|et|apud|chez|be[iy])\b", lambda link: "." * len(link[0]), text)


def find_publisher(rows: Sequence[Row], city: CityRow | None) -> str | None:
    """From the rows of a statement: the publisher, or else the printer. `city` counts within these rows."""
    for cues in (PUBLISHERS, PRINTERS):
        for index, row in enumerate(rows):
            if cue := re.search(rf"(?:{cues})(?!\w)" if cues is PUBLISHERS else rf"\b(?:{cues})(?!\w)", row.plain):
                rest = row.text[cue.end() :].lstrip(" :.,")
                used = rows[index : index + 1 + (not rest or rest.endswith("-"))]
                if name := _firm(running_text(used)[cue.end() :].lstrip(" :.,")):
                    return name if is_sure(used) else None
    if city is None:
        return None
    own = rows[city.index]
    beside = own.text[city.mention.end :] if city.leads else own.text[: city.mention.start]
    around = [(row, row.text) for row in (*rows[city.index + 1 :][:1], *rows[: city.index][-1:])]
    for row, text in (own, beside), *around:
        name = _firm(text.strip(" ,.:;—–-"))
        is_city = name and any(
            found.start <= 4 and found.usual and CLOSED.match(folded(name), found.end) for found in mentions(name)
        )
        if name and not is_city and (len(name.split()) > 1 or names_trade(row)):
            return name if is_sure([row]) else None
    return None


def _firm(text: str) -> str | None:
    """The name at the start of a text, up to an address, a trade or a year."""
    plain = folded(text)
    end = re.search(
        r"[;:/(—–]|\d|,? (?:at|in|near|and are|demeurant|im|aan|zu|anno|for|sold)\b"
        r"|[,.] (?:rue|calle|via|march|librai|imprim|publish|printer|edit|b[uv]ch|under|pre[sz]|premier|an\b)",
        plain,
    )
    cut = min((found.start() for found in (end, ARABIC.search(plain), ROMAN.search(plain)) if found), default=None)
    first, *others = text[:cut].split(",")
    # A firm of partners goes on after a comma only where an "and" closes the list.
    closing = next((k for k, part in enumerate(others, 1) if re.search(r"(?i)^ ?(?:and|&)\b|&| and ", part)), 0)
    parts = [first, *others[:closing]] if not any(STREET.search(folded(part)) for part in others[:closing]) else [first]
    name = re.sub(r"(?<=\w{3})\.$", "", ",".join(parts).strip(" ,-*"))
    is_name = re.match(r"(?:(?:the|l[ae]s?|de[nr]?) )?[^\Wa-z]", name) and re.search(r"[^\W\d]{3}", name)
    is_other = re.search(rf"street|\b(?:rue|calle)\b|pri[uv]ile|permis|^(?:and|with|{PRINTED})\b", folded(name))
    return name if is_name and len(name) <= 70 and not is_other else None


def find_author(rows: Sequence[Row]) -> tuple[str | None, range]:
    """The author's name, and the rows that hold it or the word before it."""
    for index, row in enumerate(rows):
        if index and (cue := AUTHOR.match(row.plain)):
            own = bool(row.text[cue.end() :])
            named = row if own else next(iter(rows[index + 1 :]), row)
            name = _person(row.text[cue.end() :] if own else named.text, needs_forename=not cue["sure"] and own)
            if name or cue["sure"]:
                is_author = is_sure([named]) and not (OTHER_ROLE.search(rows[index - 1].plain) and index > 1)
                return name if is_author else None, range(index, index + 2 - own)
    largest = max(rows, key=lambda row: row.size, default=None)
    for index, row in enumerate(rows):
        is_apart = not index or rows[index - 1].text.endswith(".") or len(rows[index - 1].text) <= 3 < index + 2
        is_apart = is_apart and not (index and re.fullmatch(r"(?:of|de|to|a|on)\W*", rows[index - 1].plain))
        if row is not largest and is_apart and (name := _person(row.text, needs_forename=True)):
            return name if is_sure([row]) else None, range(index, index + 1)
    return None, range(len(rows), len(rows))


def _person(text: str, needs_forename: bool) -> str | None:
    title = HONORIFICS.match(folded(text))
    name = re.sub(r"\.(?=\w)", ". ", text[title.end() if title else 0 :].split(",")[0]).strip(" .;:")
    words = [word.lower() if re.fullmatch(PARTICLE, word.lower()) else word for word in name.split()]
    proper = [word for word in words if not re.fullmatch(PARTICLE, word)]
    is_name = 2 - bool(title) <= len(proper) <= 4 and all(
        re.fullmatch(r"[^\Wa-z\d][^\W\d]*(?:[.'’-]\w*)?", w) for w in proper
    )
    if not is_name or len(proper[-1]) < 3 or re.search(r"\b(?:author|auteur|same|of|and|und|et)\b", folded(name)):
        return None
    if needs_forename and not FORENAME.match(folded(name)):
        return None
    return " ".join(word.title() if sum(map(str.isupper, word)) > 2 else word for word in words)


def find_title(rows: Sequence[Row], author: range) -> str | None:
    """The sentence around the largest type, among the rows above the statement."""
    words = [k for k, row in enumerate(rows) if k not in author and len(re.findall(r"[^\W\d]", row.text)) >= 3]
    if not words:
        return None
    largest = max(rows[k].size for k in words)
    start = end = next(k for k in words if rows[k].size >= 0.8 * largest)

    def ends(row: Row) -> bool:
        return bool(re.search(r"\w{2}[.;!?]\W*$", row.text))

    while start and start - 1 not in author and not ends(rows[start - 1]) and _is_words(rows[start - 1]):
        start -= 1
    while end + 1 < len(rows) and end + 1 not in author and not ends(rows[end]) and is_sure([rows[end + 1]]):
        if AFTER_TITLE.match(rows[end + 1].plain):
            break
        if len(running_text(rows[start : end + 2])) > LONGEST_TITLE:
            clauses = (k for k in range(words[0], end + 1) if k >= start and rows[k].text.endswith(tuple(",:/")))
            end = max(clauses, default=end)
            break
        end += 1
    chosen = rows[start : end + 1]
    title = running_text([replace(row, text=_unspaced(row.text)) for row in chosen]).strip(" .,;:/-¶")
    title = re.sub(r"(?i)[ ,]+(?:and|und|et|of|de|or|oder|ou|by|par)$", "", title)
    return title if not title[:1].islower() and is_sure([row for row in chosen if len(row.text) > 3]) else None


def _unspaced(text: str) -> str:
    """Joins the pieces in which letter-spaced capitals are read, as far as a piece is too short to be a word."""
    if not text.isupper():
        return text
    text = re.sub(r"(?<=\b[LD]['’]\w) (?=\w)", "", text)
    text = re.sub(r"\b([^\W\d]{2}) ([B-HK-UWZ])\b(?![.'’])", _joined_piece, text)
    words, joins_next = list[str](), False
    for word in text.split():
        is_initial = word.endswith(".") and not text.endswith(word)
        is_piece = re.fullmatch(r"[^\W\d]{1,2}\W?", word) and not (is_initial or SHORT_WORD.fullmatch(folded(word)))
        if words and words[-1][-1].isalpha() and (joins_next or is_piece):
            words[-1] += word
            joins_next = False
        else:
            words.append(word)
            joins_next = bool(is_piece)
    return " ".join(words)


def _joined_piece(pair: re.Match[str]) -> str:
    return pair[0] if SHORT_WORD.fullmatch(folded(pair[1])) else pair[1] + pair[2]


def _is_words(row: Row) -> bool:
    """Not a shelf mark or a scribble."""
    return row.confidence >= 0.7 and not re.search(r"\d", row.text)
