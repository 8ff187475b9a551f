"""Which files in a folder are the pages of its volume. Libraries deliver each page in several sizes and formats."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.imaging.read import JP2, PNG, SUFFIXES, TIFF, image_info, page_frames

log = logging.getLogger(__name__)

THUMBNAIL, DERIVATIVE, UNKNOWN, MASTER = range(4)
RANKS = {
    word: rank
    for rank, words in {
        MASTER: "master masters original originals originale orig preservation archival",
        DERIVATIVE: "derivative derivatives deriv derivate derived access presentation service mezzanine web default "
        "max min small medium large lowres lores reduced",
        THUMBNAIL: "thumb thumbs thumbnail thumbnails tn preview previews vorschau",
    }.items()
    for word in words.split()
}
"""Words that tell how good a copy is, in the name of a folder or a file."""
FORMAT_WORDS = {suffix[1:] + plural for suffix in (*SUFFIXES, ".pdf") for plural in ("", "s")}
IMAGE_WORDS = {"image", "images", "img", "imgs", "bilder", "hires", "highres", "dpi", *FORMAT_WORDS, *RANKS}
FILLERS = {"scan", "scans", "page", "pages", "data", "files", "objects", "media", "content", "copy", "copies", "full"}
"""They name no volume inside a document, but people do call a whole document so."""
COVER = re.compile(
    r"(front|back)?[ _-]?(cover|umschlag|couverture|folder|logo|icon|teaser|thumb(nail)?|preview)\D*", re.I
)
UNSUPPORTED = frozenset((".heic", ".heif", ".jxl", ".djvu", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".pcx", ".jb2"))
"""Images that we cannot read. They are listed, so that they fail by name and are not left out unnoticed."""
MAX_DEPTH = 4


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10, in either case."""
    pieces = re.split(r"(\d+)", unicodedata.normalize("NFC", name).casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def volume_name(folder: Path) -> str:
    """The folder's name or, for one such as `vol/images/master`, that of the volume that holds it."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100  # `resolve` would give the name of a link's target
    words = _words(folder.name)
    if not set(words) & IMAGE_WORDS or _own_words(folder.name):
        return folder.name
    named = next((parent for parent in folder.parents if _own_words(parent.name) or not parent.name), folder)
    return folder.name if named in (Path.home(), named.parent) else named.name


def is_cover(file: Path) -> bool:
    """Whether the name is that of a picture which stands for the volume in a catalogue."""
    return bool(COVER.fullmatch(file.stem) or COVER.fullmatch(re.split(r"[ _.-]", file.stem)[-1]))


def page_files(folder: Path) -> list[Path]:
    """The best copy of each page, in order."""
    images: dict[tuple[str | int, ...], list[list[Path]]] = defaultdict(list)  # by volume, then by folder
    pdfs: list[Path] = []
    name = set(_words(volume_name(folder)))
    for place, files in _walk(folder, MAX_DEPTH):
        parts = place.relative_to(folder).parts
        volume = tuple(word for part in parts for word in _own_words(part))
        if found := [file for file in files if _is_page(file)]:
            images[volume].append(found)
        if not volume and not pdfs:
            pdfs = [file for file in files if file.suffix.lower() == ".pdf"]
    is_one = all(set(volume) <= name for volume in images)  # as in `vol/vol_jp2`
    own = [files for volume in list(images) if is_one or not volume for files in images.pop(volume)]
    covers = [file for files in own for file in files if file.parent == folder and is_cover(file)]
    pages = _merged(folder, [kept for files in own if (kept := [file for file in files if file not in covers])])
    if pdfs and _are_previews(folder, pages, pdfs):
        pages = pdfs
    known = {_loose_key(file) for file in pages}
    others = [files for folders in images.values() for files in folders]
    if pages is not pdfs and sum(_loose_key(file) not in known for files in others for file in files) > len(pages):
        if len(images) > 1:
            raise _several_volumes(folder, others)
        pages, others = _merged(folder, [*([pages] if pages else []), *others]), []
    if pages is not pdfs and all(file.parent == folder for file in pages):
        pages, covers = _merged(folder, [[*pages, *covers]] if pages or covers else []), []
    unused = {*covers, *(files[0].parent for files in others), *(() if pages is pdfs else pdfs)}
    if pages and unused:
        listed = ", ".join(sorted(str(path.relative_to(folder)) for path in unused))
        log.warning("%s: these are no pages of it, and need to be named on their own: %s", folder, listed)
    return pages


def _walk(folder: Path, depth: int) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder with its files, but for hidden ones and those that we wrote."""
    with os.scandir(folder) as found:
        entries = [entry for entry in found if not entry.name.startswith((".", "__MACOSX", "@eaDir"))]
    yield folder, sorted((Path(entry) for entry in entries if not entry.is_dir()), key=_order)
    for inner in sorted((Path(entry) for entry in entries if entry.is_dir()), key=_order):
        is_loop = inner.is_symlink() and folder.resolve().is_relative_to(inner.resolve())
        if depth and not is_loop and os.access(inner, os.R_OK | os.X_OK) and not (inner / ".histclf").exists():
            yield from _walk(inner, depth - 1)


def _order(file: Path) -> tuple[tuple[list[str | int], str], str]:
    return natural_key(file.stem), file.name


def _is_page(file: Path) -> bool:
    """By the suffix or, where there is none, by the content."""
    if file.suffix and not file.suffix[1:].isdigit():
        return file.suffix.lower() in SUFFIXES or file.suffix.lower() in UNSUPPORTED
    with suppress(InputError):
        return file.is_file() and bool(page_frames(file))
    return False


def _words(name: str) -> list[str | int]:
    text = re.sub(r"^ocr-d-|\d+ ?(?=dpi)", " ", unicodedata.normalize("NFC", name).casefold())
    text = re.sub(r"\bjpe?g ?2000\b", "jp2", text.replace("_", " "))
    words = re.findall(r"\bj(?:p2s?|2[kc])\b|\d+|[^\W\d]+", text)
    return [int(word) if word.isdecimal() else word for word in words]


def _own_words(name: str) -> list[str | int]:
    """What is left of a name without the words that any volume's folders have."""
    words = _words(name)
    return [word for word in words if word not in IMAGE_WORDS and word not in FILLERS] if words else [name]


def _loose_key(file: Path) -> Hashable:
    """The same for `master/0001.tif` and `jpg/page_001_web.jpg`."""
    return tuple(_own_words(file.stem)) or file.stem


def _last_number(file: Path) -> Hashable:
    return next((word for word in reversed(_words(file.stem)) if isinstance(word, int)), file.stem)


def _rank(folder: Path, place: Path) -> int:
    """The lowest that a word of the path below `folder` gives."""
    words = (word for part in place.relative_to(folder).parts for word in _words(part))
    return min((RANKS[word] for word in words if word in RANKS), default=UNKNOWN)


def _copies(files: list[Path]) -> list[list[Path]]:
    """The files of one folder by page: `1.tif` with `1.jpg`, `1.tif.jpg` and `1_thumb.jpg`."""
    pages = defaultdict(list)
    for file in files:
        stem = file.stem if file.suffix[1:2].isalpha() else file.name
        pieces = re.split(r"([ _.-])", stem)
        kept = [piece for piece in pieces if piece.lower() not in RANKS and piece.lower() not in FORMAT_WORDS]
        pages["".join(kept).strip(" _.-") if kept != pieces and re.search(r"\d", stem) else stem].append(file)
    return list(pages.values())


def _merged(folder: Path, folders: list[list[Path]]) -> list[Path]:
    """The pages of folders that hold copies of one volume. What the fullest lacks is taken from the others."""
    usable = [files for files in folders if _rank(folder, files[0].parent) > THUMBNAIL] or folders
    usable.sort(key=lambda files: (-len(files), -_rank(folder, files[0].parent)))
    pages: list[list[Path]] = []
    for copies in map(_copies, usable):
        pages += _unmatched(pages, copies)
    return [_best(folder, copies) for copies in sorted(pages, key=lambda copies: _order(copies[0]))]


def _unmatched(pages: list[list[Path]], copies: list[list[Path]]) -> list[list[Path]]:
    """Add each of `copies` to its page, by name, by number or by position. The others are returned."""
    for key in (_loose_key, lambda file: file.stem, _last_number):
        by_key, keys = {key(page[0]): page for page in pages}, [key(files[0]) for files in copies]
        is_unique = len(by_key) == len(pages) and len(set(keys)) == len(keys)
        matches = sum(key in by_key for key in keys)
        if is_unique and matches > (len(pages) // 2 if key is _last_number else 0):
            for found, files in zip(keys, copies, strict=True):
                by_key.get(found, []).extend(files)
            return [files for found, files in zip(keys, copies, strict=True) if found not in by_key]
    if len(pages) != len(copies) or pages[0][0].suffix == copies[0][0].suffix:
        return copies
    for page, files in zip(pages, copies, strict=True):
        page.extend(files)
    return []


def _best(folder: Path, copies: list[Path]) -> Path:
    """The one with the most frames, then a master, then the largest, then a lossless one."""

    def quality(file: Path) -> tuple[float, ...]:
        rank = _rank(folder, file.with_suffix(""))
        try:
            info = image_info(file)
        except InputError:  # a damaged page fails by name, unless there is a copy of full size
            return (1, DERIVATIVE - 0.5)
        pixels = info.width * info.height / (5 if info.is_bitonal else 1)
        return len(page_frames(file)), rank, pixels, info.media_type == TIFF, info.media_type in (PNG, JP2)

    return max(copies, key=quality) if len(copies) > 1 else copies[0]


def _are_previews(folder: Path, images: list[Path], pdfs: list[Path]) -> bool:
    """Whether the images beside PDFs only show what is in them."""
    if all(_rank(folder, file.with_suffix("")) == THUMBNAIL for file in images):
        return True
    stems = {pdf.stem for pdf in pdfs}
    if all(file.stem in stems or (file.parent != folder and len(images) == 1) for file in images):
        with suppress(InputError):
            return sum(len(page_frames(pdf)) for pdf in pdfs) > sum(len(page_frames(file)) for file in images)
    return False


def _several_volumes(folder: Path, folders: list[list[Path]]) -> InputError:
    parent = Path(os.path.commonpath([files[0].parent for files in folders]))
    names = sorted({Path(*files[0].parent.relative_to(parent).parts[:1]).name for files in folders}, key=natural_key)
    listed = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
    return InputError(f"{folder} holds several volumes ({listed}); for the folders in it, write {parent / '*'}")
