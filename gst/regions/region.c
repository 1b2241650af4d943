#include "gst/regions/region.h"

#include <math.h>

CcrRegionList *
ccr_region_list_new (void)
{
  CcrRegionList *list = g_new (CcrRegionList, 1);

  list->regions = g_array_new (FALSE, FALSE, sizeof (CcrRegion));
  list->points = g_array_new (FALSE, FALSE, sizeof (CcrPoint));
  list->scratch = g_array_new (FALSE, FALSE, sizeof (guint));
  return list;
}

void
ccr_region_list_free (CcrRegionList *list)
{
  g_array_unref (list->regions);
  g_array_unref (list->points);
  g_array_unref (list->scratch);
  g_free (list);
}

void
ccr_region_list_clear (CcrRegionList *list)
{
  g_array_set_size (list->regions, 0);
  g_array_set_size (list->points, 0);
}

CcrRegion *
ccr_region_list_add (CcrRegionList *list, const CcrBox *box)
{
  const CcrRegion region = { .box = *box, .confidence = NAN, .track = -1 };

  g_array_append_val (list->regions, region);
  return &g_array_index (list->regions, CcrRegion, list->regions->len - 1);
}
