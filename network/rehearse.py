"""Run a workflow on OCR-D's network, kill a worker in the middle of a job, and compare with a local run."""

import re
import shutil
import subprocess
import time
from contextlib import closing
from ipaddress import ip_address
from mimetypes import guess_type
from pathlib import Path

import click
import psutil
import requests
from ocrd.task_sequence import ProcessorTask
from services import HERE, Services

from ocrd_histclf.formats.documents import list_images
from ocrd_histclf.formats.mets.read import MetsFile, MetsPage, list_files, open_mets
from ocrd_histclf.formats.mets.write import mets_xml

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
TIMES = re.compile(rb"<(Created|LastChange)>[^<]*")


def make_workspace(images: Path, folder: Path) -> Path:
    (folder / "OCR-D-IMG").mkdir(parents=True)
    pages = []
    for number, image in enumerate(list_images(images), 1):
        name = f"OCR-D-IMG/{number:04d}{image.suffix}"
        shutil.copyfile(image, folder / name)
        pages.append(
            MetsPage(f"p{number:04d}", files={"OCR-D-IMG": MetsFile(name, guess_type(name)[0] or "image/png")})
        )
    (folder / "mets.xml").write_bytes(mets_xml(images.name, pages))
    return folder


def results(workspace: Path) -> dict[str, bytes]:
    """Every file that the METS lists, less the times in it."""
    files = list_files(open_mets(workspace / "mets.xml"))
    return {name: TIMES.sub(b"", file.path(workspace).read_bytes()) for name, _, file in files}


def submit(services: Services, workflow: Path, workspace: Path) -> str:
    query = {"mets_path": str(workspace / "mets.xml")}
    answer = requests.post(f"{services.url}/workflow/run", params=query, files={"workflow": workflow.read_bytes()})
    if not answer.ok:
        raise click.ClickException(f"the workflow was refused: {answer.text}")
    return answer.json()["job_id"]


def finished(services: Services, jobs: list[str]) -> bool:
    services.check()
    states = {requests.get(f"{services.url}/workflow/job-simple/{job}").json()["state"] for job in jobs}
    if "FAILED" in states:
        raise click.ClickException(f"a job failed; the logs are in {services.folder / 'logs'}")
    return states == {"SUCCESS"}


def half_done(workers: list[subprocess.Popen], group: str) -> tuple[subprocess.Popen, Path] | None:
    """A worker that has written some pages of a workspace, but not all. It works in that workspace's folder."""
    for worker in workers:
        folder = Path(psutil.Process(worker.pid).cwd())
        if 0 < len(list(folder.glob(f"{group}/*.xml"))) < len(list(folder.glob("OCR-D-IMG/*"))):
            return worker, folder
    return None


def wait_for_half_done(
    services: Services, jobs: list[str], workers: list[subprocess.Popen], group: str
) -> tuple[subprocess.Popen, Path]:
    while not finished(services, jobs):
        for _ in range(100):
            if found := half_done(workers, group):
                return found
            time.sleep(0.05)
    raise click.ClickException("the jobs ended before one could be interrupted: give longer documents")


def run_on_network(services: Services, workflow: Path, workspaces: list[Path], victim: ProcessorTask) -> None:
    services.start_servers()
    others = {task.executable for task in read_tasks(workflow)} - {victim.executable}
    workers = [services.start_worker(name) for name in (victim.executable, victim.executable, *sorted(others))]
    if exposed := [address for address in services.addresses() if not ip_address(address).is_loopback]:
        raise click.ClickException(f"a service listens on {exposed[0]}, not on loopback")
    jobs = [submit(services, workflow, workspace) for workspace in workspaces]
    group = victim.output_file_grps[0]
    worker, folder = wait_for_half_done(services, jobs, workers[:2], group)
    services.kill(worker)
    done, pages = (len(list(folder.glob(pattern))) for pattern in (f"{group}/*.xml", "OCR-D-IMG/*"))
    click.echo(f"killed one of two {victim.executable} workers after {done} of the {pages} pages of {folder.name}")
    services.wait("the workflows", lambda: finished(services, jobs), 2)


def run_locally(services: Services, workflow: Path, workspace: Path) -> None:
    steps = workflow.read_text().splitlines()
    with (services.folder / "logs" / "local.log").open("ab") as log:
        words = ["ocrd", "process", *filter(str.strip, steps)]
        subprocess.run(words, cwd=workspace, env=services.env, stdout=log, stderr=log, check=True)


def read_tasks(workflow: Path) -> list[ProcessorTask]:
    return [ProcessorTask.parse(line) for line in workflow.read_text().splitlines() if line.strip()]


@click.command(help=__doc__)
@click.argument("documents", nargs=-1, required=True, type=FOLDER)
@click.option("--output", "-o", required=True, type=click.Path(path_type=Path), help="A new folder, with a short path.")
@click.option("--workflow", default=HERE / "workflow.txt", type=click.Path(exists=True, path_type=Path))
@click.option("--kill", default="recognize", show_default=True, help="The step that gets two workers and loses one.")
def main(documents: tuple[Path, ...], output: Path, workflow: Path, kill: str) -> None:
    victim = next((task for task in read_tasks(workflow) if task.executable.endswith(kill)), None)
    if not victim or min(len(list_images(folder)) for folder in documents) < 2 or output.exists():
        raise click.UsageError(f"this needs a {kill} step, folders of several images each, and a new output folder")
    output = output.resolve()
    remote, local = (
        [make_workspace(folder, output / side / str(number)) for number, folder in enumerate(documents, 1)]
        for side in ("network", "local")
    )
    with closing(Services(output)) as services:
        run_on_network(services, workflow, remote, victim)
    for ours, theirs in zip(remote, local, strict=True):
        run_locally(services, workflow, theirs)
        found, expected = results(ours), results(theirs)
        if differing := sorted(name for name in found | expected if found.get(name) != expected.get(name)):
            raise click.ClickException(f"{ours} and {theirs} differ in {', '.join(differing)}")
        click.echo(f"workspace {ours.name}: all {len(found)} files equal those of the local run")


if __name__ == "__main__":
    main()
