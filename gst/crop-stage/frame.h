/* GStreamer's video frames as CcrFrame. */
#pragma once

#include <gst/video/video.h>

#include "ops/plan.h"

#define CCR_CUDA_MEMORY_FEATURE "memory:CUDAMemory"

#define CCR_VIDEO_FORMATS                                                                          \
  "{ NV12, NV21, I420, YV12, Y42B, Y444, YUY2, UYVY, P010_10LE, I420_10LE, GRAY8, GRAY16_LE, "     \
  "RGB, BGR, RGBP, GBR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR }"

/* Describes frames in one of those formats, without data. What `override` knows beats `info`. */
void ccr_frame_init (CcrFrame *frame, const GstVideoInfo *info,
                     const GstVideoColorimetry *override);

/* A buffer that is mapped for reading. It stays writable, and must outlive this. */
typedef struct {
  CcrFrame frame;
  CcrFramePlace place;
  GstVideoFrame video;
} CcrMappedFrame;

/* `format` is from ccr_frame_init() with the same `info`. Blocks until the buffer's producer is
 * done, and to download CUDA memory that the context cannot read. */
gboolean ccr_frame_map (CcrMappedFrame *mapped, GstBuffer *buffer, const GstVideoInfo *info,
                        const CcrFrame *format, CcrContext *context, GError **error);
void ccr_frame_unmap (CcrMappedFrame *mapped);
