#!/bin/bash
# Cross-validates the networks' recipe with each kind of evidence added in turn. The networks are trained once.
#     benchmarks/classifier_evidence.sh LABELS.csv OUT [options of `histclf train classify`]
set -euo pipefail
labels=$1 out=$2
shift 2
while IFS=: read -r name without fusion; do
    histclf train classify "$labels" -o "$out/$name" --recipe recipes/classifier-networks.yaml -P scores_only true \
        -P work "$out/work" -P without "$without" -P fusion "$fusion" "$@" </dev/null
done <<'END'
baseline:lines spelling language reader letters:interpolation
with-1-lines:spelling language reader letters:interpolation
with-2-spelling:language reader letters:interpolation
with-3-language:reader letters:interpolation
with-4-reader-features:letters:interpolation
with-5-letters::interpolation
with-6-logistic-fusion::logistic
END
