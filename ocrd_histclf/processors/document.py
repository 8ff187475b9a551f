"""A whole file group, whichever of its pages this job was given."""

from pathlib import Path

from ocrd import Workspace

from ocrd_histclf.formats.mets.read import PAGE_TYPE


def page_files(workspace: Workspace, group: str) -> dict[str, Path]:
    """The group's local PAGE files by page id, in the order of the pages."""
    files = workspace.mets.find_files(fileGrp=group, mimetype=PAGE_TYPE)
    paths = {file.pageId: Path(workspace.directory, file.local_filename) for file in files if file.local_filename}
    return {page: paths[page] for page in workspace.mets.physical_pages if page in paths}


def page_ids(workspace: Workspace, group: str) -> set[str]:
    return set(filter(None, (file.pageId for file in workspace.mets.find_files(fileGrp=group))))
