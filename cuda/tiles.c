/* Cuts each upright crop into tiles that are about equally much work, so that a large box gets many
 * blocks and holds nobody up. The sizes suit an H100. */
#include "cuda/device.h"
#include "ops/geometry/taps.h"

/* For crop-upright.cu. */
#define MOST_OUTPUTS 256
#define MOST_OUTPUTS_LARGE 384
#define MOST_OUTPUTS_TURNED 128
#define MOST_QUADS 52    /* in a line: with more, the shared memory crowds out the cache */
#define MOST_READS 400   /* of quads from pairs of rows, for a line */
#define SPARSE_STEP 3.0F /* for each pair of taps: beyond it, gathering them is less work */

/* For crop-pil-cubic.cu. */
#define CUBIC_SAMPLES 96 /* that a tile is wide, in the source */
#define CUBIC_HELD 3600  /* pixels between its passes */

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
measure_axis (const CcrWindow *window, gint a)
{
  const CcrAxis *axis = &window->axes[a];
  const gint samples = window->filter == CCR_FILTER_ROI_ALIGN ? axis->samples : 1;

  return (Axis){ (float) (ABS (axis->step) * samples) * 0x1p-32F, ccr_axis_max_taps (window, a) };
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

/* These two return the vectors of shared memory that a tile needs, or G_MAXINT if there can be no
 * such tile. */

static inline gint
shape_upright (CcrTiled *tiled, const Axis axes[2], const CcrTiling *tiling, Share widest)
{
  const gint pairs[2] = { (axes[0].taps + 1) / 2, (axes[1].taps + 1) / 2 };
  const gboolean gathers = axes[0].step > SPARSE_STEP * (float) pairs[0];
  const gint most_quads = pairs[1] * MOST_QUADS <= MOST_READS
                              ? MOST_QUADS
                              : MAX (MOST_READS / pairs[1], MOST_QUADS / 2);
  const gint most =
      gathers ? 2 * most_quads / pairs[0] : outputs_over (axes[0], 4 * most_quads - 3, widest.size);
  const Share along = most >= widest.size ? widest : share_line (tiling, most);
  const gint quads =
      gathers ? along.size * pairs[0] / 2 : (samples_under (axes[0], along.size) + 6) / 4;

  set_tiles (tiled, gathers ? CCR_READS_TAPS : CCR_READS_QUADS, along,
             (Share){ CCR_STRIP_LINES, 1 });
  tiled->quads = quads;
  tiled->depths[0] = pairs[0];
  tiled->depths[1] = pairs[1];
  return quads > G_MAXUINT8 ? G_MAXINT
                            : quads * CCR_QUAD_VECTORS + pairs[0] * along.size +
                                  pairs[1] * CCR_STRIP_LINES + (quads + 1) / 2;
}

static inline gint
shape_pil_cubic (CcrTiled *tiled, const Axis axes[2], const CcrTiling *tiling)
{
  const float step = MAX (MAX (axes[0].step, axes[1].step), 1);
  const gint columns = CLAMP ((gint) (CUBIC_SAMPLES / step), step > 16 ? 4 : 16, CCR_CUBIC_COLUMNS);
  const Share across = share_line (tiling, columns);
  const Share down = share_out (
      tiling->outputs[1], outputs_over (axes[1], CUBIC_HELD / across.size, CCR_CUBIC_ROWS), 2);
  /* Odd, so that neighbouring bands lie in different banks. */
  const gint depths[2] = { (samples_under (axes[0], 3) + 3) | 1,
                           samples_under (axes[1], 1) / 2 | 1 };

  set_tiles (tiled, CCR_READS_QUADS, across, down);
  tiled->depths[0] = depths[0];
  tiled->depths[1] = depths[1];
  return across.size / 4 * depths[0] + down.size / 2 * depths[1] +
         (samples_under (axes[1], down.size) + 1) * ccr_row_vectors (tiled);
}

static gint
blocks_at_once (const CcrCropLaunch *launch)
{
  return CCR_TILE_BLOCKS * launch->gpu.multiprocessors;
}

/* Tiles of two strips are less work, but the last blocks get one, or multiprocessors would idle. */
static void
heighten_first_parts (CcrTiling *tiling, const CcrCropLaunch *launch)
{
  const gint strips = tiling->blocks_a_row, n_short = blocks_at_once (launch) / strips + 1;

  if (strips == 1 || tiling->n_rows <= n_short)
    return;
  tiling->strips_shift = 1;
  tiling->n_tall = tiling->n_rows - n_short;
  tiling->n_rows += n_short;
  tiling->blocks_a_row = (strips + 1) / 2;
  tiling->shared_bytes += 16 * CCR_STRIP_LINES;
}

/* If the crops read much of a frame that takes next to no time to fetch, the first blocks fetch all
 * of it, which later ones gain most from. */
static gint
rows_to_fetch (const CcrCropLaunch *launch, float read_pixels, gint64 n_blocks)
{
  const CcrPixels *pixels = &launch->args.pixels;
  const float area = (float) pixels->width * (float) pixels->height;
  const gint at_once = (gint) MIN (n_blocks, blocks_at_once (launch));

  if (at_once == 0 || read_pixels < (n_blocks > at_once ? 0.3F : 0.6F) * area ||
      8 * area * (float) pixels->step_bytes[0] > (float) launch->gpu.cache_bytes)
    return 0;
  return ((pixels->height - 1) / (2 * at_once) + 1) * 2;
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
         !frame->turn.transposes && args->out.layout == CCR_NCHW && !args->levels.gray;
}

static CcrShownAxis
show_axis (const CcrFrame *frame, gint a)
{
  const gint stored = a ^ frame->turn.transposes;

  return (CcrShownAxis){ ccr_frame_side (frame, a), ccr_frame_stored_index (frame, stored, 0, 0),
                         frame->turn.mirrors[stored] ? -1 : 1 };
}

static void
number_parts (CcrTiled *tiled, gint count, CcrTiling *tiling)
{
  for (gint i = 0; i < count; i++) {
    tiled[i].first_part = tiling->n_rows;
    tiling->n_rows = tiled[i].end_part += tiling->n_rows;
  }
  tiling->windows_a_part = ((guint) count << 16) / MAX (tiling->n_rows, 1);
}

CcrTiling
ccr_cuda_cut_tiles (const CcrCropLaunch *launch, const CcrFrame *frame, gboolean is_cubic,
                    CcrTiled *all)
{
  const gint sides[2] = { launch->args.out.width, launch->args.out.height };
  const gint swapped = frame->turn.transposes && !is_cubic, count = launch->args.count;
  const gint most_vectors = (launch->gpu.shared_bytes - CCR_TILE_STATIC_BYTES) / 16;
  CcrTiling tiling = { .shown = { show_axis (frame, 0), show_axis (frame, 1) },
                       .transposes = frame->turn.transposes,
                       .outputs = { sides[swapped], sides[!swapped] },
                       .stores_twos = !frame->turn.transposes && stores_runs (&launch->args, 2),
                       .stores_fours = stores_runs (&launch->args, 4),
                       .is_usual = has_usual_formats (&launch->args, frame),
                       .blocks_a_row = is_cubic ? 1 : (sides[!swapped] - 1) / CCR_STRIP_LINES + 1 };
  /* Large tiles are slower where rows end inside a sector of memory. */
  const gboolean likes_large = tiling.is_usual && stores_runs (&launch->args, 16);
  const Share widest = share_line (&tiling, swapped       ? MOST_OUTPUTS_TURNED
                                            : likes_large ? MOST_OUTPUTS_LARGE
                                                          : MOST_OUTPUTS);
  float read_pixels = 0;

  for (gint i = 0, n_heavy = 0; i < count; i++) {
    const CcrWindow *window = &launch->windows[i];
    const Axis axes[2] = { measure_axis (window, swapped), measure_axis (window, !swapped) };
    const float reads = axes[0].step * MIN (axes[1].step, (float) axes[1].taps);
    /* With the antialiased tiles first, the multiprocessors finish together. */
    CcrTiled *tiled =
        reads >= 1 && axes[1].taps > 2 ? &all[n_heavy++] : &all[count - 1 - (i - n_heavy)];

    tiled->window = *window;
    tiled->row = i;

    const gint vectors = is_cubic ? shape_pil_cubic (tiled, axes, &tiling)
                                  : shape_upright (tiled, axes, &tiling, widest);
    if (vectors <= most_vectors)
      tiling.shared_bytes = MAX (tiling.shared_bytes, 16 * vectors);
    else
      set_tiles (tiled, CCR_READS_UNSTAGED, share_line (&tiling, 4),
                 is_cubic ? share_out (sides[1], 2, 2) : (Share){ CCR_STRIP_LINES, 1 });
    tiling.is_usual &= MAX (axes[0].taps, axes[1].taps) == 2;
    read_pixels += reads * (float) (window->length[0] * window->length[1]);
  }
  number_parts (all, count, &tiling);
  if (likes_large && tiling.is_usual)
    heighten_first_parts (&tiling, launch);
  tiling.fetched_rows =
      rows_to_fetch (launch, read_pixels, (gint64) tiling.n_rows * tiling.blocks_a_row);
  return tiling;
}
