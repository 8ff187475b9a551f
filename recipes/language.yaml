# The shipped language models. docs/model-card.md gives the command; gather_texts.py makes its data.
method: contextual
order: 7
ngrams: 1690000
words: 80000
list_words: 50000
pages: 3
sources:
  - name: The `train` documents of the project's corpus, transcribed by the projects that its sources.csv names (HTR-United, HTRomance, HTRogene, Gallicorpora, FoNDUE, OCR-D and others)
    licence: as each document states; none that is non-commercial, GPL or unlicensed
  - {name: jbaiter/archiscribe-corpus, licence: CC-BY-4.0}
  - {name: AjaxMultiCommentary/GT-commentaries-OCR, licence: CC-BY-4.0}
  - {name: e-ditiones/OCR17, licence: CC-BY-SA-4.0}
  - {name: chreul/19th-century-fraktur-OCR, licence: MIT}
  - {name: yingyangle/fraktur, licence: CC-BY-4.0}
  - {name: Word lists and sample texts of tesseract-ocr/langdata, licence: Apache-2.0}
