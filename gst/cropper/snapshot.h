/* The properties that may change while playing, checked and parsed, as one frame sees them. */
#pragma once

#include "gst/cropper/settings.h"
#include "gst/regions/select.h"

/* Immutable, so any thread may hold a reference. */
typedef struct {
  GArray *boxes; /* of CcrBox, to crop instead of the buffer's regions; or NULL */
  gboolean whole_frame;
  CcrSelection selection;
  CcrFit fit;
  gint shorter_side;
  CcrEdge edge;
  double margin;
  float fill[3];
} CcrSnapshot;

CcrSnapshot *ccr_snapshot_new (const CcrProperties *properties, const CcrSettings *settings,
                               GError **error);
/* Something that is allowed but is likely a mistake, or NULL. */
const char *ccr_snapshot_doubt (const CcrSnapshot *snapshot);
#define ccr_snapshot_ref(snapshot) g_atomic_rc_box_acquire ((CcrSnapshot *) (snapshot))
void ccr_snapshot_unref (CcrSnapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrSnapshot, ccr_snapshot_unref)
