#include "gst/regions/files/columns.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NAME_BYTES 32

/* Names are in lower case, without punctuation, units or a prefix such as "bbox". Where a file has
 * several columns for one role, the earliest name wins. */
static const char *const names[CCR_N_ROLES] = {
  [CCR_COLUMN_FRAME] = " frame frameid frameindex frameidx framenumber framenum frameno framenr "
                       "framecount imageid imageindex imgid ",
  [CCR_COLUMN_LEFT] = " left xmin minx xtl tlx topleftx xleft startx x0 x1 x l ",
  [CCR_COLUMN_TOP] = " top ymin miny ytl tly toplefty ytop starty y0 y1 y t ",
  [CCR_COLUMN_RIGHT] = " right xmax maxx xbr brx bottomrightx xright endx x2 ",
  [CCR_COLUMN_BOTTOM] = " bottom ymax maxy ybr bry bottomrighty ybottom endy y2 ",
  [CCR_COLUMN_CENTRE_X] = " cx xc xcenter centerx xcentre centrex ",
  [CCR_COLUMN_CENTRE_Y] = " cy yc ycenter centery ycentre centrey ",
  [CCR_COLUMN_WIDTH] = " w width ",
  [CCR_COLUMN_HEIGHT] = " h height ",
  [CCR_COLUMN_CONFIDENCE] = " confidence conf score probability prob confidencescore detscore ",
  [CCR_COLUMN_TRACK] = " track trackid trackerid trackingid objectid objid id ",
  [CCR_COLUMN_LABEL] = " classname labelname categoryname label name class category cls type "
                       "classid labelid categoryid ",
  [CCR_COLUMN_ANGLE] = " angle anglerad angleradians angledeg angledegrees rotation rotationrad "
                       "rotationdeg rotationdegrees theta ",
};
static const char *const box_prefixes[] = { "boundingbox", "bbox", "box", "bb" };
static const char point_stems[] = " l lm lmk landmark landmarks k kp kps kpt keypoint keypoints p "
                                  "pt point corner ";

typedef struct {
  char text[MAX_NAME_BYTES];
  gboolean prefixed;
} Name;

/* The place of a word in a list of words between spaces, or -1. */
static int
rank_in (const char *list, const char *word)
{
  const gsize length = strlen (word);

  for (const char *at = list; length > 0 && (at = strstr (at, word)) != NULL; at++) {
    if (at[-1] == ' ' && at[length] == ' ')
      return (int) (at - list);
  }
  return -1;
}

static Name
name_of (const char *cell)
{
  Name name = { 0 };
  gsize length = 0;

  for (const char *c = cell; *c != '\0'; c++) {
    if ((*c == '(' || *c == '[') && length > 0 && !g_ascii_isdigit (c[1]))
      break;
    if (length == sizeof name.text - 1)
      return (Name){ 0 };
    if (g_ascii_isalnum (*c))
      name.text[length++] = g_ascii_tolower (*c);
  }
  if (length > 2 && g_str_has_suffix (name.text, "px") &&
      !g_ascii_isalpha (cell[strlen (cell) - 3]))
    name.text[length - 2] = '\0';

  for (gsize i = 0; i < G_N_ELEMENTS (box_prefixes) && !name.prefixed; i++) {
    const gsize skip = strlen (box_prefixes[i]);
    name.prefixed = g_str_has_prefix (name.text, box_prefixes[i]);
    if (name.prefixed)
      memmove (name.text, name.text + skip, sizeof name.text - skip);
  }
  return name;
}

/* Reads lx0, kp_0_x, x_kp0 and their like; with `bare`, x1 too. Returns the axis, or -1. */
static int
point_axis (const Name *name, gboolean bare, guint *number)
{
  const gsize before = strcspn (name->text, "0123456789");
  const gsize n_digits = strspn (name->text + before, "0123456789");
  char letters[MAX_NAME_BYTES];

  if (n_digits == 0 || n_digits > 6)
    return -1;
  *number = (guint) strtoul (name->text + before, NULL, 10);
  const int length = g_snprintf (letters, sizeof letters, "%.*s%s", (int) before, name->text,
                                 name->text + before + n_digits);

  for (int axis = 0; axis < 2 && length > 0; axis++) {
    const char letter = "xy"[axis];
    if (letters[0] == letter && (length == 1 ? bare : rank_in (point_stems, letters + 1) >= 0))
      return axis;
    if (letters[length - 1] == letter) {
      letters[length - 1] = '\0';
      return rank_in (point_stems, letters) >= 0 ? axis : -1;
    }
  }
  return -1;
}

static void
claim (CcrColumns *columns, guint *holder, guint column)
{
  if (*holder == CCR_NO_COLUMN) {
    *holder = column;
  } else {
    columns->twice[0] = *holder;
    columns->twice[1] = column;
  }
}

static CcrPointColumns *
point_numbered (GArray *points, guint number)
{
  guint place = points->len;

  while (place > 0 && g_array_index (points, CcrPointColumns, place - 1).number >= number)
    place--;
  if (place == points->len || g_array_index (points, CcrPointColumns, place).number != number) {
    const CcrPointColumns point = { number, { CCR_NO_COLUMN, CCR_NO_COLUMN } };
    g_array_insert_val (points, place, point);
  }
  return &g_array_index (points, CcrPointColumns, place);
}

static gboolean
has_name (const Name *all, guint count, const char *text)
{
  for (guint i = 0; i < count; i++) {
    if (strcmp (all[i].text, text) == 0)
      return TRUE;
  }
  return FALSE;
}

static void
assign_role (CcrColumns *columns, int role, const Name *all, guint count)
{
  int best = G_MAXINT;
  guint rival = CCR_NO_COLUMN;

  for (guint i = 0; i < count; i++) {
    const int place = rank_in (names[role], all[i].text);
    if (place < 0)
      continue;
    /* bbox_width is the box's, where a bare width may be the image's. */
    const int rank = all[i].prefixed ? place - G_MAXINT16 : place;
    columns->n_known++;
    if (rank == best) {
      rival = i;
    } else if (rank < best) {
      best = rank;
      rival = CCR_NO_COLUMN;
      columns->of[role] = i;
    }
  }
  if (rival != CCR_NO_COLUMN)
    claim (columns, &columns->of[role], rival);
}

static void
assign_all (CcrColumns *columns, Name *all, guint count)
{
  /* x1,y1,x2,y2 are two corners of a box, as are x0,y0,x1,y1. With more, they are all points. */
  const gboolean from_zero = has_name (all, count, "x0");
  const gboolean bare_points = has_name (all, count, from_zero ? "x2" : "x3");

  for (guint i = 0; i < count; i++) {
    guint number;
    const int axis = point_axis (&all[i], bare_points, &number);
    if (axis >= 0) {
      claim (columns, &point_numbered (columns->points, number)->column[axis], i);
      columns->n_known++;
      all[i].text[0] = '\0';
    } else if (from_zero && rank_in (" x1 y1 ", all[i].text) >= 0) {
      all[i].text[1] = '2';
    }
  }
  for (int role = 0; role < CCR_N_ROLES; role++)
    assign_role (columns, role, all, count);
}

/* Keeps two of the axis's four roles. Edges come first: beside them, a width is the image's. */
static gboolean
settle_axis (guint *of, int axis)
{
  guint *near = &of[CCR_COLUMN_LEFT + axis], *far = &of[CCR_COLUMN_RIGHT + axis];
  guint *centre = &of[CCR_COLUMN_CENTRE_X + axis], *size = &of[CCR_COLUMN_WIDTH + axis];

  if (*near != CCR_NO_COLUMN && *far != CCR_NO_COLUMN) {
    *centre = *size = CCR_NO_COLUMN;
    return TRUE;
  }
  *far = CCR_NO_COLUMN;
  if (*near != CCR_NO_COLUMN)
    *centre = CCR_NO_COLUMN;
  return *size != CCR_NO_COLUMN && (*near != CCR_NO_COLUMN || *centre != CCR_NO_COLUMN);
}

static const char *
settle_box (CcrColumns *columns)
{
  const gboolean across = settle_axis (columns->of, 0), down = settle_axis (columns->of, 1);

  if (!across && !down && columns->points->len >= 3) {
    for (int role = CCR_COLUMN_LEFT; role <= CCR_COLUMN_HEIGHT; role++)
      columns->of[role] = CCR_NO_COLUMN;
    return NULL;
  }
  if (!across)
    return "x and w (or left and right, or cx and w)";
  return down ? NULL : "y and h (or top and bottom, or cy and h)";
}

CcrColumns *
ccr_columns_new (const CcrCells *header)
{
  const guint count = header->cells->len;
  g_autofree Name *all = g_new (Name, count);
  CcrColumns *columns = g_new0 (CcrColumns, 1);

  columns->points = g_array_new (FALSE, FALSE, sizeof (CcrPointColumns));
  columns->twice[0] = columns->twice[1] = columns->unpaired = CCR_NO_COLUMN;
  for (int role = 0; role < CCR_N_ROLES; role++)
    columns->of[role] = CCR_NO_COLUMN;
  for (guint i = 0; i < count; i++)
    all[i] = name_of (ccr_cell (header, i));
  assign_all (columns, all, count);

  for (guint i = 0; i < columns->points->len; i++) {
    const guint *pair = g_array_index (columns->points, CcrPointColumns, i).column;
    if (MAX (pair[0], pair[1]) == CCR_NO_COLUMN)
      columns->unpaired = MIN (pair[0], pair[1]);
  }
  columns->degrees = ccr_says_degrees (ccr_cell (header, columns->of[CCR_COLUMN_ANGLE]));
  columns->missing = settle_box (columns);
  if (columns->of[CCR_COLUMN_FRAME] == CCR_NO_COLUMN)
    columns->missing = "frame";
  return columns;
}

void
ccr_columns_free (CcrColumns *columns)
{
  g_array_unref (columns->points);
  g_free (columns);
}

const char *
ccr_header_of (const char *line)
{
  return line[0] == '#' ? line + 1 : line;
}

gboolean
ccr_says_degrees (const char *text)
{
  return strcasestr (text, "deg") != NULL || strstr (text, "\u00b0") != NULL;
}
