"""One page in memory, from Python."""

from pathlib import Path

import numpy as np
from PIL import Image

from ocrd_histclf.domain import Page, PageSource, Scan
from ocrd_histclf.imaging.read import read_scan
from ocrd_histclf.pipeline import engine, stages
from ocrd_histclf.pipeline.plan import Plan, make_plan
from ocrd_histclf.registry import Toolbox


def analyse(
    image: Path | str | PageSource | bytes | Image.Image | np.ndarray | Scan,
    plan: Plan | None = None,
    tools: Toolbox | None = None,
) -> Page:
    """All that the plan finds on one page. Pass the same `tools` again to keep the models loaded."""
    plan, tools, scan = plan or make_plan(), tools or Toolbox(), read_scan(image)
    name = Path(image).stem if isinstance(image, str | Path) else getattr(image, "id", "page")
    try:
        return engine.finish(plan, tools, engine.analyse_scan(plan, tools, scan, stages.empty_page(name, scan)))
    finally:
        scan.clear_cache()
