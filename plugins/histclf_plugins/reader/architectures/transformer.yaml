# The light transformer with the hybrid loss: half CTC on the encoder, half cross-entropy on the decoder.
features: vgg
blocks: [1, 2]
size: 256
sequence: transformer
layers: 4
prediction: transformer
ctc_weight: 0.5
