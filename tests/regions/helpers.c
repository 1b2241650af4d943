#include "tests/regions/helpers.h"

#include <glib/gstdio.h>
#include <gst/app/gstappsink.h>

#define PATIENCE (120 * GST_SECOND)

static char *folder;
static GPtrArray *paths;

const char *
test_files_folder (void)
{
  if (folder == NULL) {
    folder = g_dir_make_tmp ("cudacropresize-regions-XXXXXX", NULL);
    paths = g_ptr_array_new_with_free_func (g_free);
  }
  ck_assert (folder != NULL);
  return folder;
}

const char *
test_file_of_bytes (const char *name, const void *bytes, gsize size)
{
  char *path = g_build_filename (test_files_folder (), name, NULL);
  g_autofree char *parent = g_path_get_dirname (path);

  if (g_mkdir (parent, 0700) == 0)
    g_ptr_array_add (paths, g_steal_pointer (&parent));
  g_ptr_array_add (paths, path);
  /* GLib 2.74 does not shorten a file that it overwrites in place. */
  g_remove (path);
  ck_assert (
      g_file_set_contents_full (path, bytes, (gssize) size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}

const char *
test_file (const char *name, const char *text)
{
  return test_file_of_bytes (name, text, strlen (text));
}

void
test_files_remove (void)
{
  if (folder == NULL)
    return;
  for (guint i = paths->len; i > 0; i--)
    g_remove (paths->pdata[i - 1]);
  g_rmdir (folder);
  g_clear_pointer (&paths, g_ptr_array_unref);
  g_clear_pointer (&folder, g_free);
}

CcrRegionList *
test_regions_of (GstBuffer *buffer, gint width, gint height)
{
  CcrRegionList *list = ccr_region_list_new ();

  ck_assert (buffer != NULL);
  ccr_regions_read (list, buffer, width, height);
  return list;
}

static void
append_number (GString *text, const char *before, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  /* Rounding first hides the sign and the noise of what should be 0. */
  g_ascii_formatd (digits, sizeof digits, "%.6g",
                   isnan (value) ? NAN : rint (value * 1e4) / 1e4 + 0.0);
  g_string_append (g_string_append (text, before), digits);
}

char *
test_describe (const CcrRegionList *list)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < list->regions->len; i++) {
    const CcrRegion *region = &g_array_index (list->regions, CcrRegion, i);
    append_number (text, i > 0 ? "; " : "", region->box.x);
    append_number (text, ",", region->box.y);
    append_number (text, ",", region->box.w);
    append_number (text, ",", region->box.h);
    if (region->label != 0)
      g_string_append_printf (text, " %s", g_quark_to_string (region->label));
    if (!isnan (region->confidence))
      append_number (text, " c", region->confidence);
    if (region->track >= 0)
      g_string_append_printf (text, " t%" G_GINT64_FORMAT, region->track);
    if (region->angle != 0)
      append_number (text, " a", region->angle);
    for (guint k = 0; k < region->n_points; k++) {
      const CcrPoint *point = &g_array_index (list->points, CcrPoint, region->first_point + k);
      append_number (text, " (", point->x);
      append_number (text, ",", point->y);
      g_string_append_c (text, ')');
    }
  }
  return g_string_free (text, FALSE);
}

GstElement *
test_pipeline_new (const char *format, ...)
{
  g_autoptr (GError) error = NULL;
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  GstElement *pipeline = gst_parse_launch (line, &error);
  ck_assert_msg (error == NULL, "%s: %s", line, error != NULL ? error->message : "");
  ck_assert (gst_element_set_state (pipeline, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE);
  ck_assert (gst_element_get_state (pipeline, NULL, NULL, PATIENCE) != GST_STATE_CHANGE_FAILURE);
  return pipeline;
}

GstBuffer *
test_pipeline_pull (GstElement *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

  if (GST_STATE_TARGET (pipeline) != GST_STATE_PLAYING)
    gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstSample) sample = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), PATIENCE);
  ck_assert_msg (sample != NULL || gst_app_sink_is_eos (GST_APP_SINK (sink)), "the pipeline hangs");
  return sample != NULL ? gst_buffer_ref (gst_sample_get_buffer (sample)) : NULL;
}

void
test_pipeline_free (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  g_autoptr (GError) error = NULL;

  if (message != NULL)
    gst_message_parse_error (message, &error, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
  ck_assert_msg (error == NULL, "%s", error != NULL ? error->message : "");
}

typedef GstAllocator TestUnmappable;
typedef GstAllocatorClass TestUnmappableClass;
G_DEFINE_TYPE (TestUnmappable, test_unmappable, GST_TYPE_ALLOCATOR)

static gpointer
refuse_map (GstMemory *memory, gsize size, GstMapFlags flags)
{
  ck_abort_msg ("a frame was mapped");
  return NULL;
}

static void
free_memory (GstAllocator *allocator, GstMemory *memory)
{
  g_free (memory);
}

static void
test_unmappable_init (TestUnmappable *allocator)
{
  allocator->mem_type = "Unmappable";
  allocator->mem_map = refuse_map;
}

static void
test_unmappable_class_init (TestUnmappableClass *klass)
{
  klass->free = free_memory;
}

static GstAllocator *
unmappable_new (void)
{
  return gst_object_ref_sink (g_object_new (test_unmappable_get_type (), NULL));
}

GstBuffer *
test_unmappable_frame (GstClockTime pts, GstClockTime duration)
{
  g_autoptr (GstAllocator) allocator = unmappable_new ();
  GstMemory *memory = g_new0 (GstMemory, 1);
  GstBuffer *buffer = gst_buffer_new ();

  gst_memory_init (memory, 0, allocator, NULL, 1, 0, 0, 1);
  gst_buffer_append_memory (buffer, memory);
  GST_BUFFER_PTS (buffer) = pts;
  GST_BUFFER_DURATION (buffer) = duration;
  return buffer;
}

static GstPadProbeReturn
answer_query (GstPad *pad, GstPadProbeInfo *info, gpointer allocator)
{
  GstQuery *query = GST_PAD_PROBE_INFO_QUERY (info);

  if (GST_QUERY_TYPE (query) == GST_QUERY_CONTEXT) {
    g_autoptr (GstContext) context = gst_context_new ("gst.cuda.context", TRUE);
    gst_query_set_context (query, context);
  } else if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION) {
    ck_assert (gst_pad_has_current_caps (pad));
    gst_query_add_allocation_param (query, allocator, NULL);
    gst_query_add_allocation_pool (query, NULL, 123, 4, 5);
  } else {
    return GST_PAD_PROBE_OK;
  }
  return GST_PAD_PROBE_HANDLED;
}

void
test_queries_pass_through (GstHarness *harness, const char *caps_text)
{
  g_autoptr (GstAllocator) offered = unmappable_new ();
  g_autoptr (GstAllocator) received = NULL;
  g_autoptr (GstCaps) caps = gst_caps_from_string (caps_text);
  g_autoptr (GstQuery) allocation = gst_query_new_allocation (caps, TRUE);
  g_autoptr (GstQuery) context_query = gst_query_new_context ("gst.cuda.context");
  GstContext *context = NULL;
  guint size = 0;
  const gulong probe = gst_pad_add_probe (
      harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, answer_query,
      offered, NULL);

  ck_assert (gst_pad_peer_query (harness->srcpad, allocation));
  ck_assert_uint_eq (gst_query_get_n_allocation_params (allocation), 1);
  ck_assert_uint_eq (gst_query_get_n_allocation_pools (allocation), 1);
  ck_assert_uint_eq (gst_query_get_n_allocation_metas (allocation), 0);
  gst_query_parse_nth_allocation_param (allocation, 0, &received, NULL);
  gst_query_parse_nth_allocation_pool (allocation, 0, NULL, &size, NULL, NULL);
  ck_assert (received == offered);
  ck_assert_uint_eq (size, 123);

  ck_assert (gst_pad_peer_query (harness->srcpad, context_query));
  gst_query_parse_context (context_query, &context);
  ck_assert (context != NULL);
  gst_pad_remove_probe (harness->sinkpad, probe);

  g_autoptr (GstCaps) downstream = gst_pad_get_current_caps (harness->sinkpad);
  g_autoptr (GstCaps) allowed = gst_pad_peer_query_caps (harness->srcpad, caps);
  ck_assert (gst_caps_is_equal (downstream, caps));
  ck_assert (gst_caps_is_equal (allowed, caps));
}

int
test_run (const char *name, void (*add_tests) (TCase *tests))
{
  gst_check_init (NULL, NULL);
  Suite *suite = suite_create (name);
  TCase *tests = tcase_create (name);

  tcase_set_timeout (tests, 600);
  tcase_add_checked_fixture (tests, NULL, test_files_remove);
  suite_add_tcase (suite, tests);
  add_tests (tests);
  return gst_check_run_suite (suite, name, name) == 0 ? 0 : 1;
}
