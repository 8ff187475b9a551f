# The default's sequence stage on inverted residual blocks.
features: mobilenet
blocks: [2, 3]
size: 288
sequence: convolution
layers: 6
prediction: ctc
