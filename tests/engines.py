"""Tiny models for other engines, and drawn lines in several scripts."""

import json
import string
from pathlib import Path

import matplotlib
import pytest
from PIL import Image, ImageDraw, ImageFont, features

from histclf_plugins.engines.tesseract import find_model
from ocrd_histclf.api import ModelError
from ocrd_histclf.domain import Line, Page, Reading
from ocrd_histclf.domain.geometry import rectangle
from ocrd_histclf.registry import registry

FACE = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
KRAKEN_NETWORK = "1,32,0,1 Cr3,5,16 Gn4 Mp2,2 Cr3,5,16 Gn4 Mp2,2 S1(1x0)1,3 Lbx32"


def require(name):
    if missing := registry().method("recognize", name).missing:
        pytest.skip(f"{name} {missing}")


def tesseract_model(language):
    require("tesseract")
    try:
        return find_model(Path(language))[0] / f"{language}.traineddata"
    except ModelError:
        pytest.skip(f"Tesseract's model {language} is not installed")


def drawn(texts, size=(900, 500), left=60):
    """An image with these lines, and its page with their outlines and text."""
    if not features.check("raqm"):
        pytest.skip("Pillow cannot lay out right-to-left text here")
    image, font, lines = Image.new("L", size, 240), ImageFont.truetype(FACE, 34), []
    for number, text in enumerate(texts):
        baseline, right = 90 + 56 * number, left + font.getlength(text)
        ImageDraw.Draw(image).text((left, baseline), text, 20, font, "ls")
        outline = rectangle(left - 4, baseline - 34, right + 4, baseline + 12)
        lines.append(Line(f"l{number}", outline, outline[[3, 2]] - (0, 12), reading=Reading(text)))
    return image, Page.of_lines("p", *size, lines).with_lines({line.id: line for line in lines})


def centres_from_the_right(text, left=60):
    """Where `drawn` puts the middle of each word of a right-to-left line."""
    length, words = ImageFont.truetype(FACE, 34).getlength, text.split()
    ends = (length(" ".join(words[: number + 1])) - length(word) / 2 for number, word in enumerate(words))
    return [left + length(text) - end for end in ends]


def random_trocr(folder):
    import torch
    import transformers as hf

    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", *string.ascii_lowercase]
    (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    images = hf.ViTImageProcessor(size={"height": 32, "width": 32})
    hf.TrOCRProcessor(images, hf.RobertaTokenizer.from_pretrained(folder)).save_pretrained(folder)
    encoder = hf.ViTConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16, image_size=32
    )
    decoder = hf.TrOCRConfig(
        vocab_size=len(tokens), d_model=16, decoder_layers=1, decoder_attention_heads=2, decoder_ffn_dim=16
    )
    torch.manual_seed(0)
    model = hf.VisionEncoderDecoderModel(hf.VisionEncoderDecoderConfig.from_encoder_decoder_configs(encoder, decoder))
    model.generation_config.update(
        decoder_start_token_id=2, pad_token_id=1, eos_token_id=2, suppress_tokens=[0, 1, 3, 4], min_new_tokens=30
    )
    model.generation_config.update(sequence_bias=[[[2], 10.0]], _from_model_config=False)  # it ends after 30 tokens
    model.save_pretrained(folder)
    return folder


def random_kraken(folder):
    import torch
    from kraken.lib.codec import PytorchCodec
    from kraken.lib.vgsl import TorchVGSLModel
    from kraken.models.writers import write_safetensors

    torch.manual_seed(0)
    model = TorchVGSLModel(vgsl=f"[{KRAKEN_NETWORK} O1c28]", codec=PytorchCodec(" " + string.ascii_lowercase).c2l)
    model.model_type = ["recognition"]
    model.seg_type, model.one_channel_mode = "bbox", "1"
    return Path(write_safetensors([model], folder / "random.safetensors"))


RANDOM_MODELS = {"kraken": random_kraken, "trocr": random_trocr}
