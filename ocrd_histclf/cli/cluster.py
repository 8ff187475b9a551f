"""`histclf cluster`: groups an unlabelled collection."""

from pathlib import Path
from typing import Any

import click

from ocrd_histclf.batch.clusters import cluster_collection
from ocrd_histclf.cli import options


@click.command("cluster")
@click.argument("paths", metavar="DOCUMENTS...", nargs=-1, required=True, type=options.SOURCE)
@options.output
@click.option("--clusters", "-k", "count", type=click.IntRange(1), help="How many. [default: what fits best, up to 12]")
@click.option("--pages", is_flag=True, help="Group single pages, not documents.")
@click.option("--sample", default=3, show_default=True, type=click.IntRange(1), help="Pages seen of each document.")
@options.download
@options.overwrite
@options.stage_options
def command(output: Path, **rest: Any) -> None:
    """Sort an unlabelled collection into groups.

    One folder alone is taken as the collection. Documents are alike if their writing is. To group by the look of the
    page, add --method classical -P features layout,blocks.
    """
    clusters = cluster_collection(output=output, **rest)
    click.echo(f"Clusters: {clusters}. Open {output / 'index.html'}", err=True)
