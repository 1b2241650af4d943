/* A contact sheet: a frame's crops in a grid, in reading order, as large as they fit. */
#pragma once

#include <gst/video/video.h>

#include "gst/output/consumer.h"

/* Writes every pixel of `sheet`, an RGB frame; black where there is no crop. */
void ccr_sheet_draw (const CcrHostCrops *host, GstVideoFrame *sheet);
