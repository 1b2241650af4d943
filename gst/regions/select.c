#include "gst/regions/select.h"

#include <math.h>

typedef struct {
  gint64 track; /* first, so that an entry is its own key */
  guint64 frame;
} Entry;

struct CcrTracks {
  guint64 frame;
  GHashTable *waiting; /* a set that owns the entries */
  GQueue order;        /* the same, oldest first */
  GArray *resting;     /* of gint */
};

CcrTracks *
ccr_tracks_new (void)
{
  CcrTracks *tracks = g_new0 (CcrTracks, 1);

  tracks->waiting = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  tracks->resting = g_array_new (FALSE, FALSE, sizeof (gint));
  return tracks;
}

void
ccr_tracks_clear (CcrTracks *tracks)
{
  g_queue_clear (&tracks->order);
  g_hash_table_remove_all (tracks->waiting);
}

void
ccr_tracks_free (CcrTracks *tracks)
{
  ccr_tracks_clear (tracks);
  g_hash_table_unref (tracks->waiting);
  g_array_unref (tracks->resting);
  g_free (tracks);
}

static void
forget_oldest (CcrTracks *tracks)
{
  g_hash_table_remove (tracks->waiting, g_queue_pop_head (&tracks->order));
}

void
ccr_tracks_advance (CcrTracks *tracks, const CcrSelection *selection)
{
  tracks->frame++;
  g_array_set_size (tracks->resting, 0);
  for (const Entry *oldest; (oldest = g_queue_peek_head (&tracks->order)) != NULL &&
                            tracks->frame - oldest->frame >= selection->track_interval;)
    forget_oldest (tracks);
}

void
ccr_tracks_note (CcrTracks *tracks, const CcrSelection *selection, gint64 track)
{
  if (selection->track_interval <= 1 || track < 0 ||
      g_hash_table_contains (tracks->waiting, &track))
    return;
  if (tracks->order.length == CCR_MAX_TRACKS)
    forget_oldest (tracks);

  Entry *entry = g_new (Entry, 1);
  *entry = (Entry){ track, tracks->frame };
  g_hash_table_add (tracks->waiting, entry);
  g_queue_push_tail (&tracks->order, entry);
}

const GArray *
ccr_tracks_resting (const CcrTracks *tracks)
{
  return tracks->resting;
}

/* A class goes by its name and by its number, unless its name is a number too. */
static gboolean
has_label (GHashTable *labels, const CcrRegion *region)
{
  const char *name = g_quark_to_string (region->label);
  char number[16];

  if (g_hash_table_contains (labels, GUINT_TO_POINTER (region->label)))
    return TRUE;
  if (region->class_index < 0 || (name != NULL && name[strspn (name, "0123456789")] == '\0'))
    return FALSE;
  g_snprintf (number, sizeof number, "%d", region->class_index);

  const GQuark known = g_quark_try_string (number);
  return known != 0 && g_hash_table_contains (labels, GUINT_TO_POINTER (known));
}

gboolean
ccr_selection_is_due (const CcrSelection *selection, CcrTracks *tracks, const CcrRegion *region)
{
  if (selection->labels != NULL && !has_label (selection->labels, region))
    return FALSE;
  if (tracks->order.length == 0 || !g_hash_table_contains (tracks->waiting, &region->track))
    return TRUE;
  g_array_append_val (tracks->resting, region->id);
  return FALSE;
}

static gint
by_place (gconstpointer a, gconstpointer b)
{
  return (*(const guint *) a > *(const guint *) b) - (*(const guint *) a < *(const guint *) b);
}

static gint
by_confidence (gconstpointer a, gconstpointer b, gpointer regions)
{
  const double first = fmax (((CcrRegion *) regions)[*(const guint *) a].confidence, -INFINITY);
  const double second = fmax (((CcrRegion *) regions)[*(const guint *) b].confidence, -INFINITY);

  return first == second ? by_place (a, b) : first > second ? -1 : 1;
}

void
ccr_select_most_confident (GArray *places, const CcrRegionList *list, guint count)
{
  g_array_sort_with_data (places, by_confidence, list->regions->data);
  g_array_set_size (places, MIN (places->len, count));
  g_array_sort (places, by_place);
}
