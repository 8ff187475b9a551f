# The second part of the shipped stamp detector's training, with --from the result of stampnet.yaml.
method: stampnet
steps: 2000
batch: 16
crop: 192
rate: 0.0004
invented: 2000
threshold: 0.6
