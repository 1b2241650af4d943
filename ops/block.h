/* Memory at one place, and its reuse. Thread-safe, but a block has one owner. */
#pragma once

#include "ops/context.h"

typedef struct CcrRecycler CcrRecycler;

typedef struct {
  void *data; /* aligned to 256 bytes */
  gsize bytes;
  CcrPlace place;
  gboolean pageable; /* locking its pages failed */
  /*< private >*/
  CcrContext *context;
  CcrRecycler *recycler;
  GPtrArray *events; /* the first n_holds are yet to be waited for; the rest are spare */
  guint n_holds;
} CcrBlock;

CcrBlock *ccr_block_new (CcrContext *context, CcrPlace place, gsize bytes, GError **error);

/* Gives the block back to its recycler, or frees it, which blocks until its holds have passed. */
void ccr_block_release (CcrBlock *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrBlock, ccr_block_release)

/* Keeps the block from being reused or freed before what is now queued on `stream` has run. */
gboolean ccr_block_hold (CcrBlock *block, gpointer stream, GError **error);

/* Blocks until every hold has passed. */
gboolean ccr_block_finish (CcrBlock *block, GError **error);

/* Makes `stream` wait for what is now queued on the work stream. */
gboolean ccr_block_signal (CcrBlock *block, gpointer stream, GError **error);

/* Makes the work stream wait for every hold, which then ends. */
gboolean ccr_block_await_holds (CcrBlock *block, GError **error);

/* Keeps released blocks for the next taker. Its blocks may outlive it. */
CcrRecycler *ccr_recycler_new (CcrContext *context, CcrPlace place);
CcrRecycler *ccr_recycler_ref (CcrRecycler *recycler);
void ccr_recycler_unref (CcrRecycler *recycler);

/* Frees the idle blocks, and from now on every block that comes back. */
void ccr_recycler_close (CcrRecycler *recycler);

/* A block of at least `bytes`, with any content: ready for the work stream if it is at the device,
 * and for the caller if it is on the host. */
CcrBlock *ccr_recycler_take (CcrRecycler *recycler, gsize bytes, GError **error);
