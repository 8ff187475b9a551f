# SVTR: local and global mixing blocks in place of convolutions, no sequence stage, CTC.
features: svtr
blocks: [0, 6]
size: 256
sequence: none
prediction: ctc
