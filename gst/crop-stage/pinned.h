/* Page-locked memory for upstream's frames. */
#pragma once

#include <gst/gst.h>

#include "ops/context.h"

/* It recycles blocks itself, since older pools drop a buffer whose shallow copy outlives it. */
GstAllocator *ccr_pinned_allocator_new (CcrContext *context);

/* Frees its idle blocks, and from now on those that come back. */
void ccr_pinned_allocator_close (GstAllocator *allocator);

gboolean ccr_pinned_memory_is_locked (GstMemory *memory);

/* Puts the allocator and a pool of it first in an allocation query that downstream has answered,
 * unless the frames are to be in some special memory. */
void ccr_pinned_offer (GstAllocator *allocator, GstQuery *query);

/* Takes a kind of meta out of an allocation query. */
void ccr_query_remove_meta (GstQuery *query, GType api);
