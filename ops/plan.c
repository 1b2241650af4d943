#include "ops/plan.h"

#include "ops/conv/cost.h"
#include "ops/crop.h"
#include "ops/upload/coverage.h"

/* A stream that switches among this many sizes tunes each once. */
#define MAX_SIZES 8

struct CcrPlan {
  CcrContext *context;
  CcrPlanParams params;
  CcrRecycler *batches, *uploads;
  CcrBlock *crop_scratch, *network_scratch;
  GQueue networks; /* one for each frame size, the current one first */
};

/* Fails at once, and not at the first frame, if whole maps cannot be convolved. */
static gboolean
check_chain (CcrContext *context, const CcrPlanParams *params, GError **error)
{
  const gint channels = ccr_color_channels (params->normalization.color);
  const gint taken = g_array_index (params->chain, CcrLayer, 0).in_channels;
  CCR_ENTER (context->device);

  if (taken != channels)
    return ccr_fail (error, CCR_ERROR_INVALID, "conv-model takes %d channels, but color gives %d",
                     taken, channels);
  return (params->chain->len == 1 && params->method == CCR_CONV_SAMPLED) ||
         context->backend->conv_load == NULL || context->backend->conv_load (context, error);
}

CcrPlan *
ccr_plan_new (CcrContext *context, const CcrPlanParams *params, GError **error)
{
  if (params->chain != NULL && !check_chain (context, params, error))
    return NULL;

  CcrPlan *plan = g_new0 (CcrPlan, 1);
  plan->context = ccr_context_ref (context);
  plan->params = *params;
  plan->params.batch_multiple = MAX (params->batch_multiple, 1);
  if (params->chain != NULL)
    g_array_ref (params->chain);
  plan->batches = ccr_recycler_new (context);
  plan->uploads = ccr_recycler_new (context);
  return plan;
}

void
ccr_plan_free (CcrPlan *plan)
{
  ccr_context_finish (plan->context, NULL);
  plan->context->work_stream = plan->context->own_stream;
  g_queue_clear_full (&plan->networks, (GDestroyNotify) ccr_network_free);
  ccr_recycler_free (plan->uploads);
  g_clear_pointer (&plan->crop_scratch, ccr_block_free);
  g_clear_pointer (&plan->network_scratch, ccr_block_free);
  ccr_recycler_free (plan->batches);
  g_clear_pointer (&plan->params.chain, g_array_unref);
  ccr_context_unref (plan->context);
  g_free (plan);
}

CcrMap
ccr_plan_batch (const CcrPlan *plan, gint count)
{
  const CcrPlanParams *params = &plan->params;
  const CcrChain *chain = params->chain;
  const gint multiple = params->batch_multiple;
  const gint channels = chain ? g_array_index (chain, CcrLayer, chain->len - 1).out_channels
                              : ccr_color_channels (params->normalization.color);

  return (CcrMap){ .type = params->type,
                   .layout = params->layout,
                   .batch = (count + multiple - 1) / multiple * multiple,
                   .channels = channels,
                   .height = params->sampling.crop_height,
                   .width = params->sampling.crop_width };
}

static gboolean
needs_upload (const CcrPlan *plan, CcrFramePlace place)
{
  return plan->context->backend->has_device_memory && place != CCR_FRAME_DEVICE;
}

/* `network` may be NULL. */
static gboolean
reserve_scratch (CcrPlan *plan, const CcrNetwork *network, gint count, void **for_crop,
                 void **for_network, GError **error)
{
  const gsize *spans = network ? network->span_bytes : NULL;

  return ccr_scratch_reserve (&plan->crop_scratch, plan->context,
                              ccr_crop_scratch_bytes (plan->context, count), for_crop, error) &&
         ccr_scratch_reserve (&plan->network_scratch, plan->context,
                              spans ? spans[0] + spans[1] + spans[2] : 0, for_network, error);
}

/* Brings the network for frames of this format to the front, making it if need be. */
static gboolean
select_network (CcrPlan *plan, const CcrFrame *frame, GError **error)
{
  const gint width = ccr_frame_side (frame, 0), height = ccr_frame_side (frame, 1);
  const CcrPlanParams *params = &plan->params;
  CcrCropJob blank = { frame, params->normalization, .out = ccr_plan_batch (plan, 1) };
  void *scratch;

  for (GList *link = plan->networks.head; link != NULL; link = link->next) {
    const CcrNetwork *known = link->data;

    if (known->source.frame_width == width && known->source.frame_height == height) {
      g_queue_unlink (&plan->networks, link);
      g_queue_push_head_link (&plan->networks, link);
      return TRUE;
    }
  }
  if (plan->networks.length == MAX_SIZES)
    ccr_network_free (g_queue_pop_tail (&plan->networks));

  g_autoptr (CcrNetwork) network = ccr_network_new (plan->context, params, width, height, error);
  if (network == NULL || !reserve_scratch (plan, network, 1, &blank.scratch, &scratch, error) ||
      (params->method == CCR_CONV_AUTO &&
       !ccr_cost_find_break_even (network, &params->sampling, &blank, scratch, error)))
    return FALSE;
  g_queue_push_head (&plan->networks, g_steal_pointer (&network));
  return TRUE;
}

gboolean
ccr_plan_prepare (CcrPlan *plan, const CcrFrame *frame, CcrFramePlace place, CcrSource *source,
                  GError **error)
{
  const gint width = ccr_frame_side (frame, 0), height = ccr_frame_side (frame, 1);
  g_auto (CcrUpload) ahead = { 0 }; /* leaves its blocks in the recycler */
  void *unused;

  if (MIN (width, height) < 1 || MAX (frame->width, frame->height) > CCR_MAX_FRAME_SIDE)
    return ccr_fail (error, CCR_ERROR_INVALID, "the frame is %dx%d; a side must be 1 to %d",
                     frame->width, frame->height, CCR_MAX_FRAME_SIDE);

  *source = (CcrSource){ width, height, 1, width, height, 1, 1 };
  if (plan->params.chain != NULL) {
    if (!select_network (plan, frame, error))
      return FALSE;
    *source = ((const CcrNetwork *) g_queue_peek_head (&plan->networks))->source;
  }
  return reserve_scratch (plan, NULL, 1, &unused, &unused, error) &&
         (!needs_upload (plan, place) ||
          ccr_upload_begin (&ahead, plan->uploads, frame, place, error));
}

static CcrConvMethod
choose_method (const CcrPlan *plan, const CcrNetwork *network, const CcrRequest *request)
{
  if (network == NULL || plan->params.method != CCR_CONV_AUTO)
    return plan->params.method;

  const double taps = ccr_cost_count_taps (network, request->windows, request->count);
  return taps < network->break_even_taps ? CCR_CONV_SAMPLED : CCR_CONV_WHOLE;
}

static CcrFence *
send_frame (CcrPlan *plan, const CcrRequest *request, CcrConvMethod method, CcrUpload *upload,
            CcrFrame *at_device, GError **error)
{
  const CcrNetwork *network = g_queue_peek_head (&plan->networks);
  CcrCoverage coverage;

  /* Only a lone layer that is sampled reads less than all of the frame. */
  if (network != NULL && (network->n_layers > 1 || method != CCR_CONV_SAMPLED))
    ccr_coverage_of_frame (&coverage, request->frame);
  else
    ccr_coverage_of_windows (&coverage, request->frame, network ? &network->sampled_shape : NULL,
                             request->windows, request->count);
  return ccr_upload_send (upload, plan->uploads, request->frame, request->place, &coverage,
                          at_device, error);
}

gboolean
ccr_plan_use_stream (CcrPlan *plan, gpointer stream, GError **error)
{
  CcrContext *context = plan->context;

  stream = stream ? stream : context->own_stream;
  if (stream == context->work_stream)
    return TRUE;

  g_autoptr (CcrFence) earlier = ccr_fence_new (context, error);
  if (earlier == NULL || !ccr_fence_await (earlier, stream, error))
    return FALSE;
  context->work_stream = stream;
  return TRUE;
}

/* `upload` is NULL where the kernels read the frame itself. */
static gboolean
queue_work (CcrPlan *plan, const CcrRequest *request, CcrUpload *upload, CcrTensor *batch,
            CcrFence **frame_read, GError **error)
{
  CcrNetwork *network = g_queue_peek_head (&plan->networks);
  const CcrConvMethod method = choose_method (plan, network, request);
  CcrFrame frame = *request->frame;
  CcrCropJob job = { .frame = &frame,
                     .normalization = plan->params.normalization,
                     .fill = { request->fill[0], request->fill[1], request->fill[2] },
                     .windows = request->windows,
                     .count = request->count,
                     .out = ccr_plan_batch (plan, request->count) };
  g_autoptr (CcrFence) sent = NULL;
  void *scratch;

  if (!reserve_scratch (plan, network, request->count, &job.scratch, &scratch, error) ||
      (upload != NULL &&
       (sent = send_frame (plan, request, method, upload, &frame, error)) == NULL))
    return FALSE;

  job.out.data = ccr_tensor_write (batch, CCR_DEVICE, error);
  if (job.out.data == NULL || !(network ? ccr_network_crop (network, &job, method, scratch, error)
                                        : ccr_crop_forward (plan->context, &job, error)))
    return FALSE;

  g_autoptr (CcrFence) ready = ccr_fence_new (plan->context, error);
  if (ready == NULL)
    return FALSE;
  ccr_tensor_set_ready (batch, ready);
  if (upload != NULL)
    ccr_fences_replace (&upload->device->users, ready);
  if (plan->context->backend->has_device_memory && (upload == NULL || upload->staging == NULL))
    *frame_read = upload ? g_steal_pointer (&sent) : g_steal_pointer (&ready);
  return TRUE;
}

CcrTensor *
ccr_plan_submit (CcrPlan *plan, const CcrRequest *request, CcrFence **frame_read, GError **error)
{
  CCR_ENTER (plan->context->device);
  const CcrMap map = ccr_plan_batch (plan, request->count);
  const CcrShape shape = ccr_map_shape (&map);
  g_autoptr (CcrTensor) batch =
      ccr_tensor_take (plan->batches, plan->params.max_bytes, map.type, &shape, error);
  g_auto (CcrUpload) own = { 0 };
  CcrUpload *upload = !needs_upload (plan, request->place) ? NULL
                      : request->upload                    ? request->upload
                                                           : &own;

  *frame_read = NULL;
  if (batch != NULL && queue_work (plan, request, upload, batch, frame_read, error))
    return g_steal_pointer (&batch);

  /* Part of the work may be under way, with no fence after it. */
  ccr_context_finish (plan->context, NULL);
  if (upload != NULL)
    ccr_upload_clear (upload);
  return NULL;
}
