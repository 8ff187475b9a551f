#!/bin/bash
# The synthetic lines that the shipped recognizer is trained on, where real ones are scarce.
#     recipes/synthesize_lines.sh FONTS TEXTS DEST COUNT JOBS
# FONTS comes from gather_fonts.py, TEXTS is the `synthesis` folder of gather_texts.py. DEST gets <text>/<font>/.
set -euo pipefail
fonts=$1 texts=$2 dest=$3 count=$4 jobs=$5

# percent of the lines, text, style, share in old spelling, font classes or fonts
lines() {
    local chosen=() class
    for class in "${@:5}"; do chosen+=(--font "$fonts/$class"); done
    histclf synthesize lines -o "$dest/$2-$3" --text "$texts/$2.txt" --style "$3" --historical "$4" "${chosen[@]}" \
        --count $((count * $1 / 100 + 1)) --seed $((seed += 1)) --jobs "$jobs"
}
seed=0
lines 17 english print 0.5 antiqua italic textura textura
lines 16 german print 0.9 fraktur fraktur schwabacher schwabacher schwabacher textura gotico-antiqua
lines 8 italian print 0.5 antiqua italic
lines 11 latin print 0.7 antiqua italic textura rotunda gotico-antiqua gotico-antiqua
lines 14 typescript type 0 typewriter
lines 8 capitals print 0 antiqua italic typewriter fraktur
lines 8 figures print 0 antiqua italic typewriter fraktur schwabacher
lines 6 rare print 0.15 antiqua italic typewriter fraktur
lines 5 greek print 0 greek
lines 7 typescript hand 0 modern-cursive
