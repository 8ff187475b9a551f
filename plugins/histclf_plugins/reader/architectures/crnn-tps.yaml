# The CRNN behind a thin-plate spline.
rectification: tps
features: vgg
blocks: [1, 2]
size: 256
sequence: bilstm
layers: 2
prediction: ctc
