/* How the element makes crops and attaches them. Not installed.
 *
 * The meta's structure has one field for each tensor-id: a structure, for any binding to read, of
 *
 *   count                      guint
 *   channels, height, width    guint, of one crop
 *   data-type, layout, color   strings, as the properties spell them
 *   features                   gboolean
 *   mean, std                  GBytes: three float64 each, in levels
 *   frame-width, frame-height  guint
 *   crops                      GstCrops, for C
 *
 * and, unless the count is 0,
 *
 *   batch                      guint: the tensor's rows, padding included
 *   tensor                     GstBuffer
 *   rows                       GBytes: 128 for each crop, in the machine's byte order: int64 region
 *                              and track, then float64 confidence, box[4] and transform[9]
 *   labels                     GStrv, if any crop has one; "" for those that have none */
#pragma once

#include "gst/crops/crops.h"
#include "ops/tensor.h"

/* Copies the info and its `count` rows, and takes a reference to the batch, which is NULL with no
 * crops. The strings in them must live for ever, as interned ones do. */
GstCrops *ccr_crops_new (const GstCropsInfo *info, const GstCropsRow *rows, CcrTensor *batch);

/* A buffer of the tensor's memory alone, which belongs to `crops`; NULL with no crops. */
GstBuffer *ccr_crops_get_buffer (GstCrops *crops);

void ccr_crops_meta_register (void);

/* Whether the buffer has crops with this tensor-id. */
gboolean ccr_crops_meta_has (GstBuffer *buffer, const char *tensor_id);

/* Adds a reference to the crops to a writable buffer. */
void ccr_crops_meta_add (GstBuffer *buffer, GstCrops *crops);
