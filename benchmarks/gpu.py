"""Pages a second with a GPU, against the same cores alone. The aim is a speed-up of 3 with 16 cores.

    python benchmarks/gpu.py DATA [--device cuda] [--jobs 16] [--pages 1000] [--command run]

DATA holds page images, in folders of any depth. Times are by the wall clock, so the machine must be quiet.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
from common import EXISTING, report
from timing import time_command

from ocrd_histclf.runtime.parallel import cores

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".jp2")


def seconds(command: str, images: list[Path], device: str, jobs: int) -> float:
    with TemporaryDirectory() as folder:
        book = Path(folder, "book")
        book.mkdir()
        for number, image in enumerate(images):
            (book / f"{number}{image.suffix}").symlink_to(image.resolve())
        output = () if command == "classify" else ("-o", Path(folder, "out"))
        return time_command("histclf", command, book, *output, "--device", device, "--jobs", jobs).wall


@click.command()
@click.argument("data", type=EXISTING)
@click.option("--device", default="cuda")
@click.option("--jobs", default=cores())
@click.option("--pages", default=1000)
@click.option("--command", "commands", multiple=True, default=("run", "recognize", "classify"))
def main(data: Path, device: str, jobs: int, pages: int, commands: tuple[str, ...]) -> None:
    """One row for each command. Start-up is included, and is also timed alone, with one page for each job."""
    found = sorted(path for path in data.rglob("*") if path.suffix.lower() in SUFFIXES)
    images = [found[number * len(found) // pages] for number in range(pages)]
    for command in commands:
        start = {name: round(seconds(command, images[:jobs], name, jobs), 1) for name in ("cpu", device)}
        whole = {name: seconds(command, images, name, jobs) for name in ("cpu", device)}
        rates = {name: round(pages / time, 2) for name, time in whole.items()}
        speed_up = round(whole["cpu"] / whole[device], 2)
        report(command=command, jobs=jobs, pages=pages, start_up=start, pages_a_second=rates, speed_up=speed_up)


if __name__ == "__main__":
    main()
