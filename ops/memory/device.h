/* What all the elements of a process share of one GPU, or of the CPU. Thread-safe. */
#pragma once

#include "ops/backend.h"
#include "ops/memory/threads.h"

struct CcrDevice {
  const CcrBackend *backend;
  gint id;         /* CUDA's number for it, or -1 */
  gpointer native; /* its primary CUcontext, valid until the process ends */
  gpointer state;  /* the back end's own */
  CcrThreads *threads;

  GMutex recycling;  /* guards the next, and their idle blocks */
  GSList *recyclers; /* the open ones */

  GMutex lock;             /* guards the rest, and is taken last */
  GPtrArray *spare_events; /* for fences */
  guint n_references;
};

/* Returns a reference to the back end's device with this number, or to its first for -1. Blocks
 * if the device has to start. */
CcrDevice *ccr_device_get (const CcrBackend *backend, gint id, GError **error);
CcrDevice *ccr_device_ref (CcrDevice *device);
void ccr_device_unref (CcrDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrDevice, ccr_device_unref)

/* The same for a fence, which also takes a spare event, and gives one back. That may be NULL. */
CcrEvent *ccr_device_ref_with_event (CcrDevice *device);
void ccr_device_unref_with_event (CcrDevice *device, CcrEvent *spare);

/* Makes the device current on this thread to the end of the block, whatever was current before. */
#define CCR_ENTER(device) g_autoptr (CcrEntered) entered G_GNUC_UNUSED = ccr_device_enter (device)

typedef CcrDevice CcrEntered;
CcrEntered *ccr_device_enter (CcrDevice *device);
void ccr_device_leave (CcrEntered *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrEntered, ccr_device_leave)
