/* Cuts a job's crops, in pieces that threads share. */
#pragma once

#include "ops/cpu/picture.h"
#include "ops/cpu/pool.h"
#include "ops/cpu/sink.h"

/* Both block. */
gboolean ccr_cut (const CcrRows *rows, CcrPool *pool, const CcrCropJob *job, GError **error);
gboolean ccr_cut_sampled (const CcrRows *rows, CcrPool *pool, const CcrSampledJob *job,
                          GError **error);

/* Rows top..bottom-1 of some channels of one crop. */
typedef struct {
  const CcrRows *rows;
  const CcrWindow *window;
  CcrReader reader;
  const CcrSink *sink;
  int32_t crop, channel, channels, top, bottom;
  const float *fill;     /* one for each of these channels */
  const CcrFrame *frame; /* if the reader's samples are its pixels; else NULL */
  CcrArena *arena;
} CcrPiece;

/* The ways to cut a piece. */
void ccr_cut_upright (const CcrPiece *piece);
void ccr_cut_warped (const CcrPiece *piece);
/* Any window, and all channels at once, from a map whose channels are last. */
void ccr_cut_cells (const CcrPiece *piece, const CcrMap *map);

static inline void *
ccr_piece_at (const CcrPiece *piece, int32_t x, int32_t y)
{
  return ccr_sink_at (piece->sink, piece->crop, piece->channel, x, y);
}

/* Sets columns begin..end-1 to the fill. */
static inline void
ccr_piece_fill (const CcrPiece *piece, CcrPlanes planes, int32_t begin, int32_t end)
{
  for (int32_t c = 0; begin < end && c < planes.count; c++)
    ccr_set_floats (ccr_plane (planes, c) + begin, piece->fill[c], end - begin);
}
