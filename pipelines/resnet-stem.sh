#!/bin/sh
# Saves 64×14×14 features for each detection, pooled from the first layer of ResNet-18.
# make_resnet_stem.py makes MODEL. Further arguments are properties of cudacropresize.
set -eu
: "${4:?usage: $0 MODEL VIDEO DETECTIONS FOLDER [PROPERTY=VALUE...]}"
model=$1 video=$2 detections=$3 folder=$4
shift 4

exec gst-launch-1.0 -q filesrc location="$video" ! decodebin ! roiattach location="$detections" \
  ! cudacropresize conv-model="$model" normalize=imagenet width=14 height=14 \
  convention=roi-align sampling-ratio=1 "$@" ! cropsink location="$folder"
