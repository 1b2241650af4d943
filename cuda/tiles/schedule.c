#include "cuda/tiles/schedule.h"

#include <string.h>

#include "cuda/tiles/share.h"

/* For crop-upright.cu. A wave is as many blocks as the GPU runs at once. */
#define TALL_WAVES 1.3F  /* beyond which most tiles are tall, */
#define SHORT_WAVES 0.7F /* but not so many at the end, or multiprocessors would idle */
#define NARROW_QUADS 36  /* tiles of no more are all tall, if that leaves one wave */

/* For crop-pil-cubic.cu. */
#define CUBIC_LONG_WAVES 1.1F  /* beyond which multiprocessors would idle at the end, */
#define CUBIC_LAST_WAVES 0.25F /* so that so many get tiles of */
#define CUBIC_LAST_OUTPUTS 4096

/* Gives a long launch's last windows smaller bicubic tiles, unless those are heavy. */
static void
shorten_last (CcrTiled *all, gint count, CcrTiling *tiling, gint n_heavy, float parts_at_once)
{
  const gboolean is_long = (float) tiling->n_parts > CUBIC_LONG_WAVES * parts_at_once;
  float left = is_long ? CUBIC_LAST_WAVES * parts_at_once : 0;

  for (gint i = count - 1; left > 0 && i >= n_heavy; i--) {
    CcrTiled *tiled = &all[i];
    const CcrShare across = { tiled->size[0], (tiling->outputs[0] - 1) / tiled->size[0] + 1 };
    const gint most_rows = MIN (tiled->size[1], CUBIC_LAST_OUTPUTS / across.size);

    tiling->n_parts -= tiled->end_part;
    ccr_set_tiles (tiled, tiled->reading, across, ccr_share_out (tiling->outputs[1], most_rows, 2));
    tiling->n_parts += tiled->end_part;
    left -= (float) tiled->end_part;
  }
}

/* Gives a long launch's first windows tiles of two strips, which are less work. */
static void
heighten_first (CcrTiled *all, gint count, CcrTiling *tiling, float parts_at_once)
{
  gint n_parts = tiling->n_parts;

  if ((float) n_parts <= TALL_WAVES * parts_at_once)
    return;

  gboolean all_tall = (float) n_parts <= 2 * parts_at_once;
  for (gint i = 0; all_tall && i < count; i++)
    all_tall = all[i].quads <= NARROW_QUADS;

  gint left = n_parts - (all_tall ? 0 : (gint) (SHORT_WAVES * parts_at_once));
  for (gint i = 0; i < count && (left -= all[i].end_part) >= 0; i++) {
    if (all[i].is_usual) {
      all[i].size[1] *= 2;
      n_parts -= all[i].end_part >>= 1;
    }
  }
  tiling->n_parts = n_parts;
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

/* If the crops read much of a frame that takes next to no time to fetch, the first blocks fetch all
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
  if (cut->read_pixels >= (n_blocks > wave ? 0.3F : 0.6F) * area && 8 * area <= room) {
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
    shorten_last (batch->windows, count, tiling, cut->n_heavy,
                  (float) (CCR_CUBIC_BLOCKS * launch->gpu.multiprocessors));
  else if (cut->may_be_tall)
    heighten_first (batch->windows, count, tiling, (float) wave / (float) tiling->blocks_a_part);
  number_parts (batch->windows, count, tiling);
  plan_fetching (batch->windows, tiling, cut, launch, wave);
}
