/* What the elements that read crops have in common. None of them maps a frame. */
#pragma once

#include "gst/crops/crops.h"

/* Video in any memory. */
#define CCR_CONSUMER_CAPS "video/x-raw(ANY)"

/* The `tensor-id` property. Elements keep its value interned, so that no lock guards it. */
GParamSpec *ccr_consumer_tensor_id_spec (void);

/* Answers an allocation query: any strides will do, which spares a decoder a copy. */
gboolean ccr_consumer_propose_allocation (GstQuery *query);

/* Posts the error on the element's bus. */
void ccr_consumer_post_error (GstElement *element, const GError *error);

/* One frame's crops, with their tensor on the host. */
typedef struct {
  GstCrops *crops;
  const GstCropsInfo *info;
  GstMapInfo map; /* empty with no crops */
} CcrHostCrops;

/* Blocks until the crops are downloaded. If the buffer has none with this tensor-id, or the
 * download fails, posts an error and returns NULL. */
CcrHostCrops *ccr_host_crops_read (GstElement *element, GstBuffer *buffer, const char *tensor_id);
void ccr_host_crops_free (CcrHostCrops *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrHostCrops, ccr_host_crops_free)
