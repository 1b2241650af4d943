#include "gst/cropper/tensor-meta.h"

#include <gst/analytics/analytics.h>

#include "gst/crops/crops-private.h"

void
ccr_tensor_meta_add (GstBuffer *buffer, GQuark id, GstCrops *crops)
{
  static const GstTensorDataType types[] = {
    [GST_CROPS_DATA_TYPE_FLOAT32] = GST_TENSOR_DATA_TYPE_FLOAT32,
    [GST_CROPS_DATA_TYPE_FLOAT16] = GST_TENSOR_DATA_TYPE_FLOAT16,
    [GST_CROPS_DATA_TYPE_UINT8] = GST_TENSOR_DATA_TYPE_UINT8,
  };
  const GstCropsInfo *info = gst_crops_get_info (crops);

  /* A dimension of 0 would mean a dynamic one. */
  if (info->count == 0)
    return;

  GstTensor **tensors = g_new (GstTensor *, 1);
  tensors[0] = gst_tensor_new_simple (id, types[info->data_type],
                                      gst_buffer_ref (ccr_crops_get_buffer (crops)),
                                      GST_TENSOR_DIM_ORDER_ROW_MAJOR, 4, (gsize *) info->dims);
  /* Before 1.26.6, gst_buffer_add_tensor_meta() gives the meta that another element has filled. */
  gst_tensor_meta_set ((GstTensorMeta *) gst_buffer_add_meta (buffer, GST_TENSOR_META_INFO, NULL),
                       1, tensors);
}
