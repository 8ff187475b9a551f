# The shipped stamp detector. See docs/model-card.md for the commands.
method: stampnet
minutes: 4.2
batch: 64
crop: 320
invented: 4000
sources:
  - name: Pages and stamp boxes of the training corpus (HTR-United, Gallicorpora, HTRomance, HTRogene, FoNDUE, OCR-D and others)
    licence: as each repository states; none is non-commercial
  - name: Further stamp boxes and clean pages, model-labelled (recipes/stamp_pages.csv)
    licence: Apache-2.0
  - name: First layers of timm's resnet18.a1_in1k, trained on ImageNet-1k
    licence: Apache-2.0
  - name: DejaVu and STIX fonts, for synthetic stamps
    licence: Bitstream Vera licence; SIL Open Font License 1.1
