# The shipped recognizer. docs/model-card.md gives the command.
method: reader
minutes: 8.2
architecture: default
columns: 196608
row_width: 2048
rate: 0.003
weight_decay: 0.08
least_count: 12
long_s_before: 1790
foreign: [arabic, armenian, bengali, cjk, cyrillic, devanagari, ethiopic, georgian, hangul, hebrew, hiragana, katakana, syriac, tamil, thai, tibetan]
shares:
  medieval: 36
  modern-hand: 25
  typescript: 5
  blackletter: 8
  roman: 7
  other-print: 0.05
  linesets: 7
  newspapers: 5  # the shipped weights met these two only in the second run
  cyrillic: 0.7
  synthetic: 12
sources:
  - name: The `train` documents of the project's corpus, transcribed by the projects that its sources.csv names (HTR-United, HTRomance, HTRogene, Gallicorpora, FoNDUE, OCR-D and others)
    licence: as each document states; none that is non-commercial, GPL or unlicensed
  - {name: jbaiter/archiscribe-corpus, licence: CC-BY-4.0}
  - {name: AjaxMultiCommentary/GT-commentaries-OCR, licence: CC-BY-4.0}
  - {name: e-ditiones/OCR17, licence: CC-BY-SA-4.0}
  - {name: chreul/19th-century-fraktur-OCR, licence: MIT}
  - {name: yingyangle/fraktur, licence: CC-BY-4.0}
  - {name: Lines rendered by `histclf synthesize` from the fonts of recipes/fonts.csv, licence: as listed there}
  - {name: Word lists of tesseract-ocr/langdata as text for those lines, licence: Apache-2.0}
