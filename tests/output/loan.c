/* What a DLPack loan on the device asks of libgstcrops, seen without a GPU. */
#include <string.h>

#include "gst/crops/dlpack.h"

struct _GstCrops {
  GstCropsInfo info;
  GString *calls;
};

GstCrops *
gst_crops_ref (GstCrops *crops)
{
  g_string_append (crops->calls, "ref ");
  return crops;
}

void
gst_crops_unref (GstCrops *crops)
{
  g_string_append (crops->calls, "unref");
}

const GstCropsInfo *
gst_crops_get_info (GstCrops *crops)
{
  return &crops->info;
}

GstMemory *
gst_crops_get_memory (GstCrops *crops)
{
  g_assert_not_reached ();
}

gconstpointer
gst_crops_acquire_device (GstCrops *crops, gpointer stream, GError **error)
{
  g_string_append_printf (crops->calls, "acquire(%d) ", GPOINTER_TO_INT (stream));
  return crops;
}

void
gst_crops_release_device (GstCrops *crops, gpointer stream)
{
  g_string_append_printf (crops->calls, "release(%d) ", GPOINTER_TO_INT (stream));
}

typedef struct {
  gpointer pointer;
  const char *name;
  void (*destructor) (gpointer capsule);
} Capsule;

static gpointer
create (gpointer pointer, const char *name, void (*destructor) (gpointer capsule))
{
  return g_memdup2 (&(Capsule){ pointer, name, destructor }, sizeof (Capsule));
}

static int
is_valid (gpointer capsule, const char *name)
{
  return strcmp (((Capsule *) capsule)->name, name) == 0;
}

static gpointer
get_pointer (gpointer capsule, const char *name)
{
  return ((Capsule *) capsule)->pointer;
}

static void
check_calls (guint count, int stream, gboolean versioned, const char *expected)
{
  g_autoptr (GString) calls = g_string_new (NULL);
  GstCrops crops = { { .count = count, .dims = { count, 3, 4, 5 } }, calls };
  g_autofree Capsule *capsule =
      ccr_loan_to_capsule (ccr_loan_device (&crops, GINT_TO_POINTER (stream), NULL), versioned);
  g_string_append (calls, "| ");
  capsule->destructor (capsule);
  g_assert_cmpstr (calls->str, ==, expected);
}

static void
stream_is_released_when_the_loan_ends_and_before_the_unref (void)
{
  check_calls (2, 4096, TRUE, "acquire(4096) ref | release(4096) unref");
  check_calls (2, 1, FALSE, "acquire(1) ref | release(1) unref");
}

static void
per_thread_stream_is_released_on_the_legacy_one (void)
{
  check_calls (2, 2, TRUE, "acquire(2) ref | release(1) unref");
}

static void
empty_batch_touches_no_stream (void)
{
  check_calls (0, 4096, TRUE, "ref | unref");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ccr_loan_init (&(CcrCapsuleApi){ create, is_valid, get_pointer });
  g_test_add_func ("/loan/stream_is_released_when_the_loan_ends_and_before_the_unref",
                   stream_is_released_when_the_loan_ends_and_before_the_unref);
  g_test_add_func ("/loan/per_thread_stream_is_released_on_the_legacy_one",
                   per_thread_stream_is_released_on_the_legacy_one);
  g_test_add_func ("/loan/empty_batch_touches_no_stream", empty_batch_touches_no_stream);
  return g_test_run ();
}
