#!/bin/sh
# Any GStreamer source into `edgedrowsy run`, which gets this script's arguments:
#
#   CAMERA="libcamerasrc" sh examples/gstreamer.sh --can socketcan:can0
#
# Frames are timed as they arrive. GStreamer pads rows to 4 bytes, so keep the width a multiple.
# shellcheck disable=SC2086
gst-launch-1.0 --quiet ${CAMERA:-v4l2src} ! videoconvert ! videoscale \
  ! video/x-raw,format=GRAY8,width=640,height=480,pixel-aspect-ratio=1/1 ! fdsink |
  edgedrowsy run - --raw gray:640x480 "$@"
