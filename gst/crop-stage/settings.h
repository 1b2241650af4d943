/* The properties, checked and parsed. Every error names the property at fault. */
#pragma once

#include <gst/video/video.h>

#include "gst/crop-stage/properties.h"
#include "gst/regions/select.h"

/* What stays the same from start to stop. */
typedef struct {
  CcrPlanParams plan;
  double mean[3], std[3];          /* the plan's, unrounded */
  gboolean features;               /* the chain is conv-model's */
  GstVideoColorimetry colorimetry; /* all unknown without an override */
  CcrAlign align;
  GArray *landmarks; /* of CcrPoint */
  guint max_crops;
  const char *tensor_id; /* interned */
  CcrBackendChoice backend;
  CcrDeviceParams device;
  gboolean prefetch;
} CcrSettings;

/* Blocks on the file of conv-model. */
CcrSettings *ccr_settings_new (const CcrProperties *properties, GError **error);
void ccr_settings_free (CcrSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrSettings, ccr_settings_free)

/* Something that is allowed but is likely a mistake, or NULL. */
const char *ccr_settings_doubt (const CcrProperties *properties, const CcrSettings *settings);

/* What may change while playing, as one frame sees it. Immutable. */
typedef struct {
  GArray *boxes; /* of CcrBox, to crop instead of the buffer's regions; or NULL */
  gboolean whole_frame;
  CcrSelection selection;
  CcrFit fit;
  CcrEdge edge;
  double margin;
  float fill[3];
} CcrSnapshot;

CcrSnapshot *ccr_snapshot_new (const CcrProperties *properties, const CcrSettings *settings,
                               GError **error);
CcrSnapshot *ccr_snapshot_ref (CcrSnapshot *snapshot);
void ccr_snapshot_unref (CcrSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrSnapshot, ccr_snapshot_unref)
