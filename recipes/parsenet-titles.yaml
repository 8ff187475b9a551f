# The second stage of the shipped line detector: title pages, frames and other scripts.
# CORPUS is every sixth page of the first stage, and all that have no text.
# PAGES come from `histclf synthesize pages --height 34`: 40 Hebrew, 7 Greek, and 3 for each foreign-* class of fonts.
#   histclf train segment CORPUS PAGES --recipe recipes/parsenet-titles.yaml --from FIRST_STAGE -o MODEL
method: parsenet
steps: 700
window: 320
batch: 4
rate: 0.00015
collages: 0.3
held_out: 0
keep: 0.25
groups: {medieval: 0.22, modern-hand: 0.16, blackletter: 0.14, roman: 0.14, typescript: 0.02, non-text: 0.07, "": 0.25}
sources:
  - {name: the fonts of recipes/fonts.csv, licence: as listed there}
