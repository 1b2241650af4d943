/* A frame as it is shown: the part that its GstVideoCropMeta leaves, turned upright. Files and
 * crops speak of that picture, and metadata of the whole frame as it is stored. */
#pragma once

#include <gst/video/video.h>

#include "gst/regions/region.h"

/* In stored pixels; each pair is x, then y. */
typedef struct {
  gint whole[2];           /* the size that the buffer's metadata speaks of */
  gint origin[2], size[2]; /* the visible part */
  CcrTurn turn;
} CcrView;

/* Fails if the buffer's GstVideoCropMeta reaches past its frame. NULL is a buffer without one. */
gboolean ccr_view_init (CcrView *view, GstBuffer *buffer, const GstVideoInfo *info, CcrTurn turn,
                        GError **error);
gboolean ccr_view_equals (const CcrView *a, const CcrView *b);

/* Whether shown and stored pixels differ. If not, the functions below change nothing. */
gboolean ccr_view_moves (const CcrView *view);

/* The shown picture's width for axis 0, and its height for 1. */
static inline gint
ccr_view_side (const CcrView *view, gint axis)
{
  return view->size[axis ^ view->turn.transposes];
}

/* Move every region from stored to shown pixels, and back. */
void ccr_view_show_regions (const CcrView *view, CcrRegionList *list);
void ccr_view_store_regions (const CcrView *view, CcrRegionList *list);

/* Move a box, and the results of a 3×3 transform, from shown to stored pixels. */
CcrBox ccr_view_store_box (const CcrView *view, const CcrBox *box);
void ccr_view_store_transform (const CcrView *view, double transform[9]);
