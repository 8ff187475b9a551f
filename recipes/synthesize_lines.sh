#!/bin/bash
# The synthetic lines that the shipped recognizer is trained on, where real ones are scarce.
#     recipes/synthesize_lines.sh FONTS TEXTS DEST COUNT JOBS
# FONTS comes from gather_fonts.py, TEXTS is the `synthesis` folder of gather_texts.py. DEST gets <text>/<font>/.
set -euo pipefail
fonts=$1 texts=$2 dest=$3 count=$4 jobs=$5

# percent of COUNT, text, style, share in old spelling, font classes or fonts
lines() {
    local chosen=() class
    for class in "${@:5}"; do chosen+=(--font "$fonts/$class"); done
    histclf synthesize lines -o "$dest/$2-$3" --text "$texts/$2.txt" --style "$3" --historical "$4" "${chosen[@]}" \
        --count $((count * $1 / 100 + 1)) --seed $((seed += 1)) --jobs "$jobs"
}
seed=0
lines 14 english print 0.5 antiqua italic textura textura
lines 13 german print 0.9 fraktur fraktur schwabacher schwabacher schwabacher textura gotico-antiqua
lines 6 italian print 0.5 antiqua italic
lines 9 latin print 0.7 antiqua italic textura rotunda gotico-antiqua gotico-antiqua
lines 14 typescript type 0 typewriter
lines 7 capitals print 0 antiqua italic typewriter fraktur
lines 7 figures print 0 antiqua italic typewriter fraktur schwabacher
lines 16 capitals title 0 display display display antiqua antiqua italic
lines 3 figures title 0 display antiqua
lines 3 german title 0.9 fraktur schwabacher textura
lines 4 contents print 0 antiqua italic typewriter fraktur
lines 6 rare print 0.15 antiqua italic typewriter fraktur
lines 5 greek print 0 greek
lines 6 typescript hand 0 modern-cursive
lines 1 german hand 0 modern-cursive
lines 2 hebrew print 0 hebrew
lines 2 foreign-arabic print 0 foreign-arabic
for script in chinese cyrillic devanagari bengali thai georgian ethiopic; do
    lines 1 foreign-$script print 0 foreign-$script
done
