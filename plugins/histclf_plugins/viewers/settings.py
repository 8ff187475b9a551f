"""Where a folder is served, and the file that names its owner, its licence and its links."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.mets.read import METS
from ocrd_histclf.formats.settings import read_settings
from ocrd_histclf.formats.xml import Element, local_name, tidy

log = logging.getLogger(__name__)
DV = "{http://dfg-viewer.de/}"
PREVIEW_URL = "http://127.0.0.1:8000/"
"""Where `python -m http.server` serves a folder."""
WEB_URL = re.compile(r"https?://[^\s/?#]+\S*", re.IGNORECASE)
RIGHTS = (
    *("owner", "ownerLogo", "ownerSiteURL", "ownerContact", "aggregator", "aggregatorLogo", "aggregatorSiteURL"),
    *("sponsor", "sponsorLogo", "sponsorSiteURL", "license"),
)
LINKS = ("reference", "presentation", "sru", "iiif")
"""These and `RIGHTS` are the DFG Viewer's elements, and the keys of the file."""
NAMES = ("owner", "aggregator", "sponsor")
LICENCES = {
    "pdm": "http://creativecommons.org/publicdomain/mark/1.0/",
    "cc0": "http://creativecommons.org/publicdomain/zero/1.0/",
    **{
        f"cc-{terms}": f"http://creativecommons.org/licenses/{terms}/4.0/"
        for terms in ("by", "by-sa", "by-nd", "by-nc", "by-nc-sa", "by-nc-nd")
    },
    "reserved": "All rights reserved",
}
KEYS = {key.lower(): key for key in (*RIGHTS, *LINKS)} | {"licence": "license"}
KEYS |= {f"{name}{word}": f"{name}SiteURL" for name in NAMES for word in ("url", "site")}


@dataclass(frozen=True)
class Settings:
    base_url: str = ""
    """Where the output folder will be served. Without it, the links suit `python -m http.server`."""
    rights: Path | None = None
    """A YAML file with owner, owner_logo, owner_site_url, owner_contact, license, reference and others."""


@dataclass(frozen=True)
class DfgSettings(Settings):
    pdf: bool = True
    """Offer the whole document as a searchable PDF."""


class Site:
    """The checked settings."""

    def __init__(self, settings: Settings) -> None:
        given = settings.base_url.strip().replace(" ", "%20")
        if given and (not WEB_URL.fullmatch(given) or re.search("[?#]", given)):
            raise InputError(f"the base URL {given} must look like https://example.org/books, without ? or #")
        self._base = given and quoted(given).rstrip("/") + "/"
        self._rights = _read_rights(settings.rights) if settings.rights else {}
        self._warned: set[str] = set()

    def url(self, location: str) -> str:
        """Of a document's folder."""
        if not self._base:
            self.warn(f"no --base-url is given, so the links lead to {PREVIEW_URL} and work only on this computer")
        return (self._base or PREVIEW_URL) + location

    def rights(self, mets: Element | None, name: str) -> dict[str, str]:
        """By the DFG Viewer's names: what the file says, and else what the document's METS says."""
        sections = [] if mets is None else mets.iterfind(f"{METS}amdSec//{METS}xmlData/{DV}*")
        old = {local_name(item): tidy(item.text) for section in sections for item in reversed(section)}
        return {key: value for key, value in (old | self.given_rights(name)).items() if value}

    def given_rights(self, name: str) -> dict[str, str]:
        """What the file says, with the document's name for `{name}`."""
        return {
            key: value.replace("{name}", name) if key in NAMES else quoted(value.replace("{name}", quote(name, "")))
            for key, value in self._rights.items()
        }

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)


def quoted(url: str) -> str:
    """With the characters escaped that the viewers' validators refuse in a URL. Existing escapes stay."""
    scheme, host, rest = re.split(r"((?<=://)[^/?#]*)", url, maxsplit=1) if "://" in url else ("", "", url)
    try:
        host = host.encode("idna").decode()
    except UnicodeError as error:
        raise InputError(f"{url} has no valid host name") from error
    return scheme.lower() + host + quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", rest), "/%:?#@&=+,", errors="replace")


def _read_rights(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise InputError(f"the rights file {path} does not exist")
    entries, rights = read_settings(path), {}
    for section in ("rights", "links"):
        entries |= entries.pop(section) if isinstance(entries.get(section), dict) else {}
    for written, value in entries.items():
        if not (key := KEYS.get(re.sub(r"^dv:|[\s_-]", "", str(written).lower()))):
            known = (re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower() for key in (*RIGHTS, *LINKS))
            raise InputError(f"{path}: unknown key {written!r}; the keys are: {', '.join(known)}")
        if isinstance(value, dict | list):
            raise InputError(f"{path}: {written} must be one line of text")
        if text := tidy(str(value or "")):
            rights[key] = _checked(key, text, f"{path}: {written}")
    return rights


def _checked(key: str, value: str, where: str) -> str:
    if key == "license" and (code := re.sub(r"[\s_]+", "-", value.lower()).removesuffix("-4.0")) in LICENCES:
        return code
    if key == "ownerContact" and (address := re.fullmatch(r"(?:mailto:)?([^\s@:/]+@[^\s@]+\.\w+)", value)):
        return f"mailto:{address[1]}"
    if key in NAMES or WEB_URL.match(value):
        return value
    others = {"license": f" or one of {', '.join(LICENCES)}", "ownerContact": " or an e-mail address"}
    raise InputError(f"{where} must be a URL that starts with https:// or http://{others.get(key, '')}, not {value!r}")
