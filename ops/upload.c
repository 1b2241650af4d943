#include "ops/upload.h"

#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "ops/coverage.h"
#include "ops/pool.h"

/* Staged bytes go off in pieces of this size for each thread, so that the bus works while the next
 * is copied. */
#define PIECE_BYTES ((gsize) 384 << 10)

/* One core copies no faster than its cache misses return, so others are worth waking early. */
#define BYTES_A_THREAD ((gsize) 64 << 10)

/* Above this share of the covered rows, the copy engine sends them whole sooner than a kernel
 * picks out the tiles, and leaves the multiprocessors free. */
#define MAX_GATHER_SHARE 0.8

struct CcrUploader {
  CcrContext *context;
  CcrBlock *device;  /* held while a frame of the caller's is being read into it */
  CcrBlock *staging; /* laid out like `device`; held while it is being read */
  CcrPool *stagers;  /* made with `staging` */
};

CcrUploader *
ccr_uploader_new (CcrContext *context)
{
  CcrUploader *uploader = g_new0 (CcrUploader, 1);

  uploader->context = context;
  return uploader;
}

void
ccr_uploader_free (CcrUploader *uploader)
{
  ccr_context_finish (uploader->context, NULL);
  g_clear_pointer (&uploader->device, ccr_block_free);
  g_clear_pointer (&uploader->staging, ccr_block_free);
  g_clear_pointer (&uploader->stagers, ccr_pool_free);
  g_free (uploader);
}

gsize
ccr_frame_lay_out (CcrFrame *frame, const guint8 *base)
{
  gsize bytes = 0;

  for (gint p = 0; p < frame->n_planes; p++) {
    CcrPlane *plane = &frame->planes[p];

    plane->data = base ? base + bytes : NULL;
    plane->stride_bytes = (plane->row_bytes + 63) / 64 * 64;
    bytes += (gsize) plane->stride_bytes * plane->rows;
  }
  return bytes;
}

gboolean
ccr_uploader_reserve (CcrUploader *uploader, const CcrFrame *frame, CcrFramePlace place,
                      GError **error)
{
  CcrContext *context = uploader->context;
  CcrFrame packed = *frame;
  const gsize bytes = ccr_frame_lay_out (&packed, NULL);

  if (uploader->device && uploader->device->bytes < bytes && !ccr_context_finish (context, error))
    return FALSE;
  if (place == CCR_FRAME_PAGEABLE && uploader->stagers == NULL)
    uploader->stagers = ccr_pool_new (context->n_threads);
  return ccr_block_reserve (&uploader->device, context, CCR_DEVICE, bytes, error) &&
         (place != CCR_FRAME_PAGEABLE ||
          ccr_block_reserve (&uploader->staging, context, CCR_HOST, bytes, error));
}

/* A job for the bands from the first covered one to the last. */
static CcrGatherJob
describe (const CcrFrame *from, const CcrFrame *to, const CcrCoverage *coverage)
{
  CcrGatherJob job = { .coverage = coverage, .n_planes = from->n_planes };
  gint end = coverage->n_bands;

  while (coverage->bands[job.first_band] == 0)
    job.first_band++;
  while (coverage->bands[end - 1] == 0)
    end--;
  job.n_bands = end - job.first_band;

  for (gint c = 0; c < 3; c++) {
    const CcrComponent *component = &from->components[c];
    const CcrPlane *plane = &from->planes[component->plane];

    job.planes[component->plane] = (CcrGatherPlane){
      .from = plane->data,
      .to = (guint8 *) to->planes[component->plane].data,
      .from_stride_bytes = plane->stride_bytes,
      .to_stride_bytes = to->planes[component->plane].stride_bytes,
      .row_bytes = plane->row_bytes,
      .rows = plane->rows,
      .tile_bytes = component->step_bytes << (coverage->x_shift - component->x_shift),
      .band_rows = 1 << (coverage->y_shift - component->y_shift),
    };
  }
  return job;
}

/* The rectangle of some tiles of some bands. */
static CcrCopy
cut (const CcrGatherPlane *plane, gint first_band, gint n_bands, gint first_tile, gint n_tiles)
{
  const gssize row = (gssize) first_band * plane->band_rows;
  const gssize column = (gssize) first_tile * plane->tile_bytes;

  return (CcrCopy){
    .to = plane->to + row * plane->to_stride_bytes + column,
    .from = plane->from + row * plane->from_stride_bytes + column,
    .to_stride_bytes = plane->to_stride_bytes,
    .from_stride_bytes = plane->from_stride_bytes,
    .row_bytes = MIN ((gssize) n_tiles * plane->tile_bytes, plane->row_bytes - column),
    .rows = MIN ((gssize) n_bands * plane->band_rows, plane->rows - row),
  };
}

/* Queues the job's bands at their full width. */
static gboolean
copy_bands (CcrContext *context, const CcrGatherJob *job, CcrCounter counter, GError **error)
{
  for (gint p = 0; p < job->n_planes; p++) {
    const CcrCopy copy = cut (&job->planes[p], job->first_band, job->n_bands, 0, 64);

    if (!context->backend->copy (context->device, &copy,
                                 ccr_context_stream (context, CCR_WORK_STREAM), error))
      return FALSE;
    context->counters[counter] += copy.row_bytes * copy.rows;
  }
  return TRUE;
}

static gboolean
gather (CcrContext *context, const CcrGatherJob *job, gsize bytes, GError **error)
{
  context->counters[CCR_BYTES_UPLOADED] += bytes;
  return context->backend->gather (context->device, job, error);
}

/* Calls `visit`, if given, for each run of a band's covered tiles, and returns their bytes. */
static gsize
visit_band (const CcrGatherJob *job, gint band, void (*visit) (const CcrCopy *))
{
  gsize bytes = 0;

  for (guint64 mask = job->coverage->bands[band]; mask != 0;) {
    gint first, count;

    ccr_coverage_pop_run (&mask, &first, &count);
    for (gint p = 0; p < job->n_planes; p++) {
      const CcrCopy copy = cut (&job->planes[p], band, 1, first, count);

      if (visit != NULL)
        visit (&copy);
      bytes += copy.row_bytes * copy.rows;
    }
  }
  return bytes;
}

/* Short runs a stride apart are more than the processor's own prefetcher can follow. */
static void
prefetch_rows (const CcrCopy *copy)
{
  for (gssize row = 0; row < (gssize) copy->rows; row++)
    for (gsize at = 0; at < copy->row_bytes; at += 64)
      __builtin_prefetch ((const guint8 *) copy->from + row * (gssize) copy->from_stride_bytes + at,
                          0, 2);
}

/* `to` is aligned to 16 bytes. Ordinary stores would first read each line that they fill. */
static void
stream_bytes (guint8 *to, const guint8 *from, gsize bytes)
{
#ifdef __x86_64__
  for (; bytes >= 64; bytes -= 64)
    for (gint i = 0; i < 4; i++, to += 16, from += 16)
      _mm_stream_si128 ((__m128i *) to, _mm_loadu_si128 ((const __m128i *) from));
#endif
  if (bytes > 0)
    memcpy (to, from, bytes);
}

static void
copy_rows (const CcrCopy *copy)
{
  for (gssize row = 0; row < (gssize) copy->rows; row++)
    stream_bytes ((guint8 *) copy->to + row * (gssize) copy->to_stride_bytes,
                  (const guint8 *) copy->from + row * (gssize) copy->from_stride_bytes,
                  copy->row_bytes);
}

static void
stage_band (const void *data, size_t index, CcrArena *arena)
{
  const CcrGatherJob *job = data;

  visit_band (job, job->first_band + (gint) index, prefetch_rows);
  visit_band (job, job->first_band + (gint) index, copy_rows);
}

static gboolean
send_staged (CcrUploader *uploader, const CcrFrame *frame, const CcrFrame *at_device,
             const CcrCoverage *coverage, GError **error)
{
  CcrContext *context = uploader->context;
  CcrFrame staged = *frame;

  ccr_frame_lay_out (&staged, uploader->staging->data);
  if (!ccr_block_finish (uploader->staging, error))
    return FALSE;

  CcrGatherJob stage = describe (frame, &staged, coverage);
  CcrGatherJob piece = describe (&staged, at_device, coverage);
  const gsize piece_bytes = PIECE_BYTES * ccr_pool_size (uploader->stagers);
  const gint end = stage.first_band + stage.n_bands;
  for (gint band = stage.first_band; band < end;) {
    gsize bytes = 0;

    stage.first_band = piece.first_band = band;
    while (band < end && bytes < piece_bytes)
      bytes += visit_band (&stage, band++, NULL);
    piece.n_bands = band - piece.first_band;
    if (!ccr_pool_run (uploader->stagers, (guint) (bytes / BYTES_A_THREAD), stage_band, &stage,
                       piece.n_bands, error) ||
        !(uploader->staging->pageable ? copy_bands (context, &piece, CCR_BYTES_UPLOADED, error)
                                      : gather (context, &piece, bytes, error)))
      return FALSE;
  }
  return TRUE;
}

static gboolean
send_pinned (CcrContext *context, const CcrGatherJob *job, GError **error)
{
  gsize covered = 0, whole = 0, misalignment = 0;

  for (gint band = job->first_band; band < job->first_band + job->n_bands; band++)
    covered += visit_band (job, band, NULL);
  for (gint p = 0; p < job->n_planes; p++) {
    const CcrCopy copy = cut (&job->planes[p], job->first_band, job->n_bands, 0, 64);

    whole += copy.row_bytes * copy.rows;
    misalignment |= ((gsize) copy.from | copy.from_stride_bytes) % 16;
  }
  return misalignment == 0 && (double) covered < MAX_GATHER_SHARE * (double) whole
             ? gather (context, job, covered, error)
             : copy_bands (context, job, CCR_BYTES_UPLOADED, error);
}

gboolean
ccr_uploader_send (CcrUploader *uploader, const CcrFrame *frame, CcrFramePlace place,
                   const CcrCoverage *coverage, CcrFrame *at_device, GError **error)
{
  CcrContext *context = uploader->context;
  CCR_ENTER (context);

  /* The copy engine takes neither rows that run backwards nor rows that overlap. */
  for (gint p = 0; p < frame->n_planes; p++)
    if (place == CCR_FRAME_PINNED && frame->planes[p].stride_bytes < frame->planes[p].row_bytes)
      place = CCR_FRAME_PAGEABLE;
  if (!ccr_uploader_reserve (uploader, frame, place, error))
    return FALSE;
  *at_device = *frame;
  ccr_frame_lay_out (at_device, uploader->device->data);

  const CcrGatherJob job = describe (frame, at_device, coverage);
  const gboolean sent =
      place == CCR_FRAME_PAGEABLE ? send_staged (uploader, frame, at_device, coverage, error)
      : place == CCR_FRAME_PINNED ? send_pinned (context, &job, error)
                                  : copy_bands (context, &job, CCR_BYTES_COPIED, error);
  /* Also after a failure, part of the transfer may be under way. */
  return ccr_block_hold (place == CCR_FRAME_PAGEABLE ? uploader->staging : uploader->device,
                         ccr_context_stream (context, CCR_WORK_STREAM), sent ? error : NULL) &&
         sent;
}

gboolean
ccr_uploader_release (CcrUploader *uploader, GError **error)
{
  return uploader->device == NULL || ccr_block_finish (uploader->device, error);
}
