/* A model that finds boxes, and what turns its candidates into regions. Immutable. */
#pragma once

#include "gst/infer/infer.h"
#include "gst/infer/labels.h"
#include "gst/regions/region.h"
#include "ops/model/detectors/family.h"

typedef struct {
  const CcrFamily *family; /* or NULL, to find it */
  gint width, height;      /* or 0 */
  const CcrLabels *labels;
  const char *wanted; /* labels, separated by commas; unset for all */
  double min_confidence, iou_threshold;
  guint max_detections;
  gboolean has_tiles; /* the first row is the whole frame, and the others its tiles */
} CcrDetectorParams;

typedef struct CcrDetector CcrDetector;

/* Whether it can be made before the frames' shape is known. */
gboolean ccr_detector_suits_any_frame (const CcrModelFile *file, const CcrDetectorParams *params);

/* For frames of this width over height, cropped on that GPU, or on the CPU for -1. Blocks. */
CcrDetector *ccr_detector_new (GstCropsInfer *infer, const CcrDetectorParams *given,
                               double frame_aspect, gint device_id, GError **error);
#define ccr_detector_ref(detector) g_atomic_rc_box_acquire (detector)
void ccr_detector_unref (CcrDetector *detector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrDetector, ccr_detector_unref)

/* Sets those properties of a crop that make the model's input, in a struct that has the defaults.
 */
void ccr_detector_describe_input (const CcrDetector *detector, CcrProperties *properties);

/* Starts the job for a passenger that has its crops. */
gboolean ccr_detector_submit (CcrDetector *detector, GstCropsInfer *infer, CcrPassenger *passenger,
                              GError **error);

/* Appends what was found. Returns how many boxes were dropped for not being finite. */
guint ccr_detector_collect (const CcrDetector *detector, const CcrPassenger *passenger,
                            CcrRegionList *list);
