#!/bin/sh
# Saves every detection of a video as a re-identification model wants it. gstcrops.load() reads
# the folder. Further arguments are properties of cudacropresize, such as backend=cpu.
set -eu
: "${3:?usage: $0 VIDEO DETECTIONS FOLDER [PROPERTY=VALUE...]}"
video=$1 detections=$2 folder=$3
shift 3

exec gst-launch-1.0 -q filesrc location="$video" ! decodebin ! roiattach location="$detections" \
  ! cudacropresize width=128 height=256 normalize=imagenet "$@" ! cropsink location="$folder"
