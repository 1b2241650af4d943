/* What the ops mean, one output at a time in float64. A crop's taps are the product's own: this
 * checks how back ends apply them, and the vectors and the element's tests check the taps. */
#pragma once

#include "ops/jobs.h"
#include "tests/unit/values.h"

/* In levels. */
Values *reference_pixels (const CcrFrame *frame, CcrColor color);
void reference_normalize (Values *pixels, const CcrNormalization *normalization);

/* `source` stands for the job's frame, in levels, or for its map. */
Values *reference_crop (const CcrCropJob *job, const Values *source);

/* alpha · conv (x) + bias + beta · y, activated, with those numbers from `job` and its weights as
 * [out][in / groups][d][h][w] in float32. `y` may be NULL if beta is 0. */
Values *reference_conv (const CcrConvShape *shape, const CcrConvJob *job, const Values *x,
                        const Values *y);
