#!/bin/sh
# Shows what the model would see: a PNG for each frame, with all its crops. Further arguments are
# properties of cudacropresize, such as align=landmarks width=112 height=112.
set -eu
: "${3:?usage: $0 VIDEO DETECTIONS FOLDER [PROPERTY=VALUE...]}"
video=$(realpath "$1") detections=$(realpath "$2")
mkdir -p "$3"
cd "$3"
shift 3

exec gst-launch-1.0 -q filesrc location="$video" ! decodebin ! roiattach location="$detections" \
  ! cudacropresize "$@" ! cropmosaic ! pngenc compression-level=1 \
  ! multifilesink location=sheet-%06d.png
