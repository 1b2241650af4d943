/* DLPack for the gstcrops package, which calls this through ctypes. It is C because a consumer may
 * let go on any thread, even after the interpreter has gone. Not public API. */
#pragma once

#include "gst/crops/crops.h"

/* Python's capsule functions, handed in so that the library does not link Python. */
typedef struct {
  gpointer (*create) (gpointer pointer, const char *name, void (*destructor) (gpointer capsule));
  int (*is_valid) (gpointer capsule, const char *name);
  gpointer (*get_pointer) (gpointer capsule, const char *name);
} CcrCapsuleApi;

/* One loan of a batch's tensor. It holds a reference to the crops. */
typedef struct CcrLoan CcrLoan;

/* Call it once, before ccr_loan_to_capsule(). */
void ccr_loan_init (const CcrCapsuleApi *api);

/* Blocks until the crops are on the host. */
CcrLoan *ccr_loan_host (GstCrops *crops, GError **error);

/* Makes `stream` wait for the crops, and their reuse wait for what is queued on it when the loan
 * ends. Does not block. */
CcrLoan *ccr_loan_device (GstCrops *crops, gpointer stream, GError **error);

/* Returns a new capsule, which takes the loan. Call it with Python's lock held. */
gpointer ccr_loan_to_capsule (CcrLoan *loan, gboolean versioned);
