/* Taps two at a time, as most kernels blend them. */
#pragma once

#include "cuda/kernels/batch.cuh"

/* Both indices can be read whatever their weights, which leave out what went to the fill. */
struct alignas (16) Pair {
  int index[2];
  float weight[2];
};

/* Taps k and k + 1, which weigh nothing past the last. Where neither is inside, both indices are
 * `fallback`. */
CCR_DEVICE Pair
pair_of (const CcrTaps &taps, int k, int fallback)
{
  const CcrTap a = k == 0 || k < taps.count ? ccr_tap (&taps, k) : CcrTap{ CCR_OUTSIDE, 0.0f };
  const CcrTap b = k + 1 < taps.count ? ccr_tap (&taps, k + 1) : CcrTap{ a.index, 0.0f };
  const bool has_a = a.index != CCR_OUTSIDE, has_b = b.index != CCR_OUTSIDE;
  const int first = has_a ? a.index : has_b ? b.index : fallback;

  return { { first, has_b ? b.index : first },
           { has_a ? a.weight : 0.0f, has_b ? b.weight : 0.0f } };
}

/* What ccr_axis_taps() gives along the first axis for CCR_FILTER_LINEAR, without a branch. Padding
 * and taps off the source name the nearest sample that the window reads. */
CCR_DEVICE Pair
linear_pair (const CcrWindow &window, int output, int size)
{
  const CcrAxis &axis = window.axes[0];
  const int i = output - window.offset[0], shown = ccr_clamp (i, 0, window.length[0] - 1);
  const CcrTaps taps =
      ccr_taps_at (CCR_FILTER_LINEAR, axis.start + (uint32_t) shown * axis.step, 0, 0, size);
  Pair pair;

#pragma unroll
  for (int k = 0; k < 2; k++) {
    const int index = min (max (taps.first + k, axis.lo), axis.hi);

    pair.index[k] = min (max (index, 0), size - 1);
    pair.weight[k] = pair.index[k] == index && shown == i ? ccr_tap_weight (&taps, k) : 0.0f;
  }
  return pair;
}

CCR_DEVICE bool
has_weight (const Pair &pair)
{
  return pair.weight[0] != 0.0f || pair.weight[1] != 0.0f;
}

/* The same blend from samples j and j + 1, of a source that has at least two from `first` on. */
CCR_DEVICE Pair
as_neighbours (const Pair &pair, int first)
{
  const int j = pair.index[0];
  const float both = pair.weight[0] + pair.weight[1];

  if (pair.index[1] != j)
    return pair;
  return j > first ? Pair{ { j - 1, j }, { 0.0f, both } } : Pair{ { j, j + 1 }, { both, 0.0f } };
}

/* A window that has `axis` of another as its first. Knowing the filter, the compiler finds taps in
 * a third of the time. */
CCR_DEVICE CcrWindow
axis_with_filter (const CcrWindow &from, int axis, int filter)
{
  CcrWindow window;

  window.filter = filter;
  window.axes[0] = from.axes[axis];
  window.offset[0] = from.offset[axis];
  window.length[0] = from.length[axis];
  return window;
}
