# The first stage of the shipped orientation network. CORPUS is the training split after recipes/shrink_corpus.py.
#   histclf train deskew CORPUS --recipe recipes/upright.yaml --device cuda -o FIRST_STAGE
method: upright
minutes: 1.3
batch: 512
pages: 3
patches: 24
sources:
  - name: the line detector's training pages; recipes/parsenet.yaml names each source
    licence: CC0-1.0, CC-BY-4.0, CC-BY-SA-4.0, Apache-2.0, MIT, etalab-2.0, US public domain
