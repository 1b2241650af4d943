#include "ops/cpu/sink.h"

#include <glib.h>

/* An output this large has left the core's own cache before anyone reads it. */
#define STREAMING_BYTES ((size_t) 2 << 20)

CcrSink
ccr_sink (const CcrRows *rows, const CcrMap *map, const CcrNormalization *levels)
{
  const CcrStrides strides = ccr_map_strides (map);
  const CcrStore how = {
    .type = map->type,
    .plane_bytes = strides.channel * ccr_data_type_bytes (map->type),
    .interleaved = map->layout == CCR_NHWC && map->channels == 3,
    .streaming = ccr_map_bytes (map) >= STREAMING_BYTES,
    .levels = levels,
  };

  return (CcrSink){ rows, *map, strides, how };
}

void *
ccr_sink_at (const CcrSink *sink, int32_t image, int32_t channel, int32_t x, int32_t y)
{
  const CcrStrides *strides = &sink->strides;
  const size_t at =
      image * strides->image + channel * strides->channel + y * strides->row + x * strides->column;

  return (uint8_t *) sink->map.data + at * ccr_data_type_bytes (sink->map.type);
}

void
ccr_sink_write (const CcrSink *sink, void *to, CcrPlanes a, const float *b, float t, int32_t count)
{
  if (sink->strides.column == 1 || sink->how.interleaved)
    sink->rows->store (to, &sink->how, a, b, t, count);
  else
    ccr_sink_transpose (sink, to, sink->strides.column, a, b, t, count);
}

void
ccr_sink_transpose (const CcrSink *sink, void *to, size_t to_stride, CcrPlanes a, const float *b,
                    float t, int32_t count)
{
  enum {
    PLANES = 64,
    LENGTH = 32
  };
  const size_t bytes = ccr_data_type_bytes (sink->map.type);
  const CcrStore as_floats = { .type = CCR_FLOAT32, .plane_bytes = LENGTH * sizeof (float) };
  const CcrStore as_output = { .type = sink->map.type,
                               .plane_bytes = to_stride * bytes,
                               .streaming = sink->how.streaming };
  float blended[PLANES * LENGTH], turned[LENGTH * PLANES];

  for (int32_t i = 0; i < count; i += LENGTH) {
    for (int32_t c = 0; c < a.count; c += PLANES) {
      const int32_t length = MIN (LENGTH, count - i), planes = MIN (PLANES, a.count - c);
      CcrPlanes block = { ccr_plane (a, c) + i, a.stride, planes };
      uint8_t *out = (uint8_t *) to + (i * to_stride + c) * bytes;

      if (b) {
        sink->rows->store (blended, &as_floats, block, b + (block.data - a.data), t, length);
        block = (CcrPlanes){ blended, LENGTH, planes };
      }
      sink->rows->transpose (turned, planes, block.data, block.stride, planes, length);
      if ((size_t) planes == to_stride)
        sink->rows->store (out, &as_output, (CcrPlanes){ turned, 0, 1 }, NULL, 0, length * planes);
      else
        sink->rows->store (out, &as_output, (CcrPlanes){ turned, planes, length }, NULL, 0, planes);
    }
  }
}
