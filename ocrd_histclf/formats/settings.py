"""YAML files of settings: recipes, architectures and pipelines."""

from pathlib import Path
from typing import Any

from ocrd_histclf.api import InputError


def read_settings(path: Path) -> dict[str, Any]:
    """The file's mapping, with its top-level keys in lower case and with _ for -."""
    import yaml  # most commands read no such file

    try:
        content = yaml.safe_load(path.read_bytes().expandtabs(4).replace("\N{NO-BREAK SPACE}".encode(), b" ")) or {}
    except yaml.YAMLError as error:
        cause = str(error).replace('in "<byte string>",', "in")
        raise InputError(f"{path} is not valid YAML: {cause}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of the form `name: value`")
    return {str(key).strip().lower().replace("-", "_"): value for key, value in content.items()}
