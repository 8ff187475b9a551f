"""Any tool's PAGE or ALTO as ALTO and plain text, in reading order."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.alto.write import alto_xml
from ocrd_histclf.formats.documents import natural_key
from ocrd_histclf.formats.layout import read_layout
from ocrd_histclf.formats.mets.read import layout_files
from ocrd_histclf.formats.text import plain_text
from ocrd_histclf.formats.xml import local_name, parse
from ocrd_histclf.pipeline.edits import checksum, is_ours, refuse_foreign, spare
from ocrd_histclf.pipeline.names import result_names
from ocrd_histclf.pipeline.progress import Progress
from ocrd_histclf.runtime.failures import Failure, attempt
from ocrd_histclf.runtime.files import write_atomically

FORMS = ("alto", "text")


def export(sources: Iterable[Path], output: Path, forms: Sequence[str] = (), group: str | None = None) -> None:
    """Write `<stem>.xml` and `<stem>.txt` for each file. Failures are logged, and raised at the end."""
    progress, forms = Progress(), forms or FORMS
    files: dict[Path, Path] = {}
    for source in sources:
        if isinstance(found := attempt(_layouts, source, group), Failure):
            progress.fail(source, found)
        else:
            files |= {path.resolve(): path for path in found}
    if output.resolve() in {path.parent for path in files} and "alto" in forms:
        raise InputError(f"the results would overwrite the files in {output}: choose another output folder")
    names = result_names(list(files.values()), [path.stem for path in files.values()], progress)
    refuse_foreign(output / f"{name}.xml" for name in names if "alto" in forms)
    with progress.start(len(files)):
        for path, name in zip(files.values(), names, strict=True):
            if isinstance(result := attempt(_convert, path, output, name, forms, progress), Failure):
                progress.fail(path, result)
            progress.advance()
    progress.raise_failures()


def _layouts(source: Path, group: str | None) -> list[Path]:
    if source.is_dir() and not (source / "mets.xml").is_file():
        files = [path for path in source.glob("[!.]*.[xX][mM][lL]") if path.name.lower() != "mets.xml"]
        found = sorted(files, key=lambda path: natural_key(path.stem))
    elif source.is_dir() or local_name(parse(source)) == "mets":
        found = layout_files(source / "mets.xml" if source.is_dir() else source, group)
    else:
        found = [source]
    if not found:
        raise InputError(f"{source} has no PAGE or ALTO files" + (f" in the group {group}" if group else ""))
    return found


def _convert(path: Path, output: Path, name: str, forms: Sequence[str], progress: Progress) -> None:
    stored, alto, text = read_layout(path), output / f"{name}.xml", output / f"{name}.txt"
    if "text" in forms:
        content = plain_text(stored).encode()
        if not is_ours(alto):  # plain text bears no signature, so it may be someone's transcription
            spare(text, [checksum(content)], progress)
        write_atomically(text, content)
    if "alto" in forms:
        write_atomically(alto, alto_xml(stored))
