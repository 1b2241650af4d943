/* Who still reads a frame's memory on a GPU, and what of it is there already. Both ride on the
 * GstMemory, so that the element need not wait for the device: a writer does, as it maps. */
#pragma once

#include <gst/gst.h>

#include "ops/upload/upload.h"

typedef struct {
  GMutex lock;
  CcrFences *fences;
  CcrUpload upload;
} CcrReaders;

/* The memory's readers, locked. The last unref of the memory waits for their fences. */
CcrReaders *ccr_readers_lock (GstMemory *memory);
void ccr_readers_unlock (CcrReaders *readers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrReaders, ccr_readers_unlock)

/* From now on, a map for writing of this allocator's memory first waits for the fences, and ends
 * the upload. FALSE if the allocator maps in a way that cannot be watched. */
gboolean ccr_readers_guard (GstAllocator *allocator);

/* The elements that crop one stream on a GPU. Zero is none. */
typedef struct {
  GstEvent *start; /* the stream's first event, which is the same one in every branch */
  gint *count;     /* the event's */
} CcrCompany;

/* Counts an element among those of another stream, or for NULL of none. */
void ccr_readers_join (CcrCompany *company, GstEvent *start);
guint ccr_readers_count (const CcrCompany *company);
