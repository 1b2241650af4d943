/* Turns crop jobs into kernel arguments, and chooses the kernel. */
#include "cuda/device.h"
#include "cuda/kernels/launch.h"
#include "ops/geometry/taps.h"

gsize
ccr_cuda_crop_scratch_bytes (gint count)
{
  /* In coarse steps, since growing the workspace stalls the stream. */
  return sizeof (CcrWindow) << g_bit_storage (MAX (count, 1024) - 1);
}

static gboolean
rows_are_aligned (const CcrFrame *frame, gsize first_plane_bytes, gsize other_planes_bytes)
{
  for (gint p = 0; p < frame->n_planes; p++)
    if (((gsize) frame->planes[p].data | (gsize) frame->planes[p].stride_bytes) %
        (p == 0 ? first_plane_bytes : other_planes_bytes))
      return FALSE;
  return TRUE;
}

static CcrPacking
find_packing (const CcrFrame *frame)
{
  const CcrComponent *first = &frame->components[0], *other = &frame->components[1];
  const gsize sample = frame->sample_bytes, quad = 4 * sample;

  if (first->step_bytes == sample && other->x_shift == 1 && frame->n_planes == 2 &&
      other->step_bytes == 2 * sample && rows_are_aligned (frame, quad, quad))
    return sample == 1 ? CCR_SEMIPLANAR_8 : CCR_SEMIPLANAR_16;
  if (first->step_bytes == sample && other->step_bytes == sample) {
    if (other->x_shift == 1 && rows_are_aligned (frame, quad, quad / 2))
      return sample == 1 ? CCR_SUBSAMPLED_8 : CCR_SUBSAMPLED_16;
    if (other->x_shift == 0 && sample == 1 && rows_are_aligned (frame, quad, quad))
      return CCR_PLANAR_8;
  }
  if (frame->n_planes == 1 && sample == 1) {
    if (first->step_bytes == 2 && other->x_shift == 1 && rows_are_aligned (frame, 8, 8))
      return CCR_PACKED_422;
    if (first->step_bytes == 3 && other->offset_bytes == 1 && rows_are_aligned (frame, 4, 4))
      return CCR_PACKED_24;
    if (first->step_bytes == 4 && other->x_shift == 0 && rows_are_aligned (frame, 16, 16))
      return CCR_PACKED_32;
  }
  return CCR_SCATTERED;
}

/* Whether crop-cv2-uint8.cu reads the frame, which must round as the CPU does. */
static gboolean
rounds_levels (const CcrCropJob *job)
{
  return job->windows[0].filter == CCR_FILTER_CV2_UINT8;
}

/* The level that a converted pixel of 1 stands for. Where the conversion need not clip, a power of
 * two keeps whole levels whole. */
static float
unit_levels (const CcrCropJob *job)
{
  return job->frame->clips && !rounds_levels (job) ? 255 : 256;
}

static void
describe_levels (CcrLevels *levels, const CcrCropJob *job)
{
  levels->gray = job->normalization.color == CCR_GRAY;
  levels->unit = unit_levels (job);
  for (gint c = 0; c < 3; c++) {
    const gint from = levels->gray ? 0 : c;
    const float mean = job->normalization.mean[from], std = job->normalization.std[from];

    levels->gain[c] = levels->unit / std;
    levels->std[c] = std;
    levels->per_level[c] = 1 / std;
    levels->scaled_fill[c] = job->fill[from] / std;
    levels->normalized_fill[c] = (job->fill[from] - mean) / std;
    levels->least[c] = -mean / std;
    levels->most[c] = (255 - mean) / std;
    levels->least_above[c] = levels->least[c] - levels->normalized_fill[c];
    levels->most_above[c] = levels->most[c] - levels->normalized_fill[c];
  }
}

/* Restates the steps through a stored frame as steps through the shown one. */
static void
turn_pixels (CcrPixels *pixels, const CcrFrame *frame)
{
  const CcrPixels stored = *pixels;

  for (gint a = 0; a < 2; a++) {
    const gboolean across = a == frame->turn.transposes, back = frame->turn.mirrors[a];
    const guint32 first = ccr_frame_stored_index (frame, a, 0, 0);
    const guint32 shift = a == 0 ? stored.x_shift : stored.y_shift;

    for (gint k = 0; k < 2; k++) {
      const guint32 unit_bytes = a == 0 ? stored.step_bytes[k] : stored.stride_bytes[k];

      pixels->origin_bytes[k] += (k == 0 ? first : first >> shift) * unit_bytes;
      (across ? pixels->step_bytes : pixels->stride_bytes)[k] = back ? -unit_bytes : unit_bytes;
    }
    *(across ? &pixels->x_shift : &pixels->y_shift) = shift;
    *(across ? &pixels->x_phase : &pixels->y_phase) = (back ? ~first : first) % (1U << shift);
  }
  pixels->width = ccr_frame_side (frame, 0);
  pixels->height = ccr_frame_side (frame, 1);
  pixels->packing = CCR_SCATTERED;
}

/* Every matrix from YUV has such zeros, and one gain for luma. Another is read the slow way. */
static void
describe_chroma (CcrPixels *pixels)
{
  const float *m[3] = { pixels->matrix[0], pixels->matrix[1], pixels->matrix[2] };
  const gint a = m[0][1] != 0 ? 1 : 2, b = 3 - a;

  if (m[0][b] != 0 || m[2][a] != 0 || m[1][0] != m[0][0] || m[2][0] != m[0][0])
    pixels->packing = CCR_SCATTERED;
  for (gint i = 0; i < 4; i++) {
    pixels->chroma_gains[i] = m[(i + 1) / 2][i < 2 ? a : b];
    pixels->chroma_bytes[i] = 0x4044 | ((i & 2) + (i & 1 ? b : a) - 1) << 8;
  }
}

/* As the frame is stored. */
static gboolean
describe_pixels (CcrPixels *pixels, const CcrCropJob *job, GError **error)
{
  const CcrFrame *frame = job->frame;
  const CcrComponent *components = frame->components;
  gint order[3] = { 0, 1, 2 };

  *pixels = (CcrPixels){
    .x_shift = components[1].x_shift,
    .y_shift = components[1].y_shift,
    .width = frame->width,
    .height = frame->height,
    .n_planes = frame->n_planes,
    .packing = find_packing (frame),
    .sample_bytes = frame->sample_bytes,
    .sample_mask = frame->sample_mask,
    .sample_shift = 24 - g_bit_storage (frame->sample_mask),
  };
  if (rounds_levels (job) && components[2].offset_bytes == 0)
    pixels->packing = CCR_SCATTERED;
  else if (pixels->packing <= CCR_SEMIPLANAR_16 && components[2].offset_bytes == 0)
    order[1] = 2, order[2] = 1;
  else if (pixels->packing == CCR_PACKED_24 && components[2].offset_bytes == 0)
    order[0] = 2, order[2] = 0;

  const double gain = 0x1p149 / (1 << pixels->sample_shift) / unit_levels (job);
  for (gint c = 0; c < 3; c++) {
    const CcrComponent *component = &components[order[c]];
    const CcrPlane *plane = &frame->planes[component->plane];
    const float *row = frame->to_rgb[job->normalization.color == CCR_BGR ? 2 - c : c];

    if (plane->stride_bytes < 0 || (gint64) plane->stride_bytes * plane->rows > G_MAXUINT32 ||
        ((gsize) plane->data | (gsize) plane->stride_bytes) % frame->sample_bytes != 0 ||
        (c == 2 && (guint32) plane->stride_bytes != pixels->stride_bytes[1]))
      return ccr_fail (error, CCR_ERROR_INVALID,
                       "a frame on the GPU has a stride of %d, which is negative, huge, odd for "
                       "its samples, or unlike the other chroma plane's",
                       plane->stride_bytes);
    pixels->data[c] = plane->data + component->offset_bytes;
    pixels->offset_bytes[c] = component->offset_bytes;
    pixels->stride_bytes[MIN (c, 1)] = plane->stride_bytes;
    pixels->step_bytes[MIN (c, 1)] = component->step_bytes;
    for (gint k = 0; k < 3; k++)
      pixels->matrix[c][k] = (float) (row[order[k]] * gain);
    pixels->matrix[c][3] = row[3] / unit_levels (job);
  }
  if (pixels->packing == CCR_SEMIPLANAR_8)
    describe_chroma (pixels);
  return TRUE;
}

static gboolean
describe (CcrCropLaunch *launch, CcrContext *context, const CcrCropJob *job, GError **error)
{
  CcrCropArgs *args = &launch->args;

  *launch = (CcrCropLaunch){ .args = { .map = job->map,
                                       .map_bias = job->map_bias,
                                       .map_activation = job->map_activation,
                                       .out = job->out,
                                       .count = job->count },
                             .windows = job->windows,
                             .scratch = job->scratch,
                             .gpu = *(const CcrGpu *) context->device->state,
                             .stream = context->work_stream };
  for (gint c = 0; c < 3; c++)
    args->fill[c] = job->fill[job->out.channels == 3 ? c : 0];
  if (job->frame == NULL)
    return TRUE;
  describe_levels (&args->levels, job);
  return describe_pixels (&args->pixels, job, error);
}

static gboolean
is_tiled (const CcrCropJob *job, const CcrLayerArgs *layer)
{
  return job->frame != NULL && layer == NULL && job->windows[0].mapping == CCR_UPRIGHT &&
         !rounds_levels (job);
}

static cudaError_t
launch_tiles (CcrContext *context, const CcrFrame *frame, const CcrCropLaunch *launch,
              gboolean is_pil_cubic)
{
  CcrTiledBatch batch;

  ccr_cuda_cut_tiles (launch, frame, is_pil_cubic, &batch);
  context->kernel = is_pil_cubic ? "that for Pillow's bicubic" : "upright";
  return ccr_cuda_launch_tiles (launch, is_pil_cubic ? launch->gpu.pil_cubic : launch->gpu.upright,
                                &batch);
}

/* Names the kernel that it launches, and why, for the log. */
static cudaError_t
launch_kernel (CcrContext *context, cudaError_t (*launcher) (const CcrCropLaunch *),
               const CcrCropLaunch *launch, const char *description)
{
  context->kernel = description;
  return launcher (launch);
}

static cudaError_t
launch_part (CcrContext *context, const CcrCropJob *job, const CcrCropLaunch *part,
             const CcrLayerArgs *layer)
{
  const CcrWindow *window = &job->windows[0];

  if (is_tiled (job, layer))
    return launch_tiles (context, job->frame, part, window->filter == CCR_FILTER_PIL_CUBIC);
  if (layer != NULL) {
    context->kernel = "sampled, which convolves under the taps alone";
    return ccr_launch_crop_sampled (part, layer);
  }
  if (job->frame == NULL && ccr_suits_crop_planes (part))
    return launch_kernel (context, ccr_launch_crop_planes, part,
                          "planes, as the convolved frame is small and has many crops");
  if (job->frame == NULL)
    return launch_kernel (context, ccr_launch_crop_map, part,
                          "map, after convolving the whole frame");
  return window->mapping == CCR_UPRIGHT
             ? launch_kernel (context, ccr_launch_crop_cv2_uint8, part, "that for bilinear-uint8")
             : launch_kernel (context, ccr_launch_crop_warped, part, "warped, as align is set");
}

/* One launch, unless the batch is more than a grid or a kernel's arguments hold. */
static gboolean
launch_all (CcrContext *context, const CcrCropJob *job, const CcrLayerArgs *layer, GError **error)
{
  const gint64 cells = (gint64) job->out.width * job->out.height;
  const gint limit = is_tiled (job, layer) ? CCR_MAX_TILED : CCR_MAX_LAUNCH_ROWS;
  const gint launches = (job->out.batch - 1) / (gint) MIN (limit, G_MAXINT32 / cells) + 1;
  const gint most = (job->out.batch - 1) / launches + 1;
  const gsize row_bytes = ccr_map_bytes (&job->out) / job->out.batch;
  CcrCropLaunch part;

  if (!describe (&part, context, job, error))
    return FALSE;
  if (job->frame != NULL && !is_tiled (job, layer) && !ccr_frame_is_shown_as_stored (job->frame))
    turn_pixels (&part.args.pixels, job->frame);
  for (gint first = 0; first < job->out.batch; first += most) {
    const gint window = MIN (first, job->count);

    part.args.out.data = (guint8 *) job->out.data + first * row_bytes;
    part.args.out.batch = MIN (most, job->out.batch - first);
    part.args.count = MIN (job->count - window, part.args.out.batch);
    part.windows = job->windows + window;
    if (!ccr_cuda_check (launch_part (context, job, &part, layer), "crop", error))
      return FALSE;
  }
  return TRUE;
}

gboolean
ccr_cuda_crop (CcrContext *context, const CcrCropJob *job, GError **error)
{
  return launch_all (context, job, NULL, error);
}

gboolean
ccr_cuda_crop_sampled (CcrContext *context, const CcrSampledJob *job, GError **error)
{
  const CcrLayerArgs layer = { job->shape, job->weights, job->bias, job->activation };

  return launch_all (context, &job->crop, &layer, error);
}
