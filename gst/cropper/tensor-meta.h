/* The batch as GstTensorMeta, where GStreamer has that. */
#pragma once

#include "gst/crops/crops.h"

/* Adds a meta of its own, with the same memory, to a writable buffer. Nothing with no crops. */
void ccr_tensor_meta_add (GstBuffer *buffer, GQuark id, GstCrops *crops);
