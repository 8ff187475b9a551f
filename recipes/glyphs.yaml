# The shipped glyph classifier: 12,000 synthetic glyphs, and a quarter of the printed and typed training pages.
method: glyphs
steps: 1664
channels: [16, 32, 64]
hidden: 128
batch: 1024
least_count: 30
sources:
  - {name: Glyphs rendered by `histclf synthesize` from the fonts of recipes/fonts.csv, licence: as listed there}
  - name: Printed and typed `train` documents of the project's corpus, transcribed by the projects that its sources.csv names
    licence: as each document states; none that is non-commercial, GPL or unlicensed
