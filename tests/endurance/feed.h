/* A pipeline on an endless, seekable stream of small frames with 0 to 40 regions. A frame's format,
 * size, bytes and regions follow from the seed and its number, so any that arrives can be checked.
 */
#pragma once

#include "tests/endurance/fixture.h"

#define FEED_FRAME_DURATION GST_MSECOND

/* Where a frame has regions, this is the first. It lies well inside every frame. */
#define FEED_FIRST_REGION TEST_BOX (4, 4, 12, 4)

typedef struct Feed Feed;

/* The frames go through `description`, the middle of a launch line. It is not started. */
Feed *feed_new (const char *description, guint32 seed);
/* Stops the pipeline. Fails the test if it posted an error, or kept a frame. */
void feed_free (Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Feed, feed_free)

/* Sets the back end under test and these properties on the cudacropresize of this name, and fills
 * `settings` to match. Returns it; the feed keeps the reference. */
GstElement *feed_configure (Feed *feed, const char *name, const char *properties,
                            RefSettings *settings);

void feed_set_state (Feed *feed, GstState state);

/* Goes to READY, and fails the test if any element but the source posts an error on the way.
 * GStreamer stops a filter's source pad before its sink pad. Caps or a segment that arrive between
 * the two are refused, by `identity` too, and the source calls that a stream error. */
void feed_stop (Feed *feed);

/* After this, any thread may call the next two. */
void feed_play_for_seeking (Feed *feed);
gboolean feed_seek (Feed *feed, guint64 frame);
void feed_flush (Feed *feed);

/* Blocks for the next frame, whose offset is its number. */
GstBuffer *feed_pull (Feed *feed);

/* Holds the frame's crops of this tensor-id against the reference. */
void feed_check (const Feed *feed, GstBuffer *buffer, const char *tensor_id,
                 const RefSettings *settings);
