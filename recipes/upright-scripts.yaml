# The second stage of the shipped orientation network, which adds scripts that the corpus lacks.
# DOCUMENTS are every third folder of the corpus and its Hebrew and Greek; PAGES, three synthetic pages in each font.
#   histclf train deskew DOCUMENTS... PAGES --recipe recipes/upright-scripts.yaml --from FIRST_STAGE -o MODEL
method: upright
steps: 1500
batch: 64
pages: 3
patches: 16
rate: 0.0005
sources:
  - name: synthetic pages from recipes/synthesize_pages.sh; recipes/fonts.csv names each font and its licence
    licence: Apache-2.0
