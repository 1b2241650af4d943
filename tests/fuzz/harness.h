/* What the libFuzzer harnesses share. A GLib warning or critical counts as a crash.
 * Labels become quarks, and GLib keeps the tables that those outgrow on purpose. So after a long
 * run, LeakSanitizer may report a few blocks, each a multiple of 16 KiB, at exit. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

/* Writes the only file of a temporary folder, always under the same name, and returns its path. */
const char *fuzz_write_file (const char *name, const uint8_t *data, size_t size);

/* Aborts unless there is either a result or an error, whose message is valid UTF-8. */
void fuzz_check_outcome (gconstpointer result, const GError *error);
