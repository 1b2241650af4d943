/* What every endurance test runs under: the probe and GStreamer's leak tracer. A test fails if it
 * ends with anything of the back end's, or any GStreamer object, still alive. */
#pragma once

#include "tests/endurance/probe.h"
#include "tests/support/compare.h"
#include "tests/support/stage.h"

/* How long a leak check waits. GStreamer's threads let go of a task or a pipeline a moment after it
 * has stopped, and with it of appsink's last frame. */
#define ENDURANCE_RELEASE_US (30 * G_TIME_SPAN_SECOND)

/* As test_main(). */
int endurance_main (const char *name, void (*add_tests) (TCase *tests));

/* On the CPU, gives the back end memory of its own until the test ends. Call it first. */
void endurance_pretend_device (void);

/* Lets one thread at a time into the device, to the end of the test. */
void endurance_take_turns (void);

/* A number from the environment. */
guint64 endurance_setting (const char *variable, guint64 unset);

/* Fails the test unless the back end holds nothing. `context` goes in the message. */
void endurance_expect_nothing_held (const char *context);

/* Moves the buffer's bytes into the memory that the pad's peer offers, if it offers any: pinned,
 * where there is a device. */
void endurance_use_offered_memory (GstBuffer *buffer, GstPad *pad, const GstVideoInfo *info);

/* Fails the test unless the bus holds exactly one error, which has `text`. */
void endurance_expect_one_error (GstBus *bus, const char *text, const char *context);

/* As test_stage_new(), but left in NULL. */
TestStage *endurance_stage_new (const char *properties);

/* Takes the element from any state through NULL to PLAYING, and says whether that worked. */
gboolean endurance_start (TestStage *stage);
