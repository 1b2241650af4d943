/* IEEE half precision in portable C, without branches so that loops over it vectorise. */
#pragma once

#include <string.h>

#include "ops/types.h"

static inline uint32_t
ccr_float_bits (float value)
{
  uint32_t bits;
  memcpy (&bits, &value, sizeof bits);
  return bits;
}

static inline float
ccr_bits_float (uint32_t bits)
{
  float value;
  memcpy (&value, &bits, sizeof value);
  return value;
}

static inline uint32_t
ccr_select_bits (int condition, uint32_t yes, uint32_t no)
{
  const uint32_t mask = 0U - (uint32_t) condition;
  return (yes & mask) | (no & ~mask);
}

static inline float
ccr_half_to_float (uint16_t half)
{
  const uint32_t magnitude = (half & 0x7fffU) << 13;
  const uint32_t finite = ccr_float_bits (ccr_bits_float (magnitude) * 0x1p112F);

  return ccr_bits_float (ccr_select_bits (magnitude >= 0x0f800000, magnitude | 0x7f800000, finite) |
                         (half & 0x8000U) << 16);
}

/* Rounds half to even. */
static inline uint16_t
ccr_float_to_half (float value)
{
  const uint32_t bits = ccr_float_bits (value), magnitude = bits & 0x7fffffff;
  /* The last bit of 0.5 is worth 2^-24, so the sum rounds as a subnormal half does. */
  const uint32_t small = ccr_float_bits (ccr_bits_float (magnitude) + 0.5F) - 0x3f000000;
  const uint32_t normal = (magnitude - 0x38000000 + 0xfff + ((magnitude >> 13) & 1)) >> 13;
  const uint32_t large = ccr_select_bits (magnitude > 0x7f800000, 0x7e00, 0x7c00);
  const uint32_t finite = ccr_select_bits (magnitude < 0x38800000, small, normal);

  return (uint16_t) (ccr_select_bits (magnitude >= 0x47800000, large, finite) |
                     ((bits >> 16) & 0x8000));
}

/* Element i of an array of float32 or float16. */
static inline float
ccr_element (const void *data, CcrDataType type, size_t i)
{
  return type == CCR_FLOAT16 ? ccr_half_to_float (((const uint16_t *) data)[i])
                             : ((const float *) data)[i];
}
