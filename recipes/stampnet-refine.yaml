# The last part of the shipped stamp detector's training, on a CPU. See docs/model-card.md for the commands.
method: stampnet
steps: 560
batch: 16
crop: 192
rate: 0.0004
invented: 2000
threshold: 0.6
