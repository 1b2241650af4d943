#include "gst/infer/answers.h"

#include "gst/cropper/parse.h"
#include "gst/crops/crops-private.h"
#include "ops/model/decoders/decoder.h"

static const CcrDecoder *const decoders[] = {
  [CCR_DECODE_CLASSIFY] = &ccr_classify_decoder,
  [CCR_DECODE_MULTI_LABEL] = &ccr_multi_label_decoder,
  [CCR_DECODE_EMBEDDING] = &ccr_embedding_decoder,
  [CCR_DECODE_HEATMAPS] = &ccr_heatmaps_decoder,
  [CCR_DECODE_SIMCC] = &ccr_simcc_decoder,
  [CCR_DECODE_POINTS] = &ccr_points_decoder,
  [CCR_DECODE_CTC] = &ccr_ctc_decoder,
};

struct CcrAnswers {
  CcrModel *model;
  CcrAnswerParams params;
  guint first, count; /* of the model's outputs that are read */
  GPtrArray *names;   /* of the classes, or NULL */

  /* For the row in hand. */
  CcrDecoding decoding;
  void *values[CCR_MAX_PORTS];
};

gboolean
ccr_answers_choose_outputs (const CcrModelFile *file, const char *names, guint64 *outputs,
                            GError **error)
{
  g_autofree char *all = ccr_ports_describe (&file->outputs);
  g_auto (GStrv) each = g_strsplit (names ? names : "", ",", -1);

  *outputs = 0;
  for (guint i = 0; each[0] == NULL && i < file->outputs.count; i++)
    *outputs |= (guint64) (ccr_value_bytes (file->outputs.at[i].type) > 0) << i;
  for (char **name = each; *name != NULL; name++) {
    const gint i = ccr_ports_find (&file->outputs, g_strstrip (*name));

    if (i < 0 || ccr_value_bytes (file->outputs.at[i].type) == 0)
      return CCR_REFUSE (error, "output: %s has no output of numbers named \"%s\"; it has %s",
                         file->name, *name, all);
    *outputs |= (guint64) 1 << i;
  }
  return *outputs != 0 ||
         CCR_REFUSE (error, "%s has no output of numbers; it has %s", file->name, all);
}

/* Whether the decoder takes the outputs from this one on. */
static gboolean
has_the_shape (CcrAnswers *answers, guint first)
{
  const CcrDecoder *decoder = decoders[answers->params.decode];

  for (guint i = 0; i < decoder->n_outputs; i++) {
    answers->decoding.ports[i] = &answers->model->outputs.at[first + i];
    if (!ccr_value_is_float (answers->decoding.ports[i]->type))
      return FALSE;
  }
  return decoder->fits (answers->decoding.ports);
}

static gboolean
find_names (CcrAnswers *answers, GError **error)
{
  const CcrPort *port = answers->decoding.ports[0];
  const CcrLabels *labels = answers->params.labels;
  const char *model = answers->model->params.runner.file->name;
  const gboolean is_text = answers->params.decode == CCR_DECODE_CTC;
  const gsize n_classes = is_text ? (gsize) ccr_port_side (port, 1) : ccr_port_values (port);

  if (!is_text && answers->params.decode != CCR_DECODE_CLASSIFY &&
      answers->params.decode != CCR_DECODE_MULTI_LABEL)
    return TRUE;
  answers->names =
      (is_text ? ccr_labels_for_characters : ccr_labels_for_classes) (labels, n_classes);
  if (answers->names != NULL)
    return TRUE;
  if (labels->file == NULL)
    return CCR_REFUSE (error,
                       "decode=ctc needs the alphabet of %s; set labels-file to its %zu "
                       "characters, one on each line",
                       model, n_classes - 1);
  return CCR_REFUSE (error,
                     "labels-file: %s has %u names, but output \"%s\" of %s has %zu classes%s; "
                     "give that model's own names, one on each line",
                     labels->file, ccr_labels_count (labels), port->name, model, n_classes,
                     is_text ? ", the blank among them" : "");
}

static gboolean
find_outputs (CcrAnswers *answers, GError **error)
{
  const CcrPorts *outputs = &answers->model->outputs;
  const CcrDecoder *decoder = decoders[answers->params.decode];
  g_autoptr (GError) miscounted = NULL;

  answers->count = decoder ? decoder->n_outputs : outputs->count;
  if (decoder == NULL)
    return TRUE;
  for (; answers->first + answers->count <= outputs->count; answers->first++)
    if (has_the_shape (answers, answers->first) &&
        find_names (answers, miscounted ? NULL : &miscounted))
      return TRUE;
  if (miscounted != NULL)
    return CCR_REFUSE (error, "%s", miscounted->message);

  g_autofree char *given = ccr_ports_describe (outputs);
  return CCR_REFUSE (
      error, "decode=%s takes %s, but for each crop %s gives %s; set another decode, such as raw",
      answers->params.decode_nick, decoder->takes, answers->model->params.runner.file->name, given);
}

CcrAnswers *
ccr_answers_new (CcrModel *model, const CcrAnswerParams *params, GError **error)
{
  g_autoptr (CcrAnswers) answers = g_atomic_rc_box_new0 (CcrAnswers);

  answers->model = model;
  answers->params = *params;
  answers->decoding = (CcrDecoding){ .top_k = params->top_k,
                                     .min_confidence = params->min_confidence,
                                     .scores = g_array_new (FALSE, FALSE, sizeof (CcrScore)),
                                     .points = g_array_new (FALSE, FALSE, sizeof (CcrKeypoint)) };
  if (!find_outputs (answers, error))
    return NULL;
  for (guint i = 0; i < answers->count; i++)
    answers->values[i] = g_new (gint64, ccr_port_values (&model->outputs.at[answers->first + i]));
  return g_steal_pointer (&answers);
}

static void
clear_answers (gpointer data)
{
  CcrAnswers *answers = data;

  for (guint i = 0; i < CCR_MAX_PORTS; i++)
    g_free (answers->values[i]);
  g_array_unref (answers->decoding.scores);
  g_array_unref (answers->decoding.points);
  g_clear_pointer (&answers->names, g_ptr_array_unref);
  ccr_model_unref (answers->model);
}

void
ccr_answers_unref (CcrAnswers *answers)
{
  g_atomic_rc_box_release_full (answers, clear_answers);
}

CcrModel *
ccr_answers_model (const CcrAnswers *answers)
{
  return answers->model;
}

guint64
ccr_answers_wanted (const CcrAnswers *answers)
{
  return G_MAXUINT64 >> (64 - answers->count) << answers->first;
}

static GstCropsResult *
with_outputs (const CcrAnswers *answers, GstCropsResult draft)
{
  GstCropsOutput outputs[CCR_MAX_PORTS];

  for (guint i = 0; i < answers->count; i++) {
    const CcrPort *port = &answers->model->outputs.at[i];

    outputs[i] = (GstCropsOutput){ port->name,
                                   ccr_value_is_float (port->type) ? GST_CROPS_VALUE_FLOAT32
                                                                   : GST_CROPS_VALUE_INT64,
                                   port->rank, .data = answers->values[i] };
    for (guint d = 0; d < port->rank; d++)
      outputs[i].dims[d] = port->dims[d];
  }
  draft.outputs = outputs;
  draft.n_outputs = answers->count;
  return ccr_result_new (&draft);
}

static GstCropsResult *
with_classes (const CcrAnswers *answers, GstCropsResult *draft)
{
  const GArray *scores = answers->decoding.scores;
  const gboolean chooses = answers->params.decode == CCR_DECODE_CLASSIFY;
  g_autofree GstCropsClass *top = g_new (GstCropsClass, scores->len + 1);

  for (guint i = 0; i < scores->len; i++) {
    const CcrScore *score = &g_array_index (scores, CcrScore, i);
    const gboolean passes = score->confidence >= answers->params.min_confidence;

    top[i] = (GstCropsClass){ score->index, passes ? answers->names->pdata[score->index] : NULL,
                              score->confidence };
  }
  if (chooses && scores->len > 0) {
    draft->class_index = top->index;
    draft->label = top->label;
    draft->confidence = top->confidence;
  }
  if (!chooses || answers->params.top_k > 1) {
    draft->top = top;
    draft->n_top = scores->len;
  }
  return ccr_result_new (draft);
}

static GstCropsResult *
with_text (const CcrAnswers *answers, GstCropsResult *draft)
{
  const GArray *scores = answers->decoding.scores;
  g_autoptr (GString) text = g_string_new (NULL);

  draft->confidence = 0;
  for (guint i = 0; i < scores->len; i++) {
    g_string_append (text, answers->names->pdata[g_array_index (scores, CcrScore, i).index]);
    draft->confidence += g_array_index (scores, CcrScore, i).confidence / scores->len;
  }
  draft->text = draft->confidence >= answers->params.min_confidence ? text->str : NULL;
  return ccr_result_new (draft);
}

static GstCropsResult *
with_points (const CcrAnswers *answers, const double t[9], GstCropsResult *draft)
{
  const GArray *found = answers->decoding.points;
  g_autofree GstCropsPoint *points = g_new (GstCropsPoint, found->len);
  /* Four points are corners, in pixel edges; others are landmarks, which name pixels. */
  const double shift = found->len == 4 ? 0 : 0.5;

  for (guint i = 0; i < found->len; i++) {
    const CcrKeypoint *p = &g_array_index (found, CcrKeypoint, i);
    const double w = t[6] * p->x + t[7] * p->y + t[8];

    points[i] = (GstCropsPoint){ (t[0] * p->x + t[1] * p->y + t[2]) / w - shift,
                                 (t[3] * p->x + t[4] * p->y + t[5]) / w - shift, p->confidence };
    if (!isfinite (points[i].x + points[i].y))
      return NULL;
  }
  draft->points = points;
  draft->n_points = found->len;
  return ccr_result_new (draft);
}

GstCropsResult *
ccr_answers_read (CcrAnswers *answers, const CcrJob *job, GstCrops *crops, guint row)
{
  const CcrDecoder *decoder = decoders[answers->params.decode];
  GstCropsResult draft = ccr_result_draft (answers->params.result_name);
  CcrDecoding *decoding = &answers->decoding;

  for (guint i = 0; i < answers->count; i++) {
    const CcrPort *port = &answers->model->outputs.at[answers->first + i];

    if (!ccr_port_widen (port, job->outputs[answers->first + i] + row * ccr_port_bytes (port),
                         answers->values[i]))
      return NULL;
  }
  memcpy (decoding->values, answers->values, sizeof decoding->values);
  decoding->crop_width = (gint) gst_crops_get_info (crops)->width;
  decoding->crop_height = (gint) gst_crops_get_info (crops)->height;
  g_array_set_size (decoding->scores, 0);
  g_array_set_size (decoding->points, 0);
  if (decoder != NULL && !decoder->decode (decoding))
    return NULL;

  switch (answers->params.decode) {
  case CCR_DECODE_RAW:
    return with_outputs (answers, draft);
  case CCR_DECODE_CLASSIFY:
  case CCR_DECODE_MULTI_LABEL:
    return with_classes (answers, &draft);
  case CCR_DECODE_EMBEDDING:
    draft.embedding = decoding->values[0];
    draft.n_embedding = ccr_port_values (decoding->ports[0]);
    return ccr_result_new (&draft);
  case CCR_DECODE_CTC:
    return with_text (answers, &draft);
  default:
    return with_points (answers, ccr_crops_get_rows (crops)->packed[row].placement.transform,
                        &draft);
  }
}
