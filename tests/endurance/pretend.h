/* Makes the CPU back end claim memory and streams of its own, so that uploads, downloads and events
 * run, and can fail, without a GPU. All its work is done on return. */
#pragma once

#include "ops/backend.h"

void pretend_to_be_a_device (CcrBackend *table);
