#!/bin/bash
# Cross-validates the shipped recipe with each kind of evidence added in turn. The networks are trained once.
#     benchmarks/classifier_evidence.sh LABELS.csv OUT [options of `histclf train classify`]
set -euo pipefail
labels=$1 out=$2
shift 2
while IFS=: read -r name without fusion; do
    histclf train classify "$labels" -o "$out/$name" --recipe recipes/classifier.yaml -P scores_only true \
        -P work "$out/work" -P without "$without" -P fusion "$fusion" "$@" </dev/null
done <<'END'
baseline:lines spelling reader:interpolation
with-lines:spelling reader:interpolation
with-lines-and-spelling:reader:interpolation
with-lines-and-reader-features:spelling:interpolation
with-all::interpolation
with-all-logistic::logistic
END
