#include "gst/crops/rows.h"

#include <string.h>

CcrRows
ccr_rows_new (guint most)
{
  CcrPackedRow *packed = g_malloc (
      most * (sizeof (CcrPackedRow) + sizeof (CcrRowRest) + sizeof (char *)) + sizeof (char *));
  CcrRowRest *rests = (CcrRowRest *) (packed + most);

  return (CcrRows){ packed, rests, (const char **) (rests + most) };
}

void
ccr_rows_copy (const CcrRows *to, guint at, const CcrRows *from, guint first, guint count)
{
  memmove (to->packed + at, from->packed + first, count * sizeof *to->packed);
  memmove (to->rests + at, from->rests + first, count * sizeof *to->rests);
  memmove (to->labels + at, from->labels + first, count * sizeof *to->labels);
}
