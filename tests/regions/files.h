/* Reads detection files for tests. Any surprise fails the test. */
#pragma once

#include "gst/regions/files/detections.h"
#include "tests/regions/helpers.h"

/* A line for each frame with rows, on a video of 200 × 100: its index from 0 or its time, ": ", and
 * test_describe() of its regions. Then "warning: ..." for each warning. Or "error: ...". Paths are
 * given from test_files_folder() on. */
char *test_read (const char *path, CcrFormat format);

#define assert_reads(path, format, expected)                                                       \
  do {                                                                                             \
    g_autofree char *text_ = test_read (path, format);                                             \
    ck_assert_str_eq (text_, expected);                                                            \
  } while (0)

#define assert_refuses(path, format, start)                                                        \
  do {                                                                                             \
    g_autofree char *text_ = test_read (path, format);                                             \
    ck_assert_msg (g_str_has_prefix (text_, "error: ") && g_str_has_prefix (text_ + 7, start),     \
                   "got \"%.300s\", not the error \"%s\"", text_, start);                          \
  } while (0)
