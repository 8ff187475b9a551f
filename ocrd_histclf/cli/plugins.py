"""`histclf plugins`: the installed methods and exporters."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import click

from ocrd_histclf.api import Method
from ocrd_histclf.registry import HOOKS, load, registry

TYPES = {bool: "true|false", int: "integer", float: "number", str: "text", Path: "path"}
INDENT = " " * 6


@click.command("plugins")
@click.argument("stages", metavar="[STAGE]...", nargs=-1, type=click.Choice(HOOKS, case_sensitive=False))
def command(stages: tuple[str, ...]) -> None:
    """List the methods of each stage, and the exporters, with their settings. A star marks the default."""
    failed = bool(registry().broken)
    for stage in stages or HOOKS:
        click.echo(stage)
        for plugin, method in registry().methods(stage):
            star = "*" if (plugin, method) in registry().defaults(stage) else " "
            traits = f"plugin {plugin}, trainable" if method.trainer else f"plugin {plugin}"
            click.echo(f"  {star} {method.name:<12} {method.summary} ({traits})")
            try:
                for line in _details(method):
                    click.echo(INDENT + line)
            except Exception as error:
                click.echo(f"plugin {plugin}: the settings of {method.name} cannot be listed: {error}", err=True)
                failed = True
    if failed:
        raise SystemExit(1)


def _details(method: Method) -> Iterator[str]:
    if method.missing:
        yield f"not installed; {method.missing}"
    for verb, protocols in (("needs", method.needs), ("provides", method.provides)):
        if protocols:
            yield f"{verb} {', '.join(protocol.__name__ for protocol in protocols)}"
    if method.settings:
        kind = load(method.settings)
        hints, meanings = get_type_hints(kind), _meanings(kind)
        for item in fields(kind):
            default = item.default if item.default_factory is MISSING else item.default_factory()
            line = f"-P {item.name} {_type(hints[item.name])} ({_default(default)})"
            yield f"{line}: {meanings[item.name]}" if item.name in meanings else line


def _type(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return "|".join(map(str, get_args(hint)))
    if NoneType in get_args(hint):
        return "|".join(_type(member) for member in get_args(hint) if member is not NoneType)
    return TYPES.get(hint) or inspect.formatannotation(hint)


def _default(value: object) -> str:
    if value is MISSING:
        return "required"
    if value is None or value == "":
        return "optional"
    return f"default {str(value).lower() if isinstance(value, bool) else value}"


def _meanings(kind: type) -> dict[str, str]:
    """The docstring under each field. Python keeps these only in the source, which a package may lack."""
    found = {}
    for base in filter(is_dataclass, reversed(kind.__mro__)):
        with suppress(OSError):
            classes = (node for node in ast.walk(_source(base)) if isinstance(node, ast.ClassDef))
            for pair in (pair for node in classes if node.name == base.__name__ for pair in pairwise(node.body)):
                match pair:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(meaning))):
                        found[name] = " ".join(meaning.split())
    return found


@cache
def _source(kind: type) -> ast.Module:
    return ast.parse(inspect.getsource(sys.modules[kind.__module__]))
