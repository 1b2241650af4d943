/* Cuts each upright crop into tiles that are about equally much work, so that a large box gets many
 * blocks and holds nobody up. The sizes suit an H100. */
#include <string.h>

#include "cuda/device.h"
#include "ops/geometry/taps.h"

/* For crop-upright.cu. A wave is as many blocks as the GPU runs at once. */
#define MOST_OUTPUTS 256
#define MOST_OUTPUTS_LARGE 384
#define MOST_OUTPUTS_TURNED 128
#define MOST_OUTPUTS_RAGGED 128 /* of a usual tile, where rows end inside a sector of memory */
#define LEAST_RAGGED 192        /* and are longer than this */
#define RUN_OUTPUTS 64          /* that a warp makes at once */
#define MOST_QUADS 52           /* in a line: with more, the shared memory crowds out the cache */
#define FEW_QUADS 32     /* that a usual tile gathers, if it is ragged or its launch is small */
#define SMALL_WAVES 1.3F /* of such tiles: so few cannot hide the wait for the frame */
#define MOST_READS 400   /* of quads from pairs of rows, for a line */
#define SPARSE_STEP 3.0F /* for each pair of taps: beyond it, gathering them is less work */
#define TALL_WAVES 1.3F  /* beyond which most tiles are tall, */
#define SHORT_WAVES 0.7F /* but not so many at the end, or multiprocessors would idle */
#define NARROW_QUADS 36  /* tiles of no more are all tall, if that leaves one wave */

/* For crop-pil-cubic.cu. */
#define CUBIC_COLUMNS 64       /* at most, but twice that halves the seams in uneven rows, */
#define CUBIC_SMALL_STEP 0.5F  /* which pays up to this step down */
#define CUBIC_SAMPLES 96       /* a tile's columns times the step down, so that it can be tall; */
#define CUBIC_WIDE_SAMPLES 360 /* and times the step across, or its table would be too large */
#define CUBIC_LEAST_HELD 1000  /* pixels between its passes */
#define CUBIC_MOST_HELD 4400
#define CUBIC_MOST_HELD_NARROW 3600 /* whose tables are larger */
#define CUBIC_OUTPUTS 12288         /* of a tile, at most */
#define CUBIC_LONG_WAVES 1.1F       /* beyond which multiprocessors would idle at the end, */
#define CUBIC_LAST_WAVES 0.25F      /* so that so many get tiles of */
#define CUBIC_LAST_OUTPUTS 4096

/* One axis of a window. */
typedef struct {
  float step; /* samples from one output to the next */
  gint taps;  /* of an output, at most */
} Axis;

/* A tile's size along an axis, and how many make up the crop. */
typedef struct {
  gint size, count;
} Share;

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

/* The reverse, up to `most` outputs. */
static inline gint
outputs_over (Axis axis, gint samples, gint most)
{
  const float room = (float) MAX (samples - axis.taps - 6, 0);

  return axis.step * (float) most <= room ? most : (gint) (room / axis.step);
}

/* Equal tiles of at most `most` outputs, in multiples of a power of two. */
static inline Share
share_out (guint outputs, guint most, guint grain)
{
  const guint count = (outputs - 1) / (MAX (most, grain) & -grain) + 1;

  return (Share){ (gint) (((outputs - 1) / count + grain) & -grain), (gint) count };
}

/* Where they can, tiles let rows of float16 end on whole sectors of memory. */
static inline Share
share_line (const CcrTiling *tiling, gint most)
{
  return share_out (tiling->outputs[0], most, most >= 32 ? 16 : 4);
}

static inline void
set_tiles (CcrTiled *tiled, CcrReading reading, Share along, Share down)
{
  tiled->end_part = along.count * down.count; /* until they are numbered */
  tiled->size[0] = along.size;
  tiled->size[1] = down.size;
  tiled->reading = reading;
}

/* What the windows of a launch are cut by, and what is found of them all. */
typedef struct {
  CcrTiling *tiling;
  gboolean is_cubic, is_usual, is_ragged, swapped;
  gint count, most_vectors;
  Share widest, widest_ragged;
  gint most_gathered, cubic_held;
  CcrTiled *heavy_end, *light; /* they fill the batch from its two ends */
  CcrWindowRest *next_rest;
  gint n_cut, n_parts, vectors;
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
  const Share widest = is_ragged ? cutter->widest_ragged : cutter->widest;
  const gboolean gathers = axes[0].step > SPARSE_STEP * (float) pairs[0];
  const gint most_quads = pairs[1] * MOST_QUADS <= MOST_READS
                              ? MOST_QUADS
                              : MAX (MOST_READS / pairs[1], MOST_QUADS / 2);
  const gint most = gathers ? 2 * (is_usual ? cutter->most_gathered : most_quads) / pairs[0]
                            : outputs_over (axes[0], 4 * most_quads - 3, widest.size);
  const Share along = most >= widest.size ? widest
                      : is_ragged         ? share_out (tiling->outputs[0], most, RUN_OUTPUTS / 2)
                                          : share_line (tiling, most);
  const gint quads =
      gathers ? along.size * pairs[0] / 2 : (samples_under (axes[0], along.size) + 6) / 4;

  set_tiles (tiled, gathers ? CCR_READS_TAPS : CCR_READS_QUADS, along,
             (Share){ CCR_STRIP_LINES, 2 });
  tiled->is_usual = is_usual;
  tiled->is_dense = axes[1].step < 3 * (float) pairs[1];
  tiled->quads = quads;
  tiled->depths[0] = pairs[0];
  tiled->depths[1] = pairs[1];
  return quads > G_MAXUINT8
             ? G_MAXINT
             : quads * CCR_QUAD_VECTORS + pairs[0] * along.size +
                   (pairs[1] + is_usual) * CCR_STRIP_LINES + (gathers ? (quads + 1) / 2 : 0);
}

static inline Share
share_cubic_line (const Cutter *cutter, const Axis axes[2])
{
  const CcrTiling *tiling = cutter->tiling;
  const float step = MAX (MAX (axes[0].step * CUBIC_SAMPLES / CUBIC_WIDE_SAMPLES, axes[1].step), 1);
  const gint least = MAX (axes[0].step, axes[1].step) > 16 ? 4 : 16;

  if (!tiling->stores_fours && tiling->outputs[0] >= CCR_CUBIC_COLUMNS &&
      cutter->cubic_held >= CUBIC_MOST_HELD &&
      MAX (axes[0].step / 2, axes[1].step) <= CUBIC_SMALL_STEP)
    return share_out (tiling->outputs[0], CCR_CUBIC_COLUMNS, CUBIC_COLUMNS);
  return share_line (tiling, CLAMP ((gint) (CUBIC_SAMPLES / step), least, CUBIC_COLUMNS));
}

/* As shape_upright(). */
static inline gint
shape_pil_cubic (CcrTiled *tiled, const Axis axes[2], const Cutter *cutter)
{
  const CcrTiling *tiling = cutter->tiling;
  const Share across = share_cubic_line (cutter, axes);
  const gint held =
      MIN (cutter->cubic_held, across.size < 32 ? CUBIC_MOST_HELD_NARROW : CUBIC_MOST_HELD);
  const gint rows = MIN (CUBIC_OUTPUTS / across.size, CCR_CUBIC_ROWS);
  const Share down =
      share_out (tiling->outputs[1], outputs_over (axes[1], held / across.size, rows), 2);
  /* Odd, so that neighbouring bands lie in different banks. */
  const gint depths[2] = { (samples_under (axes[0], 3) + 3) | 1,
                           samples_under (axes[1], 1) / 2 | 1 };

  set_tiles (tiled, CCR_READS_QUADS, across, down);
  tiled->is_usual = false;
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
pack_window (Cutter *cutter, const CcrWindow *window, CcrTiled *tiled)
{
  const gint x = cutter->swapped, y = !x;
  const CcrAxis *u = &window->axes[x], *v = &window->axes[y];

  tiled->step[0] = u->step, tiled->step[1] = v->step;
  tiled->lo[0] = (gint16) u->lo, tiled->lo[1] = (gint16) v->lo;
  tiled->hi[0] = (gint16) u->hi, tiled->hi[1] = (gint16) v->hi;
  tiled->filter = window->filter;
  tiled->rounds = window->rounds;
  tiled->rest_bytes = 0;
  if (window->is_stretched)
    return;

  tiled->rest_bytes = (char *) cutter->next_rest - (char *) tiled;
  *cutter->next_rest++ = (CcrWindowRest){ { u->start, v->start },
                                          { u->lo, v->lo },
                                          { u->hi, v->hi },
                                          { u->resized, v->resized },
                                          { u->cut, v->cut },
                                          { window->offset[x], window->offset[y] },
                                          { window->length[x], window->length[y] } };
}

/* With the antialiased tiles first, the multiprocessors finish together. */
static inline __attribute__ ((always_inline)) void
cut_window (Cutter *cutter, const CcrWindow *window, gboolean has_two_taps)
{
  const CcrTiling *tiling = cutter->tiling;
  const Axis axes[2] = { measure_axis (window, cutter->swapped, has_two_taps),
                         measure_axis (window, !cutter->swapped, has_two_taps) };
  const float reads = axes[0].step * MIN (axes[1].step, (float) axes[1].taps);
  CcrTiled *tiled = axes[1].taps > 2 && reads >= 1 ? cutter->heavy_end++ : --cutter->light;

  tiled->row = cutter->n_cut++;
  pack_window (cutter, window, tiled);

  const gint vectors = !has_two_taps && cutter->is_cubic ? shape_pil_cubic (tiled, axes, cutter)
                                                         : shape_upright (tiled, axes, cutter);
  if (vectors <= cutter->most_vectors)
    cutter->vectors = MAX (cutter->vectors, vectors);
  else
    set_tiles (tiled, CCR_READS_UNSTAGED, share_line (tiling, 4),
               cutter->is_cubic ? share_out (tiling->outputs[1], 2, 2)
                                : (Share){ CCR_STRIP_LINES, 2 });
  cutter->n_parts += tiled->end_part;
  cutter->read_pixels += reads * (float) (window->length[0] * window->length[1]);
}

/* Gives a long launch's last windows smaller bicubic tiles, unless those are heavy. */
static void
shorten_last (CcrTiled *all, const Cutter *cutter, float wave)
{
  const gint32 *outputs = cutter->tiling->outputs;
  const gboolean is_long = (float) cutter->n_parts > CUBIC_LONG_WAVES * wave;
  float left = is_long ? CUBIC_LAST_WAVES * wave : 0;

  for (gint i = cutter->count - 1; left > 0 && i >= cutter->light - all; i--) {
    CcrTiled *tiled = &all[i];
    const Share across = { tiled->size[0], (outputs[0] - 1) / tiled->size[0] + 1 };

    set_tiles (tiled, tiled->reading, across,
               share_out (outputs[1], MIN (tiled->size[1], CUBIC_LAST_OUTPUTS / across.size), 2));
    left -= (float) tiled->end_part;
  }
}

/* Tiles of two strips are less work, so in a launch of many `parts_at_once` the first get them. */
static void
number_parts (CcrTiled *all, const Cutter *cutter, float parts_at_once)
{
  CcrTiling *tiling = cutter->tiling;
  const gboolean heightens = (float) cutter->n_parts > TALL_WAVES * parts_at_once;
  gboolean all_tall = heightens && (float) cutter->n_parts <= 2 * parts_at_once;
  gint n_parts = 0, left = 0;

  for (gint i = 0; all_tall && i < cutter->count; i++)
    all_tall = all[i].quads <= NARROW_QUADS;
  if (heightens)
    left = cutter->n_parts - (all_tall ? 0 : (gint) (SHORT_WAVES * parts_at_once));
  for (gint i = 0; i < cutter->count; i++) {
    gint parts = all[i].end_part;

    if ((left -= parts) >= 0 && all[i].is_usual) {
      all[i].size[1] *= 2;
      parts /= 2;
    }
    all[i].first_part = n_parts;
    all[i].end_part = n_parts += parts;
  }
  tiling->n_parts = n_parts;
}

/* Each window writes eight entries at a time, and the next overwrites those that are too many. */
static void
index_parts (const CcrTiled *all, gint count, CcrTiling *tiling)
{
  const gint shift = (gint) g_bit_storage (MAX (tiling->n_parts - 1, 0) / (CCR_MAX_TILED / 2)) - 1;

  tiling->index_shift = shift;
  for (gint i = 0, entry = 0; i < count; i++) {
    const gint end = ((all[i].end_part - 1) >> shift) + 1;

    for (; entry < end; entry += 8)
      memset (&tiling->index[entry], i, 8);
    entry = end;
  }
}

/* If the crops read much of a frame that takes next to no time to fetch, the first blocks fetch all
 * of it, which later ones gain most from. Else they fetch the later ones' boxes, if those fit. */
static void
plan_fetching (const CcrTiled *all, const Cutter *cutter, const CcrCropLaunch *launch, gint wave)
{
  const CcrPixels *pixels = &launch->args.pixels;
  const float area = (float) pixels->width * (float) pixels->height;
  const float room = (float) launch->gpu.cache_bytes / (float) pixels->step_bytes[0];
  CcrTiling *tiling = cutter->tiling;
  const gint64 n_blocks = (gint64) tiling->n_parts * tiling->blocks_a_part;
  const gint at_once = (gint) CLAMP (n_blocks, 1, wave);

  tiling->n_fetching = G_MAXINT;
  tiling->first_later = cutter->count;
  if (cutter->read_pixels >= (n_blocks > wave ? 0.3F : 0.6F) * area && 8 * area <= room) {
    tiling->fetched_rows = ((pixels->height - 1) / (2 * at_once) + 1) * 2;
    tiling->n_fetching = (pixels->height - 1) / tiling->fetched_rows + 1;
  } else if (n_blocks > 2 * (gint64) wave && cutter->count <= wave &&
             6 * cutter->read_pixels <= room && !cutter->is_cubic) {
    tiling->n_fetching = wave;
    for (tiling->first_later = 0;
         all[tiling->first_later].end_part <= wave / tiling->blocks_a_part;)
      tiling->first_later++;
  }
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
                    share_out (sides[0], MOST_OUTPUTS_RAGGED, RUN_OUTPUTS),
                    .most_gathered = is_small || is_ragged ? FEW_QUADS : MOST_QUADS,
                    .cubic_held = is_cubic ? choose_cubic_held (launch) : 0,
                    .heavy_end = batch->windows,
                    .light = batch->windows + args->count,
                    .next_rest = (CcrWindowRest *) (batch->windows + args->count) };
  /* Knowing the taps, the compiler cuts a window in half the time. */
  for (const CcrWindow *window = launch->windows; cutter.n_cut < cutter.count; window++)
    if (window->filter < CCR_FILTER_ROI_ALIGN)
      cut_window (&cutter, window, TRUE);
    else
      cut_window (&cutter, window, FALSE);
  tiling->shared_bytes = 16 * cutter.vectors;
  tiling->window_bytes = (gint) ((char *) cutter.next_rest - (char *) batch->windows);
  if (is_cubic)
    shorten_last (batch->windows, &cutter,
                  (float) ((CCR_TILE_BLOCKS - 1) * launch->gpu.multiprocessors));
  number_parts (batch->windows, &cutter,
                likes_large || is_ragged ? (float) wave / (float) tiling->blocks_a_part : INFINITY);
  index_parts (batch->windows, args->count, tiling);
  plan_fetching (batch->windows, &cutter, launch, wave);
}
