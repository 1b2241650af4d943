/* The structure that describes a batch to any binding. docs/c.md lists its fields. Not installed.
 * Thread-safe. */
#pragma once

#include "gst/crops/crops.h"

/* Call it once, before the others. */
void ccr_description_init (void);

/* It holds a reference to the crops. */
GstStructure *ccr_description_new (GstCrops *crops);

/* Takes any structure. If it is a description, or a copy of one, it lets go of its crops at once,
 * and may be kept for a later batch. */
void ccr_description_free (GstStructure *description);
