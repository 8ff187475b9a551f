"""Add a black and white image of the page, cropped and turned as its PAGE file says."""

from ocrd_histclf.formats.page.regions import put_image
from ocrd_histclf.imaging.read import density
from ocrd_histclf.imaging.write import encode
from ocrd_histclf.pipeline import stages
from ocrd_histclf.processors.base import StageProcessor, command
from ocrd_histclf.processors.sheet import Sheet
from ocrd_histclf.processors.views import through_core


class Binarize(StageProcessor):
    stage = "binarize"

    def patch(self, sheet: Sheet) -> None:
        view = sheet.view()
        pixels, features = stages.binarize(self.method, view.scan), list(view.features)
        if not view.upright and float(sheet.tree.get("orientation", 0)):
            # Turning ink costs a fraction of turning the scan. Core wants at least one feature, so ours goes first.
            turned = through_core(sheet.workspace, sheet.tree, sheet.border, pixels, [*features, "binarized"])
            pixels, features = turned.scan.pixels, list(turned.features)
        content = encode(pixels > 127, ".png", dpi=density(sheet.image_path))
        name = self.store(f"{sheet.output_id}.IMG-BIN", ".png", "image/png", content, sheet.id)
        put_image(sheet.tree, name, [*(feature for feature in features if feature != "binarized"), "binarized"])


cli = command(Binarize)
