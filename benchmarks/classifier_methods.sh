#!/bin/bash
# Cross-validates each method of the classifier against one baseline, with the same budget of steps.
#     benchmarks/classifier_methods.sh LABELS.csv OUT [options of `histclf train classify`]
# Then `python benchmarks/classifier_table.py OUT` prints the table. AT_ONCE runs share the device.
set -euo pipefail
labels=$1 out=$2
shift 2
run() {
    local name=$1
    shift
    histclf train classify "$labels" -o "$out/$name" --recipe recipes/classifier-networks.yaml --steps 300 -P batch 256 -P folds 2 \
        -P scores_only true -P line_classifier false -P without "spelling reader" -P work "$out/work" "${common[@]}" "$@"
}
start() {
    while (($(jobs -rp | wc -l) >= ${AT_ONCE:-1})); do wait -n || true; done
    "$@" &
}
common=("$@")

with_baseline_networks() {
    run baseline
    run most-confident-tenth -P aggregation confident
    run most-confident-patch -P aggregation best
}
with_line_networks() {
    run lines-alone -P line_classifier true -P without "patches spelling reader"
    run patches-and-lines -P line_classifier true
    run patches-and-lines-logistic -P line_classifier true -P fusion logistic
}
start with_baseline_networks
start with_line_networks
start run masked-transformer -P backbone vit_tiny_patch16_224 -P masked_pretraining true
start run distilled-from-resnet50 -P teacher resnet50.a1_in1k
start run pseudo-labels -P pseudo_labels true
start run ensemble-of-two -P ensemble 2
start run four-heads -P heads 4
start run average-pooling -P heads 0
start run mean-over-labels -P multilabel mean
start run resnet50 -P backbone resnet50.a1_in1k
start run transformer -P backbone vit_tiny_patch16_224 -P pretrained false
wait
