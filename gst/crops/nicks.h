/* A batch's enumerations, as the properties of cudacropresize spell them. Not installed. */
#pragma once

#include "gst/crops/crops.h"

typedef struct {
  const char *data_type, *layout, *color;
} CcrNicks;

static inline CcrNicks
ccr_crops_nicks (const GstCropsInfo *info)
{
  static const char *const types[] = { "float32", "float16", "uint8" };
  static const char *const layouts[] = { "nchw", "nhwc" };
  static const char *const colors[] = { "rgb", "bgr", "gray" };

  return (CcrNicks){ types[info->data_type], layouts[info->layout], colors[info->color] };
}
