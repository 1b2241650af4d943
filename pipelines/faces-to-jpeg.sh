#!/bin/sh
# Finds faces on a small copy of each frame, and saves each as a JPEG cut from the full-size one.
# facedetect is in the packages gstreamer1.0-opencv and opencv-data.
set -eu
: "${2:?usage: $0 VIDEO FOLDER}"
video=$(realpath "$1")
mkdir -p "$2"
cd "$2"

exec gst-launch-1.0 -q filesrc location="$video" ! decodebin ! tee name=frames \
  frames. ! queue ! merge.video \
  frames. ! queue ! videoconvert ! videoscale ! video/x-raw,width=320,pixel-aspect-ratio=1/1 \
  ! facedetect display=false ! merge.regions \
  roimerge name=merge \
  ! cudacropresize width=256 height=256 margin=0.2 fit=expand convention=pil-resize data-type=uint8 \
  ! cropsplit ! jpegenc ! multifilesink location=face-%06d.jpg
