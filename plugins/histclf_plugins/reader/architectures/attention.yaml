# Attention OCR: ResNet features, a BiLSTM and a recurrent decoder with attention.
features: resnet
blocks: [1, 1]
size: 256
sequence: bilstm
layers: 2
prediction: attention
decoder_layers: 1
