/* Each limit on detection files: the last size that is read, and the refusal just past it. */
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/regions/files.h"

#define PIPED_ROWS 600000 /* more than the reader holds at once */

/* `head`, then `piece` so many times with # as its number, then `tail`. */
static const char *
repeated (const char *head, const char *piece, guint count, const char *tail)
{
  g_autoptr (GString) text = g_string_new (head);

  for (guint i = 0; i < count; i++) {
    for (const char *c = piece; *c != '\0'; c++) {
      if (*c == '#')
        g_string_append_printf (text, "%u", i);
      else
        g_string_append_c (text, *c);
    }
  }
  return test_file ("d.txt", g_string_append (text, tail)->str);
}

static const struct {
  const char *head, *piece;
  guint most;
  const char *tail, *error;
} limits[] = {
  { "1,1,1,2,30,40", " ", CCR_MAX_LINE_BYTES - 13, "\n",
    "d.txt line 1: the line is longer than the limit of 4 MiB" },
  { "1,1,1.5,2,30,40", ",0", CCR_MAX_COLUMNS - 6, "\n",
    "d.txt line 1: the row has more than the limit of 4096 columns" },
  { "frame,x,y,w,h", ",c#", CCR_MAX_COLUMNS - 5, "\n",
    "d.txt line 1: the header has more than the limit of 4096 columns" },
  { "frame,x,y,w,h", ",lx#,ly#", CCR_MAX_POINTS, "\n",
    "d.txt line 1: the header has more than the limit of 1024 points" },
  { "frame,x,y,w,h,label\n0,1,2,3,4,", "a", CCR_MAX_LABEL_BYTES, "\n",
    "d.txt line 2: label is \"aaaa" },
  /* All spell class 0, since LeakSanitizer would report GLib's growing table of quarks. */
  { "frame,x,y,w,h,label\n", "#,1,2,3,4,#.0e-999\n", CCR_MAX_LABELS, "",
    "d.txt line 100002: label is \"100000.0e-999\", one more than the limit" },
  { "", "1,1,1,2,30,40\n", CCR_MAX_ROWS_PER_FRAME, "",
    "d.txt: frame 1 has more than the limit of 100000 detections" },
  { "", "title\n", 99, "1,1,1,2,30,40\n", "d.txt line 100: found no detections" },
};

GST_START_TEST (limit_is_exact)
{
  const char *path =
      repeated (limits[__i__].head, limits[__i__].piece, limits[__i__].most, limits[__i__].tail);
  g_autoptr (GError) error = NULL;
  g_autoptr (CcrDetections) detections =
      ccr_detections_read (path, (CcrReadParams){ CCR_FORMAT_AUTO, .first_frame = 0 }, &error);

  g_assert_no_error (error);
  path = repeated (limits[__i__].head, limits[__i__].piece, limits[__i__].most + 1,
                   limits[__i__].tail);
  assert_refuses (path, CCR_FORMAT_AUTO, limits[__i__].error);
}
GST_END_TEST

GST_START_TEST (json_is_nested_only_so_deep)
{
  g_autofree char *closers = g_strnfill (CCR_MAX_DEPTH, ']');

  closers[CCR_MAX_DEPTH - 1] = '}';
  assert_reads (repeated ("{\"timestamp\":1,\"tags\":", "[", CCR_MAX_DEPTH - 1, closers),
                CCR_FORMAT_AUTO, "warning: d.txt holds no detections\n");
  assert_refuses (repeated ("{\"timestamp\":1,\"tags\":", "[", 1000000, ""), CCR_FORMAT_AUTO,
                  "d.txt line 1: the JSON is nested deeper than the limit of 64");
}
GST_END_TEST

GST_START_TEST (record_or_quote_that_never_ends_is_given_up)
{
  assert_refuses (repeated ("{\"timestamp\":1,\"tags\":[\n", "1000000,\n", 600000, "1]}"),
                  CCR_FORMAT_AUTO, "d.txt line 1: the JSON record does not end within the limit");
  assert_refuses (repeated ("frame,x,y,w,h,note\n0,1,2,3,4,\"", "0,1,2,3,4,a\n", 400000, "\""),
                  CCR_FORMAT_AUTO, "d.txt line 2: a cell opens a quote");
}
GST_END_TEST

GST_START_TEST (table_of_too_many_rows_is_refused_before_they_are_parsed)
{
  assert_refuses (repeated ("frame,x,y,w,h\n", "?\n", CCR_MAX_ROWS + 1, ""), CCR_FORMAT_AUTO,
                  "d.txt line 20000002: more than the limit of 20000000 rows");
}
GST_END_TEST

GST_START_TEST (huge_file_is_refused_unread)
{
  const char *path = test_file ("d.txt", "1,1,1,2,30,40\n");

  ck_assert (truncate (path, (off_t) CCR_MAX_FILE_BYTES + 1) == 0);
  assert_refuses (path, CCR_FORMAT_AUTO, "d.txt: the file is larger than the limit of 4 GiB");
  ck_assert (truncate (path, (off_t) CCR_MAX_FILE_BYTES) == 0);
  assert_refuses (path, CCR_FORMAT_AUTO, "d.txt line 1: found a NUL byte");
}
GST_END_TEST

static gpointer
write_rows (gpointer path)
{
  FILE *pipe = fopen (path, "w");

  g_assert_nonnull (pipe);
  for (guint frame = 1; frame <= PIPED_ROWS; frame++)
    fprintf (pipe, "%u,1,1,2,30,40\n", frame);
  fclose (pipe);
  return NULL;
}

GST_START_TEST (pipe_is_read_once_to_its_end)
{
  const char *path = test_file ("d.txt", "");

  ck_assert (g_remove (path) == 0 && mkfifo (path, 0600) == 0);
  GThread *writer = g_thread_new ("writer", write_rows, (gpointer) path);
  g_autoptr (CcrDetections) detections =
      ccr_detections_read (path, (CcrReadParams){ CCR_FORMAT_AUTO, .first_frame = -1 }, NULL);
  g_thread_join (writer);
  ck_assert_uint_eq (detections->rows->len, PIPED_ROWS);
  ck_assert_int_eq (g_array_index (detections->rows, CcrRow, PIPED_ROWS - 1).when, PIPED_ROWS);
}
GST_END_TEST

GST_START_TEST (number_of_a_descriptor_is_no_frame)
{
  const char row[] = "3 0.5 0.5 0.25 0.1\n";
  int ends[2];

  ck_assert (pipe (ends) == 0 && write (ends[1], row, strlen (row)) > 0 && close (ends[1]) == 0);
  g_autofree char *path = g_strdup_printf ("/dev/fd/%d", ends[0]);
  g_autofree char *text = test_read (path, CCR_FORMAT_AUTO);
  close (ends[0]);
  ck_assert_msg (g_str_has_prefix (text, "0: 75,45,50,10 3\nwarning: "), "got %s", text);
}
GST_END_TEST

GST_START_TEST (coco_on_one_line_may_be_longer_than_a_record)
{
  g_autofree char *padding = g_strnfill (1000, ' ');
  g_autofree char *piece = g_strconcat ("{\"id\":#,\"file_name\":\"#.png\"},", padding, NULL);

  assert_reads (repeated ("{\"images\":[", piece, 3 * CCR_MAX_LINE_BYTES / 1000,
                          "{\"id\":-1,\"file_name\":\"99999.png\"}],\"annotations\":[{\"image_id\":"
                          "12000,\"bbox\":[1,2,3,4]}]}"),
                CCR_FORMAT_AUTO, "12000: 1,2,3,4\n");
}
GST_END_TEST

static const struct {
  const char *head, *piece;
  guint count;
  const char *tail, *error;
} excesses[] = {
  { "{\"images\":", "[", CCR_MAX_DEPTH, "", "d.txt line 1: the JSON is nested deeper" },
  { "{\"images\":[],\"a\":\"", "a", 2 * CCR_MAX_LINE_BYTES, "\"}",
    "d.txt line 1: the JSON record does not end within" },
  { "[{\"image_id\":1,\"keypoints\":[", "1,1,1,", CCR_MAX_POINTS, "1,1,1]}]",
    "d.txt line 1: the row has more than the limit of 1024 points" },
  { "<annotations>", "<a>", CCR_MAX_DEPTH, "", "d.txt line 1: the XML is nested deeper" },
  { "<annotations><!--", "<a>", CCR_MAX_LINE_BYTES / 2, "-->",
    "d.txt line 1: an XML tag or text does not end within" },
  { "<annotations", " a#=''", 300000, "/>", "d.txt line 1: not valid XML" },
  { "<?xml version='1.0'?><!DOCTYPE annotations [<!ENTITY a 'b'>", "<!ENTITY a# '&a;&a;'>", 9,
    "]><annotations>&a8;</annotations>", "d.txt line 1: not valid XML" },
};

GST_START_TEST (json_and_xml_are_held_to_the_limits)
{
  assert_refuses (repeated (excesses[__i__].head, excesses[__i__].piece, excesses[__i__].count,
                            excesses[__i__].tail),
                  CCR_FORMAT_AUTO, excesses[__i__].error);
}
GST_END_TEST

GST_START_TEST (outline_of_too_many_points_keeps_its_box)
{
  assert_reads (repeated ("<annotations><image id='0'><polygon points='", "#,1;", 2000,
                          "0,5'/></image></annotations>"),
                CCR_FORMAT_AUTO, "0: 0,1,1999,4\n");
}
GST_END_TEST

GST_START_TEST (line_end_across_two_reads_is_one_line_end)
{
  for (guint padding = CCR_MAX_LINE_BYTES - 3; padding <= CCR_MAX_LINE_BYTES; padding++)
    assert_refuses (repeated ("", " ", padding, "\r\n1,1,1,2,30,?\r\n"), CCR_FORMAT_AUTO,
                    "d.txt line 2: height");
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, limit_is_exact, 0, G_N_ELEMENTS (limits));
  tcase_add_test (tests, json_is_nested_only_so_deep);
  tcase_add_test (tests, record_or_quote_that_never_ends_is_given_up);
  tcase_add_test (tests, table_of_too_many_rows_is_refused_before_they_are_parsed);
  tcase_add_test (tests, huge_file_is_refused_unread);
  tcase_add_test (tests, pipe_is_read_once_to_its_end);
  tcase_add_test (tests, number_of_a_descriptor_is_no_frame);
  tcase_add_test (tests, coco_on_one_line_may_be_longer_than_a_record);
  tcase_add_test (tests, outline_of_too_many_points_keeps_its_box);
  tcase_add_loop_test (tests, json_and_xml_are_held_to_the_limits, 0, G_N_ELEMENTS (excesses));
  tcase_add_test (tests, line_end_across_two_reads_is_one_line_end);
}

int
main (void)
{
  return test_run ("detection-limits", add_tests);
}
