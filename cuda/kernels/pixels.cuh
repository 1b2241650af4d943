/* Reads a frame's pixels as the crop's channels, clipped, in 0..1. */
#pragma once

#include "cuda/kernels/pair.cuh"

struct Pixel {
  float c[3];
};

/* The components of one pixel. */
struct Samples {
  float s[3];
};

/* Four pixels, by channel. In shared memory, it is three vectors. */
struct alignas (16) Quad {
  float c[3][4];

  __device__ __forceinline__ Pixel get (int i) const
  {
    return { { c[0][i], c[1][i], c[2][i] } };
  }

  __device__ __forceinline__ void set (int i, const Pixel &pixel)
  {
    c[0][i] = pixel.c[0], c[1][i] = pixel.c[1], c[2][i] = pixel.c[2];
  }
};

/* Byte `index` of a word, moved to bits 16 to 23. */
CCR_DEVICE float
byte_sample (uint32_t word, uint32_t index)
{
  return __uint_as_float (__byte_perm (word, 0, 0x4044 | index << 8));
}

/* The same, given 0x4044 | index << 8. __byte_perm() would spend an instruction on masking that. */
CCR_DEVICE float
permute (uint32_t word, uint32_t selector)
{
  asm("prmt.b32 %0, %0, 0, %1;" : "+r"(word) : "r"(selector));
  return __uint_as_float (word);
}

CCR_DEVICE float
word_sample (const CcrPixels &p, uint32_t word)
{
  return __uint_as_float ((word & p.sample_mask) << p.sample_shift);
}

/* The compiler shares the inner two products between pixels that share their chroma. */
CCR_DEVICE Pixel
convert (const CcrPixels &p, const Samples &samples)
{
  const float *s = samples.s;
  Pixel pixel;

#pragma unroll
  for (int c = 0; c < 3; c++) {
    const float *m = p.matrix[c];
    pixel.c[c] = __saturatef (fmaf (s[0], m[0], fmaf (s[1], m[1], fmaf (s[2], m[2], m[3]))));
  }
  return pixel;
}

template <class T>
CCR_DEVICE T
fetch (const uint8_t *base, uint32_t offset)
{
  return __ldg ((const T *) (base + offset));
}

/* The compiler must keep the column's address, so that each row's takes one instruction. */
template <class T>
CCR_DEVICE T
fetch_below (const uint8_t *column, size_t row_offset)
{
  asm("" : "+l"(column));
  return __ldg ((const T *) (column + row_offset));
}

/* A word that is not in the cache brings the rest of its line. */
CCR_DEVICE void
fetch_with_line (uint32_t &word, const uint32_t *address, bool wanted)
{
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0;"
               "  @p ld.global.nc.L1::evict_last.L2::128B.b32 %0, [%1]; }"
               : "+r"(word)
               : "l"(address), "r"((uint32_t) wanted));
}

CCR_DEVICE Samples
semiplanar_samples (const uint8_t *luma, const uint8_t *chroma)
{
  const uint32_t both = fetch<uint16_t> (chroma, 0);

  return { { byte_sample (__ldg (luma), 0), byte_sample (both, 0), byte_sample (both, 1) } };
}

/* PACKING is the frame's, or CCR_SCATTERED for any. */
template <int PACKING>
CCR_DEVICE Samples
pixel_samples (const CcrPixels &p, int x, int y)
{
  if (PACKING == CCR_SEMIPLANAR_8)
    return semiplanar_samples (p.data[0] + (y * p.stride_bytes[0] + x),
                               p.data[1] + ((y >> p.y_shift) * p.stride_bytes[1] + (x & ~1)));

  const uint32_t first = p.origin_bytes[0] + y * p.stride_bytes[0] + x * p.step_bytes[0];
  const uint32_t other = p.origin_bytes[1] + ((y + p.y_phase) >> p.y_shift) * p.stride_bytes[1] +
                         ((x + p.x_phase) >> p.x_shift) * p.step_bytes[1];
  Samples samples;
#pragma unroll
  for (int c = 0; c < 3; c++)
    samples.s[c] =
        word_sample (p, p.sample_bytes == 1 ? fetch<uint8_t> (p.data[c], c ? other : first)
                                            : fetch<uint16_t> (p.data[c], c ? other : first));
  return samples;
}

template <int PACKING>
CCR_DEVICE Pixel
read_pixel (const CcrPixels &p, int x, int y)
{
  return convert (p, pixel_samples<PACKING> (p, x, y));
}

/* The samples of pixels x to x + 3, by component. */
template <int PACKING>
CCR_DEVICE void
read_samples (const CcrPixels &p, uint32_t x, uint32_t y, float (&s)[3][4])
{
  constexpr bool WORDS = PACKING == CCR_SEMIPLANAR_16 || PACKING == CCR_SUBSAMPLED_16;
  const size_t row = (size_t) y * p.stride_bytes[0],
               other = (size_t) (y >> p.y_shift) * p.stride_bytes[1];
  const uint8_t *packed = p.data[0] - p.offset_bytes[0];
  uint32_t w[4];

  if (WORDS) {
    const uint2 luma = fetch_below<uint2> (p.data[0] + 2 * x, row);
    const uint2 chroma = PACKING == CCR_SEMIPLANAR_16
                             ? fetch_below<uint2> (p.data[1] + 2 * x, other)
                             : make_uint2 (fetch_below<uint32_t> (p.data[1] + x, other),
                                           fetch_below<uint32_t> (p.data[2] + x, other));
    w[0] = luma.x, w[1] = luma.y, w[2] = chroma.x, w[3] = chroma.y;
  } else if (PACKING == CCR_PACKED_422) {
    const uint2 both = fetch_below<uint2> (packed + 2 * x, row);
    w[0] = both.x, w[1] = both.y;
  } else if (PACKING == CCR_PACKED_32) {
    const uint4 all = fetch_below<uint4> (packed + 4 * x, row);
    w[0] = all.x, w[1] = all.y, w[2] = all.z, w[3] = all.w;
  } else {
#pragma unroll
    for (int c = 0; c < 3; c++)
      w[c] = PACKING == CCR_PACKED_24      ? fetch_below<uint32_t> (packed + 4 * c + 3 * x, row)
             : c == 0                      ? fetch_below<uint32_t> (p.data[0] + x, row)
             : PACKING == CCR_SUBSAMPLED_8 ? fetch_below<uint16_t> (p.data[c] + x / 2, other)
                                           : fetch_below<uint32_t> (p.data[c] + x, other);
  }

#pragma unroll
  for (int c = 0; c < 3; c++) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (WORDS && c == 0)
        s[c][i] = word_sample (p, w[i / 2] >> 16 * (i % 2));
      else if (PACKING == CCR_SEMIPLANAR_16)
        s[c][i] = word_sample (p, w[2 + i / 2] >> 16 * (c - 1));
      else if (PACKING == CCR_SUBSAMPLED_16)
        s[c][i] = word_sample (p, w[1 + c] >> 16 * (i / 2));
      else if (PACKING == CCR_PACKED_422)
        s[c][i] = byte_sample (w[i / 2], p.offset_bytes[c] + (c == 0 ? 2 * (i % 2) : 0));
      else if (PACKING == CCR_PACKED_24)
        s[c][i] = byte_sample (w[(3 * i + c) / 4], (3 * i + c) % 4);
      else if (PACKING == CCR_PACKED_32)
        s[c][i] = byte_sample (w[i], p.offset_bytes[c]);
      else
        s[c][i] = byte_sample (w[c], PACKING == CCR_SUBSAMPLED_8 && c > 0 ? i / 2 : i);
    }
  }
}

/* Any four pixels of a row. PACKING is as for read_pixel(). */
template <int PACKING>
CCR_DEVICE Quad
gather_quad (const CcrPixels &p, const int (&xs)[4], int y)
{
  Quad quad;

#pragma unroll
  for (int i = 0; i < 4; i++)
    quad.set (i, read_pixel<PACKING> (p, xs[i], y));
  return quad;
}

/* Four pixels of CCR_SEMIPLANAR_8, without the products that are 0. */
CCR_DEVICE Quad
semiplanar_quad (const CcrPixels &p, uint32_t lumas, uint32_t chromas)
{
  const float *k = p.chroma_gains;
  Quad quad;

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float a = permute (chromas, p.chroma_bytes[i & 2]);
    const float b = permute (chromas, p.chroma_bytes[i | 1]);
    const float rest[3] = { fmaf (a, k[0], p.matrix[0][3]),
                            fmaf (a, k[1], fmaf (b, k[2], p.matrix[1][3])),
                            fmaf (b, k[3], p.matrix[2][3]) };
#pragma unroll
    for (int c = 0; c < 3; c++)
      quad.c[c][i] = __saturatef (fmaf (byte_sample (lumas, i), p.matrix[0][0], rest[c]));
  }
  return quad;
}

/* Its quad number `q` from x on, for a loop along the row in steps of STEP, which begins below
 * STEP. Each call asks for the words of the next one, up to `last`, and leaves them in `ahead`. */
template <uint32_t STEP>
CCR_DEVICE Quad
read_along (const CcrPixels &p, uint32_t x, uint32_t q, uint32_t last, uint32_t y, uint2 &ahead)
{
  const uint32_t *lumas = (const uint32_t *) (p.data[0] + (y * p.stride_bytes[0] + x));
  const uint32_t *chromas =
      (const uint32_t *) (p.data[1] + ((y >> p.y_shift) * p.stride_bytes[1] + x));

  /* The compiler must keep the row's addresses, so that each quad's take one instruction. */
  asm("" : "+l"(lumas), "+l"(chromas));
  fetch_with_line (ahead.x, lumas + q, q < STEP);
  fetch_with_line (ahead.y, chromas + q, q < STEP);

  const Quad quad = semiplanar_quad (p, ahead.x, ahead.y);
  fetch_with_line (ahead.x, lumas + q + STEP, q + STEP <= last);
  fetch_with_line (ahead.y, chromas + q + STEP, q + STEP <= last);
  return quad;
}

/* x is a multiple of 4. Only CCR_SCATTERED may reach past the row, whose last pixel it repeats. */
template <int PACKING>
CCR_DEVICE Quad
read_quad (const CcrPixels &p, int x, int y)
{
  const int last = p.width - 1;
  float s[3][4];
  Quad quad;

  if (PACKING == CCR_SCATTERED)
    return gather_quad<CCR_SCATTERED> (
        p, { x, min (x + 1, last), min (x + 2, last), min (x + 3, last) }, y);
  if (const uint32_t u = x, v = y; PACKING == CCR_SEMIPLANAR_8)
    return semiplanar_quad (
        p, fetch_below<uint32_t> (p.data[0] + u, (size_t) v * p.stride_bytes[0]),
        fetch_below<uint32_t> (p.data[1] + u, (size_t) (v >> p.y_shift) * p.stride_bytes[1]));
  read_samples<PACKING> (p, x, y, s);
#pragma unroll
  for (int i = 0; i < 4; i++)
    quad.set (i, convert (p, { { s[0][i], s[1][i], s[2][i] } }));
  return quad;
}

template <int VALUE> struct Constant {
  static constexpr int value = VALUE;
};

/* Calls body (Constant<packing>) with what read_quad() needs for columns up to `last`. One kernel
 * thus serves every format, and a block takes one branch. */
template <class Body>
CCR_DEVICE void
with_quad_packing (const CcrPixels &p, int last, Body body)
{
  switch ((last | 3) < p.width ? p.packing : CCR_SCATTERED) {
  case CCR_SEMIPLANAR_8:
    return body (Constant<CCR_SEMIPLANAR_8>{});
  case CCR_SEMIPLANAR_16:
    return body (Constant<CCR_SEMIPLANAR_16>{});
  case CCR_SUBSAMPLED_8:
    return body (Constant<CCR_SUBSAMPLED_8>{});
  case CCR_SUBSAMPLED_16:
    return body (Constant<CCR_SUBSAMPLED_16>{});
  case CCR_PLANAR_8:
    return body (Constant<CCR_PLANAR_8>{});
  case CCR_PACKED_422:
    return body (Constant<CCR_PACKED_422>{});
  case CCR_PACKED_24:
    return body (Constant<CCR_PACKED_24>{});
  case CCR_PACKED_32:
    return body (Constant<CCR_PACKED_32>{});
  default:
    return body (Constant<CCR_SCATTERED>{});
  }
}

/* Likewise for read_pixel(). */
template <class Body>
CCR_DEVICE void
with_pixel_packing (const CcrPixels &p, Body body)
{
  if (p.packing == CCR_SEMIPLANAR_8)
    body (Constant<CCR_SEMIPLANAR_8>{});
  else
    body (Constant<CCR_SCATTERED>{});
}

/* From differences, so that a gray pixel keeps its level, and rounded as on the CPU. */
CCR_DEVICE float
luma (const Pixel &pixel)
{
  const float green = pixel.c[1];

  return fmaf (CCR_LUMA_B, pixel.c[2] - green, fmaf (CCR_LUMA_R, pixel.c[0] - green, green));
}

/* Kernels resample (level - fill) / std, so that a tap outside simply adds nothing. This takes
 * a sum of pixels, whose weights came to `inside`, to that form. Gray is in every channel. */
CCR_DEVICE Pixel
above_fill (const CcrCropArgs &args, Pixel sum, float inside)
{
  if (args.levels.gray)
    sum.c[0] = sum.c[1] = sum.c[2] = luma (sum);
#pragma unroll
  for (int c = 0; c < 3; c++)
    sum.c[c] = fmaf (sum.c[c], args.levels.gain[c], -inside * args.levels.scaled_fill[c]);
  return sum;
}

/* Keeps a normalised value within levels 0 to 255. */
CCR_DEVICE float
clip (const CcrLevels &levels, int c, float value)
{
  return fminf (fmaxf (value, levels.least[c]), levels.most[c]);
}

/* Adds a tap to a sum of pixels and to its weight. */
template <int PACKING>
CCR_DEVICE void
add_tap (const CcrPixels &p, int x, int y, float weight, Pixel &sum, float &inside)
{
  const Pixel pixel = read_pixel<PACKING> (p, x, y);

  inside += weight;
#pragma unroll
  for (int c = 0; c < 3; c++)
    sum.c[c] = fmaf (weight, pixel.c[c], sum.c[c]);
}

/* Likewise for two by two. */
template <int PACKING>
CCR_DEVICE void
add_taps (const CcrPixels &p, const Pair &x, const Pair &y, Pixel &sum, float &inside)
{
#pragma unroll
  for (int tap = 0; tap < 4; tap++)
    add_tap<PACKING> (p, x.index[tap % 2], y.index[tap / 2], x.weight[tap % 2] * y.weight[tap / 2],
                      sum, inside);
}
