"""Run by classify.py in the peers' environment: reads line boxes by image as JSON, prints CPU-seconds a page."""

import json
import sys
import time
from importlib.resources import files

import torch
from ocrd_froc.froc import Froc
from ocrd_typegroups_classifier.typegroups_classifier import TypegroupsClassifier
from PIL import Image

torch.set_num_threads(1)
pages = json.load(sys.stdin)
typegroups = TypegroupsClassifier.load(str(files("ocrd_typegroups_classifier") / "models/densenet121.tgc"))
froc = Froc.load(str(files("ocrd_froc") / "models/default.froc"))


def with_typegroups(image: Image.Image, _: list) -> None:
    typegroups.run(image, stride=112)


def with_froc(image: Image.Image, boxes: list) -> None:
    for left, top, right, bottom in boxes:
        if right - left > bottom - top > 4:
            froc.classify(image.crop((left, top, right, bottom)))


seconds = {}
for peer, classify in (("ocrd_typegroups_classifier", with_typegroups), ("ocrd_froc, given the lines", with_froc)):
    start = time.process_time()
    with torch.no_grad():
        for path, boxes in pages.items():
            classify(Image.open(path).convert("RGB"), boxes)
    seconds[peer] = (time.process_time() - start) / len(pages)
print(json.dumps(seconds))
