#include "gst/cropper/tensor-meta.h"

void
ccr_tensor_meta_add (GstBuffer *buffer, GQuark id, GstCrops *crops)
{
}
