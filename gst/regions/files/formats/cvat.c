/* CVAT's XML: <annotations> holds an <image> for each frame or a <track> for each object, and those
 * hold the shapes. GMarkup reads no DTD and knows only XML's own entities. */
#include "gst/regions/files/formats/formats.h"

#define SHAPE_DEPTH 3

typedef struct {
  CcrReader *reader;
  const char **names, **values; /* of the attributes of the tag in hand */
  guint depth;
  gsize pending_bytes; /* since the last tag */
  gint64 task;
  gboolean in_parent, in_shape;
  CcrRow parent, row;
} Cvat;

static const char *
attribute (const Cvat *cvat, const char *name)
{
  for (guint i = 0; cvat->names[i] != NULL; i++) {
    if (g_str_equal (cvat->names[i], name))
      return cvat->values[i];
  }
  return "";
}

#define number(cvat, name) ccr_read_number ((cvat)->reader, attribute (cvat, name), name)

static void
start_parent (Cvat *cvat, gboolean is_image)
{
  CcrReader *reader = cvat->reader;
  const char *id = attribute (cvat, "id");
  const gint64 task = ccr_read_track (reader, attribute (cvat, "task_id"));
  gsize stem_bytes;
  const gint64 named = ccr_number_in_name (attribute (cvat, "name"), &stem_bytes);

  cvat->parent.when = is_image ? ccr_read_frame (reader, id) : -1;
  cvat->parent.track = is_image ? -1 : ccr_read_track (reader, id);
  cvat->parent.label = ccr_read_label (reader, attribute (cvat, "label"));
  if (is_image && reader->images != NULL) {
    cvat->parent.when = ccr_add_image (reader, attribute (cvat, "name"), attribute (cvat, "width"),
                                       attribute (cvat, "height"));
    return;
  }
  if (cvat->task >= 0 && task != cvat->task)
    ccr_refuse (reader, "this is a project with several tasks; export the video's task alone");
  cvat->task = task;
  if (is_image && named >= 0 && named != cvat->parent.when && named != cvat->parent.when + 1)
    ccr_warn (reader, ": the images' ids are taken as frames, although their names have "
                      "other numbers; to go by the names, export as COCO");
}

/* "x,y;x,y". An outline may have more points than a region can, and then gives only its box. */
static void
read_points (Cvat *cvat)
{
  g_auto (GStrv) numbers = g_strsplit_set (attribute (cvat, "points"), ",;", -1);
  const gboolean hidden = g_str_equal (attribute (cvat, "outside"), "1");
  const guint n = g_strv_length (numbers);

  for (guint i = 0; i < n; i += 2) {
    const double x = ccr_read_number (cvat->reader, numbers[i], "a point's x");
    const double y = ccr_read_number (cvat->reader, i + 1 < n ? numbers[i + 1] : "", "a point's y");
    if (!hidden)
      ccr_box_include (&cvat->row.box, x, y);
    if (n <= 2 * CCR_MAX_POINTS)
      ccr_add_point (cvat->reader, &cvat->row, hidden ? NAN : x, hidden ? NAN : y);
  }
}

/* Returns whether the element is a shape that is on its frame. */
static gboolean
start_shape (Cvat *cvat, const char *element)
{
  static const char *const boxless[] = { "points", "polygon", "polyline", "skeleton", NULL };
  CcrReader *reader = cvat->reader;
  CcrRow *row = &cvat->row;

  if (g_str_equal (attribute (cvat, "outside"), "1"))
    return FALSE;
  *row = ccr_start_row (reader, cvat->parent.when, CCR_IN_PIXELS);
  if (g_strv_contains (boxless, element)) {
    read_points (cvat);
  } else if (g_str_equal (element, "box")) {
    const double x = number (cvat, "xtl"), y = number (cvat, "ytl");
    row->box = (CcrBox){ x, y, number (cvat, "xbr") - x, number (cvat, "ybr") - y };
  } else if (g_str_equal (element, "ellipse")) {
    const double rx = fabs (number (cvat, "rx")), ry = fabs (number (cvat, "ry"));
    row->box = (CcrBox){ number (cvat, "cx") - rx, number (cvat, "cy") - ry, 2 * rx, 2 * ry };
  } else if (g_str_equal (element, "mask")) {
    row->box = (CcrBox){ number (cvat, "left"), number (cvat, "top"), number (cvat, "width"),
                         number (cvat, "height") };
  } else {
    if (g_str_equal (element, "cuboid"))
      ccr_warn (reader, " has cuboids, which are not read");
    return FALSE;
  }

  const char *label = attribute (cvat, "label");
  row->when = row->when >= 0 ? row->when : ccr_read_frame (reader, attribute (cvat, "frame"));
  row->track = cvat->parent.track;
  row->label = *label != '\0' ? ccr_read_label (reader, label) : cvat->parent.label;
  if (row->n_points == 0 && *attribute (cvat, "rotation") != '\0')
    row->angle = number (cvat, "rotation") * G_PI / 180;
  return TRUE;
}

static void
start_element (GMarkupParseContext *context, const char *element, const char **names,
               const char **values, gpointer data, GError **error)
{
  Cvat *cvat = data;

  cvat->names = names;
  cvat->values = values;
  cvat->pending_bytes = 0;
  if (++cvat->depth > CCR_MAX_DEPTH) {
    ccr_refuse (cvat->reader, "the XML is nested deeper than the limit of %d", CCR_MAX_DEPTH);
  } else if (cvat->depth == 1 && !g_str_equal (element, "annotations")) {
    ccr_refuse (cvat->reader, "the XML starts with <%s>, so is not CVAT's; convert it to COCO",
                ccr_excerpt (element).text);
  } else if (cvat->depth == SHAPE_DEPTH - 1) {
    cvat->in_parent = g_str_equal (element, "image") || g_str_equal (element, "track");
    if (cvat->in_parent)
      start_parent (cvat, *element == 'i');
  } else if (cvat->depth == SHAPE_DEPTH) {
    cvat->in_shape = cvat->in_parent && start_shape (cvat, element);
  } else if (cvat->depth == SHAPE_DEPTH + 1 && cvat->in_shape && g_str_equal (element, "points")) {
    read_points (cvat);
  }
}

static void
end_element (GMarkupParseContext *context, const char *element, gpointer data, GError **error)
{
  Cvat *cvat = data;

  /* Without a point in sight, a skeleton is outside. */
  if (cvat->depth-- == SHAPE_DEPTH && cvat->in_shape && !isnan (cvat->row.box.x))
    ccr_add_row (cvat->reader, &cvat->row);
}

/* GMarkup gets a tag at a time, so that the text is at the tag's line if it is refused. */
static void
read_file (CcrReader *reader)
{
  static const GMarkupParser parser = { start_element, .end_element = end_element };
  Cvat cvat = { .reader = reader, .task = -1 };
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, &cvat, NULL);
  g_autoptr (GError) cause = NULL;

  for (const char *at = reader->text.at; *at != '\0' && cause == NULL;) {
    const char *end = strchrnul (at + 1, '<');
    if ((cvat.pending_bytes += end - at) > CCR_MAX_LINE_BYTES) {
      ccr_refuse (reader, "an XML tag or text does not end within the limit of 4 MiB");
      return;
    }
    g_autofree char *utf8 = ccr_to_utf8 (at, end - at);
    if (g_markup_parse_context_parse (context, utf8, -1, &cause))
      at = ccr_text_advance (&reader->text, end);
  }
  if (cause != NULL || !g_markup_parse_context_end_parse (context, &cause)) {
    /* Its message starts with a place within what it was given. */
    const char *reason = strstr (cause->message, ": ");
    ccr_refuse (reader, "not valid XML: %.300s", reason != NULL ? reason + 2 : cause->message);
  }
}

const CcrFileFormat ccr_cvat = { CCR_SYNTAX_XML, .read = read_file, .marker = "<box " };
