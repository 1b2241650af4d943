#include "gst/cropper/memory/readers.h"

G_DEFINE_QUARK (ccr - readers, readers)

/* Guards the making of qdata, and an allocator's function. */
static GMutex lock;

static void
end_reading (CcrReaders *readers)
{
  ccr_fences_clear (&readers->fences);
  ccr_upload_clear (&readers->upload);
}

static void
free_readers (gpointer data)
{
  end_reading (data);
  g_mutex_clear (&((CcrReaders *) data)->lock);
  g_free (data);
}

static GstMiniObject *
root_of (GstMemory *memory)
{
  return GST_MINI_OBJECT (memory->parent ? memory->parent : memory);
}

/* Unless another thread just has. */
static CcrReaders *
add_readers (GstMiniObject *memory)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  CcrReaders *readers = gst_mini_object_get_qdata (memory, readers_quark ());

  if (readers == NULL) {
    readers = g_new0 (CcrReaders, 1);
    g_mutex_init (&readers->lock);
    gst_mini_object_set_qdata (memory, readers_quark (), readers, free_readers);
  }
  return readers;
}

CcrReaders *
ccr_readers_lock (GstMemory *memory)
{
  CcrReaders *readers = gst_mini_object_get_qdata (root_of (memory), readers_quark ());

  if (readers == NULL)
    readers = add_readers (root_of (memory));
  g_mutex_lock (&readers->lock);
  return readers;
}

void
ccr_readers_unlock (CcrReaders *readers)
{
  g_mutex_unlock (&readers->lock);
}

static gpointer
map_after_readers (GstMemory *memory, gsize maxsize, GstMapFlags flags)
{
  const GstMemoryMapFunction map =
      g_object_get_qdata (G_OBJECT (memory->allocator), readers_quark ());

  if (flags & GST_MAP_WRITE) {
    g_autoptr (CcrReaders) readers = ccr_readers_lock (memory);
    end_reading (readers);
  }
  return map (memory, maxsize, flags);
}

/* GStreamer tells nobody of a write, and a lock on the memory would make direct maps fail. */
gboolean
ccr_readers_guard (GstAllocator *allocator)
{
  if (allocator->mem_map_full != NULL ||
      g_atomic_pointer_get (&allocator->mem_map) == map_after_readers)
    return allocator->mem_map_full == NULL;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  if (allocator->mem_map != map_after_readers) {
    g_object_set_qdata (G_OBJECT (allocator), readers_quark (), allocator->mem_map);
    g_atomic_pointer_set (&allocator->mem_map, map_after_readers);
  }
  return TRUE;
}

void
ccr_readers_join (CcrCompany *company, GstEvent *start)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (company->start != NULL)
    g_atomic_int_add (company->count, -1);
  gst_event_replace (&company->start, start);
  if (start == NULL)
    return;

  company->count = gst_mini_object_get_qdata (GST_MINI_OBJECT (start), readers_quark ());
  if (company->count == NULL)
    gst_mini_object_set_qdata (GST_MINI_OBJECT (start), readers_quark (),
                               company->count = g_new0 (gint, 1), g_free);
  g_atomic_int_inc (company->count);
}

guint
ccr_readers_count (const CcrCompany *company)
{
  return company->start != NULL ? g_atomic_int_get (company->count) : 0;
}
