# The shipped recognizer: nothing but convolutions, which int8 makes cheap.
features: resnet
channels: [32, 64, 128]
blocks: [2, 3]
size: 288
sequence: convolution
layers: 6
prediction: ctc
