#include "gst/regions/files/detections.h"

#include "gst/regions/files/formats/formats.h"

#define CONFIRM(n, other)                                                                          \
  "; set first-frame to " #other " if that is wrong, or to " #n " to confirm it"

/* By CcrFormat. They are asked from the last to the first, so a newer one comes before MOT and DL
 * Streamer, which take what is left of their syntax. A pose is known only by its data.yaml. */
static const struct {
  const char *nick;
  const CcrFileFormat *reader;
  const char *description;
} formats[CCR_N_FORMATS] = {
  { "auto", &(CcrFileFormat){ 0 }, "Tell from the content" },
  { "mot", &ccr_mot, "MOTChallenge rows: frame, id, left, top, width, height, confidence" },
  { "csv", &ccr_csv, "A table with a header that names its columns" },
  { "dlstreamer", &ccr_dlstreamer, "DL Streamer's JSON" },
  { "yolo", &ccr_yolo, "A folder of YOLO files with boxes or oriented boxes" },
  { "yolo-pose", &ccr_yolo, "A folder of YOLO files with boxes and keypoints" },
  { "ssd", &ccr_ssd, "SSD rows: frame, class, score, left, top, right, bottom" },
  { "coco", &ccr_coco, "COCO's JSON: annotations or results" },
  { "cvat", &ccr_cvat, "CVAT's XML, for images or for video" },
  { "kitti", &ccr_kitti, "KITTI's tracking rows, or a folder of KITTI or DeepStream files" },
  { "visdrone", &ccr_visdrone, "VisDrone rows: MOT's, with the class eighth of ten" },
  { "vatic", &ccr_vatic, "VATIC rows: id, left, top, right, bottom, frame, flags, label" },
  { "jsonl", &ccr_jsonl, "The lines of JSON that roiencode writes" },
};

GType
ccr_format_get_type (void)
{
  static GEnumValue values[CCR_N_FORMATS + 1];
  static gsize type;

  if (g_once_init_enter (&type)) {
    for (int i = 0; i < CCR_N_FORMATS; i++)
      values[i] = (GEnumValue){ i, formats[i].description, formats[i].nick };
    g_once_init_leave (&type, g_enum_register_static ("GstRoiAttachFormat", values));
  }
  return type;
}

/* A large file is first only counted, so that too long a one is refused before it takes time and
 * memory. A pipe cannot be read twice, and is refused when it gets there. */
static void
check_length (CcrReader *reader, const char *marker)
{
  g_auto (CcrText) text = { 0 };
  gint64 n_rows = 1 - (gint64) reader->text.line; /* titles are no rows */

  if (reader->text.stream == NULL || !g_file_test (reader->path, G_FILE_TEST_IS_REGULAR))
    return;
  ccr_text_open (&text, reader->path);
  for (const char *at = text.at, *found; *at != '\0'; at = ccr_text_advance (&text, at)) {
    while (n_rows <= CCR_MAX_ROWS && (found = strstr (at, marker)) != NULL) {
      at = found + 1;
      n_rows += *at != '\n' && (*at != '\0' || text.stream != NULL);
    }
    if (n_rows <= CCR_MAX_ROWS)
      at = strchr (at, '\0');
    else if (*ccr_text_advance (&text, at) != '\0')
      ccr_text_fail (&text, "more than the limit of %d rows; split the file and the video",
                     CCR_MAX_ROWS);
  }
  if (reader->text.error == NULL)
    reader->text.error = g_steal_pointer (&text.error);
}

static void
read_rows (CcrReader *reader, CcrFormat format)
{
  CcrCells *cells = reader->cells;
  guint n_first = 0, n_first_written = 0;

  for (const char *at = reader->text.at;
       (at = ccr_cells_read (cells, &reader->text, at, reader->separator)) != NULL;) {
    if (cells->n < formats[format].reader->n_columns)
      ccr_refuse (reader, "the row has %u columns, too few for format=%s", cells->n,
                  formats[format].nick);
    else
      formats[format].reader->read (reader);
    if (n_first == 0) {
      n_first = cells->n;
      n_first_written = cells->n_written;
    }
    /* With no header to go by, only this shows that a lost or split cell has moved the others. */
    if (formats[format].reader->even && (cells->n > n_first_written || cells->n_written < n_first))
      ccr_refuse (reader, "the row has %u columns but the first has %u; give all rows the same",
                  cells->n, n_first);
  }
}

static void
read_file (CcrReader *reader)
{
  CcrFormat *format = &reader->detections->format;

  ccr_text_open (&reader->text, reader->path);
  if (*format == CCR_FORMAT_AUTO)
    ccr_refuse_foreign (&reader->text);

  const CcrSyntax syntax = ccr_find_content (
      reader, reader->in_folder ? CCR_SYNTAX_ROWS : formats[*format].reader->syntax);
  if (syntax == CCR_SYNTAX_NONE)
    return;
  for (CcrFormat i = CCR_N_FORMATS - 1; *format == CCR_FORMAT_AUTO; i--) {
    if (formats[i].reader->syntax == syntax && i != CCR_FORMAT_YOLO_POSE &&
        ccr_recognise (reader, formats[i].reader))
      *format = i;
  }

  const CcrFileFormat *chosen = formats[*format].reader;
  check_length (reader, chosen->marker != NULL ? chosen->marker : "\n");
  if (chosen->syntax == CCR_SYNTAX_ROWS)
    read_rows (reader, *format);
  else if (reader->text.error == NULL)
    chosen->read (reader);
}

/* Fails if a number could be read in two ways. */
static void
check_marks (CcrReader *reader)
{
  const gboolean *certain = reader->mark_is_certain;

  if (reader->text.error == NULL && (certain[CCR_MARK_POINT] || !certain[CCR_MARK_COMMA]))
    reader->text.error = g_steal_pointer (&reader->doubt[CCR_MARK_COMMA]);
  if (reader->text.error == NULL && certain[CCR_MARK_COMMA])
    reader->text.error = g_steal_pointer (&reader->doubt[CCR_MARK_POINT]);
  g_clear_error (&reader->doubt[CCR_MARK_COMMA]);
  g_clear_error (&reader->doubt[CCR_MARK_POINT]);
}

static gint
compare_rows (gconstpointer a, gconstpointer b)
{
  const CcrRow *first = a, *second = b;

  return (first->when > second->when) - (first->when < second->when);
}

/* Sorting takes memory, and most files are in order. */
static void
sort_rows (CcrReader *reader)
{
  CcrDetections *detections = reader->detections;
  gboolean in_order = TRUE;

  for (guint i = 1; i < detections->rows->len; i++)
    in_order &= ccr_row_at (detections, i - 1)->when <= ccr_row_at (detections, i)->when;
  if (!in_order)
    g_array_sort (detections->rows, compare_rows);

  for (guint i = CCR_MAX_ROWS_PER_FRAME; i < detections->rows->len; i++) {
    const gint64 when = ccr_row_at (detections, i)->when;
    if (when == ccr_row_at (detections, i - CCR_MAX_ROWS_PER_FRAME)->when)
      ccr_refuse (reader, "%s %" G_GINT64_FORMAT " has more than the limit of %d detections",
                  ccr_detections_are_timed (detections) ? "timestamp" : "frame", when,
                  CCR_MAX_ROWS_PER_FRAME);
  }
}

static gint64
choose_first_frame (CcrReader *reader, gint64 asked)
{
  const int own = formats[reader->detections->format].reader->first_frame;

  if (asked >= 0 && ccr_detections_are_timed (reader->detections))
    ccr_warn (reader, " has timestamps, so first-frame is not used");
  else if (asked >= 0)
    return asked;
  if (own == 0 || reader->detections->rows->len == 0 || reader->detections->images->len > 0)
    return 0;

  const gboolean has_0 = reader->lowest_frame == 0, as_cvat = reader->named_as_cvat_does;
  if (as_cvat && !has_0 && !reader->exported_by_cvat)
    ccr_warn (reader, " has names like CVAT's, so frames count from 0" CONFIRM (0, 1));
  else if (!as_cvat && !has_0 && own < 0)
    ccr_warn (reader, " has no frame 0, so frames count from 1" CONFIRM (1, 0));
  else if (!as_cvat && has_0 && own == 1)
    ccr_warn (
        reader,
        " has a frame 0, so frames count from 0 although its format counts from 1" CONFIRM (0, 1));
  return as_cvat || has_0 ? 0 : 1;
}

static void
read_all (CcrReader *reader, const char *path, gint64 first_frame)
{
  CcrDetections *detections = reader->detections;

  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    ccr_folder_read (reader, path, read_file);
  else
    read_file (reader);
  check_marks (reader);

  /* From here on, messages are of the whole input. */
  g_free (reader->text.name);
  reader->text.name = g_filename_display_name (path);
  reader->text.line = 0;
  detections->format = MAX (detections->format, CCR_FORMAT_MOT);
  if (reader->text.error == NULL && formats[detections->format].reader->finish != NULL)
    formats[detections->format].reader->finish (reader);
  if (reader->text.error == NULL)
    sort_rows (reader);
  detections->first_frame = choose_first_frame (reader, first_frame);
  if (reader->source != NULL && detections->format != CCR_FORMAT_JSONL)
    ccr_warn (reader, " is not roiencode's JSON, so source is not used");
  if (detections->rows->len == 0)
    ccr_warn (reader, reader->text.window != NULL
                          ? " holds no detections"
                          : " holds no detections: no file in it has a name like video_1.txt. "
                            "Folders of Pascal VOC's XML or LabelMe's JSON are not read; "
                            "convert them to COCO");
}

CcrDetections *
ccr_detections_read (const char *path, CcrReadParams params, GError **error)
{
  g_autoptr (CcrDetections) detections = g_new0 (CcrDetections, 1);
  g_autofree CcrCells *cells = g_new0 (CcrCells, 1);
  g_autoptr (GHashTable) labels = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) images = g_hash_table_new (g_str_hash, g_str_equal);
  CcrReader reader = { detections,
                       .text.name = g_filename_display_name (path),
                       .path = path,
                       .cells = cells,
                       .labels = labels,
                       .source = params.source,
                       .images = params.of_images ? images : NULL,
                       .file_frame = -1,
                       .lowest_frame = G_MAXINT64 };

  detections->format = params.format;
  detections->rows = g_array_new (FALSE, FALSE, sizeof (CcrRow));
  detections->points = g_array_new (FALSE, FALSE, sizeof (CcrPoint));
  detections->details = g_array_new (FALSE, FALSE, sizeof (CcrRowDetails));
  detections->results = g_ptr_array_new_with_free_func ((GDestroyNotify) ccr_result_unref);
  detections->names = g_hash_table_new (NULL, NULL);
  detections->images = g_array_new (FALSE, FALSE, sizeof (CcrImage));
  detections->warnings = g_ptr_array_new_with_free_func (g_free);
  read_all (&reader, path, params.first_frame);

  const gboolean failed = reader.text.error != NULL;
  if (failed)
    g_propagate_error (error, g_steal_pointer (&reader.text.error));

  ccr_text_clear (&reader.text);
  g_free (reader.first_name);
  return failed ? NULL : g_steal_pointer (&detections);
}

void
ccr_detections_free (CcrDetections *detections)
{
  for (guint i = 0; i < detections->images->len; i++)
    g_free (g_array_index (detections->images, CcrImage, i).name);
  g_array_unref (detections->images);
  g_array_unref (detections->rows);
  g_array_unref (detections->points);
  g_array_unref (detections->details);
  g_ptr_array_unref (detections->results);
  g_hash_table_unref (detections->names);
  g_ptr_array_unref (detections->warnings);
  g_free (detections);
}
