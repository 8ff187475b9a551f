# The shipped classifier. docs/model-card.md gives the commands around it.
method: patches
steps: 1200
tasks: [medium, script, font, place, writing]
eras: {handwritten: 1560}
pages: 6
copies: 2
line_classifier: true
reader_features: true
batch: 320
rate: 0.002
folds: 4
sources:
  - {name: "timm/resnet18.a1_in1k, trained on ImageNet", licence: Apache-2.0}
