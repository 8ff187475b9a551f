"""`histclf train`: hands a user's data to the trainer of a method."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from ocrd_histclf.api import InputError, TrainingRun
from ocrd_histclf.api.method import settings_from
from ocrd_histclf.cli import options
from ocrd_histclf.formats.decisions import workspaces_in
from ocrd_histclf.formats.settings import read_settings
from ocrd_histclf.registry import Choice, Toolbox, load, registry
from ocrd_histclf.runtime.files import STATE
from ocrd_histclf.runtime.model import DESCRIPTION
from ocrd_histclf.runtime.outputs import OutputFolder


@dataclass(frozen=True)
class Recipe:
    """The keys of a recipe that are not settings of its method."""

    method: str | None = None
    steps: int | None = None
    minutes: float | None = None
    sources: tuple[dict[str, Any], ...] | None = None

    def __post_init__(self) -> None:
        if any(budget is not None and budget <= 0 for budget in (self.steps, self.minutes)):
            raise InputError("a recipe's steps and minutes must be above 0")


@click.command("train")
@click.argument("stage", metavar="STAGE", type=options.STAGE)
@options.data
@click.option("--output", "-o", required=True, type=options.OUTPUT, help="The folder for the model.")
@options.method
@click.option("--from", "start", metavar="MODEL", help="Go on from this model folder, or from `default`.")
@click.option("--dev", multiple=True, type=options.EXISTING, help="Held-out data. [default: a share of the documents]")
@click.option("--recipe", type=options.EXISTING, help="A YAML file of settings, with method, steps, minutes, sources.")
@options.parameters
@click.option("--steps", type=click.IntRange(1), help="Stop after so many batches.")
@click.option("--minutes", type=click.FloatRange(0, min_open=True), help="Fit the training into this time.")
@click.option("--seed", default=0, type=click.IntRange(0), show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace a finished model in the output folder.")
@options.device
@options.jobs
def command(
    stage: str,
    output: Path,
    method: str | None,
    start: str | None,
    recipe: Path | None,
    parameters: dict[str, str],
    steps: int | None,
    minutes: float | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Train a model on your own data.

    STAGE is one of those that `histclf plugins` lists. After an interruption, the same command resumes.
    """
    if (output / DESCRIPTION).exists() and not overwrite:
        raise InputError(f"{output} already holds a model: name another folder, or use --overwrite")
    if reviewed := [path for path in (*rest["data"], *rest["dev"]) if workspaces_in(path)]:
        from ocrd_histclf.pipeline.progress import Progress
        from ocrd_histclf.pipeline.workspace.collection import catch_up

        catch_up(reviewed, progress := Progress())
        progress.raise_failures()
    settings = read_settings(recipe) if recipe else {}
    common = settings_from(Recipe, {f.name: settings.pop(f.name) for f in fields(Recipe) if f.name in settings})
    if not (steps or minutes):
        steps, minutes = common.steps, common.minutes
    given = Path(start) if start and start != "default" else None
    chosen, model = registry().resolve(stage, Choice(method or common.method, given))
    if not chosen.trainer:
        learners = ", ".join(other.name for _, other in registry().methods(stage) if other.trainer) or "none"
        raise InputError(f"the {stage} method {chosen.name!r} does not learn; those that do: {learners}")
    if start and not model:
        raise InputError(f"the {stage} method {chosen.name!r} ships no model to go on from")
    run = TrainingRun(
        stage=Toolbox(),
        output=output / STATE / "training",
        start=model if start else None,
        steps=steps,
        minutes=minutes,
        parameters=settings | parameters,
        sources=common.sources or (),
        **rest,
    )
    trainer = load(chosen.trainer)
    run.output.mkdir(parents=True, exist_ok=True)
    try:
        trainer(run)
        _publish(run.output, OutputFolder(output, overwrite))
    finally:
        with suppress(OSError):  # they stay if they hold anything, such as a checkpoint
            run.output.rmdir()
            run.output.parent.rmdir()
    click.echo(f"Use the model with --model {output}", err=True)
    if run.failures:
        raise InputError("\n".join(["the model was trained without some pages:", *run.failures]))


def _publish(trained: Path, output: OutputFolder) -> None:
    """A model takes its place only once it is finished, so a run that fails leaves the one before it whole."""
    files = [path for path in trained.rglob("*") if path.is_file() and path.suffix not in (".checkpoint", ".partial")]
    files.sort(key=lambda path: path == trained / DESCRIPTION)
    contents = {str(path.relative_to(trained)): path.read_bytes() for path in files}
    if output.overwrite and DESCRIPTION in contents:
        (output.path / DESCRIPTION).unlink(missing_ok=True)
    try:
        output.add(contents)
    except InputError as error:
        raise InputError(f"{error}. The new model is kept in {trained}") from error
    shutil.rmtree(trained)
    trained.mkdir()
