#include "gst/regions/view.h"

#include <string.h>

#include "ops/error.h"

gboolean
ccr_view_init (CcrView *view, GstBuffer *buffer, const GstVideoInfo *info, CcrTurn turn,
               GError **error)
{
  const GstVideoCropMeta *crop = buffer ? gst_buffer_get_video_crop_meta (buffer) : NULL;
  const guint width = info->width, height = info->height;

  *view = (CcrView){ .whole = { info->width, info->height },
                     .size = { info->width, info->height },
                     .turn = turn };
  /* Some sources say "no crop" with an empty one, and decoders repeat what the caps say. */
  if (crop == NULL || crop->width == 0 || crop->height == 0 ||
      (crop->x == 0 && crop->y == 0 && crop->width == width && crop->height == height))
    return TRUE;

  const GstVideoMeta *video = gst_buffer_get_video_meta (buffer);
  const gint whole[2] = { (gint) (video ? video->width : width),
                          (gint) (video ? video->height : height) };
  if ((gint64) crop->x + crop->width > whole[0] || (gint64) crop->y + crop->height > whole[1])
    return ccr_fail (error, CCR_ERROR_INVALID,
                     "a buffer's GstVideoCropMeta, %ux%u at %u,%u, reaches past its frame of %dx%d",
                     crop->width, crop->height, crop->x, crop->y, whole[0], whole[1]);
  *view = (CcrView){ { whole[0], whole[1] },
                     { (gint) crop->x, (gint) crop->y },
                     { (gint) crop->width, (gint) crop->height },
                     turn };
  return TRUE;
}

gboolean
ccr_view_equals (const CcrView *a, const CcrView *b)
{
  return memcmp (a, b, offsetof (CcrView, turn) + sizeof (CcrTurn)) == 0;
}

gboolean
ccr_view_moves (const CcrView *view)
{
  return view->origin[0] != 0 || view->origin[1] != 0 || ccr_turn_moves (&view->turn);
}

/* Along stored axis a, a stored position is the start plus the sign times the shown one. */
static double
start_of (const CcrView *view, gint a)
{
  return view->origin[a] + (view->turn.mirrors[a] ? view->size[a] : 0);
}

static double
sign_of (const CcrView *view, gint a)
{
  return view->turn.mirrors[a] ? -1 : 1;
}

/* Moves a box in either direction. */
static CcrBox
move_box (const CcrView *view, const CcrBox *box, gboolean stores)
{
  const double near[2] = { box->x, box->y }, size[2] = { box->w, box->h };
  double moved[2];

  for (gint a = 0; a < 2; a++) {
    const gint shown = a ^ view->turn.transposes, from = stores ? shown : a;
    const double start = start_of (view, a);

    moved[stores ? a : shown] = view->turn.mirrors[a] ? start - (near[from] + size[from])
                                : stores              ? near[from] + start
                                                      : near[from] - start;
  }
  return (CcrBox){ moved[0], moved[1], size[view->turn.transposes], size[!view->turn.transposes] };
}

static CcrMove
move_of (const CcrView *view, gboolean stores)
{
  const CcrBox origin = move_box (view, &(CcrBox){ 0, 0, 0, 0 }, stores);
  const CcrBox across = move_box (view, &(CcrBox){ 1, 0, 0, 0 }, stores);
  const CcrBox down = move_box (view, &(CcrBox){ 0, 1, 0, 0 }, stores);

  return (CcrMove){ .rows = { { across.x - origin.x, down.x - origin.x, origin.x },
                              { across.y - origin.y, down.y - origin.y, origin.y } } };
}

static void
move_regions (const CcrView *view, CcrRegionList *list, gboolean stores)
{
  const gboolean reflects = view->turn.transposes ^ view->turn.mirrors[0] ^ view->turn.mirrors[1];

  if (!ccr_view_moves (view))
    return;
  for (guint i = 0; i < list->regions->len; i++) {
    CcrRegion *region = &g_array_index (list->regions, CcrRegion, i);

    region->box = move_box (view, &region->box, stores);
    region->angle = reflects ? 0 - region->angle : region->angle;
  }

  const CcrMove move = move_of (view, stores);
  ccr_region_list_move_points (list, &move);
}

void
ccr_view_show_regions (const CcrView *view, CcrRegionList *list)
{
  move_regions (view, list, FALSE);
}

void
ccr_view_store_regions (const CcrView *view, CcrRegionList *list)
{
  move_regions (view, list, TRUE);
}

CcrBox
ccr_view_store_box (const CcrView *view, const CcrBox *box)
{
  return move_box (view, box, TRUE);
}

void
ccr_view_store_transform (const CcrView *view, double transform[9])
{
  double shown[3][3];

  memcpy (shown, transform, sizeof shown);
  for (gint a = 0; a < 2; a++)
    for (gint c = 0; c < 3; c++)
      transform[3 * a + c] = sign_of (view, a) * shown[a ^ view->turn.transposes][c] +
                             start_of (view, a) * shown[2][c];
}
