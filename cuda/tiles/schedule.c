#include "cuda/tiles/schedule.h"

#include <string.h>

#include "cuda/tiles/share.h"

/* For crop-upright.cu. A wave is as many blocks as the GPU runs at once. */
#define TALL_WAVES 1.3F     /* beyond which most tiles are tall, */
#define SHORT_WAVES 0.7F    /* but not so many at the end, or multiprocessors would idle */
#define LIGHT_QUADS 36      /* a tile of no more may be tall to save a second wave; */
#define LIGHT_SHARE 1.15F   /* so may one with no more than this of the mean, */
#define LIGHT_OUTPUTS 256   /* unless it is wider than this */
#define GATHERED_QUADS 1.5F /* that take as long as one that is gathered */

/* For crop-pil-cubic.cu. */
#define CUBIC_LONG_WAVES 1.1F  /* beyond which multiprocessors would idle at the end, */
#define CUBIC_LAST_WAVES 0.25F /* so that so many get tiles of */
#define CUBIC_LAST_OUTPUTS 4096

/* Gives a long launch's last windows smaller bicubic tiles, unless those are heavy. */
static void
shorten_last (CcrTiled *all, gint count, CcrTiling *tiling, gint n_early, float parts_at_once)
{
  const gboolean is_long = (float) tiling->n_parts > CUBIC_LONG_WAVES * parts_at_once;
  float left = is_long ? CUBIC_LAST_WAVES * parts_at_once : 0;

  for (gint i = count - 1; left > 0 && i >= n_early; i--) {
    CcrTiled *tiled = &all[i];
    const CcrShare across = { tiled->size[0], (tiling->outputs[0] - 1) / tiled->size[0] + 1 };
    const gint most_rows = MIN (tiled->size[1], CUBIC_LAST_OUTPUTS / across.size);

    tiling->n_parts -= tiled->end_part;
    ccr_set_tiles (tiled, tiled->reading, across, ccr_share_out (tiling->outputs[1], most_rows, 2));
    tiling->n_parts += tiled->end_part;
    left -= (float) tiled->end_part;
  }
}

/* A tile of two strips is less work than two of one. Returns the parts that this saves. */
static gint
heighten (CcrTiled *tiled)
{
  tiled->size[1] *= 2;
  return tiled->end_part >>= 1;
}

static float
weigh (const CcrTiled *tiled)
{
  return (float) tiled->quads * (tiled->reading == CCR_READS_TAPS ? GATHERED_QUADS : 1);
}

static gboolean
is_light (const CcrTiled *tiled, float most_quads)
{
  return tiled->is_usual && tiled->size[0] <= LIGHT_OUTPUTS && weigh (tiled) <= most_quads;
}

/* Heightens just enough light tiles for all blocks to run at once, if there are enough. */
static gboolean
fit_one_wave (CcrTiled *all, gint count, CcrTiling *tiling, float parts_at_once)
{
  gint fewest = tiling->n_parts;
  float quads = 0;

  for (gint i = 0; i < count; i++)
    quads += weigh (&all[i]);

  const float most_quads = MAX (LIGHT_QUADS, LIGHT_SHARE * quads / (float) count);
  for (gint i = 0; i < count; i++)
    fewest -= is_light (&all[i], most_quads) ? all[i].end_part / 2 : 0;
  if ((float) fewest > parts_at_once)
    return FALSE;
  for (CcrTiled *tiled = all; (float) tiling->n_parts > parts_at_once; tiled++)
    if (is_light (tiled, most_quads))
      tiling->n_parts -= heighten (tiled);
  return TRUE;
}

/* A launch of up to two waves becomes one if it can. A longer one starts with tall tiles. */
static void
heighten_some (CcrTiled *all, gint count, CcrTiling *tiling, float parts_at_once)
{
  const float waves = (float) tiling->n_parts / parts_at_once;
  gint left = tiling->n_parts - (gint) (SHORT_WAVES * parts_at_once), saved = 0;

  if (waves <= 1 || (waves <= 2 && fit_one_wave (all, count, tiling, parts_at_once)) ||
      waves <= TALL_WAVES)
    return;
  for (gint i = 0; i < count && (left -= all[i].end_part) >= 0; i++)
    if (all[i].is_usual)
      saved += heighten (&all[i]);
  tiling->n_parts -= saved;
}

/* A window writes whole words of the index, and the next overwrites what was too much. */
static void
number_parts (CcrTiled *all, gint count, CcrTiling *tiling)
{
  const gint shift =
      (gint) g_bit_storage (MAX (tiling->n_parts - 1, 0) / (CCR_INDEX_ENTRIES / 2)) - 1;
  guint8 *entry = tiling->index;

  tiling->index_shift = shift;
  for (gint i = 0, part = 0; i < count; i++) {
    all[i].first_part = part;
    all[i].end_part = part += all[i].end_part;

    guint8 *end = tiling->index + ((part - 1) >> shift) + 1;
    for (; entry < end; entry += CCR_INDEX_WORD)
      memset (entry, i, CCR_INDEX_WORD);
    entry = end;
  }
}

gboolean
ccr_cuda_frame_is_quick (const CcrCropLaunch *launch)
{
  const CcrPixels *pixels = &launch->args.pixels;

  return 8 * (gint64) pixels->width * pixels->height * pixels->step_bytes[0] <=
         launch->gpu.cache_bytes;
}

/* If the crops read much of a frame that is quick to fetch, the first blocks fetch all
 * of it, which later ones gain most from. Else they fetch the later ones' boxes, if those fit. */
static void
plan_fetching (const CcrTiled *all, CcrTiling *tiling, const CcrCutWindows *cut,
               const CcrCropLaunch *launch, gint wave)
{
  const CcrPixels *pixels = &launch->args.pixels;
  const float area = (float) pixels->width * (float) pixels->height;
  const float room = (float) launch->gpu.cache_bytes / (float) pixels->step_bytes[0];
  const gint64 n_blocks = (gint64) tiling->n_parts * tiling->blocks_a_part;
  const gint at_once = (gint) CLAMP (n_blocks, 1, wave);

  tiling->n_fetching = G_MAXINT;
  tiling->first_later = launch->args.count;
  if (cut->read_pixels >= (n_blocks > wave ? 0.3F : 0.6F) * area &&
      ccr_cuda_frame_is_quick (launch)) {
    tiling->fetched_rows = ((pixels->height - 1) / (2 * at_once) + 1) * 2;
    tiling->n_fetching = (pixels->height - 1) / tiling->fetched_rows + 1;
  } else if (n_blocks > 2 * (gint64) wave && launch->args.count <= wave &&
             6 * cut->read_pixels <= room && !cut->is_cubic) {
    tiling->n_fetching = wave;
    for (tiling->first_later = 0;
         all[tiling->first_later].end_part <= wave / tiling->blocks_a_part;)
      tiling->first_later++;
  }
}

void
ccr_cuda_schedule_tiles (const CcrCropLaunch *launch, const CcrCutWindows *cut,
                         CcrTiledBatch *batch)
{
  const gint count = launch->args.count, wave = CCR_TILE_BLOCKS * launch->gpu.multiprocessors;
  CcrTiling *tiling = &batch->tiling;

  tiling->n_parts = cut->n_parts;
  if (cut->is_cubic)
    shorten_last (batch->windows, count, tiling, cut->n_early,
                  (float) (CCR_CUBIC_BLOCKS * launch->gpu.multiprocessors));
  else if (cut->may_be_tall)
    heighten_some (batch->windows, count, tiling, (float) wave / (float) tiling->blocks_a_part);
  number_parts (batch->windows, count, tiling);
  plan_fetching (batch->windows, tiling, cut, launch, wave);
}
