"""Time the classifier beside ocrd_typegroups_classifier and ocrd_froc, on one core and in one run.

    python benchmarks/classify.py DATA PEER_PYTHON [--pages 6] [--volume 400]

DATA holds images with PAGE or ALTO files; ocrd_froc is given their lines. PEER_PYTHON is the interpreter of an
environment with both peers and setuptools below 81. Loading models is left out of the time a page for all three.
"""

import json
import subprocess
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from common import EXISTING, sample
from timing import Cost, time_command

from ocrd_histclf.datasets.ground_truth import find_truth
from ocrd_histclf.domain.geometry import bounds
from ocrd_histclf.formats.layout import read_layout


def volume(folder: Path, images: list[Path], pages: int) -> Path:
    folder.mkdir()
    for number, image in enumerate(islice(cycle(images), pages)):
        (folder / f"{number}{image.suffix}").symlink_to(image.resolve())
    return folder


def ours(*arguments: object) -> Cost:
    return time_command("histclf", "classify", *arguments, stderr=subprocess.DEVNULL)


@click.command(help=__doc__)
@click.argument("data", type=EXISTING)
@click.argument("peer_python", type=EXISTING)
@click.option("--pages", "compared", default=6, help="Pages for the comparison with the peers.")
@click.option("--volume", "length", default=400, help="Pages of the long volume.")
def main(data: Path, peer_python: Path, compared: int, length: int) -> None:
    prints = [item for item in find_truth(data) if item.truth and item.row.get("medium", "printed") == "printed"]
    chosen = sample(prints, compared)
    images = [item.image for item in chosen]
    pages = {str(item.image): [bounds(line.outline) for line in read_layout(item.truth).lines] for item in chosen}
    script = Path(__file__).with_name("classify_peers.py")
    peers = json.loads(subprocess.check_output([peer_python, script], input=json.dumps(pages).encode()))
    with TemporaryDirectory() as name:
        once, thrice = (ours(volume(Path(name, f"x{k}"), images, k * len(images)), "-j", 1) for k in (1, 3))
        each = (thrice.cpu - once.cpu) / (2 * len(images))
        print(f"histclf: {each:.3f} CPU-seconds a page")
        for peer, seconds in peers.items():
            print(f"{peer}: {seconds:.2f} CPU-seconds a page, {seconds / each:.0f} times as long")
        cold = min((ours(images[0]) for _ in range(3)), key=lambda cost: cost.wall)
        print(f"one page from a cold start: {cold.wall:.2f} s, {cold.cpu:.2f} CPU-seconds")
        every = [item.image for item in prints]
        short, long = volume(Path(name, "short"), every, 10), volume(Path(name, "long"), every, length)
        print(f"{length} pages with --sample 24: {ours(long, '--sample', 24).wall:.1f} s")
        for folder, count in ((short, 10), (long, length)):
            cost = ours(folder)
            print(f"{count} pages: {cost.cpu / count:.3f} CPU-seconds a page, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
