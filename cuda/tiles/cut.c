/* Cuts each upright crop into tiles that are about equally much work, so that a large box gets many
 * blocks and holds nobody up. The sizes suit an H100. */
#include "cuda/device.h"
#include "cuda/tiles/schedule.h"
#include "cuda/tiles/share.h"
#include "ops/geometry/taps.h"

/* For crop-upright.cu. A wave is as many blocks as the GPU runs at once. */
#define MOST_OUTPUTS 256
#define MOST_OUTPUTS_LARGE 384
#define MOST_OUTPUTS_TURNED 128
#define MOST_OUTPUTS_RAGGED 128 /* of a usual tile, where rows end inside a sector of memory */
#define LEAST_RAGGED 192        /* and are longer than this */
#define LEAST_SHIFTED 140       /* of a tile of odd rows, for its stores to be worth shifting */
#define RUN_OUTPUTS 64          /* that a warp makes at once */
#define MOST_QUADS 52           /* in a line: with more, the shared memory crowds out the cache */
#define FEW_QUADS 32     /* that a usual tile gathers, if it is ragged or its launch is small */
#define SMALL_WAVES 1.3F /* of such tiles: so few cannot hide the wait for the frame */
#define MOST_READS 400   /* of quads from pairs of rows, for a line */
#define DENSE_STEP 3.0F  /* down, for each pair of taps: up to it, all rows are prefetched; */
#define DENSE_STEP_QUICK 9.0F /* the same in a frame that is quick to fetch */
#define EARLY_STEP 1.3F       /* across: without antialiasing, boxes below it go first */
#define SPARSE_STEP 3.0F      /* for each pair of taps: beyond it, gathering them is less work */

/* For crop-pil-cubic.cu. */
#define CUBIC_COLUMNS 64       /* at most, but twice that halves the seams in uneven rows, */
#define CUBIC_SMALL_STEP 0.5F  /* which pays up to this step down */
#define CUBIC_SAMPLES 96       /* a tile's columns times the step down, so that it can be tall; */
#define CUBIC_WIDE_SAMPLES 360 /* and times the step across, or its table would be too large */
#define CUBIC_LEAST_HELD 1000  /* pixels between its passes */
#define CUBIC_MOST_HELD 4400
#define CUBIC_MOST_HELD_NARROW 3600 /* whose tables are larger */
#define CUBIC_OUTPUTS 12288         /* of a tile, at most */

/* One axis of a window. */
typedef struct {
  float step; /* samples from one output to the next */
  gint taps;  /* of an output, at most */
} Axis;

static inline Axis
measure_axis (const CcrWindow *window, gint a, gboolean has_two_taps)
{
  const CcrAxis *axis = &window->axes[a];
  const gint samples = !has_two_taps && window->filter == CCR_FILTER_ROI_ALIGN ? axis->samples : 1;

  return (Axis){ fabsf ((float) (axis->step * samples)) * 0x1p-32F,
                 has_two_taps ? 2 : ccr_axis_max_taps (window, a) };
}

/* The most that ccr_axis_span() gives for so many outputs. */
static inline gint
samples_under (Axis axis, gint outputs)
{
  return (gint) (axis.step * (float) outputs) + axis.taps + 6;
}

/* The aligned quads that hold them. */
static inline gint
quads_under (Axis axis, gint outputs)
{
  return (samples_under (axis, outputs) + 6) >> 2;
}

/* What so many samples leave for the steps between outputs. */
static inline float
room_for (gint taps, gint samples)
{
  return (float) MAX (samples - taps - 6, 0);
}

/* The reverse of samples_under(), up to `most` outputs. */
static inline gint
outputs_over (Axis axis, gint samples, gint most)
{
  const float room = room_for (axis.taps, samples);

  return axis.step * (float) most <= room ? most : (gint) (room / axis.step);
}

/* Pixels of the frame, for each output. */
static inline float
reads_of (const Axis axes[2])
{
  return axes[0].step * MIN (axes[1].step, (float) axes[1].taps);
}

/* Where they can, tiles let rows of float16 end on whole sectors of memory. */
static inline CcrShare
share_line (const CcrTiling *tiling, gint most)
{
  return ccr_share_out (tiling->outputs[0], most, most >= 32 ? 16 : 4);
}

/* What the windows of a launch are cut by, and what is found of them all. */
typedef struct {
  CcrTiling *tiling;
  gboolean is_cubic, is_usual, is_ragged, swapped;
  gint count, most_vectors;
  CcrShare widest, widest_ragged;
  gint most_gathered, cubic_held;
  float dense_step;
  gboolean has_many_taps;     /* some window */
  CcrTiled *early_end, *late; /* they fill the batch from its two ends */
  CcrWindowRest *next_rest;
  gint n_parts, vectors;
  float read_pixels;
} Cutter;

/* Returns the vectors of shared memory that a tile needs, or G_MAXINT if there can be none. */
static inline gint
shape_upright (CcrTiled *tiled, const Axis axes[2], const Cutter *cutter)
{
  const CcrTiling *tiling = cutter->tiling;
  const gint pairs[2] = { (axes[0].taps + 1) / 2, (axes[1].taps + 1) / 2 };
  const gboolean is_usual = cutter->is_usual && pairs[0] == 1 && pairs[1] == 1;
  const gboolean is_ragged = is_usual && cutter->is_ragged;
  const gboolean gathers = axes[0].step > SPARSE_STEP * (float) pairs[0];
  const gint most_quads = pairs[1] * MOST_QUADS <= MOST_READS
                              ? MOST_QUADS
                              : MAX (MOST_READS / pairs[1], MOST_QUADS / 2);
  const gint most = gathers ? 2 * (is_usual ? cutter->most_gathered : most_quads) / pairs[0]
                            : outputs_over (axes[0], 4 * most_quads - 3, MOST_OUTPUTS_LARGE);
  const gboolean shifts = is_ragged && !tiling->stores_twos && most >= LEAST_SHIFTED &&
                          share_line (tiling, most).size >= LEAST_SHIFTED;
  const CcrShare widest = is_ragged ? cutter->widest_ragged : cutter->widest;
  const CcrShare along = most >= widest.size && !shifts ? widest : share_line (tiling, most);
  const gint quads = gathers ? along.size * pairs[0] / 2 : quads_under (axes[0], along.size);

  ccr_set_tiles (tiled, gathers ? CCR_READS_TAPS : CCR_READS_QUADS, along,
                 (CcrShare){ CCR_STRIP_LINES, 2 });
  tiled->is_usual = is_usual;
  tiled->shifts = shifts;
  tiled->is_dense = axes[1].step < cutter->dense_step * (float) pairs[1];
  tiled->quads = quads;
  tiled->depths[0] = pairs[0];
  tiled->depths[1] = pairs[1];
  return quads > G_MAXUINT8
             ? G_MAXINT
             : quads * CCR_QUAD_VECTORS + pairs[0] * along.size +
                   (pairs[1] + is_usual) * CCR_STRIP_LINES + (gathers ? (quads + 1) / 2 : 0);
}

static inline CcrShare
share_cubic_line (const Cutter *cutter, const Axis axes[2])
{
  const CcrTiling *tiling = cutter->tiling;
  const float step = MAX (MAX (axes[0].step * CUBIC_SAMPLES / CUBIC_WIDE_SAMPLES, axes[1].step), 1);
  const gint least = MAX (axes[0].step, axes[1].step) > 16 ? 4 : 16;

  if (!tiling->stores_fours && tiling->outputs[0] >= CCR_CUBIC_COLUMNS &&
      cutter->cubic_held >= CUBIC_MOST_HELD &&
      MAX (axes[0].step / 2, axes[1].step) <= CUBIC_SMALL_STEP)
    return ccr_share_out (tiling->outputs[0], CCR_CUBIC_COLUMNS, CUBIC_COLUMNS);
  return share_line (tiling, CLAMP ((gint) (CUBIC_SAMPLES / step), least, CUBIC_COLUMNS));
}

/* As shape_upright(). */
static inline gint
shape_pil_cubic (CcrTiled *tiled, const Axis axes[2], const Cutter *cutter)
{
  const CcrTiling *tiling = cutter->tiling;
  const CcrShare across = share_cubic_line (cutter, axes);
  const gint held =
      MIN (cutter->cubic_held, across.size < 32 ? CUBIC_MOST_HELD_NARROW : CUBIC_MOST_HELD);
  const gint rows = MIN (CUBIC_OUTPUTS / across.size, CCR_CUBIC_ROWS);
  const CcrShare down =
      ccr_share_out (tiling->outputs[1], outputs_over (axes[1], held / across.size, rows), 2);
  /* Odd, so that neighbouring bands lie in different banks. */
  const gint depths[2] = { (samples_under (axes[0], 3) + 3) | 1,
                           samples_under (axes[1], 1) / 2 | 1 };

  ccr_set_tiles (tiled, CCR_READS_QUADS, across, down);
  tiled->is_usual = tiled->shifts = false;
  tiled->is_dense = true;
  tiled->depths[0] = depths[0];
  tiled->depths[1] = depths[1];
  return across.size / 4 * depths[0] + down.size / 2 * depths[1] +
         (samples_under (axes[1], down.size) + 1) * ccr_row_vectors (tiled);
}

/* With little to do, small tiles put more of the GPU to work. */
static gint
choose_cubic_held (const CcrCropLaunch *launch)
{
  float all = 0;

  for (const CcrWindow *w = launch->windows; w < launch->windows + launch->args.count; w++)
    all += measure_axis (w, 1, TRUE).step * (float) (w->length[0] * w->length[1]);
  return CUBIC_LEAST_HELD +
         (gint) MIN (0.4F * all / (float) launch->gpu.multiprocessors, CUBIC_MOST_HELD);
}

static inline void
pack_window (CcrTiled *tiled, const CcrWindow *window, const CcrAxis *u, const CcrAxis *v)
{
  tiled->step[0] = u->step, tiled->step[1] = v->step;
  tiled->lo[0] = (gint16) u->lo, tiled->lo[1] = (gint16) v->lo;
  tiled->hi[0] = (gint16) u->hi, tiled->hi[1] = (gint16) v->hi;
  tiled->filter = window->filter;
  tiled->rounds = window->rounds;
}

static inline void
pack_rest (Cutter *cutter, const CcrWindow *window, CcrTiled *tiled)
{
  const gint x = cutter->swapped, y = !x;
  const CcrAxis *u = &window->axes[x], *v = &window->axes[y];

  tiled->rest_bytes = (char *) cutter->next_rest - (char *) tiled;
  *cutter->next_rest++ = (CcrWindowRest){ { u->start, v->start },
                                          { u->lo, v->lo },
                                          { u->hi, v->hi },
                                          { u->resized, v->resized },
                                          { u->cut, v->cut },
                                          { window->offset[x], window->offset[y] },
                                          { window->length[x], window->length[y] } };
}

/* With the antialiased tiles first, the multiprocessors finish together. Without any, those that
 * read least are best first. Knowing the taps, the compiler cuts a window in half the time. */
static inline __attribute__ ((always_inline)) void
cut_window (Cutter *cutter, const CcrWindow *window, gint row, gboolean has_two_taps)
{
  const CcrTiling *tiling = cutter->tiling;
  const Axis axes[2] = { measure_axis (window, cutter->swapped, has_two_taps),
                         measure_axis (window, !cutter->swapped, has_two_taps) };
  const float reads = reads_of (axes);
  const gboolean is_early =
      cutter->has_many_taps ? axes[1].taps > 2 && reads >= 1 : axes[0].step < EARLY_STEP;
  CcrTiled *tiled = is_early ? cutter->early_end++ : --cutter->late;

  pack_window (tiled, window, &window->axes[cutter->swapped], &window->axes[!cutter->swapped]);
  tiled->row = row;
  tiled->rest_bytes = 0;
  if (!window->is_stretched)
    pack_rest (cutter, window, tiled);

  const gint vectors = !has_two_taps && cutter->is_cubic ? shape_pil_cubic (tiled, axes, cutter)
                                                         : shape_upright (tiled, axes, cutter);
  if (vectors <= cutter->most_vectors)
    cutter->vectors = MAX (cutter->vectors, vectors);
  else
    ccr_set_tiles (tiled, CCR_READS_UNSTAGED, share_line (tiling, 4),
                   cutter->is_cubic ? ccr_share_out (tiling->outputs[1], 2, 2)
                                    : (CcrShare){ CCR_STRIP_LINES, 2 });
  cutter->n_parts += tiled->end_part;
  cutter->read_pixels += reads * (float) (window->length[0] * window->length[1]);
}

/* Most boxes are stretched by two taps, and narrow enough for the widest tiles. Those tiles differ
 * so little that they are shaped once. */
typedef struct {
  CcrTiled shape;
  float most_step;           /* across, that is narrow */
  float largest_step, reads; /* across, and the sum of reads_of(), */
  gint count;                /* of so many windows */
} Narrow;

/* They fit the shared memory of any GPU. */
G_STATIC_ASSERT (16 * (MOST_QUADS * CCR_QUAD_VECTORS + MOST_OUTPUTS_LARGE + 2 * CCR_STRIP_LINES) +
                     CCR_TILE_STATIC_BYTES <=
                 48 << 10);

static inline gboolean
is_narrow (const Narrow *narrow, const CcrWindow *window, gint x)
{
  return window->is_stretched && measure_axis (window, x, TRUE).step <= narrow->most_step;
}

/* Cuts the run of narrow windows that starts at `row`, and returns its last row. Inlined, it takes
 * twice the instructions. */
G_NO_INLINE static gint
cut_narrow (Cutter *restrict cutter, Narrow *restrict narrow, const CcrWindow *restrict window,
            gint row)
{
  const gint x = cutter->swapped, first = row;

  do {
    const Axis axes[2] = { measure_axis (window, x, TRUE), measure_axis (window, !x, TRUE) };
    CcrTiled *tiled = cutter->early_end++;

    *tiled = narrow->shape;
    pack_window (tiled, window, &window->axes[x], &window->axes[!x]);
    tiled->row = row;
    tiled->quads = quads_under (axes[0], narrow->shape.size[0]);
    tiled->is_dense = axes[1].step < cutter->dense_step;
    narrow->largest_step = MAX (narrow->largest_step, axes[0].step);
    narrow->reads += reads_of (axes);
  } while (++row < cutter->count && is_narrow (narrow, ++window, x));
  narrow->count += row - first;
  return row - 1;
}

/* Returns what shape_upright() does for such a step across. */
static gint
shape_narrow (Narrow *narrow, float step, const Cutter *cutter)
{
  return shape_upright (&narrow->shape, (const Axis[]){ { step, 2 }, { 0, 2 } }, cutter);
}

static gboolean
any_has_many_taps (const CcrWindow *windows, gint count)
{
  for (gint i = 0; i < count; i++)
    if (windows[i].filter >= CCR_FILTER_ROI_ALIGN)
      return TRUE;
  return FALSE;
}

static void
cut_windows (Cutter *cutter, const CcrWindow *windows)
{
  const gint32 *outputs = cutter->tiling->outputs;
  Narrow narrow = { 0 };

  shape_narrow (&narrow, 0, cutter);
  /* With a sample to spare, rounding cannot give the largest step another shape. */
  narrow.most_step =
      MIN (SPARSE_STEP, room_for (2, 4 * MOST_QUADS - 4) / (float) narrow.shape.size[0]);
  for (gint row = 0; row < cutter->count; row++) {
    const CcrWindow *window = &windows[row];

    if (!cutter->has_many_taps && is_narrow (&narrow, window, cutter->swapped))
      row = cut_narrow (cutter, &narrow, window, row);
    else if (window->filter < CCR_FILTER_ROI_ALIGN)
      cut_window (cutter, window, row, TRUE);
    else
      cut_window (cutter, window, row, FALSE);
  }
  if (narrow.count == 0)
    return;

  const gint vectors = shape_narrow (&narrow, narrow.largest_step, cutter);
  cutter->vectors = MAX (cutter->vectors, vectors);
  cutter->n_parts += narrow.count * narrow.shape.end_part;
  cutter->read_pixels += narrow.reads * (float) outputs[0] * (float) outputs[1];
}

/* Whether so many neighbours in a row can be stored at once. */
static gboolean
stores_runs (const CcrCropArgs *args, gsize length)
{
  return !args->levels.gray && (args->out.width | (gsize) args->out.data / 4) % length == 0;
}

/* All of `is_usual` but the taps. */
static gboolean
has_usual_formats (const CcrCropArgs *args, const CcrFrame *frame)
{
  return args->pixels.packing == CCR_SEMIPLANAR_8 && args->pixels.width % 4 == 0 &&
         (!frame->turn.transposes || stores_runs (args, 4)) && args->out.layout == CCR_NCHW &&
         !args->levels.gray;
}

static CcrShownAxis
show_axis (const CcrFrame *frame, gint a)
{
  const gint stored = a ^ frame->turn.transposes;

  return (CcrShownAxis){ ccr_frame_side (frame, a), ccr_frame_stored_index (frame, stored, 0, 0),
                         frame->turn.mirrors[stored] ? -1 : 1 };
}

void
ccr_cuda_cut_tiles (const CcrCropLaunch *launch, const CcrFrame *frame, gboolean is_cubic,
                    CcrTiledBatch *batch)
{
  const CcrCropArgs *args = &launch->args;
  const gint sides[2] = { args->out.width, args->out.height };
  const gint swapped = frame->turn.transposes && !is_cubic;
  const gint wave = CCR_TILE_BLOCKS * launch->gpu.multiprocessors;
  const gboolean is_small = (float) args->count * (float) sides[0] * (float) sides[1] <=
                            SMALL_WAVES * (float) (wave * 2 * FEW_QUADS * CCR_STRIP_LINES);
  const gboolean is_usual = !is_cubic && has_usual_formats (args, frame);
  /* Large tiles are slower where rows end inside a sector of memory. */
  const gboolean likes_large = is_usual && (swapped || stores_runs (args, 16));
  const gboolean is_ragged = is_usual && !likes_large && sides[0] > LEAST_RAGGED;
  CcrTiling *tiling = &batch->tiling;

  batch->args = *args;
  *tiling = (CcrTiling){ .shown = { show_axis (frame, swapped), show_axis (frame, !swapped) },
                         .transposes = frame->turn.transposes,
                         .outputs = { sides[swapped], sides[!swapped] },
                         .stores_twos = !frame->turn.transposes && stores_runs (args, 2),
                         .stores_fours = stores_runs (args, 4),
                         .blocks_a_part =
                             is_cubic ? 1 : (sides[!swapped] - 1) / (2 * CCR_STRIP_LINES) + 1 };

  Cutter cutter = { tiling,
                    is_cubic,
                    is_usual,
                    is_ragged,
                    swapped,
                    args->count,
                    (launch->gpu.shared_bytes - CCR_TILE_STATIC_BYTES) / 16,
                    share_line (tiling, swapped       ? MOST_OUTPUTS_TURNED
                                        : likes_large ? MOST_OUTPUTS_LARGE
                                                      : MOST_OUTPUTS),
                    ccr_share_out (sides[0], MOST_OUTPUTS_RAGGED, RUN_OUTPUTS),
                    .most_gathered = is_small || is_ragged ? FEW_QUADS : MOST_QUADS,
                    .cubic_held = is_cubic ? choose_cubic_held (launch) : 0,
                    .dense_step = ccr_cuda_frame_is_quick (launch) ? DENSE_STEP_QUICK : DENSE_STEP,
                    .has_many_taps = any_has_many_taps (launch->windows, args->count),
                    .early_end = batch->windows,
                    .late = batch->windows + args->count,
                    .next_rest = (CcrWindowRest *) (batch->windows + args->count) };
  cut_windows (&cutter, launch->windows);
  tiling->shared_bytes = 16 * cutter.vectors;
  tiling->window_bytes = (gint) ((char *) cutter.next_rest - (char *) batch->windows);
  ccr_cuda_schedule_tiles (launch,
                           &(CcrCutWindows){ .is_cubic = is_cubic,
                                             .may_be_tall = likes_large || is_ragged,
                                             .n_early = (gint) (cutter.early_end - batch->windows),
                                             .n_parts = cutter.n_parts,
                                             .read_pixels = cutter.read_pixels },
                           batch);
}
