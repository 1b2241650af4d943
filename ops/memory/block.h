/* Memory on one side, and the work that still needs it. A block has one owner. */
#pragma once

#include "ops/memory/fence.h"

typedef struct CcrRecycler CcrRecycler;

typedef struct {
  void *data; /* aligned to 256 bytes */
  gsize bytes;
  CcrSide side;
  gboolean pageable; /* locking its pages failed */
  CcrFences *users;  /* it is neither reused nor freed before these */
  CcrDevice *device;
  CcrRecycler *recycler; /* that it last came from, or NULL */
  GList link;            /* among that one's idle blocks */
} CcrBlock;

/* Counts as one of the context's allocations, but may outlive it. */
CcrBlock *ccr_block_new (CcrContext *context, CcrSide side, gsize bytes, GError **error);

/* Blocks until its users are done. */
void ccr_block_free (CcrBlock *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrBlock, ccr_block_free)

/* Leaves a block of at least `bytes` in `*block`, which may be NULL. Growing loses the content. */
gboolean ccr_block_reserve (CcrBlock **block, CcrContext *context, CcrSide side, gsize bytes,
                            GError **error);

/* Likewise for scratch at the device, which only the context's work uses: growing blocks until that
 * is done. Sets `*data`, which is NULL while no bytes have been asked for. */
gboolean ccr_scratch_reserve (CcrBlock **block, CcrContext *context, gsize bytes, void **data,
                              GError **error);
