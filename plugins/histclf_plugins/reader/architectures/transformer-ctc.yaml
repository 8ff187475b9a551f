# The light transformer's encoder with CTC alone.
features: vgg
blocks: [1, 2]
size: 256
sequence: transformer
layers: 4
prediction: ctc
