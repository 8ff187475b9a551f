"""Recognizers that run other engines' models. Each imports its engine only when it reads the first page."""

from ocrd_histclf.api import Binarizer, Method, hookimpl


@hookimpl
def histclf_recognize() -> list[Method]:
    return [
        Method(
            "tesseract",
            "Tesseract, with a .traineddata file or an installed language",
            f"{__name__}.tesseract:Tesseract",
            settings=f"{__name__}.tesseract:Settings",
            identify_model=f"{__name__}.tesseract:identify",
            model_suffixes=(".traineddata",),
            requires=("tesserocr",),
            extra="tesseract",
        ),
        Method(
            "kraken",
            "kraken, with one of its recognition models",
            f"{__name__}.kraken:Kraken",
            settings=f"{__name__}.kraken:Settings",
            needs=(Binarizer,),
            identify_model=f"{__name__}.kraken:identify",
            model_suffixes=(".mlmodel", ".safetensors"),
            requires=("kraken",),
            extra="kraken",
        ),
        Method(
            "trocr",
            "TrOCR, from a folder or a name on huggingface.co",
            f"{__name__}.trocr:TrOCR",
            settings=f"{__name__}.trocr:Settings",
            identify_model=f"{__name__}.trocr:identify",
            requires=("transformers", "torch", "torchvision"),
            extra="trocr",
        ),
    ]
