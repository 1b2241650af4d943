/* A crop as 8-bit pixels. Pixel crops are de-normalised, to RGB or gray. Feature crops become a
 * gray grid with a tile for each channel, in which black is 0 (or the least value, if that is
 * negative) and white is the channel's greatest value in this crop. */
#pragma once

#include "gst/output/consumer.h"

typedef struct {
  guint width, height;
  guint pixel_bytes; /* 3 for RGB, 1 for gray */
} CcrPictureShape;

CcrPictureShape ccr_picture_shape (const GstCropsInfo *info);

/* Writes every pixel of the picture, and nothing between its rows. */
void ccr_picture_draw (const CcrHostCrops *host, guint row, guint8 *pixels, gsize stride_bytes);
