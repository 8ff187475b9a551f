# The shipped binarizer. DATA is what recipes/ink_corpus.py makes of the training split.
#   histclf train binarize DATA --recipe recipes/inknet.yaml --device cuda -o MODEL
method: inknet
minutes: 3.5
crop: 384
batch: 20
batches_at_once: 4
held_out: 0
sources:
  - name: >-
      DIBCO and H-DIBCO 2009 to 2014, Bickley diary, Monk Cuper set, MSI, Nabuco and PHIBD,
      as collected in github.com/Leedeng/SauvolaNet
    licence: published for research, with no licence stated
  - name: pieces of the line detector's training pages, model-labelled; recipes/parsenet.yaml names each source
    licence: CC0-1.0, CC-BY-4.0, CC-BY-SA-4.0, Apache-2.0, MIT, etalab-2.0
