/* Writes crops in any type and layout. */
#pragma once

#include <cuda_fp16.h>
#include <type_traits>

#include "cuda/kernels/pixels.cuh"

template <class T> CCR_DEVICE T cast (float value);

template <>
__device__ __forceinline__ float
cast (float value)
{
  return value;
}

template <>
__device__ __forceinline__ __half
cast (float value)
{
  return __float2half_rn (value);
}

template <>
__device__ __forceinline__ uint8_t
cast (float value)
{
  return (uint8_t) min (__float2uint_rn (value), 255u);
}

/* N neighbours, aligned so that they move at once. */
template <class T, int N> struct alignas (sizeof (T) * N < 16 ? sizeof (T) * N : 16) Run {
  T values[N];
};

template <class T, int N>
CCR_DEVICE void
store_run (T *to, const float (&values)[N])
{
  Run<T, N> run;

#pragma unroll
  for (int i = 0; i < N; i++)
    run.values[i] = cast<T> (values[i]);
  *(Run<T, N> *) to = run;
}

CCR_DEVICE float2
cast_two (const float *, float first, float second)
{
  return make_float2 (first, second);
}

CCR_DEVICE __half2
cast_two (const __half *, float first, float second)
{
  return __floats2half2_rn (first, second);
}

CCR_DEVICE uchar2
cast_two (const uint8_t *, float first, float second)
{
  return make_uchar2 (cast<uint8_t> (first), cast<uint8_t> (second));
}

/* One instruction. Left to itself, the compiler works out each address from the start, in five. */
template <class T>
CCR_DEVICE T *
step_on (T *pointer, int values)
{
  pointer += values;
  asm("" : "+l"(pointer));
  __builtin_assume (__isGlobal (pointer));
  return pointer;
}

template <bool STREAMED, class T>
CCR_DEVICE void
store_one (T *to, float value, bool wanted)
{
  const T stored = cast<T> (value);

  if (wanted && STREAMED)
    __stcs (to, stored);
  else if (wanted)
    *to = stored;
}

/* Two or four aligned neighbours, if `wanted`. The cache gives up what is STREAMED before it does
 * the frame. */
template <bool STREAMED, class T, int N>
CCR_DEVICE void
store_pairs (T *to, const float (&values)[N], bool wanted)
{
  constexpr size_t BYTES = N * sizeof (T);
  using Word = std::conditional_t<BYTES <= 4, std::conditional_t<BYTES == 2, uint16_t, uint32_t>,
                                  std::conditional_t<BYTES == 8, uint2, uint4>>;
  decltype (cast_two (to, 0, 0)) pairs[N / 2];
  Word word;

#pragma unroll
  for (int i = 0; i < N / 2; i++)
    pairs[i] = cast_two (to, values[2 * i], values[2 * i + 1]);
  memcpy (&word, pairs, BYTES);
  if (wanted && STREAMED)
    __stcs ((Word *) to, word);
  else if (wanted)
    *(Word *) to = word;
}

/* Four neighbours anywhere, in NCHW and colour, in each of the first `count` of ROWS rows. They go
 * in aligned pairs. Where the first is the second of a pair, the lane before stores it, if that has
 * the four before. */
template <int ROWS, class T>
CCR_DEVICE void
store_unaligned (const CcrMap &out, T *crop, int cell, int count, const Quad *quads)
{
  const uint32_t lanes = __activemask (), lane = threadIdx.x % 32;
  const uint32_t joins =
      __ballot_sync (lanes, __shfl_down_sync (lanes, cell, 1) == cell + 4) & lanes >> 1;
  const bool has_next = joins >> lane & 1, has_previous = joins << 1 >> lane & 1;
  T *row = step_on (crop, cell);
  float nexts[ROWS][3];

#pragma unroll
  for (int i = 0; i < 3 * ROWS; i++)
    nexts[i / 3][i % 3] = __shfl_down_sync (lanes, quads[i / 3].c[i % 3][0], 1);
#pragma unroll
  for (int r = 0; r < ROWS && (r == 0 || r < count); r++, row = step_on (row, out.width)) {
    T *to = row;
#pragma unroll
    for (int c = 0; c < 3; c++, to = step_on (to, out.width * out.height)) {
      const float *v = quads[r].c[c];

      if ((uintptr_t) to & sizeof (T)) {
        auto last = cast_two (to, v[3], nexts[r][c]);

        store_one<true> (to, v[0], !has_previous);
        store_pairs<true> (to + 1, { v[1], v[2] }, true);
        has_next ? __stcs ((decltype (&last)) (to + 3), last) : __stcs (to + 3, last.x);
      } else {
        store_pairs<true> (to, { v[0], v[1] }, true);
        store_pairs<true> (to + 2, { v[2], v[3] }, true);
      }
    }
  }
}

/* N aligned neighbours in colour, in each of the first `count` of ROWS rows. value (channel, row,
 * column) gives them. */
template <int ROWS, int N, class T, class Value>
CCR_DEVICE void
store_cells (const CcrMap &out, CcrLayout layout, T *crop, int cell, int count, Value value)
{
  float run[N];

  if (layout == CCR_NCHW) {
    T *to = step_on (crop, cell);
#pragma unroll
    for (int r = 0; r < ROWS; r++, to = step_on (to, out.width)) {
      T *channel = to;
#pragma unroll
      for (int c = 0; c < 3; c++, channel = step_on (channel, out.width * out.height)) {
        for (int i = 0; i < N; i++)
          run[i] = value (c, r, i);
        store_pairs<true> (channel, run, r == 0 || r < count);
      }
    }
    return;
  }

  /* These runs share their sectors, which must stay in the cache until they are whole. */
  T *to = step_on (crop, 3 * cell);
#pragma unroll
  for (int r = 0; r < ROWS; r++, to = step_on (to, 3 * out.width)) {
#pragma unroll
    for (int k = 0; k < 3 * N; k += N) {
      for (int i = 0; i < N; i++)
        run[i] = value ((k + i) % 3, r, (k + i) / 3);
      store_pairs<false> (to + k, run, r == 0 || r < count);
    }
  }
}

/* The first `count` of four normalised cells that lie `apart`, and if it `has_other`, of the four
 * that are 32 further. value (channel, cell, which four) gives them. PLAIN is NCHW in colour. */
template <bool PLAIN = false, class T, class Value>
CCR_DEVICE void
store_apart (const CcrCropArgs &args, T *crop, int cell, int apart, int count, bool has_other,
             Value value)
{
  const CcrMap &out = args.out;
  const bool planar = PLAIN || out.layout == CCR_NCHW;
  const int spread = planar ? 1 : out.channels;
  T *channel = step_on (crop, cell * spread);

#pragma unroll
  for (int c = 0; c < 3 && (PLAIN || c == 0 || !args.levels.gray); c++) {
    T *to = channel;
#pragma unroll
    for (int i = 0; i < 4; i++, to = step_on (to, apart * spread)) {
      store_one<PLAIN> (to, value (c, i, 0), i == 0 || i < count);
      store_one<PLAIN> (to + 32 * spread, value (c, i, 1), has_other && (i == 0 || i < count));
    }
    channel = step_on (channel, planar ? out.width * out.height : 1);
  }
}

/* Calls body (pointer) with one crop's first value, in its own type. */
template <class Body>
CCR_DEVICE void
with_crop (const CcrMap &out, uint32_t row, Body body)
{
  const size_t first = (size_t) row * out.channels * (uint32_t) (out.height * out.width);

  if (out.type == CCR_FLOAT16)
    body ((__half *) out.data + first);
  else if (out.type == CCR_FLOAT32)
    body ((float *) out.data + first);
  else
    body ((uint8_t *) out.data + first);
}

/* Stores a crop's pixels. Cells count along the crop's rows. */
template <class T> struct PixelWriter {
  const CcrLevels &levels;
  T *to;
  uint32_t cell_step, channel_step;

  __device__ __forceinline__ PixelWriter (const CcrCropArgs &args, T *crop, uint32_t cell)
      : levels (args.levels)
  {
    const bool planar = args.out.layout == CCR_NCHW || levels.gray;

    cell_step = planar ? 1 : 3;
    channel_step = planar ? args.out.width * args.out.height : 1;
    to = crop + cell * cell_step;
  }

  __device__ __forceinline__ void advance (uint32_t cells)
  {
    to += cells * cell_step;
  }

  __device__ __forceinline__ void store_normalized (const Pixel &pixel) const
  {
    const T values[3] = { cast<T> (pixel.c[0]), cast<T> (pixel.c[1]), cast<T> (pixel.c[2]) };

    to[0] = values[0];
    if (!levels.gray) {
      to[channel_step] = values[1];
      (to + channel_step)[channel_step] = values[2];
    }
  }

  /* Takes a result of above_fill(). Only a filter that overshoots needs clipping. */
  template <bool CLIPS> __device__ __forceinline__ void store (const Pixel &above) const
  {
    Pixel pixel;

#pragma unroll
    for (int c = 0; c < 3; c++) {
      const float normalized = above.c[c] + levels.normalized_fill[c];
      pixel.c[c] = CLIPS ? clip (levels, c, normalized) : normalized;
    }
    store_normalized (pixel);
  }
};

template <class T>
CCR_DEVICE void
store_pixel (const CcrCropArgs &args, T *crop, uint32_t cell, const Pixel &above)
{
  PixelWriter<T> (args, crop, cell).template store<true> (above);
}

/* The block's share of a padding row. */
CCR_DEVICE void
zero_crop (const CcrCropArgs &args, int row, uint32_t share, uint32_t shares)
{
  const uint32_t threads = blockDim.x * blockDim.y;
  const uint32_t count = args.out.channels * args.out.height * args.out.width;

  await_earlier_kernels ();
  with_crop (args.out, row, [&] (auto *crop) {
#pragma unroll 1
    for (uint32_t i = share * threads + threadIdx.y * blockDim.x + threadIdx.x; i < count;
         i += shares * threads)
      crop[i] = 0;
  });
}

/* In a grid with one z for each row of the batch: the blocks of a padding row zero it, and are
 * done. */
CCR_DEVICE bool
zeroed_padding (const CcrCropArgs &args, int row)
{
  if (row >= args.count)
    zero_crop (args, row, blockIdx.y * gridDim.x + blockIdx.x, gridDim.x * gridDim.y);
  return row >= args.count;
}

/* One output position of a batch whose crops' positions are numbered end to end. */
struct Cell {
  int row, index, x, y;

  __device__ __forceinline__ Cell (const CcrMap &out, uint32_t number)
      : row (number / (out.width * out.height)), index (number - row * out.width * out.height),
        x (index % (uint32_t) out.width), y (index / (uint32_t) out.width)
  {
  }
};

/* Stores up to N channels of a cell, from `channel` on, with the fill for the weight that was
 * outside the map. */
template <int N>
CCR_DEVICE void
store_channels (const CcrCropArgs &args, const Cell &cell, int channel, int count, float (&sums)[N],
                float outside)
{
  const CcrMap &out = args.out;

  if (outside != 0.0f) {
#pragma unroll
    for (int i = 0; i < N; i++)
      sums[i] = fmaf (outside, args.fill[min (channel + i, 2)], sums[i]);
  }
  with_crop (out, cell.row, [&] (auto *crop) {
    using T = typename std::remove_reference<decltype (*crop)>::type;
    const CcrStrides strides = ccr_map_strides (&out);
    T *to = crop + cell.index * strides.column + channel * strides.channel;

    if (out.layout == CCR_NHWC && count >= N && (uintptr_t) to % alignof (Run<T, N>) == 0)
      return store_run (to, sums);
#pragma unroll
    for (int i = 0; i < N; i++)
      if (i < count)
        to[i * strides.channel] = cast<T> (sums[i]);
  });
}

/* The share of the fill in a cell, from its shares along x and y. */
CCR_DEVICE float
outside_either (float x, float y)
{
  return x + y - x * y;
}

/* Taps begin..end - 1 are the ones inside the source. */
struct Survey {
  int begin, end;
  float outside;
};

CCR_DEVICE Survey
survey (const CcrTaps &taps)
{
  Survey found = { 0, 0, 0.0f };
  float inside = 0.0f;

#pragma unroll 1
  for (int k = 0; k < taps.count; k++) {
    const CcrTap tap = ccr_tap (&taps, k);

    if (tap.index == CCR_OUTSIDE)
      continue;
    found.begin = found.end == 0 ? k : found.begin;
    found.end = k + 1;
    inside += tap.weight;
  }
  found.outside = found.end - found.begin < taps.count ? 1.0f - inside : 0.0f;
  return found;
}
