/* From a frame's regions to its batch: what the element and Python's Cropper share. It knows no
 * buffer and no pad. One thread at a time, but for the stats. */
#pragma once

#include "gst/cropper/snapshot.h"
#include "gst/crops/crops.h"
#include "gst/crops/rows.h"
#include "gst/regions/view.h"

typedef enum {
  CCR_FRAMES,
  CCR_CROPS,
  CCR_SKIPPED_INVALID,
  CCR_SKIPPED_FILTERED,
  CCR_SKIPPED_OVERFLOW,
  CCR_N_TALLIES,
} CcrTally;

typedef struct {
  const CcrSettings *settings;
  CcrContext *context;
  CcrPlan *plan;
  CcrTracks *tracks;
  _Atomic guint64 tallies[CCR_N_TALLIES];

  /* Of the last frame, and nearly always of the next. */
  CcrView view;
  CcrSource source;

  /* Of the current frame. */
  CcrRegionList *regions; /* room for a caller that makes its own */
  guint count;            /* of crops */
  GArray *windows;        /* of CcrWindow; the first `count` */
  CcrRows rows;           /* likewise, until the batch takes them */
} CcrBatchMaker;

/* Opens the back end, which blocks. The settings must outlive it. */
CcrBatchMaker *ccr_batch_maker_new (const CcrBackend *backend, const CcrSettings *settings,
                                    GError **error);
void ccr_batch_maker_free (CcrBatchMaker *maker);

/* The stats of NULL are those of an element that never ran. */
GstStructure *ccr_batch_maker_stats (const CcrBatchMaker *maker);

/* Does the start-up work for such frames, whose data is not read. Blocks. `pixel_aspect` is a
 * shown pixel's width over its height. */
gboolean ccr_batch_maker_prepare (CcrBatchMaker *maker, const CcrFrame *format, CcrFramePlace place,
                                  const CcrView *view, double pixel_aspect, GError **error);

/* Makes a window and a row for each region, in shown pixels, that is wanted and can be cropped.
 * Returns how many more there were than max-crops. */
guint ccr_batch_maker_select (CcrBatchMaker *maker, const CcrRegionList *list,
                              const CcrSnapshot *snapshot);

/* What to submit to the plan, if there are rows. */
CcrRequest ccr_batch_maker_request (const CcrBatchMaker *maker, const CcrSnapshot *snapshot,
                                    const CcrFrame *frame, CcrFramePlace place);

/* Joins the rows to the tensor that the plan gave, or to NULL if there are none. */
GstCrops *ccr_batch_maker_finish (CcrBatchMaker *maker, CcrTensor *batch);
