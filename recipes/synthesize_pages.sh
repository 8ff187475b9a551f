#!/bin/bash
# The synthetic pages that the shipped classifier is trained on: COUNT for each font.
#     recipes/synthesize_pages.sh FONTS TEXTS DEST COUNT JOBS
# DEST gets images/<class>--<font>/ and truth/.
set -euo pipefail
fonts=$1 texts=$2 dest=$3 count=$4 jobs=$5

pages() {
    local class=$1 style=print historical=0.7 names
    case $class in
        greek | hebrew | foreign-*) names=$class historical=0 ;;
        typewriter) names=typescript style=type historical=0 ;;
        modern-cursive) names=typescript style=hand historical=0 ;;
        uncial | half-uncial) names=latin style=hand historical=0 ;;
        cursiva) names="latin english" style=hand ;;
        fraktur | schwabacher) names=german ;;
        textura | rotunda | gotico-antiqua) names="latin german english" ;;
        *) names="latin italian english german" ;;
    esac
    local chosen=() name files=("$fonts/$class"/*)
    for name in $names; do chosen+=(--text "$texts/$name.txt"); done
    histclf synthesize pages -o "$dest" --font "$fonts/$class" "${chosen[@]}" --style $style --historical $historical \
        --height 34 --count $((count * ${#files[@]})) --seed "$(cksum <<<"$class" | cut -c1-4)" --jobs 1
}
export -f pages
export fonts texts dest count
# The display fonts are only for the titles of synthesize_lines.sh.
ls "$fonts" | grep -vx display | xargs -P "$jobs" -n 1 bash -c 'pages "$0"'
