# The second run of the shipped recognizer, which goes on from the one of reader.yaml. See docs/model-card.md.
# The shipped weights differ from a new run's. They had 75 minutes with more newspapers and 10 with fewer, on two cores of
# an AMD EPYC (Zen 5) and without Kurrent. A quarter of the change was taken back after the first part, and three tenths
# after the second, since the recognizer had begun to forget handwriting.
method: reader
minutes: 170
columns: 14336
row_width: 2048
rate: 0.0008
weight_decay: 0.03
hands: never
frozen: 12  # the layers whose features the classifiers, the router and the model for italics were fitted to
least_count: 1000000  # the alphabet stays
long_s_before: 1790
foreign: [arabic, armenian, bengali, cjk, cyrillic, devanagari, ethiopic, georgian, hangul, hebrew, hiragana, katakana, syriac, tamil, thai, tibetan]
shares:
  medieval: 28
  modern-hand: 13
  typescript: 7
  blackletter: 11
  roman: 11
  other-print: 0.05
  cyrillic: 0.7
  linesets: 8
  newspapers: 5
  synthetic: 10
  books: 6
sources:
  - {name: "sdrobac/ijdar-2020, sdrobac/nodalida2017, jze/ocropus-model_fraktur, jze/ocropus-model_oesterreich-ungarn", licence: none stated}
  - {name: "oriflamms/Dated-and-Datable-Manuscripts_resegmented, Transkribus/competitions", licence: none stated}
  - {name: "Cossackry/CossackOCR, COST-ELTeC/ELTeC-eng", licence: CC-BY-4.0}
  - {name: mary-lev/historical-ocr-analysis, licence: MIT}
  - {name: pstroe/bullinger-htr, licence: CC-BY-SA-4.0}
  - {name: The `train` fonts of recipes/font_families.csv, licence: OFL-1.1 or GUST}
