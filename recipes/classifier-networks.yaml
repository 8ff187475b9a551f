# The networks of the shipped classifier. docs/model-card.md gives the commands around it.
method: patches
steps: 1200
tasks: [medium, script, font, place, writing]
eras: {handwritten: 1600}
pages: 6
copies: 2
line_classifier: true
reader_features: true
batch: 320
rate: 0.002
folds: 4
# Above what is promised, because a new library is harder than a held-out document.
precision: 0.96
coverage: 0.94
coverages: {printed: 0.96}
sources:
  - {name: "timm/resnet18.a1_in1k, trained on ImageNet", licence: Apache-2.0}
  - {name: "Pages drawn by `histclf synthesize` from the fonts of recipes/fonts.csv", licence: as listed there}
