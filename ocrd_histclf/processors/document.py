"""Where a workspace's files lie, whichever of its pages this job was given."""

from pathlib import Path

from ocrd import Workspace
from ocrd_models import OcrdFileType
from ocrd_utils import REGEX_FILE_ID

from ocrd_histclf.api import InputError
from ocrd_histclf.formats.mets.read import METS, PAGE_TYPE, MetsFile, open_mets, page_divs, physical_root


def located(file: OcrdFileType) -> MetsFile:
    """Older METS files give local paths as URLs, and those need no download."""
    return MetsFile(str(file.local_filename or file.url or ""), file.mimetype or "")


def page_files(workspace: Workspace, group: str) -> dict[str, Path]:
    """The group's local PAGE files by page id, in the order of the pages."""
    files = {file.pageId: located(file) for file in workspace.mets.find_files(fileGrp=group, mimetype=PAGE_TYPE)}
    # OCR-D lists pages as the METS file has them, whatever their ORDER, and its server does not tell that.
    ordered = (div.get("ID") for div in page_divs(physical_root(open_mets(Path(workspace.mets_target)))))
    pages = dict.fromkeys([*ordered, *workspace.mets.physical_pages])
    local = (page for page in pages if page in files and not files[page].is_remote)
    return {page: files[page].path(Path(workspace.directory)) for page in local}


def suits_cache(mets: Path) -> bool:
    """OCR-D's cache takes whatever is in a file group for a file, and forgets the first of two groups of one name."""
    groups = list(open_mets(mets).iter(METS + "fileGrp")) if mets.is_file() else []
    are_plain = all(member.tag == METS + "file" for group in groups for member in group)
    return are_plain and len({group.get("USE") for group in groups}) == len(groups)


def page_ids(workspace: Workspace, group: str) -> set[str]:
    return set(filter(None, (file.pageId for file in workspace.mets.find_files(fileGrp=group))))


def check_group(name: str) -> None:
    if not REGEX_FILE_ID.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a file group: begin with a letter or _, and go on with letters, digits, _, - or ."
        )
