"""The images of a PDF page as they are stored. PDFium tells neither of their masks nor of damage in them."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pikepdf
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from ocrd_histclf.imaging import decoders, jpeg


def drawn_images(content: Any, resources: Any, seen: set[tuple[int, int]]) -> Iterator[pikepdf.Object]:
    """The images that a page or a form draws. Its resources may list those of the whole file."""
    resources = content.get("/Resources", resources)
    for instruction in pikepdf.parse_content_stream(content, "Do"):
        item = resources.get("/XObject", {}).get(str(instruction.operands[0])) if instruction.operands else None
        if isinstance(item, pikepdf.Stream) and item.objgen not in seen:
            seen.add(item.objgen)
            if item.get("/Subtype") == "/Form":
                yield from drawn_images(item, resources, seen)
            elif item.get("/Subtype") == "/Image":
                yield item


def layers(image: pikepdf.Object) -> list[pikepdf.Object]:
    """The image and its masks."""
    return [image, *(mask for key in ("/SMask", "/Mask") if isinstance(mask := image.get(key), pikepdf.Stream))]


def size(image: pikepdf.Object) -> tuple[int, int]:
    return int(image.get("/Width", 0)), int(image.get("/Height", 0))  # type: ignore[arg-type]


def is_opaque(image: pikepdf.Object) -> bool:
    return not image.get("/ImageMask", False) and not any(key in image for key in ("/SMask", "/Mask", "/SMaskInData"))


def check(image: pikepdf.Object) -> None:
    """Raise the decoder's error if the image is damaged."""
    *outer, coding = _listed(image.get("/Filter")) or [None]
    settings = _listed(image.get("/DecodeParms")) or [None]
    if coding is None:
        return
    data = image.read_raw_bytes()
    if outer:
        with pikepdf.new() as scratch:
            stream = scratch.make_stream(data, Filter=[pikepdf.Name(str(name)) for name in outer])
            data = stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
    match str(coding):
        case "/DCTDecode":
            jpeg.decode(data, "GRAY", smallest=True)
        case "/JPXDecode":
            _check_jpeg2000(data)
        case "/CCITTFaxDecode":
            _check_fax(data, size(image)[1], settings[-1] or {})
        case "/FlateDecode":
            _check_flate(data, image)
        case "/LZWDecode":
            image.read_bytes()


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, pikepdf.Array) else [] if value is None else [value]


def _check_flate(data: bytes, image: Any) -> None:
    """A missing checksum is harmless if all the pixels are there."""
    decoder, length = zlib.decompressobj(), 0
    width, height = size(image)
    while not decoder.eof and length <= 16 * width * height and (part := decoder.decompress(data, 1 << 20)):
        data, length = decoder.unconsumed_tail, length + len(part)
    channels = {"/DeviceRGB": 3, "/DeviceCMYK": 4}.get(str(_listed(image.get("/ColorSpace", ""))[0]), 1)
    if 8 * length < width * (height - 1) * channels * int(image.get("/BitsPerComponent", 1)):
        raise ValueError("an image ends early")


def _check_fax(data: bytes, height: int, settings: Any) -> None:
    """Only the codings that TIFF has too can be checked."""
    kind, is_aligned = int(settings.get("/K", 0)), bool(settings.get("/EncodedByteAlign", False))
    width = int(settings.get("/Columns", 1728))
    if kind < 0 and not is_aligned:
        decoders.fax(data, width, height)
    elif kind >= 0 and int.from_bytes(data[:2]) < 32:  # rows start with an end-of-line code
        decoders.fax(data, width, height, 3, int(kind > 0))
    elif kind == 0 and is_aligned:
        decoders.fax(data, width, height, 2)


def _check_jpeg2000(data: bytes) -> None:
    """Decode it at the smallest size that it holds, unless each of its blocks can be checked."""
    image, (levels, has_checks) = Jpeg2KImageFile(io.BytesIO(data)), decoders.jpeg2000_style(data)
    image.reduce = min(levels, 4)  # type: ignore[method-assign, assignment]
    if not has_checks:
        with suppress(OSError):  # Pillow also fails at some odd sizes when it reduces
            image.load()
            return
    decoders.jpeg2000(data, 16, cmyk=False)
