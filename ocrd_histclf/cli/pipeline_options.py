"""The options by which `run` and `serve` choose stages and methods."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import EXPORT, STAGES
from ocrd_histclf.cli import options
from ocrd_histclf.cli.options import STAGE
from ocrd_histclf.pipeline.by_label import ByLabel
from ocrd_histclf.pipeline.plan import (
    DEFAULT_STAGES,
    amended,
    make_plan,
    read_labels,
    read_plan,
    stage_names,
    with_labels,
)
from ocrd_histclf.registry import Choice


def plan_options(command: Callable[..., None], exports: bool = False) -> Callable[..., None]:
    """The command receives `plan`, `device` and `jobs`; with `exports` also `settings`, those of `-P export`."""

    @click.option("--config", "-c", type=options.EXISTING, help="A YAML file of stages, methods and settings.")
    @click.option("--stages", metavar="LIST", help=f"Only these. [default: {', '.join(DEFAULT_STAGES)}]")
    @click.option("--skip", metavar="LIST", multiple=True, help="Stages to leave out.")
    @click.option(
        "--method", "methods", type=(STAGE, str), multiple=True, metavar="STAGE NAME", help="A stage's method."
    )
    @click.option(
        "--model", "models", type=(STAGE, options.PATH), multiple=True, metavar="STAGE MODEL", help="A stage's model."
    )
    @click.option(
        "--parameter",
        "-P",
        "parameters",
        type=(click.Choice((*STAGES, EXPORT), case_sensitive=False) if exports else STAGE, str, str),
        multiple=True,
        metavar="STAGE KEY VALUE",
        help="A setting of a stage's method." + " With `export` for STAGE, one of the formats." * exports,
    )
    @click.option("--stamp-examples", type=options.EXISTING, help="A folder of named stamps: NAME.png or NAME/*.png.")
    @options.by_label
    @options.device
    @options.jobs
    @wraps(command)
    def with_plan(
        config: Path | None,
        stages: str | None,
        skip: tuple[str, ...],
        methods: tuple[tuple[str, str], ...],
        models: tuple[tuple[str, Path], ...],
        parameters: tuple[tuple[str, str, str], ...],
        stamp_examples: Path | None,
        labels: dict[str, str],
        **rest: Any,
    ) -> None:
        if exports:
            rest["settings"] = {key: value for owner, key, value in parameters if owner == EXPORT}
            parameters = tuple(entry for entry in parameters if entry[0] != EXPORT)
        parameters += (("stamps", "examples", str(stamp_examples)),) if stamp_examples else ()
        arguments = read_plan(config) if config else {}
        if stages is not None:
            if isinstance(reading := arguments.get("recognize"), ByLabel) and "classify" not in stage_names(stages):
                arguments["recognize"] = replace(reading, classifier=arguments.get("classify"))
            arguments = {stage: arguments[stage] for stage in stage_names(stages) if stage in arguments}
            arguments["stages"] = stages
        named = {*dict(methods), *dict(models), *(stage for stage, _, _ in parameters)}
        if labels:
            named.add("recognize")
            arguments["recognize"] = with_labels(arguments.get("recognize", Choice()), read_labels(labels, Path()))
        for stage in named:
            own = {key: value for owner, key, value in parameters if owner == stage}
            choice = arguments.get(stage, Choice())
            arguments[stage] = amended(choice, dict(methods).get(stage), dict(models).get(stage), own)
        arguments["skip"] = [*skip, *(stage for stage in arguments.get("skip", ()) if stage not in named)]
        command(plan=make_plan(**arguments), **rest)

    return with_plan
