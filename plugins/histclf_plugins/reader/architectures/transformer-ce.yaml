# The light transformer with cross-entropy alone, as in VietOCR.
features: vgg
blocks: [1, 2]
size: 256
sequence: transformer
layers: 4
prediction: transformer
