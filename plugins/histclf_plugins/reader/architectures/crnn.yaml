# CRNN: VGG features, a BiLSTM and CTC.
features: vgg
blocks: [1, 2]
size: 256
sequence: bilstm
layers: 2
prediction: ctc
