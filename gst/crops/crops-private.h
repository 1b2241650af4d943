/* How the element makes crops and attaches them. Not installed. */
#pragma once

#include "gst/crops/crops.h"
#include "gst/crops/rows.h"
#include "ops/memory/tensor.h"

/* Copies the info, takes over its `count` rows, and takes a reference to the batch, which is NULL
 * with no crops. The info's strings must live for ever, as interned ones do. */
GstCrops *ccr_crops_new (const GstCropsInfo *info, CcrRows rows, CcrTensor *batch);

/* They belong to `crops`. Unlike the first gst_crops_get_row(), this costs nothing. */
const CcrRows *ccr_crops_get_rows (GstCrops *crops);

/* A new reference to the packed rows, which does not hold the tensor. */
GBytes *ccr_crops_ref_packed (GstCrops *crops);

/* It belongs to `crops`; NULL with no crops. */
CcrTensor *ccr_crops_get_batch (GstCrops *crops);

/* A buffer of the tensor's memory alone, which belongs to `crops`; NULL with no crops. */
GstBuffer *ccr_crops_get_buffer (GstCrops *crops);

/* The rows' labels, "" for none, and then NULL; or NULL if no row has one. They belong to `crops`.
 */
const char **ccr_crops_get_labels (GstCrops *crops);

void ccr_crops_meta_register (void);

/* Once it is registered. It is a custom meta, whose structure has a field for each tensor-id. */
GType ccr_crops_meta_api (void);

/* That structure; NULL of NULL. */
GstStructure *ccr_crops_meta_structure (GstMeta *meta);

/* Adds a reference to the crops to a writable buffer. `all` is that structure, if it has one. */
void ccr_crops_meta_add (GstBuffer *buffer, GstStructure *all, GstCrops *crops);
