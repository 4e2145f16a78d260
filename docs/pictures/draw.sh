#!/usr/bin/env bash
# Draws the pictures of the README and of images.md again: bash docs/pictures/draw.sh PHOTOS
#
# PHOTOS is scikit-image's folder "data", whose photos used here are CC0 or in the public domain. All other
# data is the embedded digits, or generated below. It needs evoae, rsvg-convert and ImageMagick on the PATH.
set -euo pipefail
photos=$(realpath "$1") pictures=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# keep NAME ARGUMENTS... saves what ImageMagick makes of the arguments, in few colours.
keep() { convert "${@:2}" +repage -background white -flatten -strip +dither -colors 64 "$pictures/$1.png"; }

# figure TITLE MODEL DATA... prints the figure of that title in a report, as a PNG.
figure() {
  evoae report "${@:2}" -o page.html
  sed -n "/aria-label=\"$1/,/<\/svg>/{s/.*<svg/<svg/;p;/<\/svg>/q}" page.html |
    rsvg-convert --background-color white --zoom 0.85
}

evoae train digits -o digits.evoae --code 2
figure "Map of the codes" digits.evoae digits | keep compress -

evoae train digits -o classes.evoae --code 2 --finetune
figure "Map of the codes" classes.evoae digits | keep classify -

evoae train digits -o small.evoae --bytes 4 --ignore label
figure "Random images" small.evoae digits | keep bytes -

# sensors ROWS SEED FAULTS prints readings with two hidden causes. A faulty row's pressure does not fit its load.
sensors() {
  awk -v rows="$1" -v seed="$2" -v faults="$3" '
    function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand()) }
    BEGIN {
      srand(seed); print "heat,pressure,flow,speed,state"
      for (i = 0; i < rows; i++) {
        load = normal(); weather = normal(); fault = rand() < faults
        printf "%.1f,%.1f,%.2f,%d,%s\n", 60 + 5 * load + weather + normal() / 2, 30 + 2 * load + normal() / 4 - 2 * fault,
          10 - weather + normal() / 10, 900 + 40 * load + 4 * normal(), fault ? "leak" : "ok"
      }
    }'
}
sensors 2000 1 0 >sensors.csv
sensors 1000 2 0.03 >today.csv
evoae train sensors.csv -o odd.evoae --task anomaly --ignore state
figure "Anomaly scores" odd.evoae today.csv --label state --normal ok | keep anomaly -

# pump FIRST LAST prints days of May, every ten minutes. On the 27th the pump misses its morning peak.
pump() {
  awk -v first="$1" -v last="$2" 'BEGIN {
    srand(first); print "time,load,heat"
    for (day = first; day <= last; day++) for (i = 0; i < 144; i++) {
      load = 10 + (day != 27) * 5 * exp(-((i - 50) / 8) ^ 2) + 3 * exp(-((i - 110) / 12) ^ 2)
      printf "2026-05-%02d %02d:%02d,%.2f,%.1f\n", day, i / 6, i % 6 * 10, load + rand() - 0.5, 40 + 2 * sin((i - 60) / 22.92) + rand()
    }
  }'
}
pump 1 23 >pump.csv
pump 24 29 >live.csv
evoae train pump.csv -o pump.evoae --task series
figure "All rows" pump.evoae live.csv | keep series -

# Twelve digits that training does not see lose two fifths of their pixels, which the upper line shows in blue.
evoae train digits --skip 12 -o gaps.evoae --task fill --ignore label --missing 255
printf '\0\0\10\3\0\0\0\14\0\0\0\10\0\0\0\10' >gaps.idx
evoae fill gaps.evoae digits --skip-footer 1785 | LC_ALL=C awk -F, '{
  srand(NR); file = sprintf("gaps-%02d.ppm", NR); print "P3 8 8 16" >file
  for (i = 1; i <= 64; i++) {
    gap = rand() < 0.4
    printf "%c", gap ? 255 : $i + 0 >>"gaps.idx"
    print gap ? "0 7 11" : $i " " $i " " $i >file
  }
}'
evoae fill gaps.evoae gaps.idx -o filled/
keep fill -bordercolor white \( gaps-*.ppm -border 1 +append \) \( filled/*.png -evaluate multiply 16 -border 1 +append \) -append -scale 500%

# The denoiser does not see the cat in training.
mkdir photos
cp "$photos"/{astronaut.png,coffee.png,rocket.jpg,grass.png,gravel.png,brick.png} photos
evoae train photos -o clean.evoae --task denoise
convert "$photos/chelsea.png" -crop 250x130+120+70 +repage -seed 1 -attenuate 1.3 +noise Gaussian PNG24:noisy.png
evoae reconstruct clean.evoae noisy.png -o cleaned/
convert noisy.png cleaned/noisy.png -bordercolor white -border 2 +append -strip "$pictures/denoise.png"

# Training sees all of the gravel but its last line of tiles.
mkdir gravel tiles
convert "$photos/gravel.png" -crop 512x448+0+0 +repage -crop 64x64 +repage gravel/%03d.png
convert "$photos/gravel.png" -crop 384x64+0+448 +repage -fill none -stroke gray85 -draw "line 76,14 110,40" -stroke gray15 -draw "line 340,50 362,30" \
  -stroke none -fill gray45 -draw "circle 226,38 226,44" -colorspace gray -alpha off -crop 64x64 +repage tiles/%d.png
evoae train gravel -o gravel.evoae --task anomaly
evoae score gravel.evoae tiles --explain --heat-maps maps
keep defects -bordercolor white \( tiles/*.png -border 2 +append \) \( maps/*.png -border 2 +append \) -append -scale 150%

sed -n '/^```toml/,/^```$/{/```/!p}' "$pictures/../../README.md" >study.toml
evoae study study.toml -o results
keep study results/figures/*evaluations*.png -resize 460
