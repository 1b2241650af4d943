/* Shares a crop's outputs out among tiles. */
#pragma once

#include <glib.h>

#include "cuda/kernels/tiling.h"

/* A tile's size along an axis, and how many make up the crop. */
typedef struct {
  gint size, count;
} CcrShare;

/* Equal tiles of at most `most` outputs, in multiples of a power of two. */
static inline CcrShare
ccr_share_out (guint outputs, guint most, guint grain)
{
  const guint count = (outputs - 1) / (MAX (most, grain) & -grain) + 1;

  return (CcrShare){ (gint) (((outputs - 1) / count + grain) & -grain), (gint) count };
}

static inline void
ccr_set_tiles (CcrTiled *tiled, CcrReading reading, CcrShare along, CcrShare down)
{
  tiled->end_part = along.count * down.count; /* until they are numbered */
  tiled->size[0] = along.size;
  tiled->size[1] = down.size;
  tiled->reading = reading;
}
