"""Add a black and white image of the page, cropped and turned as its PAGE file says."""

from ocrd_histclf.formats.page.regions import put_image
from ocrd_histclf.imaging.read import density
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import engine
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.page_file import PageFile
from ocrd_histclf.processors.views import through_core


class Binarize(StageProcessor):
    stage = "binarize"

    def patch(self, file: PageFile) -> None:
        view = file.view()
        pixels, features = engine.binarize(self.plan, self.tools, view.scan), list(view.features)
        assert pixels is not None
        if not view.upright and float(file.tree.get("orientation", 0)):
            # Turning ink costs a fraction of turning the scan. Core wants at least one feature, so ours goes first.
            turned = through_core(file.workspace, file.tree, file.border, pixels, [*features, "binarized"])
            pixels, features = turned.scan.pixels, list(turned.features)
        content = encode(pixels > 127, ".png", dpi=density(file.image_path, exif=False))
        name = self.store(f"{file.output_id}.IMG-BIN", ".png", "image/png", content, file.id)
        put_image(file.tree, name, [*(feature for feature in features if feature != "binarized"), "binarized"])


cli = command(Binarize)
