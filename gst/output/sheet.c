#include "gst/output/sheet.h"

#include <string.h>

#include "gst/output/picture.h"

#define GUTTER 2
/* Wider, to tell it from the lines inside a feature crop. */
#define FEATURE_GUTTER 12

typedef struct {
  guint columns;
  guint width, height; /* of a cell */
  guint gutter;
  guint left, top;
} Grid;

/* The pixels that each of so many cells in a line may take. */
static guint
share (guint room, guint cells, guint gutter)
{
  const guint each = (room + gutter) / cells;
  return each > gutter ? each - gutter : 0;
}

/* Cells keep the picture's shape. They are 0 wide or high if the sheet is too small for them. */
static Grid
lay_out (guint count, const CcrPictureShape *picture, guint width, guint height, guint gutter)
{
  Grid grid = { .columns = 1, .gutter = gutter };
  double best = 0;
  for (guint columns = 1; columns <= count; columns++) {
    const guint rows = (count + columns - 1) / columns;
    const double scale = MIN ((double) share (width, columns, gutter) / picture->width,
                              (double) share (height, rows, gutter) / picture->height);
    if (scale > best) {
      best = scale;
      grid.columns = columns;
    }
  }
  if (best == 0)
    return grid;

  const guint rows = (count + grid.columns - 1) / grid.columns;
  grid.width = MAX ((guint) (best * picture->width + 1e-6), 1);
  grid.height = MAX ((guint) (best * picture->height + 1e-6), 1);
  grid.left = (width + gutter - grid.columns * (grid.width + gutter)) / 2;
  grid.top = (height + gutter - rows * (grid.height + gutter)) / 2;
  return grid;
}

/* The source pixels [first, end) that one cell pixel averages. When enlarging it is only one, so
 * that the sheet shows the crop's own pixels. */
typedef struct {
  gsize first, end;
} Span;

static inline Span
get_span (gsize index, gsize source, gsize target)
{
  if (target >= source) {
    const gsize nearest = (2 * index + 1) * source / (2 * target);
    return (Span){ nearest, nearest + 1 };
  }
  return (Span){ index * source / target, (index + 1) * source / target };
}

static inline guint8
average (const guint8 *samples, const CcrPictureShape *shape, Span xs, Span ys)
{
  const gsize n = (xs.end - xs.first) * (ys.end - ys.first);
  gsize sum = 0;
  for (gsize y = ys.first; y < ys.end; y++)
    for (gsize x = xs.first; x < xs.end; x++)
      sum += samples[(y * shape->width + x) * shape->pixel_bytes];
  return (guint8) (n > 1 ? (sum + n / 2) / n : sum);
}

static void
draw_cell (const guint8 *picture, const CcrPictureShape *shape, const Grid *grid, guint8 *cell,
           gsize stride_bytes)
{
  g_autofree Span *columns = g_new (Span, grid->width);
  for (gsize x = 0; x < grid->width; x++)
    columns[x] = get_span (x, shape->width, grid->width);

  const gsize channel_bytes = shape->pixel_bytes == 3 ? 1 : 0;
  for (gsize y = 0; y < grid->height; y++) {
    const Span rows = get_span (y, shape->height, grid->height);
    guint8 *line = cell + y * stride_bytes;
    if (y > 0 && get_span (y - 1, shape->height, grid->height).first == rows.first) {
      memcpy (line, line - stride_bytes, (gsize) grid->width * 3);
      continue;
    }
    for (gsize x = 0; x < grid->width; x++)
      for (gsize c = 0; c < 3; c++)
        line[x * 3 + c] = average (picture + c * channel_bytes, shape, columns[x], rows);
  }
}

void
ccr_sheet_draw (const CcrHostCrops *host, GstVideoFrame *sheet)
{
  guint8 *pixels = GST_VIDEO_FRAME_PLANE_DATA (sheet, 0);
  const gsize stride_bytes = (gsize) GST_VIDEO_FRAME_PLANE_STRIDE (sheet, 0);
  const guint width = (guint) GST_VIDEO_FRAME_WIDTH (sheet);
  const guint height = (guint) GST_VIDEO_FRAME_HEIGHT (sheet);
  const gsize row_bytes = MIN (stride_bytes, GST_ROUND_UP_4 ((gsize) width * 3));
  for (gsize y = 0; y < height; y++)
    memset (pixels + y * stride_bytes, 0, row_bytes);

  const CcrPictureShape shape = ccr_picture_shape (host->info);
  /* With more crops than the sheet has pixels, the first fill it. */
  const guint count = (guint) MIN (host->info->count, (guint64) width * height);
  if (count == 0)
    return;
  const guint gutter = host->info->features ? FEATURE_GUTTER : GUTTER;
  Grid grid = lay_out (count, &shape, width, height, gutter);
  if (grid.width < 2 * gutter || grid.height < 2 * gutter)
    grid = lay_out (count, &shape, width, height, 0);

  g_autofree guint8 *picture = g_malloc_n (shape.height, (gsize) shape.width * shape.pixel_bytes);
  for (guint row = 0; row < count; row++) {
    const gsize x = grid.left + row % grid.columns * (grid.width + grid.gutter);
    const gsize y = grid.top + row / grid.columns * (grid.height + grid.gutter);
    ccr_picture_draw (host, row, picture, (gsize) shape.width * shape.pixel_bytes);
    draw_cell (picture, &shape, &grid, pixels + y * stride_bytes + x * 3, stride_bytes);
  }
}
